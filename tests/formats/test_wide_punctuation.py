"""A Chinese input method types full-width punctuation, which is no syntax in YAML or JSON."""

import pytest

TARGET = "target: {command: [echo, 好]}\ncases:\n"


@pytest.mark.parametrize(
    ("case", "noted"),
    [
        ("{expected: 好, checks: [{not_contains_any: [保证，承诺，好]}]}", True),
        ("{expected: 好, forbidden_claims: [保证、好]}", True),
        ("{expected: 好, category: 甲，gate：true}", True),
        ('{expected: 好, forbidden_claims: ["您好，欢迎"]}', False),
        ("{expected: 好, forbidden_claims: [您好，欢迎, 保证]}", False),
        ("{expected: 好, note: 你好，世界：再见}", False),
        ("expected: 好\n    tags:\n      - 甲，乙", False),
    ],
)
def test_a_comma_that_may_be_meant_to_separate_gets_a_note(quick, case, noted):
    quick.write("a.eval.yml", f"{TARGET}  - {case}\n")
    done = quick.run()
    assert done.code == 0
    found = [n.startswith("a.eval.yml:3: ") and "full-width" in n for n in done.report["notes"]]
    assert found == [True] * noted


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("{expected: 好,\u3000gate: true}", "wide space"),
        ("{id: 一，expected: 好}", "full-width"),
        ("cases.json", "full-width"),
    ],
)
def test_an_error_names_the_cause(quick, case, cause):
    quick.write("cases.json", '[{"id": "一"，"expected": "好"}]')
    quick.write("a.eval.yml", f"{TARGET}  - {case}\n")
    [error] = quick.run().errors
    assert cause in error["message"]
