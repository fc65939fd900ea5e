"""Files laid out as public data sets are, with made-up content."""

import gzip
import re

import pytest

BEIR = "query-id\tcorpus-id\tscore\nq1\t10\t1\nq1\t011\t2\nq2\t12\t1\n"
JUDGED = [{"id": "q1", "relevant": {"10": 1, "011": 2}}, {"id": "q2", "relevant": {"12": 1}}]
NAMES = ("question", "A", "B", "expected")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("test.tsv", BEIR),
        ("test.tsv", "\ufeff" + BEIR.replace("\n", "\r\n")),
        ("test.tsv", re.sub(r"\S+", r'"\g<0>"', BEIR)),
        ("test.tsv.gz", gzip.compress(BEIR.encode())),
        ("qrels.dev.small.tsv", "q1\t0\t10\t1\nq1\t0\t011\t2\nq2\t0\t12\t1\n"),
    ],
)
def test_judgments_in_a_tsv_file_are_qrels(fields, name, content):
    assert fields(name, content) == JUDGED


def test_a_beir_id_may_hold_a_space_or_a_quote(fields):
    text = 'query-id\tcorpus-id\tscore\nq 1\tNew York\t1\nq 1\t"""Hero""_(song)"\t1\n'
    assert fields("a.tsv", text) == [{"id": "q 1", "relevant": {"New York": 1, '"Hero"_(song)': 1}}]


def test_a_table_stays_a_table(fields):
    assert fields("qrels.tsv", "id\tquery\trelevant\na\tb\t1\n")[0]["query"] == "b"
    assert fields("a.tsv", BEIR, "tsv")[0]["corpus-id"] == 10


def test_a_suite_that_names_beirs_columns_gets_them(quick):
    quick.write("a.tsv", BEIR)
    quick.suite(cases={"file": "a.tsv", "fields": {"say": "score", "expected": "score"}})
    assert list(quick.run().statuses.values()) == ["pass"] * 3


def test_a_run_in_ms_marcos_layout_is_ordered_by_rank(quick):
    quick.write("qrels/test.tsv", BEIR)
    quick.write("run.tsv", "q1\t9\t10\nq1\t10\t2\nq2\t12\t2\nq2\t9\t1\n")
    target = {"recorded": {"file": "run.tsv", "format": "trec"}}
    ranking = {"results": "$[*]", "relevant": "relevant", "k": 1}
    quick.suite(target=target, ranking=ranking, cases="qrels/test.tsv")
    assert quick.run().statuses == {"q1": "pass", "q2": "fail"}


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_column_names_make_the_first_line_a_row(fields, separator):
    text = '"Pick; one, now"|id|note|A\nWhich?|1|2|B\n'.replace("|", separator)
    assert fields("a.csv", text, column_names=NAMES) == [
        {"question": "Pick; one, now", "A": "id", "B": "note", "expected": "A"},
        {"question": "Which?", "A": 1, "B": 2, "expected": "B"},
    ]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.csv", "q,1,A\n", "a.csv:1: This row has 3 cells"),
        ("a.csv", "q,1,2,3,A\n", "a.csv:1"),
        ("a.jsonl", "{}", "column_names"),
    ],
)
def test_column_names_must_fit_the_file(refusal, name, text, said):
    assert said in refusal(name, text, column_names=NAMES)
