"""Says what each edit of a suite hides, from how the baseline's cases fare on today's code."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from hardgate.decision.failure_messages import why
from hardgate.decision.findings import Evidence, Finding, Rules
from hardgate.decision.threshold_rules import looser, threshold_findings
from hardgate.messages import Message, Name, some
from hardgate.model.changes import Edit
from hardgate.model.result import CaseReport
from hardgate.model.values import digest

EFFECT = "effect"
_POLICY_KEYS = {
    "requires": ("requires",),
    "explain": ("explain",),
    "diff_on": ("explain",),
    "max_invalid": ("max_invalid",),
    "vary": ("vary",),
    "noisy": ("explain", "thresholds"),
    "budget": ("explain", "thresholds"),
    "measures": ("thresholds",),
    "repair": ("thresholds",),
    "category": ("thresholds", "requires"),
    "layer": ("thresholds",),
    "scenario": ("requires",),
    "tags": (),
    "store": ("explain",),
}
"""Edits that change no case's status, and the findings that each can make vanish."""


class _Impact(NamedTuple):
    evidence: Evidence
    old: dict[str, CaseReport]
    """The baseline's version of each edited or removed case."""
    now: dict[str, CaseReport]
    vanished: list[Finding]
    """What blocks under the baseline's suite, and not under today's."""


def rule_on_edits(evidence: Evidence, edits: Sequence[Edit], rules: Rules) -> list[Edit]:
    base = evidence.suite.baseline
    if base is None or base.policy is None:
        return list(edits)
    edits = [edit for edit in edits if edit.kind != EFFECT]
    dropped = (
        [] if any(edit.kind == "trials" for edit in edits) else list(_dropped_trials(evidence))
    )
    if not (edits or base.cases):
        return dropped
    old = {case.id: case for case in base.cases}
    now = {case.id: case for case in evidence.cases}
    kept = {id_: case for id_, case in now.items() if case.edit != "added"}
    as_before = evidence._replace(
        cases=list((kept | old).values()), policy=base.policy, earlier=None
    )
    standing = set() if evidence.policy.advisory else {finding.about for finding in rules(evidence)}
    vanished = [f for f in rules(as_before) if f.about not in standing and f.about != ("missing",)]
    impact = _Impact(evidence, old, now, vanished)
    edits = [_rule_on_label(edit, impact) for edit in edits]
    ruled = [_with_hidden(edit, impact) if edit.weakening else edit for edit in edits]
    return [*ruled, *dropped, *_effects(edits, impact, rules)]


def _dropped_trials(evidence: Evidence) -> Iterator[Edit]:
    """In a recorded file the rows say how many trials there are."""
    if not evidence.suite.is_recorded or evidence.report.command == "compare":
        return
    for case in evidence.cases:
        before, now = case.baseline, case.result
        if before and 0 < now.trial_count < before.trial_count:
            trials = {"now": now.trial_count, "before": before.trial_count}
            message = Message("decision.edit.fewer_trials", case=Name(case.id), **trials)
            yield _effect(evidence, message, None, case, [case.id, "trials", now.trial_count])


def _rule_on_label(edit: Edit, impact: _Impact) -> Edit:
    """A new `known_miss` is free where the case fails on the baseline too."""
    if edit.kind != "known_miss" or edit.label != "expected_change":
        return edit
    versions = (side.get(edit.cases[0]) for side in (impact.now, impact.old))
    seen = [case.known_baseline for case in versions if case]
    if not seen and impact.evidence.report.selection.shard:
        return replace(edit, weakening=False)
    # As it is now, and as it was: a check added beside the label must not be what fails there.
    fails = bool(seen) and all(result and result.status == "fail" for result in seen)
    return replace(edit, weakening=not fails)


