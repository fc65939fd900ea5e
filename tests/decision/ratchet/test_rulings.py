"""The ratchet denies by default: each key has a ruling, and one that has none is held fixed."""

import subprocess
import sys

import pytest

from hardgate.decision.ratchet import case_keys, suite_keys
from hardgate.model.keys import Ruling, keys_of
from hardgate.model.spec import CaseSpec, SuiteSpec
from support.project import Outcome, user_environment

# Modules read the declarations as they are imported, so the new keys need a fresh interpreter.
HARDGATE_WITH_NEW_KEYS = """
import sys
from typing import Annotated, Any

from hardgate.model import spec
from hardgate.model.keys import key


def with_new_keys(old):
    class New(old, frozen=True, kw_only=True):
        described: Annotated[Any, key("It has a description, but no ruling.")] = None
        bare: str = ""

    return New


spec.SuiteSpec, spec.CaseSpec = with_new_keys(spec.SuiteSpec), with_new_keys(spec.CaseSpec)

from hardgate.commands.main import main

sys.exit(main(sys.argv[1:]))
"""


@pytest.mark.parametrize("spec", [SuiteSpec, CaseSpec])
def test_each_key_has_a_ruling(spec):
    assert [name for name, key in keys_of(spec).items() if key.ruling is None] == []


@pytest.mark.parametrize(("spec", "rules"), [(SuiteSpec, suite_keys), (CaseSpec, case_keys)])
def test_the_keys_with_a_ruling_of_their_own_are_those_with_a_function(spec, rules):
    declared = {name for name, key in keys_of(spec).items() if key.ruling is Ruling.OWN}
    assert declared == rules.OWN_RULINGS.keys()


def check_edit(project, before, after):
    """Each side's keys are set both on the suite and on its one case."""

    def write(keys):
        case = {"id": "a", "expected": "ok", **keys}
        project.write(
            "a.eval.yml", {"target": {"command": ["echo", "ok"]}, "cases": [case], **keys}
        )

    write(before)
    project.commit()
    write(after)
    project.write("code.txt", "An edit to the code.")
    done = subprocess.run(
        [sys.executable, "-c", HARDGATE_WITH_NEW_KEYS, "check", "--json", "--base", "HEAD"],
        cwd=project.root,
        env=user_environment(),
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return Outcome(done.returncode, done.stdout, done.stderr)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"described": 1}),
        ({"described": 1}, {}),
        ({"described": 1}, {"described": 2}),
        ({"described": 2}, {"described": 1}),
        ({"described": True}, {"described": False}),
        ({"described": ["x"]}, {"described": ["x", "y"]}),
        ({"bare": "x"}, {"bare": "y"}),
    ],
    ids=["added", "removed", "raised", "lowered", "switched off", "grown", "not annotated"],
)
def test_any_edit_of_a_key_with_no_ruling_weakens(project, before, after):
    done, [name] = check_edit(project, before, after), before | after
    assert (done.code, done.reasons) == (1, {"suite_weakened"})
    edits = [(edit["kind"], edit["cases"], edit["weakening"]) for edit in done.report["edits"]]
    assert edits == [(name, [], True), (name, ["a"], True)]


def test_a_key_with_no_ruling_may_stay_as_it_is(project):
    keys = {"described": 1, "bare": "x"}
    done = check_edit(project, keys, keys)
    assert (done.code, done.report["edits"]) == (0, [])
