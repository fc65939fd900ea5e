"""A task that misses one statement still guards the others."""

import pytest

from hardgate.decision.sequential import confirm_flips
from hardgate.report.comment import Comment
from hardgate.report.comment_frame import Context
from hardgate.store.runs import open_run

STATEMENTS = ["Says GOOD", "Says BRIEF", "Says NEVER"]
RULES = {"explain": "regressions", "ratchet": "balanced", "thresholds": {"pass_rate": 0.1}}


def start(skills, **keys):
    skills.skill("pen", "GOOD BRIEF")
    skills.evals("pen", {"do pen": STATEMENTS}, {})
    skills.suite(**RULES | keys)
    assert skills.store_baseline().code == 0


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({}, "unexplained_difference"),
        ({"noisy": True}, "unexplained_difference"),
        ({"noisy": True, "budget": {"calls": 0}}, "needs_review"),
        (
            {"explain": "nothing", "thresholds": {}, "overrides": {"pen/1": {"known_miss": "Old"}}},
            "cases_failed",
        ),
    ],
)
def test_a_lost_statement_blocks_though_another_is_gained(skills, tmp_path, keys, code):
    start(skills, **keys)
    skills.skill("pen", "GOOD NEVER")
    done = skills.check("--out", tmp_path / "run")
    assert (sorted(done.reasons), done.cases["pen/1"]["change"]) == ([code], "regressed")
    run = open_run(tmp_path / "run")
    comment = Comment(run.report, list(run.cases()), Context(baseline="main")).render(5, 60_000)
    assert 'No longer met: "Says BRIEF"' in comment
    assert "passed on main" not in comment


@pytest.mark.parametrize("body", ["GOOD and BRIEF", "GOOD BRIEF NEVER"])
def test_a_change_that_loses_no_statement_passes(skills, body):
    start(skills)
    skills.skill("pen", body)
    assert skills.check().code == 0


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize(("body", "found"), [("GOOD", ["suite_weakened"]), ("GOOD, BRIEF", [])])
def test_dropping_a_statement_blocks_where_the_skill_lost_it(skills, noisy, body, found):
    start(skills, noisy=noisy)
    skills.skill("pen", body)
    skills.evals("pen", {"do pen": ["Says GOOD", "Says NEVER"]}, {})
    assert sorted(skills.check().reasons) == found


@pytest.mark.parametrize("statements", [STATEMENTS, ["Says BRIEF", "Says NEVER"]])
def test_a_statement_lost_by_chance_costs_one_pair_and_blocks_no_edit(skills, statements):
    unlucky = "{{ 'UNLUCKY ' if trial == 0 else '' }}{{ prompt }}"
    start(skills, noisy=True, target=skills.target | {"stdin": unlucky})
    skills.skill("pen", "GOOD BRIEF?")
    skills.evals("pen", {"do pen": statements}, {})
    done = skills.check()
    case = done.cases["pen/1"]
    assert (done.code, case["change"], case["confirmation"]["pairs"]) == (0, "flaky", 1)


def test_a_lint_that_fails_one_rule_still_guards_the_other(skills):
    skills.skill("pen", "GOOD [more](gone.md)")
    skills.evals("pen", triggers={})
    skills.suite(**RULES)
    skills.store_baseline()
    skills.skill("pen", "GOOD [more](gone.md)", front="metadata: text\n")
    assert [reason["case"] for reason in skills.check().report["reasons"]] == ["pen/lint"]


def test_a_fall_is_confirmed_though_the_baseline_never_meets_every_statement():
    [found] = confirm_flips(["task"], lambda ids, _: {"task": (0.8, 0)}).values()
    assert (found.outcome, found.pairs, found.baseline_passes) == ("regressed", 9, 0)
