"""Weakenings that only the results show: edits that are free by their kind, but that make
something stop blocking."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hardgate.decision.findings import Evidence, Rules
from hardgate.decision.hidden_failures import (
    POLICY_KEYS,
    Impact,
    failures_of,
    unmeasured,
    without_it,
)
from hardgate.decision.skill_failures import why_case
from hardgate.decision.threshold_rules import looser, threshold_findings
from hardgate.messages import Message, Name, some
from hardgate.model.changes import EFFECT, MOVE, OF_THE_RUN, Edit
from hardgate.model.result import CaseReport
from hardgate.model.values import digest

_NOT_OF_CASES = (*POLICY_KEYS, *OF_THE_RUN, MOVE, "thresholds", "advisory")


def dropped_trials(evidence: Evidence) -> Iterator[Edit]:
    """In a recorded file the rows say how many trials there are."""
    if not evidence.suite.is_recorded or evidence.report.command == "compare":
        return
    for case in evidence.cases:
        before, now = case.baseline, case.result
        if before and 0 < now.trial_count < before.trial_count:
            trials = {"now": now.trial_count, "before": before.trial_count}
            message = Message("decision.edit.fewer_trials", case=Name(case.id), **trials)
            value = [case.id, "trials", now.trial_count]
            yield _effect(evidence, message, None, case, _digest(case.suite, value))


def excuse_digest(case: CaseReport) -> str:
    return _digest(case.suite, [case.id, case.digest])


def effects(edits: Sequence[Edit], impact: Impact, rules: Rules) -> Iterator[Edit]:
    evidence, old, now = impact.evidence, impact.old, impact.now
    of_cases = [edit for edit in edits if edit.weakening and edit.kind not in _NOT_OF_CASES]
    if any(not edit.cases for edit in of_cases):
        return
    touched = {id_ for edit in of_cases for id_ in edit.cases}
    free = {id_: case for id_, case in old.items() if id_ in now and id_ not in touched}
    unjudged = [c for c in free.values() if c.result.status == "error" and not now[c.id].edit]
    for case in unjudged:
        del free[case.id]
        if now[case.id].result.status == "pass":
            message = Message("decision.edit.helpers_changed", files=_helpers(evidence))
            edit = _effect(evidence, message, None, now[case.id], excuse_digest(now[case.id]))
            yield unmeasured(edit, [case])
    excused = _excused(free, impact, rules)
    for id_, hidden in excused.items():
        case = now[id_]
        edit = _effect(evidence, _cause(evidence, case), hidden, case, excuse_digest(case))
        yield replace(edit, hidden_failures=failures_of([free[id_]], noisy=evidence.policy.noisy))
    if free and not excused:
        yield from _lifted(free, impact)


def _excused(free: dict[str, CaseReport], impact: Impact, rules: Rules) -> dict[str, Message]:
    evidence, now = impact.evidence, impact.now
    excused = {
        id_: Message("decision.edit.failed_as_it_was", failure=why_case(case))
        for id_, case in free.items()
        if case.result.status == "fail" != now[id_].result.status
    }
    if free and impact.vanished and not evidence.policy.advisory:
        # Today's rules and labels on yesterday's checks: what is lost then is lost to the checks.
        lost = {finding.about for finding in impact.vanished}
        relabelled = [replace(case, known_miss=now[id_].known_miss) for id_, case in free.items()]
        for finding in rules(evidence._replace(cases=relabelled)):
            if finding.reason.case and finding.about in lost:
                excused.setdefault(finding.reason.case, without_it(finding.reason.message))
    return excused


def _lifted(free: dict[str, CaseReport], impact: Impact) -> Iterator[Edit]:
    evidence = impact.evidence
    agreed = [t for own in evidence.policy.thresholds if (t := looser(own, evidence.earlier))]
    held = evidence._replace(policy=replace(evidence.policy, thresholds=tuple(agreed)))
    standing = {finding.about for finding in threshold_findings(evidence)} if agreed else ()
    undone = held._replace(cases=[free.get(case.id, case) for case in evidence.cases])
    for finding in threshold_findings(undone):
        if finding.about not in standing:
            message = Message("decision.edit.addition_lifts", metric=Name(finding.about[1]))
            value = [finding.about, sorted(impact.now[id_].digest for id_ in free)]
            hidden = without_it(finding.reason.message)
            yield _effect(evidence, message, hidden, None, _digest(evidence.suite.name, value))


def _cause(evidence: Evidence, case: CaseReport) -> Message:
    name, base = Name(case.id), evidence.suite.baseline
    if case.edit:
        return Message("decision.edit.addition_excuses", case=name)
    if base and base.helpers:
        return Message("decision.edit.helper_excuses", case=name, files=_helpers(evidence))
    is_renamed = case.former_id or case.former_suite
    key = "decision.edit.name_excuses" if is_renamed else "decision.edit.script_excuses"
    return Message(key, case=name)


def _helpers(evidence: Evidence) -> Message:
    base = evidence.suite.baseline
    return some(map(Name, base.helpers if base else ()), 3)


def _digest(suite: str, value: object) -> str:
    return digest([suite, EFFECT, value])[:16]


def _effect(
    evidence: Evidence, message: Message, hidden: Message | None, case: CaseReport | None, key: str
) -> Edit:
    return Edit(
        suite=evidence.suite.name,
        kind=EFFECT,
        message=message,
        weakening=True,
        cases=(case.id,) if case else (),
        hides_failure=True if hidden else None,
        hidden=hidden,
        hidden_count=int(bool(hidden)),
        label="expected_change",
        file=case.file if case else evidence.suite.file,
        line=case.line if case else 1,
        digest=key,
        likeness=digest([message.id, bool(hidden)])[:16] if case else "",
    )
