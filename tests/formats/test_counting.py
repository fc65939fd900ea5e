"""A file over the row limit is refused before it is read, and one at the limit is read."""

import gzip
import json

import pytest

from hardgate.formats import registry
from hardgate.model import limits

LIMIT = 30


def each(n, row, between=""):
    return between.join(row.replace("N", str(number)) for number in range(n))


def listed(n):
    return [{"id": number, "in": [{}, {"text": "}{"}]} for number in range(n)]


FILES = {
    "plain.csv": lambda n: "id,say\n" + each(n, "N,x", "\n"),
    "quoted breaks.csv": lambda n: "id;say\r\n" + each(n, 'N;"a\n\nb;""c"""\r\n'),
    "blank lines.csv": lambda n: "id,say\r" + each(n, "N,x\r\r ,\r") + "\x1a",
    "titles.csv": lambda n: "sep=|\nMy cases\n" + each(n, "id|say\nN|x\n"),
    "aligned.csv": lambda n: each(n, 'id , say\nN  , "a\nb"\n') + "id   , say  \n",
    "gbk.csv": lambda n: ("id，问题\n" + each(n, 'N，"今天的天气怎么样\n请告诉我"\n')).encode(
        "gbk"
    ),
    "utf-16.tsv": lambda n: ("id\tsay\n" + each(n, "N\t好\n\u3000\n")).encode("utf-16"),
    "unquoted.tsv": lambda n: "id\tsay\n" + each(n, 'N\t"a" b\n'),
    "zipped.csv.gz": lambda n: gzip.compress(("\ufeff" + each(n, "id,say\nN,x\n")).encode()),
    "plain.jsonl": lambda n: "\ufeff" + each(n, '{"id": N}\n\n'),
    "spread.jsonl": lambda n: "\n".join(json.dumps(row, indent=0) for row in listed(n)),
    "list.json": lambda n: json.dumps(listed(n)),
    "cases.json": lambda n: json.dumps({"other": listed(99), "cases": listed(n)}),
    "list.yml": lambda n: "---\n" + each(n, "- id: N\n  say: |\n    - a\n# - b\n\n"),
    "cases.yml": lambda n: "a:\n{0}cases:\n{1}b:\n{0}".format(
        each(99, "  - N\n"), each(n, "  - id: N\n    tags:\n    - a\n")
    ),
    "plain.md": lambda n: "# Cases\n" + each(n, "## N\n### say\nx\n### note\ny\n"),
    "unsorted.qrels": lambda n: "# c\n" + each(n, "N 0 a 1\n") + each(n, "N 0 b 1\n"),
    "beir.tsv": lambda n: "query-id\tcorpus-id\tscore\n" + each(n, "q N\td\t1\n"),
}
LEFT_TO_THE_READER = {
    "fenced.md": lambda n: each(n, "# N\n```\n# a\n```\n"),
    "flow.yml": lambda n: json.dumps(listed(n), indent=1),
    "nan.json": lambda n: json.dumps([{"a": float("nan")}] * n),
}


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    monkeypatch.setattr(limits, "CASES", LIMIT)


@pytest.mark.parametrize("name", FILES | LEFT_TO_THE_READER)
def test_the_limit_is_exact(rows, refusal, name):
    content = (FILES | LEFT_TO_THE_READER)[name]
    assert len(rows(name, content(LIMIT))) == LIMIT
    assert f"limit of {LIMIT} rows" in refusal(name, content(LIMIT + 1))


@pytest.mark.parametrize("name", FILES)
def test_a_long_file_is_refused_unread(refusal, monkeypatch, name):
    monkeypatch.setattr(registry, "reader_of", lambda *_: lambda _: pytest.fail("It was read."))
    assert f"limit of {LIMIT} rows" in refusal(name, FILES[name](LIMIT + 1))


def test_a_named_encoding_needs_no_byte_order_mark(rows):
    content = FILES["unquoted.tsv"](LIMIT).encode("utf-16-le")
    assert len(rows("a.tsv", content, encoding="utf-16")) == LIMIT
