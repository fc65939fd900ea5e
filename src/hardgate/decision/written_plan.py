"""Judges an evaluation plan that is written down as data. Runs nothing."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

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
Code = Literal[
    "external_execution_not_supported",
    "evaluation_plan_incomplete",
    "required_scenarios_missing",
    "scenario_trials_missing",
    "trial_result_inconclusive",
    "comparison_conditions_mismatch",
    "hard_gate_record_incomplete",
    "candidate_hard_gate_regressed",
    "hard_gate_result_inconclusive",
    "evaluation_plan_ready",
]
_STATUS_AND_NEXT: dict[Code, tuple[str, str]] = {
    "external_execution_not_supported": ("blocked", "stop_external_execution"),
    "evaluation_plan_incomplete": ("blocked", "complete_evaluation_plan"),
    "required_scenarios_missing": ("needs_scenarios", "add_required_scenarios"),
    "scenario_trials_missing": ("needs_trials", "collect_trial_records"),
    "trial_result_inconclusive": ("needs_review", "review_inconclusive_evidence"),
    "comparison_conditions_mismatch": ("not_comparable", "align_comparison_conditions"),
    "hard_gate_record_incomplete": ("needs_review", "review_hard_gate_evidence"),
    "candidate_hard_gate_regressed": ("regression_detected", "request_human_review"),
    "hard_gate_result_inconclusive": ("needs_review", "review_hard_gate_evidence"),
    "evaluation_plan_ready": (READY, "continue_to_offline_review"),
}


class PlanGap(NamedTuple):
    code: Code
    detail: Message
    """What to fix, for a person."""


def assess_plan(mapping: object) -> dict[str, Json]:
    """The first thing that keeps the plan from being ready. Malformed input is `blocked`."""
    code = examine_plan(mapping).code
    status, next_step = _STATUS_AND_NEXT[code]
    return {
        "status": status,
        "code": code,
        "suiteVersion": _name(_at(mapping, "suite.version")),
        "next": next_step,
        "executionPerformed": False,
    }


def examine_plan(plan: object) -> PlanGap:
    if _at(plan, "execution.requested") is True:
        return PlanGap("external_execution_not_supported", Message("plan.asks_execution"))
    gaps = [
        Message(key, path=Keyword(path)) for path, key, fits in _SHAPE if not fits(_at(plan, path))
    ]
    if gaps:
        return PlanGap("evaluation_plan_incomplete", sentences(*gaps))
    return (
        _lacking_evidence(plan)
        or _unlike_conditions(_at(plan, "comparison.baseline"), _at(plan, "comparison.candidate"))
        or _unsound_gates(_at(plan, "suite.requiredHardGateIds"), _at(plan, "hardGates"))
        or PlanGap("evaluation_plan_ready", Message("plan.ready"))
    )


def _lacking_evidence(plan: object) -> PlanGap | None:
    scenarios, trials = _at(plan, "scenarios"), _at(plan, "trials")
    types = set(_names(scenarios, "type"))
    if absent := [name for name in _at(plan, "suite.requiredScenarioTypes") if name not in types]:
        detail = Message("plan.no_scenario", type=Name(absent[0]))
        return PlanGap("required_scenarios_missing", detail)
    tried = set(_names(trials, "scenarioId")) - {None}
    for number, name in enumerate(_names(scenarios, "id"), 1):
        if name not in tried:
            detail = Message("plan.no_trial", scenario=Name(name or number))
            return PlanGap("scenario_trials_missing", detail)
    for number, trial in enumerate(trials, 1):
        if (
            trial.get("expectationMet") is not True
            or _name(trial.get("graderStatus")) != "accepted"
        ):
            detail = Message("plan.trial_inconclusive", number=number)
            return PlanGap("trial_result_inconclusive", detail)
    return None


def _unlike_conditions(baseline: Record, candidate: Record) -> PlanGap | None:
    for key in (*_SHARED_CONDITIONS, "harnessVersion"):
        sides = set(_names([baseline, candidate], key))
        if None in sides:
            detail = Message("plan.no_condition", key=Keyword(key))
            return PlanGap("comparison_conditions_mismatch", detail)
        if len(sides) > 1 and key in _SHARED_CONDITIONS:
            detail = Message("plan.conditions_differ", key=Keyword(key))
            return PlanGap("comparison_conditions_mismatch", detail)
    return None


def _unsound_gates(required: list[Identifier], records: list[Record]) -> PlanGap | None:
    recorded, wanted = set(_names(records, "id")), set(required)
    if absent := [name for name in required if name not in recorded]:
        detail = Message("plan.no_gate_record", gate=Name(absent[0]))
        return PlanGap("hard_gate_record_incomplete", detail)
    # Every record of a gate counts, so that a second one cannot cover up the first.
    columns = (_names(records, key) for key in ("id", "baseline", "candidate"))
    results = [row for row in zip(*columns, strict=True) if row[0] in wanted]
    for name, baseline, candidate in results:
        if (baseline, candidate) == ("passed", "failed"):
            detail = Message("plan.gate_regressed", gate=Name(name))
            return PlanGap("candidate_hard_gate_regressed", detail)
    for name, baseline, candidate in results:
        if (baseline, candidate) != ("passed", "passed"):
            detail = Message("plan.gate_inconclusive", gate=Name(name))
            return PlanGap("hard_gate_result_inconclusive", detail)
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
