"""A team's own case files and their recommender's real answers, loaded unedited."""

import html
import json
import random
import re
import shutil
from statistics import mean

import pytest

from hardgate.report.site.links import change_page
from support.in_process import QuickProject

SUITE = """
    name: skills
    target:
      recorded: {file: ranked-output.jsonl}
    cases: recommend-cases-real.json
    ranking:
      results: $.ranked[*]
      relevant: expect
      k: 4
      catalog: {file: eval-skills.json, at: "$[*].name"}
    metrics: [hit@4, hit@1, precision@4, mrr, ndcg@4]
    thresholds: {hit@4: 0.8}
    overrides:
      office-02: {known_miss: {reason: Nothing is returned., plan: Add its words.}}
      doc-check-02: {known_miss: Its skill is outranked.}
      cross-02: {known_miss: It spans two categories.}
"""
MISSES = {"office-02", "doc-check-02", "cross-02"}
HITS_BY_CATEGORY = {
    "video": (7, 7),
    "office": (5, 6),
    "doc-check": (1, 2),
    "harness-plugin": (4, 4),
    "mcp": (2, 2),
    "skill-design": (4, 4),
    "composition": (3, 3),
    "cross-category": (1, 2),
}
BY_PYTREC_EVAL = {"mrr": 0.883333, "precision@4": 0.258333, "ndcg@4": 0.883937, "hit@1": 0.866667}
LOST = {"video-01", "video-05", "office-01", "office-03"}


def page_text(path):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", path.read_text("utf-8"))).split())


@pytest.fixture(scope="module")
def team(tmp_path_factory, reference_data):
    """Their repository: checked as it is, and again after a commit that loses four hits."""
    project = QuickProject(tmp_path_factory.mktemp("team"))
    project.commit("Start")
    for file in (reference_data / "recommender").iterdir():
        shutil.copyfile(file, project.root / file.name)
    project.write("skills.eval.yml", SUITE)
    project.commit("Gate the recommender")
    project.before = project.check("--out", ".hardgate/runs/before")
    project.printed = project.hardgate("run")

    project.git("checkout", "-q", "-b", "worse")
    rows = map(json.loads, (project.root / "ranked-output.jsonl").read_text("utf-8").splitlines())
    worse = [row | {"ranked": ["agent-experience"]} if row["id"] in LOST else row for row in rows]
    project.write("ranked-output.jsonl", "".join(json.dumps(row) + "\n" for row in worse))
    project.commit("Lose four hits")
    project.after = project.check("--out", ".hardgate/runs/after")
    return project


def test_it_gives_the_published_table_and_passes(team):
    suite = team.before.suite
    assert (team.before.code, team.before.reasons) == (0, set())
    assert (suite["metrics"]["hit@4"]["total"], suite["metrics"]["hit@4"]["cases"]) == (27, 30)
    assert {name for name, case in team.before.cases.items() if case["status"] != "pass"} == MISSES
    hits = {name: group["metrics"]["hit@4"] for name, group in suite["categories"].items()}
    assert {name: (hit["total"], hit["cases"]) for name, hit in hits.items()} == HITS_BY_CATEGORY
    found = {name: suite["metrics"][name]["value"] for name in BY_PYTREC_EVAL}
    assert found == pytest.approx(BY_PYTREC_EVAL, abs=5e-7)


def test_the_terminal_shows_the_table_and_the_misses(team):
    assert team.printed.code == 0
    assert "27/30" in team.printed.stdout
    for category, (hits, cases) in HITS_BY_CATEGORY.items():
        assert re.search(rf"(?m)^ *{category} .*\b{hits}/{cases}\b", team.printed.stdout)
    assert all(miss in team.printed.stdout for miss in MISSES)


