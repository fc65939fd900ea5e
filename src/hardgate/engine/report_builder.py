"""Puts a suite's plan and results into the shape that the decision reads."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from hardgate.baseline.reuse import case_digester
from hardgate.decision.groups import coverage
from hardgate.engine.execute import Execution
from hardgate.engine.plan import Plan
from hardgate.model.report import Dimension, Metric, SuiteBaseline, SuiteReport
from hardgate.model.result import CaseReport, Result
from hardgate.model.suite import Case, Suite
from hardgate.model.values import as_text, digest
from hardgate.redaction.masking import Masker
from hardgate.redaction.redact import Redaction, redact

_AGENTS = {
    "claude": "claude-code",
    "codex": "codex",
    "gemini": "gemini-cli",
    "opencode": "opencode",
    "aider": "aider",
    "cursor-agent": "cursor",
}
_UNMEASURED = Result(status="skipped")


def label_of(suite: Suite) -> str | None:
    """The agent or model, where the target plainly names one."""
    command, model = suite.target.get("command"), suite.target.get("model")
    name = (
        as_text(model["name"])
        if model
        else as_text(command[0])
        if isinstance(command, list)
        else ""
    )
    if "{{" in name:
        name = as_text(suite.vars.get(name.strip("{} "), ""))
    return (name or None) if model else _AGENTS.get(os.path.basename(name))


def describe_suite(execution: Execution, masker: Masker, label: str | None) -> SuiteReport:
    plan, suite = execution.plan, execution.plan.suite
    redaction = Redaction(masker, keep=suite.store)
    report = SuiteReport(
        name=suite.name,
        file=suite.file,
        version=suite.version,
        description=suite.description,
        limitations=suite.limitations,
        kind=suite.kind,
        target=digest(redaction.judged(dict(suite.target)))[:12],
        label=label or label_of(suite),
        conditions=suite.conditions,
        judge=suite.judge,
        store=suite.store,
        policy=suite.policy,
        coverage=coverage(suite.cases),
        selected=len(plan.cases),
        metrics=dict.fromkeys(suite.metrics, Metric(value=None)),
        dimensions={name: Dimension(weight=weight) for name, weight in suite.dimensions.items()},
        baseline=_baseline(plan) if plan.compared else None,
    )
    masked = redact(report, redaction)
    if not (masked.baseline and plan.old):
        return masked
    earlier = tuple(_earlier_cases(execution, redaction))
    return replace(masked, baseline=replace(masked.baseline, cases=earlier))


def _earlier_cases(execution: Execution, redaction: Redaction) -> Iterator[CaseReport]:
    for case in execution.plan.earlier_cases:
        result = execution.result("earlier", case) or _UNMEASURED
        before, now = (
            execution.result("earlier_baseline", case),
            execution.result("candidate", case),
        )
        if now and case.id not in execution.plan.comparison.edited:
            # Only its script might have changed, and most often that changed nothing.
            if (result.status, result.score, result.gates) == (now.status, now.score, now.gates):
                continue
            before = execution.result("baseline", case)
        yield _case(execution, case, redaction, result, before)


def _baseline(plan: Plan) -> SuiteBaseline:
    old = plan.old
    state: Literal["ran", "reused", "new", "unavailable"] = (
        "reused" if plan.reused else "ran" if old else "new"
    )
    return SuiteBaseline(
        state="unavailable" if plan.problem else state,
        problem=plan.problem,
        reused_run=plan.stored.run.report.id if plan.stored and plan.reused else None,
        reused_cases=plan.reused,
        version=old.version if old else None,
        conditions=old.conditions if old else {},
        judge=old and old.judge,
        policy=old.policy if old else None,
    )


def describe_cases(execution: Execution, masker: Masker) -> list[CaseReport]:
    """The selected cases that have a result."""
    plan, widen = execution.plan, case_digester(execution.plan.suite, masker)
    redaction = Redaction(masker, keep=plan.suite.store)
    positions = {case.id: position for position, case in enumerate(plan.suite.cases)}
    added, edited = plan.comparison.added, plan.comparison.edited
    all_new = plan.compared and not (plan.old or plan.problem)
    return [
        _case(
            execution,
            case,
            redaction,
            result,
            execution.result("baseline", case),
            edit="added"
            if all_new or case.id in added
            else "edited"
            if case.id in edited
            else None,
            confirmation=execution.confirmations.get(case.id),
            position=positions[case.id],
            digest=widen(case.digest),
            call_digest=widen(case.call_digest),
        )
        for case in plan.cases
        if (result := execution.result("candidate", case))
    ]


def _case(
    execution: Execution,
    case: Case,
    redaction: Redaction,
    result: Result,
    baseline: Result | None,
    **more: object,
) -> CaseReport:
    described = CaseReport(
        suite=execution.plan.suite.name,
        id=case.id,
        result=_UNMEASURED,
        known_miss=case.known_miss,
        category=case.category,
        scenario=case.scenario,
        layer=case.layer,
        tags=case.tags,
        note=case.note,
        gate=case.gate,
        file=case.place.file,
        line=case.place.line,
        **more,  # type: ignore[arg-type]
    )
    # Each result was redacted as it came.
    return replace(redact(described, redaction), result=result, baseline=baseline)
