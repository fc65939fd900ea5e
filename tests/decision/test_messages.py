"""A reason's words are data: they follow the language, and nothing else does."""

import re

import pytest

from hardgate.decision.failure_messages import describe_failure
from hardgate.decision.figures import difference, show
from hardgate.decision.metrics import meaning
from hardgate.decision.same_failure import Failure, fails_alike
from hardgate.grading.grade import RAN
from hardgate.messages import Message, Name, using_language, verbatim
from hardgate.model.result import CheckResult, Result
from hardgate.store.runs import open_run

CHINESE = {"HARDGATE_LANGUAGE": "zh"}


@pytest.fixture
def blocked(quick):
    """A change that gives a reason of each common kind."""
    cases = [{"id": name, "say": "ok", "expected": "ok"} for name in "abcde"]
    cases[0]["gate"] = "fresh"
    cases[2] |= {"gate": True, "say": "bad"}
    keys = {
        "target": {"command": ["sh", "say.sh", "{{ id }}", "{{ say }}"]},
        "thresholds": {"pass_rate": {"min": 0.7, "max_drop": 0.1}},
        "explain": "regressions",
        "requires": {"scenarios": ["stale"]},
    }
    quick.write("say.sh", 'echo "$2"')
    quick.suite(cases=cases, conditions={"model": "x"}, **keys)
    quick.commit()
    quick.write("say.sh", 'case $1 in a|b|e) echo bad ;; *) echo "$2" ;; esac')
    quick.suite(cases=cases[:-1], conditions={"model": "y"}, **keys)
    return quick


def facts(done):
    reasons = [
        (r["code"], r["case"], (r["item"] or {}).get("digest")) for r in done.report["reasons"]
    ]
    edits = [(edit["digest"], edit["hides_failure"]) for edit in done.report["edits"]]
    return done.code, done.report["verdict"], reasons, edits, done.suite["metrics"]


def test_chinese_changes_the_words_and_nothing_else(blocked):
    english, chinese = blocked.check(), blocked.check(env=CHINESE)
    assert facts(chinese) == facts(english)
    assert len(english.reasons) == 7
    for reason in chinese.report["reasons"]:
        assert re.search("[一-鿿]", reason["message"]) and re.search("[一-鿿]", reason["next"])
    first = chinese.report["reasons"][0]
    assert first["message"] == "硬门禁 `fresh` 在基线上通过，现在未通过：output：ok → bad"


def test_a_record_that_was_written_in_chinese_is_accepted_in_english(blocked):
    acceptable = [reason for reason in blocked.check().report["reasons"] if reason["item"]]
    blocked.hardgate("accept", "--reason", "有意为之", env=CHINESE)
    assert len(blocked.check().report["accepted"]) == len(acceptable) > 3


def test_a_stored_reason_can_be_shown_in_the_other_language(blocked):
    blocked.check("--out", "../run", env=CHINESE)
    stored = open_run(blocked.root.parent / "run").report.reasons
    assert [r.message.english for r in stored if r.code != "suite_weakened"] == [
        r["message"] for r in blocked.check().report["reasons"] if r["code"] != "suite_weakened"
    ]


def test_a_reason_without_users_text_still_names_its_gate_and_its_figures(blocked):
    blocked.check("--out", "../run")
    reasons = open_run(blocked.root.parent / "run").report.reasons
    said = [
        str(r.message.map(lambda text: text if isinstance(text, Name) else "?")) for r in reasons
    ]
    assert said[0] == "Hard gate `fresh` passed on the baseline and fails now: output: ? → ?"
    assert "pass_rate is 25% (1/4), below its minimum of 70%. The baseline has 75%." in said


@pytest.mark.parametrize(
    ("note", "ending"),
    [
        (Message("grading.found_in", excerpt="a cat"), "found in a cat"),
        (Message("grading.found_item", item="cat"), "found in the item cat"),
        (verbatim("found in a cat"), "long (found in a cat)"),
    ],
)
def test_the_context_of_forbidden_text_stands_in_for_the_output(note, ending):
    values = {"predicate": "not_contains", "expected": "cat", "actual": "long", "message": note}
    check = CheckResult(name="pets", status="fail", **values)
    assert str(describe_failure(check)) == f"output: not_contains cat → {ending}"


def test_crashes_are_alike_by_their_ids_and_users_text():
    def crash(value, message):
        check = CheckResult(name=RAN, key=RAN, status="fail", message=message)
        return Failure(value, Result(status="fail", crashed=True, checks=(check,)))

    def exited(value, words):
        code = Message("grading.exited", code=1)
        return crash(value, Message("grading.with_cause", message=code, cause=words))

    original = exited("e x", "bad word e x at 3")
    assert fails_alike(original, exited("x", "bad word x at 1"))
    assert not fails_alike(original, exited("x", "no input"))
    assert not fails_alike(original, crash("x", Message("grading.exited", code=1)))


def test_figures_and_meanings_follow_the_language():
    with using_language("zh"):
        assert (show(None, "rate"), show(0.5, "rate")) == ("无数据", "50%")
        assert str(difference(-0.25, "rate")) == "-25 个百分点"
        assert str(meaning("pass^3")) == "尝试 3 次，全部通过的概率。"
