"""`max_drop` across an edit of the cases that follows a change of the code."""

import json

import pytest

from support.classifier import LABELS, write_classifier

EACH = {kind: {"max_drop": 0, "per": "label"} for kind in ("recall", "precision")}
RENAMED = {id_: "junk" if label == "spam" else label for id_, label in LABELS.items()}


@pytest.mark.parametrize(("noisy", "wrong"), [(False, ["s0"]), (True, ["s0", "s1"])])
def test_a_record_of_a_rename_does_not_let_the_class_break(quick, on_branch, noisy, wrong):
    keys = {"thresholds": EACH, "noisy": noisy}
    write_classifier(quick, wrong={"h0": "spam"}, **keys)
    on_branch()
    write_classifier(quick, RENAMED, {"h0": "junk"}, **keys)
    accepted = quick.hardgate("accept", "--reason", "It has a new name.").stdout
    assert "suite_weakened" in accepted
    assert "threshold_breached" not in accepted
    if noisy:
        write_classifier(quick, RENAMED, {"h0": "junk", "s0": "ham"}, **keys)
        outcome = quick.hardgate("check")
        assert (outcome.code, "before being edited" in outcome.stdout) == (0, True)
    write_classifier(quick, RENAMED, {"h0": "junk", **dict.fromkeys(wrong)}, **keys)
    reasons = quick.check().report["reasons"]
    assert {(r["code"], r["group"]) for r in reasons} == {("threshold_breached", "junk")}


def test_a_prediction_that_moves_is_held_to_what_it_was(quick, on_branch):
    def write(key, said):
        quick.write("say.sh", f"""echo '{{"{key}": "'$1'"}}' | tr {said}""")
        quick.suite(
            target={"command": ["sh", "say.sh", "{{ say }}"]},
            cases=[{"id": say, "say": say, "label": x} for say, x in ("xx", "yy", "zy")],
            classification={"predicted": f"$.{key}"},
            thresholds=EACH,
        )

    write("a", "z x")
    on_branch()
    write("b", "z x")
    assert quick.check().reasons == {"suite_weakened"}
    write("b", "yz xx")
    assert "threshold_breached" in quick.check().reasons


@pytest.mark.parametrize(
    ("change", "drops"),
    [
        ("a A", False),
        ("a _", True),
        ("ab A_", True),  # The edited case is no gain to set against the other's loss.
        ("q q", False),  # It was only tightened.
    ],
)
def test_a_new_expected_is_held_to_the_old_one(quick, on_branch, change, drops):
    def write(change, first):
        quick.write("say.sh", f"echo $1 | tr {change}")
        cases = [{"id": "a", "say": "a", "expected": first}, {"say": "b", "expected": "b"}]
        target = {"command": ["sh", "say.sh", "{{ say }}"]}
        quick.suite(target=target, cases=cases, thresholds={"pass_rate": {"max_drop": 0}})

    write("q q", "a")
    on_branch()
    write(change, "A")
    assert ("threshold_breached" in quick.check().reasons) == drops


@pytest.mark.parametrize(("metric", "relevant"), [("mrr", ["{}"]), ("recall@3", ["x", "{}"])])
def test_a_renamed_document_is_held_to_its_old_rank(quick, on_branch, metric, relevant):
    def write(returned, name):
        row = {"id": "a", "output": ["x", returned]}
        quick.write("said.jsonl", json.dumps(row).encode())
        quick.suite(
            target={"recorded": {"file": "said.jsonl"}},
            cases=[{"id": "a", "rel": [each.format(name) for each in relevant]}],
            ranking={"results": "$", "relevant": "rel", "k": 1},
            thresholds={metric: {"max_drop": 0}},
        )

    write("old", "old")
    on_branch()
    write("new", "new")
    renamed = quick.check()
    assert "threshold_breached" not in renamed.reasons
    [suite] = renamed.report["suites"]
    assert suite["metrics"][metric]["baseline"] == suite["metrics"][metric]["value"]
    write("lost", "new")
    assert "threshold_breached" in quick.check().reasons


@pytest.mark.parametrize(
    ("later", "drops"),
    [("A", False), ("_", True), ("a", False)],
    ids=["flaked", "broke", "was tightened and flaked"],
)
def test_a_noisy_suite_runs_such_a_case_again(quick, on_branch, tmp_path, later, drops):
    def write(script, expected):
        quick.write("say.sh", script)
        quick.suite(
            target={"command": ["sh", "say.sh"]},
            cases=[{"id": "a", "expected": expected}],
            thresholds={"pass_rate": {"max_drop": 0}},
            noisy=True,
        )

    write("echo a", "a")
    on_branch()
    write(f"mkdir {tmp_path}/ran 2>/dev/null && echo _ || echo {later}", "A")
    assert ("threshold_breached" in quick.check().reasons) == drops


@pytest.mark.parametrize(("bound", "worse"), [("max_drop", 1), ("max_rise", 20)])
def test_a_measure_is_held_to_its_old_value_when_its_path_moves(quick, on_branch, bound, worse):
    def write(path, value):
        quick.write("out.json", f'{{"{path}": {value}}}')
        quick.suite(
            target={"command": ["cat", "out.json"]},
            measures={"quality": f"$.{path}"},
            thresholds={"quality": {bound: 0}},
            cases=[{"id": "a", "checks": [{"json": True}]}],
        )

    write("old", 9)
    on_branch()
    write("new", 9)
    assert quick.hardgate("accept", "--reason", "The field has a new name.").code == 0
    assert quick.check().code == 0
    write("new", worse)
    assert quick.check().reasons == {"threshold_breached"}
