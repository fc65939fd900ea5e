import copy
import json
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardgate.decision.written_plan import assess_plan, examine_plan

SIDE = {
    "suiteVersion": "第3版",
    "environmentId": "ci",
    "modelVersion": "m",
    "toolVersion": 1,
    "graderVersion": "g",
}
PLAN = {
    "suite": {
        "version": "第3版",
        "requiredScenarioTypes": ["拒绝"],
        "requiredHardGateIds": ["隐私"],
    },
    "environment": {"id": "ci"},
    "scenarios": [{"id": "s1", "type": "拒绝"}],
    "trials": [{"scenarioId": "s1", "expectationMet": True, "graderStatus": "accepted"}],
    "hardGates": [{"id": "隐私", "baseline": "passed", "candidate": "passed"}],
    "comparison": {
        "baseline": SIDE | {"harnessVersion": "old"},
        "candidate": SIDE | {"harnessVersion": "new"},
    },
    "execution": {"requested": False},
}
FAULTS_FIRST_TO_LAST = [
    (("execution", "requested"), True, "external_execution_not_supported"),
    (("environment", "id"), " ", "evaluation_plan_incomplete"),
    (("scenarios", 0, "type"), "other", "required_scenarios_missing"),
    (("trials", 0, "scenarioId"), "other", "scenario_trials_missing"),
    (("trials", 0, "expectationMet"), 1, "trial_result_inconclusive"),
    (("comparison", "candidate", "toolVersion"), True, "comparison_conditions_mismatch"),
    (("hardGates", 0, "id"), "other", "hard_gate_record_incomplete"),
    (("hardGates", 0, "candidate"), "failed", "candidate_hard_gate_regressed"),
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "type"]), inner)
    ),
    max_leaves=5,
)


def paths(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from paths(value[key], (*path, key))


def edited(plan, path, value):
    plan = copy.deepcopy(plan)
    reduce(getitem, path[:-1], plan)[path[-1]] = value
    return plan


def test_reference_vectors(reference_data):
    lines = (reference_data / "plans/vectors.jsonl").read_text("utf-8").splitlines()
    assert len(lines) >= 12
    for row in map(json.loads, lines):
        assert assess_plan(row["input"]) == {"suiteVersion": None} | row["expected"], row["id"]


def test_the_first_fault_wins():
    plan = PLAN
    assert assess_plan(plan)["status"] == "ready_for_benchmark"
    for path, value, code in reversed(FAULTS_FIRST_TO_LAST):
        plan = edited(plan, path, value)
        assert assess_plan(plan)["code"] == code


@pytest.mark.parametrize("junk", [None, "", [], {}, [None], float("nan"), 10**400], ids=type)
def test_every_part_is_needed(junk):
    assert assess_plan(junk)["status"] == "blocked"
    for path in paths(PLAN):
        assert assess_plan(edited(PLAN, path, junk))["status"] != "ready_for_benchmark", path


def test_a_second_record_cannot_cover_up_a_regression():
    sound = PLAN["hardGates"][0]
    for records in (
        [sound | {"candidate": "failed"}, sound],
        [sound, sound | {"candidate": "failed"}],
    ):
        assert assess_plan(PLAN | {"hardGates": records})["status"] == "regression_detected"


def test_a_finding_names_the_part_to_mend():
    assert "`trials`" in str(examine_plan(PLAN | {"trials": 3}).detail)


@given(st.sampled_from(list(paths(PLAN))), VALUES)
def test_any_input_gets_a_whole_answer(path, value):
    answer = json.loads(json.dumps(assess_plan(edited(PLAN, path, value)), allow_nan=False))
    assert list(answer) == ["status", "code", "suiteVersion", "next", "executionPerformed"]
    assert answer["executionPerformed"] is False


def test_only_a_ready_plan_exits_zero(project):
    for content, code, status in [
        (json.dumps(PLAN), 0, "ready_for_benchmark"),
        (json.dumps(PLAN | {"trials": []}), 1, "needs_trials"),
        ('{"suite": ', 1, "blocked"),
    ]:
        project.write("plan.json", content)
        outcome = project.hardgate("plan", "--file", "plan.json", "--json")
        assert (outcome.code, outcome.report["status"]) == (code, status)
