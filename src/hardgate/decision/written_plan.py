"""Judges an evaluation plan that is written down as data. Runs nothing."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from hardgate.messages import Keyword, Message, Name, sentences
from hardgate.model.values import Json, field_at, is_number

READY = "ready_for_benchmark"
_SHARED_CONDITIONS = (
    "suiteVersion",
    "environmentId",
    "modelVersion",
    "toolVersion",
    "graderVersion",
)

Identifier = str | float
Record = Mapping[str, Json]


class Outcome(NamedTuple):
    status: str
    code: str
    next: str


_ASKS_EXECUTION = Outcome("blocked", "external_execution_not_supported", "stop_external_execution")
_INCOMPLETE = Outcome("blocked", "evaluation_plan_incomplete", "complete_evaluation_plan")
_NO_SCENARIO = Outcome("needs_scenarios", "required_scenarios_missing", "add_required_scenarios")
_NO_TRIAL = Outcome("needs_trials", "scenario_trials_missing", "collect_trial_records")
_UNCLEAR_TRIAL = Outcome(
    "needs_review", "trial_result_inconclusive", "review_inconclusive_evidence"
)
_UNLIKE = Outcome("not_comparable", "comparison_conditions_mismatch", "align_comparison_conditions")
_NO_GATE_RECORD = Outcome(
    "needs_review", "hard_gate_record_incomplete", "review_hard_gate_evidence"
)
_GATE_REGRESSED = Outcome(
    "regression_detected", "candidate_hard_gate_regressed", "request_human_review"
)
_UNCLEAR_GATE = Outcome(
    "needs_review", "hard_gate_result_inconclusive", "review_hard_gate_evidence"
)
_COMPLETE = Outcome(READY, "evaluation_plan_ready", "continue_to_offline_review")


class PlanGap(NamedTuple):
    outcome: Outcome
    detail: Message
    """What to fix, for a person."""


def assess_plan(mapping: object) -> dict[str, Json]:
    """The first thing that keeps the plan from being ready. Malformed input is `blocked`."""
    status, code, next_step = examine_plan(mapping).outcome
    return {
        "status": status,
        "code": code,
        "suiteVersion": _name(_at(mapping, "suite.version")),
        "next": next_step,
        "executionPerformed": False,
    }


def examine_plan(plan: object) -> PlanGap:
    if _at(plan, "execution.requested") is True:
        return PlanGap(_ASKS_EXECUTION, Message("plan.asks_execution"))
    gaps = [
        Message(key, path=Keyword(path)) for path, key, fits in _SHAPE if not fits(_at(plan, path))
    ]
    if gaps:
        return PlanGap(_INCOMPLETE, sentences(*gaps))
    return (
        _lacking_evidence(plan)
        or _unlike_conditions(_at(plan, "comparison.baseline"), _at(plan, "comparison.candidate"))
        or _unsound_gates(_at(plan, "suite.requiredHardGateIds"), _at(plan, "hardGates"))
        or PlanGap(_COMPLETE, Message("plan.ready"))
    )


def _lacking_evidence(plan: object) -> PlanGap | None:
    scenarios, trials = _at(plan, "scenarios"), _at(plan, "trials")
    types = set(_names(scenarios, "type"))
    if absent := [name for name in _at(plan, "suite.requiredScenarioTypes") if name not in types]:
        return PlanGap(_NO_SCENARIO, Message("plan.no_scenario", type=Name(absent[0])))
    tried = set(_names(trials, "scenarioId")) - {None}
    for number, name in enumerate(_names(scenarios, "id"), 1):
        if name not in tried:
            return PlanGap(_NO_TRIAL, Message("plan.no_trial", scenario=Name(name or number)))
    for number, trial in enumerate(trials, 1):
        if (
            trial.get("expectationMet") is not True
            or _name(trial.get("graderStatus")) != "accepted"
        ):
            return PlanGap(_UNCLEAR_TRIAL, Message("plan.trial_inconclusive", number=number))
    return None


def _unlike_conditions(baseline: Record, candidate: Record) -> PlanGap | None:
    for key in (*_SHARED_CONDITIONS, "harnessVersion"):
        sides = set(_names([baseline, candidate], key))
        if None in sides:
            return PlanGap(_UNLIKE, Message("plan.no_condition", key=Keyword(key)))
        if len(sides) > 1 and key in _SHARED_CONDITIONS:
            return PlanGap(_UNLIKE, Message("plan.conditions_differ", key=Keyword(key)))
    return None


def _unsound_gates(required: list[Identifier], records: list[Record]) -> PlanGap | None:
    recorded, wanted = set(_names(records, "id")), set(required)
    if absent := [name for name in required if name not in recorded]:
        return PlanGap(_NO_GATE_RECORD, Message("plan.no_gate_record", gate=Name(absent[0])))
    # Every record of a gate counts, so that a second one cannot cover up the first.
    columns = (_names(records, key) for key in ("id", "baseline", "candidate"))
    results = [row for row in zip(*columns, strict=True) if row[0] in wanted]
    for name, baseline, candidate in results:
        if (baseline, candidate) == ("passed", "failed"):
            return PlanGap(_GATE_REGRESSED, Message("plan.gate_regressed", gate=Name(name)))
    for name, baseline, candidate in results:
        if (baseline, candidate) != ("passed", "passed"):
            return PlanGap(_UNCLEAR_GATE, Message("plan.gate_inconclusive", gate=Name(name)))
    return None


def _at(value: object, path: str) -> Json:
    return field_at(value, *path.split("."))


def _name(value: Json) -> Identifier | None:
    """An id or a version: text that is not blank, or a finite number other than 0."""
    if isinstance(value, str):
        return value if value.strip() else None
    return value if is_number(value) and 0 < abs(value) < 1e308 else None


def _names(records: list[Record], key: str) -> list[Identifier | None]:
    return [_name(record.get(key)) for record in records]


def _are_names(value: Json) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(map(_name, value))


def _is_record(value: Json) -> bool:
    return isinstance(value, Mapping)


def _are_records(value: Json) -> bool:
    return isinstance(value, list | tuple) and all(map(_is_record, value))


_SHAPE: tuple[tuple[str, str, Callable[[Json], object]], ...] = (
    ("suite.version", "plan.needs_name", _name),
    ("suite.requiredScenarioTypes", "plan.needs_names", _are_names),
    ("suite.requiredHardGateIds", "plan.needs_names", _are_names),
    ("environment.id", "plan.needs_name", _name),
    ("scenarios", "plan.needs_objects", _are_records),
    ("trials", "plan.needs_objects", _are_records),
    ("hardGates", "plan.needs_objects", _are_records),
    ("comparison.baseline", "plan.needs_object", _is_record),
    ("comparison.candidate", "plan.needs_object", _is_record),
    ("execution.requested", "plan.needs_false", lambda value: value is False),
)