def _with_hidden(edit: Edit, impact: _Impact) -> Edit:
    evidence, old, now, vanished = impact
    measured = evidence.whole and not evidence.report.partial
    if edit.kind == "thresholds":
        keys = ("thresholds", edit.metric) if edit.metric else ("case",)
        found = [f for f in vanished if f.about[: len(keys)] == keys]
    elif edit.kind in _POLICY_KEYS:
        found = [f for f in vanished if f.about[0] in _POLICY_KEYS[edit.kind]]
    elif edit.kind == "advisory":
        found = vanished
    else:
        ids = edit.cases or tuple(old)
        if hidden := [
            old[id_] for id_ in ids if id_ in old and _is_hidden(edit, old[id_], now.get(id_))
        ]:
            names = some((Name(case.id) for case in hidden), 3)
            what = Message("decision.edit.would_fail", cases=names, failure=why(hidden[0].result))
            return replace(edit, hides_failure=True, hidden=what, hidden_count=len(hidden))
        measured = all(id_ in old and old[id_].result.status in ("pass", "fail") for id_ in ids)
        lowers = any(id_ in old and old[id_].result.status == "fail" for id_ in ids)
        found = [f for f in vanished if f.about[0] == "thresholds" and lowers]
    if not found:
        return replace(edit, hides_failure=False if measured else None, hidden=None, hidden_count=0)
    first = found[0].reason
    message = first.message
    if first.case:
        message = Message("decision.case.named", case=Name(first.case), message=message)
    return replace(edit, hides_failure=True, hidden=_without_it(message), hidden_count=len(found))


def _without_it(message: Message) -> Message:
    return Message("decision.edit.without_it", message=message)


def _is_hidden(edit: Edit, old: CaseReport, now: CaseReport | None) -> bool:
    if old.result.status != "fail":
        return False
    if now is None or now.result.status != "fail" or edit.kind == "known_miss":
        return True
    return any(
        not held and now.result.gates.get(gate, True) for gate, held in old.result.gates.items()
    )


def _effects(edits: Sequence[Edit], impact: _Impact, rules: Rules) -> Iterator[Edit]:
    """Edits that are free by their kind, but that make something stop blocking."""
    evidence, old, now, vanished = impact
    of_rules = (*_POLICY_KEYS, "thresholds", "advisory")
    of_cases = [edit for edit in edits if edit.weakening and edit.kind not in of_rules]
    if any(not edit.cases for edit in of_cases):
        return
    touched = {id_ for edit in of_cases for id_ in edit.cases}
    free = {id_: case for id_, case in old.items() if id_ in now and id_ not in touched}
    excused = {
        id_: Message("decision.edit.failed_as_it_was", failure=why(case.result))
        for id_, case in free.items()
        if case.result.status == "fail" != now[id_].result.status
    }
    if free and vanished and not evidence.policy.advisory:
        # Today's rules and labels on yesterday's checks: what is lost then is lost to the checks.
        lost = {finding.about for finding in vanished}
        relabelled = [replace(case, known_miss=now[id_].known_miss) for id_, case in free.items()]
        for finding in rules(evidence._replace(cases=relabelled)):
            if finding.reason.case and finding.about in lost:
                excused.setdefault(finding.reason.case, _without_it(finding.reason.message))
    for id_, hidden in excused.items():
        message = Message(
            "decision.edit.addition_excuses" if now[id_].edit else "decision.edit.script_excuses",
            case=Name(id_),
        )
        yield _effect(evidence, message, hidden, now[id_], [id_, now[id_].digest])
    agreed = [t for own in evidence.policy.thresholds if (t := looser(own, evidence.earlier))]
    if free and agreed and not excused:
        held = evidence._replace(policy=replace(evidence.policy, thresholds=tuple(agreed)))
        standing = {finding.about for finding in threshold_findings(evidence)}
        undone = held._replace(cases=[free.get(case.id, case) for case in evidence.cases])
        for finding in threshold_findings(undone):
            if finding.about not in standing:
                message = Message("decision.edit.addition_lifts", metric=Name(finding.about[1]))
                value = [finding.about, sorted(now[id_].digest for id_ in free)]
                yield _effect(evidence, message, _without_it(finding.reason.message), None, value)


def _effect(
    evidence: Evidence,
    message: Message,
    hidden: Message | None,
    case: CaseReport | None,
    value: object,
) -> Edit:
    return Edit(
        suite=evidence.suite.name,
        kind=EFFECT,
        message=message,
        weakening=True,
        cases=(case.id,) if case else (),
        hides_failure=True if hidden else None,
        hidden=hidden,
        label="expected_change",
        file=case.file if case else evidence.suite.file,
        line=case.line if case else 1,
        digest=digest([evidence.suite.name, EFFECT, value])[:16],
    )
