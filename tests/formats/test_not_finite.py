"""NaN and the infinities are no JSON, so none may reach what Hardgate prints or stores."""

import json

import pytest

WORDS = ("NaN", "Infinity", "-Infinity", "1e999")
ROWS = [f'{{"id": "{w}", "x": [{w}], "output": {w}, "expected": 1}}' for w in WORDS]
FILES = {
    "c.jsonl": "\n".join(ROWS),
    "c.json": f"[{', '.join(ROWS)}]",
    "c.yml": "".join(
        f"- {{id: '{w}', x: [{w}], output: {w}, expected: 1}}\n"
        for w in (".nan", ".inf", "-.inf", "1e999")
    ),
    "c.csv": "id,x,output,expected\n" + "".join(f"{w},[{w}],{w},1\n" for w in WORDS),
}


def strictly(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is no JSON"))


@pytest.mark.parametrize("name", FILES)
def test_what_is_printed_and_stored_is_json(quick, name):
    quick.write(name, FILES[name])
    quick.write("a.eval.yml", {"target": {"command": ["echo", "{{ x }}"]}, "cases": name})
    quick.write("b.eval.yml", {"target": {"recorded": name}, "cases": name})
    report = strictly(quick.hardgate("run", "--json", "--out", "out").stdout)
    assert [len(suite["cases"]) for suite in report["suites"]] == [4, 4]
    strictly(quick.hardgate("plan", "--json").stdout)
    stored = [*quick.root.glob("out/**/*.json"), *quick.root.glob("out/**/*.jsonl")]
    assert stored
    for path in stored:
        text = path.read_text("utf-8")
        for document in text.splitlines() if path.suffix == ".jsonl" else [text]:
            strictly(document)


def test_a_refusal_is_json_too(quick):
    quick.write("c.jsonl", '{"id": "a", "expected": NaN}')
    quick.write("a.eval.yml", {"target": {"command": ["true"]}, "cases": "c.jsonl"})
    [error] = strictly(quick.hardgate("run", "--json").stdout)["errors"]
    assert "finite" in error["message"]
