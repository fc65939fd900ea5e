"""The reasons that one case can give."""

from collections.abc import Iterator

from msgspec.structs import replace

from hardgate.decision.changes import fell_further, got_worse, is_flip, lost_gates
from hardgate.decision.failure_messages import describe_failure, why
from hardgate.decision.findings import (
    ASK_TO_RECORD,
    INHERITED,
    KEEP_OUT_OF_REACH,
    Evidence,
    Finding,
    excuses_checks,
    has_floor,
)
from hardgate.decision.skill_failures import skill_failure, why_case
from hardgate.grading.labels import is_label_check
from hardgate.messages import Keyword, Message, Name, sentences
from hardgate.model.result import CaseReport, CheckResult, Result


def case_findings(evidence: Evidence, newly_labelled: frozenset[str]) -> Iterator[Finding]:
    """`newly_labelled` cases got their `known_miss` in this change: the ratchet rules on that."""
    thresholds, comparable = evidence.policy.thresholds, evidence.comparable
    every_case = evidence.by_name or not has_floor(thresholds, comparable=comparable)
    only_labels = not (every_case or excuses_checks(thresholds, comparable=comparable))
    started = any(case.result.started for case in evidence.cases)
    for case in evidence.cases:
        beside_label = only_labels and _fails_beside_label(case.result)
        if (
            case.result.status != "pass"
            or case.result.checks
            or False in case.result.gates.values()
        ):
            yield from _gates(evidence, case)
            yield from _unjudged(evidence, case, every_case or beside_label)
        if case.result.status == "fail" and every_case:
            yield from _failure(evidence, case, case.id in newly_labelled, started)
        elif case.result.status == "fail" and beside_label:
            yield from _other_failure(evidence, case, case.id in newly_labelled, started)
        if evidence.policy.explain != "nothing" and (before := case.counted_baseline):
            yield from _difference(evidence, case, before)


def _failed(case: CaseReport, result: Result, gate: str | None = None) -> list[CheckResult]:
    return [c for c in result.unmet if c.status == "fail" and gate in (None, c.gate, case.gate)]


def _fails_beside_label(result: Result) -> bool:
    """A crash is a missing prediction, whatever else fails with it. Hard gates have their rule."""
    found = result.classified
    failed = [check for check in result.unmet if check.status == "fail"]
    if found and found.is_right and result.trial_count > 1 and not any(c.gate for c in failed):
        return result.status == "fail"  # The trial that is shown may not be the one at fault.
    if (result.crashed or result.crash) and not any(map(is_label_check, failed)):
        return bool(found and found.is_right)
    return any(not (check.gate or is_label_check(check)) for check in failed)


def _other_failure(
    evidence: Evidence, case: CaseReport, newly_labelled: bool, started: bool
) -> Iterator[Finding]:
    others = tuple(check for check in case.result.unmet if not is_label_check(check))
    case = replace(case, result=replace(case.result, checks=others)) if others else case
    for finding in _failure(evidence, case, newly_labelled, started):
        remedy = sentences(finding.reason.next, Message("classes.other_check"))
        yield finding._replace(reason=replace(finding.reason, next=remedy))


def _no_worse(case: CaseReport, gate: str | None = None) -> bool:
    before, now = case.known_baseline, case.result
    if before is None or before.status != "fail":
        return False
    if now.trial_passes * before.trial_count < before.trial_passes * now.trial_count:
        return False
    return {c.key for c in _failed(case, now, gate)} <= {c.key for c in _failed(case, before, gate)}


def _gates(evidence: Evidence, case: CaseReport) -> Iterator[Finding]:
    lost = lost_gates(case)
    for gate in (gate for gate, held in case.result.gates.items() if not held):
        checks = _failed(case, case.result, gate)
        failure = (
            describe_failure(checks[0]) if checks and not case.result.crashed else why(case.result)
        )
        if gate == case.gate:
            failure = skill_failure(case) or failure
        about, item, remedy = ("gate", case.id, gate), None, None
        if gate in lost and _may_be_chance(evidence, case, gate):
            what = Message("decision.item.gate_by_chance", case=Name(case.id), gate=Name(gate))
            item = evidence.item(what, "once", *about)
            message = Message("decision.case.gate_unconfirmed", gate=Name(gate), failure=failure)
            yield evidence.finding("hard_gate_failed", about, message, item=item, case=case)
            continue
        if gate in lost:
            message = Message("decision.case.gate_lost", gate=Name(gate), failure=failure)
            yield evidence.finding("regression_detected", about, message, case=case)
            continue
        if _no_worse(case, gate) and case.baseline and case.baseline.gates.get(gate) is False:
            what = Message("decision.item.still_fails_gate", case=Name(case.id), gate=Name(gate))
            item, remedy = evidence.item(what, *about), INHERITED
        message = Message("decision.case.gate_fails", gate=Name(gate), failure=failure)
        yield evidence.finding("hard_gate_failed", about, message, remedy, item=item, case=case)