def test_four_more_lost_hits_are_blocked(team):
    assert (team.after.code, team.after.reasons) == (1, {"threshold_breached"})
    hit = team.after.suite["metrics"]["hit@4"]
    assert (hit["baseline"], hit["value"]) == (27 / 30, 23 / 30)
    assert {name for name, case in team.after.cases.items() if case["change"] != "same"} == LOST
    assert {team.after.cases[name]["change"] for name in LOST} == {"regressed"}


def test_the_site_shows_all_of_it(team):
    built = team.hardgate("site", ".hardgate/runs/before", ".hardgate/runs/after", "--out", "site")
    assert built.code == 0, built.stderr

    baseline = page_text(team.root / "site/suites/skills.html")
    for figure in ("27/30", "90%", "86.7%", "0.883", "0.258", "0.884"):
        assert figure in baseline
    for category, (hits, cases) in HITS_BY_CATEGORY.items():
        assert re.search(rf" {category} [^/]*\b{hits}/{cases}\b", baseline)
    for words in (*MISSES, "Nothing is returned.", "Add its words."):
        assert words in baseline

    change = page_text(team.root / "site" / change_page(team.after.report["id"]))
    for words in ("threshold_breached", "76.7%", *LOST):
        assert words in change


DISCOVERY = """
    target:
      recorded: {file: found.jsonl}
    cases: discover-cases.json
    ranking:
      - {name: category, results: "$.results[*].category", relevant: expectCategories,
         match: label, k: 5}
      - {name: keyword, results: "$.results[*]", fields: [name, description],
         relevant: expectKeywords, match: keyword, k: 5}
    measures: {signal: "$.results[*].signal"}
    metrics: [category.hit@5, category.precision@5, category.hit@1, category.mrr,
              keyword.hit@5, signal]
    thresholds: {category.hit@5: 0.5}
"""


def made_up_results(cases, chance):
    """The benchmark comes without answers. These have repeats, short lists and late hits."""
    categories = sorted({name for case in cases for name in case["expectCategories"]})
    keywords = sorted({word for case in cases for word in case["expectKeywords"]})
    return {
        case["id"]: [
            {
                "name": f"{chance.choice(keywords)}-kit",
                "description": f"Helps with {chance.choice(keywords).upper()}",
                "category": chance.choice(categories + case["expectCategories"] * 2),
                "signal": chance.randrange(100),
            }
            for _ in range(chance.randint(2, 8))
        ]
        for case in cases
    }


def discovery_figures(case, results):
    right = [result["category"] in case["expectCategories"] for result in results]
    texts = [f"{result['name']} {result['description']}".lower() for result in results[:5]]
    return {
        "category.hit@5": any(right[:5]),
        "category.precision@5": sum(right[:5]) / 5,
        "category.hit@1": right[0],
        "category.mrr": 1 / (right.index(True) + 1) if any(right) else 0,
        "keyword.hit@5": any(word in text for word in case["expectKeywords"] for text in texts),
        "signal": mean(result["signal"] for result in results),
    }


def test_one_suite_expresses_the_discovery_benchmark(quick, reference_data):
    original = (reference_data / "recommender/discover-cases.json").read_bytes()
    cases = json.loads(original)
    found = made_up_results(cases, random.Random(3))
    rows = [json.dumps({"id": name, "results": results}) for name, results in found.items()]
    quick.write("discover-cases.json", original)
    quick.write("found.jsonl", "\n".join(rows))
    quick.write("discovery.eval.yml", DISCOVERY)

    outcome = quick.run()

    figures = {case["id"]: discovery_figures(case, found[case["id"]]) for case in cases}
    right = {name: mean(row[name] for row in figures.values()) for name in figures["video-01"]}
    assert len(set(right.values()) - {0, 1}) == 6, "each figure must tell its metric from the rest"
    metrics = outcome.suite["metrics"]
    assert {name: metrics[name]["value"] for name in right} == pytest.approx(right)
    assert {name: case["status"] == "pass" for name, case in outcome.cases.items()} == {
        name: row["category.hit@5"] for name, row in figures.items()
    }
    assert set(outcome.suite["categories"]) == {case["category"] for case in cases}
