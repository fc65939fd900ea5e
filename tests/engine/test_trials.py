import json

import pytest

PATTERNS = {"steady": "yyyyy", "mostly": "yynyy", "once": "nnnny", "never": "nnnnn"}
LIVE = {"command": ["sh", "-c", "echo x >> calls; echo $0", "{{ pattern[trial] }}"]}
CASES = [{"id": name, "pattern": pattern, "expected": "y"} for name, pattern in PATTERNS.items()]
METRICS = ["pass_rate", "pass@1", "pass@3", "pass^3"]


def write_suite(project, **keys):
    project.write("a.eval.yml", {"target": LIVE, "trials": 5, "cases": CASES, **keys})


def record(project):
    rows = [{"id": name, "output": p[trial]} for trial in range(5) for name, p in PATTERNS.items()]
    project.write("out.jsonl", "\n".join(map(json.dumps, rows)))
    return {"target": {"recorded": {"file": "out.jsonl"}}, "cases": CASES}


def calls(project):
    return len((project.root / "calls").read_text().split())


@pytest.mark.parametrize("kind", ["live", "recorded"])
def test_estimators_count_cases_and_not_trials(quick, kind):
    keys = record(quick) if kind == "recorded" else {"target": LIVE, "trials": 5, "cases": CASES}
    quick.write("a.eval.yml", keys | {"min_passes": 4, "metrics": METRICS})
    outcome = quick.run()
    metrics = outcome.suite["metrics"]
    assert list(outcome.statuses.values()) == ["pass", "pass", "fail", "fail"]
    assert [metrics[name]["value"] for name in METRICS] == pytest.approx([0.5, 0.5, 0.65, 0.35])
    assert metrics["pass_rate"]["interval"] == pytest.approx([0.15, 0.85], abs=0.001)
    assert {metrics[name]["cases"] for name in METRICS} == {4}
    assert kind == "recorded" or calls(quick) == 20


def test_a_hard_gate_that_fails_once_has_failed(quick):
    write_suite(quick, min_passes=1, cases=[CASES[1] | {"gate": True}], thresholds={"pass@3": 0})
    outcome = quick.run()
    assert (outcome.reasons, outcome.statuses) == ({"hard_gate_failed"}, {"mostly": "fail"})


@pytest.mark.parametrize("keys", [{"metrics": ["pass^6"]}, {"min_passes": 6}, {"noisy": True}])
def test_what_the_trials_cannot_give_is_refused_before_any_call(quick, keys):
    write_suite(quick, **keys)
    assert quick.run().errors[0]["line"]
    assert not (quick.root / "calls").exists()


def test_k_above_the_recorded_trials_is_refused(quick):
    quick.write("a.eval.yml", record(quick) | {"metrics": ["pass@6"]})
    assert "pass@6" in quick.run().errors[0]["message"]


def test_regrading_calls_no_target_and_is_no_fresh_run(quick):
    write_suite(quick)
    quick.run("--out", "first")
    write_suite(quick, cases=[case | {"expected": "n"} for case in CASES])
    again = quick.run("--regrade", "first")
    assert list(again.statuses.values()) == ["fail", "fail", "fail", "pass"]
    assert again.report["partial"]

    write_suite(quick, cases=[CASES[0], CASES[1] | {"pattern": "yyyyy"}, CASES[0] | {"id": "new"}])
    assert quick.run("--regrade", "first").reasons == {"needs_trials"}
    assert calls(quick) == 20


def test_only_failures_run_again_and_a_threshold_does_not_excuse_them(quick):
    write_suite(quick, min_passes=4, thresholds={"pass_rate": 0.5})
    assert quick.run("--out", "first").code == 0
    mended = [*CASES[:2], CASES[2] | {"pattern": "yyyyy"}, CASES[3]]
    write_suite(quick, min_passes=4, thresholds={"pass_rate": 0.5}, cases=mended)
    again = quick.run("--failed", "first")
    assert again.statuses == {"once": "pass", "never": "fail"}
    assert (again.code, again.report["partial"], calls(quick)) == (1, True, 30)