def _may_be_chance(evidence: Evidence, case: CaseReport, gate: str) -> bool:
    """Re-runs confirm a lost gate where it is behind most of their failures."""
    if not (evidence.policy.noisy and is_flip(case)):
        return False
    found = case.confirmation
    if found is None or found.outcome != "regressed":
        return True
    return 2 * found.gate_failures.get(gate, 0) <= found.pairs - found.candidate_passes


def _failure(
    evidence: Evidence, case: CaseReport, newly_labelled: bool, started: bool
) -> Iterator[Finding]:
    """`started`: the program under test ran in some case."""
    passed_before = got_worse(case)
    if case.known_miss and not evidence.by_name and (newly_labelled or not passed_before):
        return
    about, item = ("case", case.id), None
    if _no_worse(case):
        item = evidence.item(Message("decision.item.still_fails", case=Name(case.id)), *about)
    if passed_before:
        no_excuse = Message("decision.case.no_excuse") if case.known_miss else None
        fix = "skill_report.fix_regression" if case.skill else "decision.case.fix_regression"
        remedy = sentences(Message(fix), no_excuse)
    elif not (item or started):
        remedy = Message("decision.suite.never_started", failure="").remedy
    elif not item and False in case.result.gates.values():
        remedy = Message("decision.case.fix_code")
    elif case.known_miss:
        remedy = Message("decision.case.run_by_name")
    else:
        fix = "skill_report.fix_or_mark" if case.skill else "decision.case.fix_or_mark"
        remedy = INHERITED if item else Message(fix)
    yield evidence.finding("cases_failed", about, why_case(case), remedy, item=item, case=case)


def _unjudged(evidence: Evidence, case: CaseReport, every_case: bool) -> Iterator[Finding]:
    result, remedy = case.result, None
    passed_before = case.baseline is not None and case.baseline.status == "pass"
    pending = [c for c in result.unmet if c.status == "pending" and (c.gate or case.gate)]
    if result.status == "error":
        check = next((c for c in result.unmet if c.status == "error"), None)
        message = Message("decision.case.unjudged", failure=why(result, check))
        if check and (check.predicate or not check.message):
            # The check's own words say that it could not be judged.
            message, remedy = why(result, check), message.remedy
    elif result.status == "invalid" and (
        case.gate or ((every_case or passed_before) and _failed(case, result))
    ):
        invalid = Message(
            "decision.case.invalid_gate" if case.gate else "decision.case.invalid_and_failed"
        )
        message, remedy = sentences(invalid, result.message), KEEP_OUT_OF_REACH
    elif pending:
        message = Message("decision.case.no_verdict", failure=describe_failure(pending[0]))
    else:
        return
    yield evidence.finding("needs_review", ("review", case.id), message, remedy, case=case)


def _difference(evidence: Evidence, case: CaseReport, before: Result) -> Iterator[Finding]:
    status, about = case.result.status, ("explain", case.id)
    if case.change in (None, "same", "flaky") or status == "error":
        return
    # A lost gate says it all, unless a record could accept that as chance.
    if (lost := lost_gates(case)) and not all(_may_be_chance(evidence, case, g) for g in lost):
        return
    is_worse = got_worse(case)
    if is_worse and case.confirmation and case.confirmation.outcome == "unsettled":
        key = "skill_report.unsettled" if fell_further(case) else "decision.case.unsettled"
        yield evidence.finding("needs_review", about, Message(key), case=case)
    elif is_worse or evidence.policy.explain == "differences":
        old, new = Keyword(before.status), Keyword(status)
        difference = Message("decision.case.output_changed")
        if old != new:
            difference = Message("decision.case.status_changed", before=old, after=new)
        elif is_worse:
            difference = Message("skill_report.fell_further")
        what = Message("decision.case.named", case=Name(case.id), message=difference)
        item = evidence.item(what, *about, status)
        failure = why_case(case) if status == "fail" else None
        message = sentences(Message("decision.case.differs", difference=difference), failure)
        yield evidence.finding(
            "unexplained_difference", about, message, ASK_TO_RECORD, item=item, case=case
        )
