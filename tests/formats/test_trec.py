import pytest


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.qrels", "01 0 a 2\n2 0 c -1\n01 0 b 0\n01 0 a 2\n"),
        ("qrels.test", "query-id\tcorpus-id\tscore\r\n01\ta\t2\r\n01\tb\t0\r\n\r\n2\tc\t-1"),
    ],
)
def test_a_row_a_query(fields, name, content):
    assert fields(name, content) == [
        {"id": "01", "relevant": {"a": 2, "b": 0}},
        {"id": "2", "relevant": {"c": -1}},
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1 0 a 1\n1 0 a 0\n", "a.qrels:2: This query has `a` at a.qrels:1 too"),
        ("1 0 a 1\n1 0 7\n", "a.qrels:2: This line has 3 columns"),
        ("1 Q0 a 1 0.5 run\n", "6 columns"),
        ("1 0 a nan\n", "not a number"),
    ],
)
def test_a_refusal_names_its_cause(refusal, content, cause):
    assert cause in refusal("a.qrels", content)
