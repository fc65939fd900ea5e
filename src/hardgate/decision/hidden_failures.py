"""What it means for an edit to hide a failure, and how that is said."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.decision.changes import lost_checks
from hardgate.decision.failure_messages import why
from hardgate.decision.findings import Evidence, Finding
from hardgate.decision.skill_failures import why_case
from hardgate.messages import Keyword, Message, Name, sentences, some
from hardgate.model.changes import GUARDED, MOST_HIDDEN_CASES, Edit
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.result import CaseReport
from hardgate.model.values import digest

POLICY_KEYS = {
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
    "ratchet": (),
    "store": ("explain",),
}
"""Edits that change no case's status, and the findings that each can make vanish."""
_MOST_FAILURES = 100
"""Beyond these a record names only the gates, and is bounded by its count."""
_PARAMETERS = lazy_pattern(r"\[.*\]$|\b\d[\d.]{3,}\b|\b[0-9a-f-]{8,}\b")
_ID_OF_TEST = "::"
_VERSIONS = {"target": "target", GUARDED: "file", "file": "file"}


class Impact(NamedTuple):
    evidence: Evidence
    as_before: Evidence
    """Today's code, under the baseline's cases and rules."""
    old: dict[str, CaseReport]
    """The baseline's version of each edited or removed case."""
    now: dict[str, CaseReport]
    vanished: list[Finding]
    """What blocks under the baseline's suite, and not under today's."""
    standing: set[tuple[str, ...]]
    """What the findings that block today are about."""


def is_hidden(old: CaseReport, now: CaseReport | None) -> bool:
    if old.result.status != "fail":
        return False
    if now is None or now.result.status != "fail":
        return True
    return any(
        not held and now.result.gates.get(gate, True) for gate, held in old.result.gates.items()
    )


def is_measured(old: CaseReport) -> bool:
    """A case that the baseline skipped could not have failed."""
    was_skipped = old.baseline is not None and old.baseline.status == old.result.status == "skipped"
    return was_skipped or old.result.status in ("pass", "fail")


def without_chance(old: CaseReport, now: CaseReport | None) -> CaseReport:
    """In a noisy suite, a failure of the baseline's version counts once re-runs confirm it."""
    if now and now.change == "flaky" and (lost := lost_checks(old)) and lost <= lost_checks(now):
        # Both versions lost the same statements, which the re-runs put down to chance.
        old = replace(old, change="flaky")
    if old.confirmation is None or now is None or old.confirmation.outcome == "regressed":
        return replace(old, confirmation=None)
    if old.confirmation.outcome == "flaky":
        return replace(old, result=now.result, confirmation=None, change=now.change)
    unsettled = Message("decision.edit.unsettled")
    return replace(old, result=replace(now.result, status="skipped", message=unsettled))


def hiding_cases(edit: Edit, hidden: Sequence[CaseReport], impact: Impact) -> Edit:
    is_test = edit.kind == GUARDED and _ID_OF_TEST in hidden[0].id and hidden[0].id in edit.cases
    part = "test" if is_test and len(hidden) == 1 else _VERSIONS.get(edit.kind, "suite")
    version = Message(f"decision.edit.version.{part}", baseline=Message("comment.subject.baseline"))
    what = Message(
        "decision.edit.fail_with",
        version=version,
        n=len(hidden),
        cases=[*(Name(case.id) for case in hidden[:3]), *[Keyword("…")] * (len(hidden) > 3)],
        failure=why_case(hidden[0]),
    )
    failures = failures_of(hidden, noisy=impact.evidence.policy.noisy)
    return replace(
        edit,
        hides_failure=True,
        hidden=what,
        hidden_count=len(hidden),
        hidden_cases=tuple(case.id for case in hidden[:MOST_HIDDEN_CASES]),
        hidden_failures=failures,
    )


def failures_of(cases: Sequence[CaseReport], *, noisy: bool) -> tuple[str, ...]:
    """Which check fails in which case. A record must hold in the next run, so this leaves out what
    chance changes: a test's parameters, and in a noisy suite all but the gates."""
    found = {
        (_steady_id(case.former_id or case.id), check.key): check.gate or case.gate
        for case in cases
        for check in case.result.unmet
    }
    if noisy or len(found) > _MOST_FAILURES:
        return tuple(sorted({digest(gate)[:6] for gate in found.values() if gate}))
    gates = (gate for gate in found.values() if gate)
    return tuple(sorted({digest(each)[:6] for each in (*found, *gates)}))


def _steady_id(id_: str) -> str:
    return _PARAMETERS.sub("", id_) if _ID_OF_TEST in id_ else id_


def hiding_findings(edit: Edit, found: Sequence[Finding]) -> Edit:
    first = found[0].reason
    message = first.message
    if first.case:
        message = Message("decision.case.named", case=Name(first.case), message=message)
    return replace(edit, hides_failure=True, hidden=without_it(message), hidden_count=len(found))


def unmeasured(edit: Edit, cases: Sequence[CaseReport] = (), *more: Message | None) -> Edit:
    """With why, where that is known."""
    said = [_no_result(cases)] if cases else []
    said += filter(None, more)
    return replace(edit, hides_failure=None, hidden=sentences(*said) if said else None)


def without_it(message: Message) -> Message:
    return Message("decision.edit.without_it", message=message)


def _no_result(cases: Sequence[CaseReport]) -> Message:
    names, first = some((Name(case.id) for case in cases), 3), cases[0].result
    if first.status == "skipped" and not first.message:
        return Message("decision.edit.not_run", cases=names)
    return Message("decision.edit.no_result", cases=names, failure=why(first))
