"""Right answers from outside, through the command line."""

import json
import random
from collections import Counter

import pytest
import pytrec_eval

DEPTHS = (5, 10, 15, 20, 30, 100, 200, 500, 1000)
CUT_MEASURES = {"P": "precision", "recall": "recall", "ndcg_cut": "ndcg", "map_cut": "map"}
OUR_NAMES = {
    "map": "map",
    "ndcg": "ndcg",
    "recip_rank": "mrr",
    **{f"success_{k}": f"hit@{k}" for k in (1, 5, 10)},
    **{f"{theirs}_{k}": f"{ours}@{k}" for theirs, ours in CUT_MEASURES.items() for k in DEPTHS},
}


def values_by_query(project, qrels, run, queries):
    """Each query is a category of its own, so that the report gives its values."""
    project.write("qrels.txt", qrels)
    project.write("results.run", run)
    suite = {
        "target": {"recorded": {"file": "results.run"}},
        "cases": "qrels.txt",
        "overrides": {query: {"category": query} for query in queries},
        "ranking": {"results": "$[*]", "relevant": "relevant", "k": 5},
        "metrics": list(OUR_NAMES.values()),
    }
    project.write("search.eval.yml", suite)
    report = project.run().suite
    return {
        (query, theirs): group["metrics"][ours]["value"]
        for query, group in {**report["categories"], "all": report}.items()
        for theirs, ours in OUR_NAMES.items()
    }


def test_every_value_that_trec_eval_publishes(quick, reference_data):
    folder = reference_data / "trec"
    published = (line.split() for line in (folder / "out.test.aq").read_text().splitlines())
    right = {(query, name): value for name, query, value in published if name in OUR_NAMES}
    files = [(folder / name).read_bytes() for name in ("qrels.test", "results.test")]
    ours = values_by_query(quick, *files, {query for query, _ in right} - {"all"})
    assert {key: f"{value:.4f}" for key, value in ours.items()} == right


def test_random_rankings_agree_with_pytrec_eval(quick):
    chance, documents = random.Random(1), [f"d{number}" for number in range(40)]
    qrels, run = {}, {}
    for query in (f"q{number}" for number in range(150)):
        judged = chance.sample(documents, chance.randint(1, 15))
        qrels[query] = {name: chance.randint(0, 3) for name in judged}
        # Few distinct scores, so that ties are common.
        returned = chance.sample(documents, chance.choice([0, 1, 3, 12, 40]))
        run[query] = {name: chance.randint(-4, 8) / 4 for name in returned}
    assert any(not any(grades.values()) for grades in qrels.values())
    ours = values_by_query(
        quick,
        "".join(f"{q} 0 {d} {grade}\n" for q in qrels for d, grade in qrels[q].items()),
        "".join(f"{q} Q0 {d} 0 {score} x\n" for q in run for d, score in run[q].items()),
        qrels,
    )
    measures = {*CUT_MEASURES, "map", "ndcg", "recip_rank", "success"}
    theirs = pytrec_eval.RelevanceEvaluator(qrels, measures).evaluate(
        {query: scores for query, scores in run.items() if scores}
    )
    right = {(q, name): theirs[q][name] if run[q] else 0 for q in qrels for name in OUR_NAMES}
    right |= {("all", name): sum(right[q, name] for q in qrels) / len(qrels) for name in OUR_NAMES}
    assert ours == pytest.approx(right, abs=1e-6)


def test_the_counts_of_real_junit_reports(quick, reference_data):
    folder = reference_data / "junit"
    published = json.loads((folder / "expected-counts.json").read_text())
    for file, counts in published.items():
        place = "full" if counts else "empty"
        quick.write(f"{place}/{file}", (folder / file).read_bytes())
        suite = {"name": file, "target": {"recorded": {"file": file}}}
        quick.write(f"{place}/{file}.eval.yml", suite)
    our_words = {"success": "passed", "failure": "failed", "disabled": "skipped"}
    right = {file: Counter() for file, counts in published.items() if counts}
    for file, counts in right.items():
        for word, count in published[file].items():
            counts[our_words.get(word, word)] += count
    assert right == {
        suite["name"]: Counter(
            "skipped" if case["status"] == "skipped" else case["output"]["stdout"]
            for case in suite["cases"]
        )
        for suite in quick.run("full").report["suites"]
    }
    assert {error["code"] for error in quick.run("empty").errors} == {"empty_file"}
