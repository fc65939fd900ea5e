import pytest

from hardgate.formats.documents import load_document
from hardgate.model.values import as_text


@pytest.mark.parametrize(
    ("name", "content", "at"),
    [
        ("a.yml", "\n- id: 1.10\n\n- id: b\n", None),
        ("a.yaml", "cases:\n- id: 1.10\n\n- id: b\n", None),
        ("a.json", '[\n{"id": 1.10, "x": {"y": "}\\"{"}},\n\n{"id": "b"}]', None),
        ("a.json", '{"数据": [\r\n{"id": 1.10},\r\n\r\n{"id": "b"}]}', "$.数据"),
        ("a.json", '{"x": [\n{"id": 1.10},\n\n{"id": "b"}]}', "$.x[*]"),
        ("a.jsonl", '\n{"id": 1.10, "x": "\u2028\x85"}\n\n\ufeff{"id": "b"}', None),
        ("a.jsonl", '\n{"id":\n 1.10}\n{"id": "b"}', None),
        ("a.jsonl", '\n{"x": {"id": 1.10}}\n\n{"x": {"id": "b"}}', "$.x"),
    ],
)
def test_rows_keep_their_lines_and_spelling(rows, name, content, at):
    read = rows(name, content, at=at)
    assert [(as_text(row.fields["id"]), row.place.line) for row in read] == [("1.10", 2), ("b", 4)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '[{"a": 1,\n"\\u0061": 2}]', "a.json:2: The key `a` is repeated: it is also"),
        ("a.jsonl", '{"a": 1}\n{"a": 1, "a": 2}', "a.jsonl:2: The key `a`"),
        ("a.jsonl", '{"a": 1}\n{"a": \n', "a.jsonl:2: This is not valid JSON"),
        ("a.jsonl", '[{"a": 1}]', "format: json"),
        ("a.json", '{"a": 1}\n{"a": 2}', "format: jsonl"),
        ("a.json", '[{"a": 1},]', "Remove the comma"),
        ("a.json", "// c\n[]", "no comments"),
        ("a.json", '{"evals": [{"a": 1}]}', "at: $.evals"),
        ("a.json", "[]", "no rows"),
        ("a.yml", "# none yet", "no rows"),
        ("a.yml", "- {a: 1}\n- text", "a.yml:2: A row must be a mapping"),
        ("a.xls", "", "Save it as XLSX"),
        ("a.txt", "", "format:"),
    ],
)
def test_a_refusal_names_its_cause(refusal, name, content, cause):
    assert cause in refusal(name, content)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("depth", [101, 100_000])
def test_nesting_is_limited(refusal, name, depth):
    assert "limit of 100" in refusal(name, '{"a":' * depth + "1" + "}" * depth)


def test_options_that_cannot_apply_are_refused(refusal):
    assert "matches nothing" in refusal("a.json", '{"a": []}', at="$.b")
    assert "`at` does not apply" in refusal("a.csv", "id\na", at="$.b")
    assert "Did you mean `jsonl`" in refusal("a.txt", "{}", format="jsonll")


def test_a_document_is_read_by_its_suffix(tmp_path):
    (tmp_path / "a.json").write_text('{"a": "\\ud83d\\ude00"}')
    (tmp_path / "a.yml").write_text("a: no")
    assert load_document(tmp_path / "a.json", "a.json") == {"a": "😀"}
    assert load_document(tmp_path / "a.yml", "a.yml") == {"a": "no"}
