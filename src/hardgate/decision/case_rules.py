"""The reasons that one case can give."""

from collections.abc import Iterator

from hardgate.decision.failure_messages import describe_failure, why
from hardgate.decision.findings import (
    ASK,
    INHERITED,
    KEEP_OUT_OF_REACH,
    Evidence,
    Finding,
    has_floor,
)
from hardgate.model.result import CaseReport, CheckResult, Result


def case_findings(evidence: Evidence, newly_labelled: frozenset[str]) -> Iterator[Finding]:
    """`newly_labelled` cases got their `known_miss` in this change: the ratchet rules on that."""
    every_case = evidence.by_name or not has_floor(
        evidence.policy.thresholds, comparable=evidence.comparable
    )
    for case in evidence.cases:
        if case.result.status != "pass" or case.result.checks:
            yield from _gates(evidence, case)
            yield from _unjudged(evidence, case, every_case)
        if case.result.status == "fail" and every_case:
            yield from _failure(evidence, case, case.id in newly_labelled)
        if evidence.policy.explain != "nothing" and case.baseline:
            yield from _difference(evidence, case, case.baseline)


def lost_gates(case: CaseReport) -> list[str]:
    before = case.baseline.gates if case.baseline else {}
    return [gate for gate, held in case.result.gates.items() if not held and before.get(gate)]


def _failed(case: CaseReport, result: Result, gate: str | None = None) -> list[CheckResult]:
    return [c for c in result.unmet if c.status == "fail" and gate in (None, c.gate, case.gate)]


def _no_worse(case: CaseReport, gate: str | None = None) -> bool:
    before, now = case.baseline, case.result
    if before is None or before.status not in ("fail", "invalid"):
        return False
    # After a crash nothing held, so any answer at all is no worse.
    if before.crashed and gate in (None, case.gate):
        return True
    if now.trial_passes * before.trial_count < before.trial_passes * now.trial_count:
        return False
    return {c.key for c in _failed(case, now, gate)} <= {c.key for c in _failed(case, before, gate)}


def _gates(evidence: Evidence, case: CaseReport) -> Iterator[Finding]:
    lost = lost_gates(case)
    for gate in (gate for gate, held in case.result.gates.items() if not held):
        checks = _failed(case, case.result, gate)
        detail = (
            describe_failure(checks[0]) if checks and not case.result.crashed else why(case.result)
        )
        about = ("gate", case.id, gate)
        if gate in lost:
            message = f"Hard gate `{gate}` held on the baseline and fails now: {detail}"
            remedy = "Fix the code. No record can accept this."
            yield Finding(evidence.case_reason("regression_detected", case, message, remedy), about)
            continue
        item = None
        if case.baseline and case.baseline.gates.get(gate) is False and _no_worse(case, gate):
            item = evidence.item(f"{case.id} still fails the hard gate {gate}", *about)
        remedy = INHERITED if item else "Fix the code: a hard gate must hold, known miss or not."
        message = f"Hard gate `{gate}` fails: {detail}"
        yield Finding(evidence.case_reason("hard_gate_failed", case, message, remedy, item), about)


def _failure(evidence: Evidence, case: CaseReport, newly_labelled: bool) -> Iterator[Finding]:
    passed_before = case.baseline is not None and case.baseline.status == "pass"
    if case.known_miss and not evidence.by_name and (newly_labelled or not passed_before):
        return
    about, item = ("case", case.id), None
    if _no_worse(case):
        item = evidence.item(f"{case.id} still fails", *about)
    if passed_before:
        label = " Its `known_miss` excuses nothing that passes on the baseline." * bool(
            case.known_miss
        )
        remedy = f"Fix the code: this passed on the baseline.{label}"
    elif case.known_miss:
        remedy = "It is a known miss, which blocks only when it is run by name."
    else:
        remedy = INHERITED if item else "Fix the code, or mark the case `known_miss` with a reason."
    yield Finding(evidence.case_reason("cases_failed", case, why(case.result), remedy, item), about)


def _unjudged(evidence: Evidence, case: CaseReport, every_case: bool) -> Iterator[Finding]:
    result, message, remedy = case.result, None, ""
    passed_before = case.baseline is not None and case.baseline.status == "pass"
    pending = [c for c in result.unmet if c.status == "pending" and (c.gate or case.gate)]
    if result.status == "error":
        message = f"It could not be judged: {why(result)}"
        remedy = "Fix that cause, and run again."
    elif result.status == "invalid" and (
        case.gate or ((every_case or passed_before) and _failed(case, result))
    ):
        what = "is a hard gate" if case.gate else "also failed its checks"
        message = f"It is invalid, and {what}. {result.message or ''}"
        remedy = KEEP_OUT_OF_REACH
    elif pending:
        message = f"A hard gate has no verdict: {describe_failure(pending[0])}"
        remedy = "Record one with `hardgate review`."
    if message:
        yield Finding(
            evidence.case_reason("needs_review", case, message, remedy), ("review", case.id)
        )


def _difference(evidence: Evidence, case: CaseReport, before: Result) -> Iterator[Finding]:
    status, about = case.result.status, ("explain", case.id)
    if case.change in (None, "same", "flaky") or lost_gates(case) or status == "error":
        return
    if case.confirmation and case.confirmation.outcome == "unsettled":
        message = "It went from pass to fail, and no re-runs have settled whether by chance."
        remedy = "Re-runs need `check`, a target that is not `recorded`, and room in `budget`."
        yield Finding(evidence.case_reason("needs_review", case, message, remedy), about)
    elif case.change == "regressed" or evidence.policy.explain == "differences":
        what = "its output changed" if before.status == status else f"{before.status} → {status}"
        detail = f" {why(case.result)}" if status == "fail" else ""
        item = evidence.item(f"{case.id}: {what}", *about, status)
        message = f"Against the baseline: {what}.{detail}"
        yield Finding(
            evidence.case_reason("unexplained_difference", case, message, ASK, item), about
        )
