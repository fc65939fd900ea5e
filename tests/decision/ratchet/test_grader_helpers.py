"""A file that a script, a command judge or `verify` loads counts wherever it lies."""

import pytest

GRADERS = {
    "script": (
        {"checks": [{"script": ["sh", "grade.sh"]}]},
        """good && echo '{"pass": true}' || echo '{"pass": false}'""",
    ),
    "judge": (
        {"judge": {"command": ["sh", "grade.sh"]}, "checks": [{"rubric": "It is right."}]},
        "good && echo yes || echo no",
    ),
    "verify": (
        {
            "artifact": {"file": "answer"},
            "verify": {"command": ["sh", "grade.sh", "{{ artifact.file }}"]},
            "checks": [{"at": "verify.exit_code", "equals": 0}],
        },
        'good < "$1"',
    ),
}


def start(project, kind, log="/dev/null", **keys):
    suite, body = GRADERS[kind]
    project.write("app.sh", "echo forty-two")
    project.write("common/rules.sh", "good() { grep -q forty-two; }")
    source = '. "$(dirname "$0")/../common/rules.sh"'
    project.write("evals/grade.sh", f"echo >> {log}\n{source}\n{body}\n")
    target = {"command": ["sh", "../app.sh"]}
    project.write("evals/a.eval.yml", {"target": target, "cases": [{"id": "a"}], **suite, **keys})


@pytest.mark.parametrize(
    ("kind", "keys"),
    [*((kind, {}) for kind in GRADERS), ("script", {"noisy": True, "thresholds": {"score": 0}})],
    ids=str,
)
def test_a_gutted_helper_cannot_hide_a_break(quick, on_branch, kind, keys):
    start(quick, kind, ratchet="balanced", **keys)
    on_branch()
    quick.write("common/rules.sh", "good() { true; }")
    assert quick.check().code == 0
    quick.write("app.sh", "echo forty-one")
    [reason] = quick.check().report["reasons"]
    assert reason["hides_failure"]
    assert "common/rules.sh" in reason["message"]


def test_a_judge_is_not_asked_twice_for_a_change_that_it_cannot_load(quick, on_branch, tmp_path):
    start(quick, "judge", log=tmp_path / "calls")
    on_branch()
    quick.write("app.sh", "echo forty-two # The same.")
    assert quick.check().code == 0
    assert (tmp_path / "calls").read_text() == "\n"


def test_a_script_that_the_baseline_cannot_run_is_no_free_pass(quick, on_branch):
    start(quick, "script")
    quick.write(".gitignore", "local.sh")
    quick.write("evals/local.sh", "")
    quick.write("common/rules.sh", ". ./local.sh; good() { grep -q forty-two; }")
    on_branch()
    quick.write("app.sh", "echo forty-two # The same.")
    assert quick.check().code == 0
    quick.write("common/rules.sh", "good() { true; }")
    [reason] = quick.check().report["reasons"]
    assert reason["hides_failure"] is None
