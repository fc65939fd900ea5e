import pytest

IDS = ["broken", "unlucky", *"abcdefgh"]
FLOOR = {"pass_rate": {"min": 0.5}}


def change(project, failing, *, gated=(), **keys):
    """`failing` is a shell pattern for the candidate's failures, matched against ID:TRIAL."""
    log = project.root.parent / "calls"
    script = 'echo "{side} $1" >> {log}; case "$1" in {failing}) echo no ;; *) echo ok ;; esac'
    suite = {
        "target": {"command": ["sh", "agent.sh", "{{ id }}:{{ trial }}"]},
        "noisy": True,
        "thresholds": FLOOR,
        "cases": [{"id": name, "expected": "ok", "gate": name in gated} for name in IDS],
    }
    project.write("a.eval.yml", suite | keys)
    project.write("agent.sh", script.format(side="old", log=log, failing="none"))
    project.commit()
    project.write("agent.sh", script.format(side="new", log=log, failing=failing))
    return project.check(), log.read_text().splitlines()


def test_only_flips_run_again_and_only_a_confirmed_one_blocks(project):
    outcome, calls = change(project, "broken:*|unlucky:0", explain="regressions")
    cases = outcome.cases
    assert [(r["code"], r["case"]) for r in outcome.report["reasons"]] == [
        ("unexplained_difference", "broken")
    ]
    assert (cases["broken"]["change"], cases["unlucky"]["change"]) == ("regressed", "flaky")
    assert cases["unlucky"]["status"] == "fail"
    rate = outcome.suite["metrics"]["pass_rate"]
    assert (rate["value"], rate["difference"]["value"]) == (0.8, -0.2)
    assert rate["difference"]["interval"][0] < -0.2 < 0 < rate["difference"]["interval"][1]
    pairs = sum(cases[name]["confirmation"]["pairs"] for name in ("broken", "unlucky"))
    assert len(set(calls)) == len(calls) == 2 * (len(IDS) + pairs)


@pytest.mark.parametrize(
    ("failing", "reasons"),
    [("[abc]:0", set()), ("[abc]:*", {"threshold_breached"}), ("[a-h]:0", {"threshold_breached"})],
    ids=["luck", "confirmed", "widespread"],
)
def test_max_drop_needs_evidence(project, failing, reasons):
    outcome, _ = change(project, failing, thresholds={"pass_rate": {"max_drop": 0.1}})
    assert outcome.reasons == reasons


@pytest.mark.parametrize(("explain", "reasons"), [("regressions", {"needs_review"}), (None, set())])
def test_a_spent_budget_blocks_only_where_a_regression_would(project, explain, reasons):
    keys = {"explain": explain} if explain else {}
    outcome, calls = change(project, "broken:*", budget={"calls": 7}, **keys)
    assert outcome.cases["broken"]["confirmation"]["outcome"] == "unsettled"
    assert (outcome.reasons, len(calls)) == (reasons, 2 * len(IDS) + 6)


def test_a_budget_of_cost(project):
    worker = """while read _; do echo '{"output": "%s", "usage": {"cost": 0.25}}'; done"""
    suite = {
        "target": {"worker": ["sh", "agent.sh"], "input": "{{ id }}"},
        "noisy": True,
        "explain": "regressions",
        "thresholds": {"pass_rate": 0},
        "budget": {"cost": 1},
        "cases": [{"id": "a", "expected": "ok"}],
    }
    project.write("a.eval.yml", suite)
    project.write("agent.sh", worker % "ok")
    project.commit()
    project.write("agent.sh", worker % "no")
    outcome = project.check()
    assert (outcome.reasons, outcome.cases["a"]["confirmation"]["pairs"]) == ({"needs_review"}, 2)


def test_a_hard_gate_is_never_retried(project):
    outcome, calls = change(project, "unlucky:0", gated=["unlucky"])
    assert (outcome.reasons, len(calls)) == ({"regression_detected"}, 2 * len(IDS))
