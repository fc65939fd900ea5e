"""Finds the calls that failed a check, by putting that check to each call alone.

It works on stored results, which are masked and cut. Where that leaves a doubt, it blames nothing.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.agents.traces.calls import TracedCall
from hardgate.grading.checks import Outside, build_check
from hardgate.grading.evaluate import evaluate
from hardgate.grading.subjects import Subjects
from hardgate.model.errors import InputError, Location
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import Observation, Trace
from hardgate.model.ports import Answer
from hardgate.model.result import CheckResult
from hardgate.model.suite import Check
from hardgate.model.values import Json, as_text
from hardgate.redaction.masking import MASK
from hardgate.templates.context import ROOT, TMP

_SUBJECT = lazy_pattern(
    r"trace\.(?P<list>tools|refused|commands|reads|skills)(?:\[(?P<index>\d+)\](?P<inner>.*))?"
)
_NOTHING_OUTSIDE = Outside(lambda name: {}, lambda command: [], lambda name: False)
_NEUTRAL = {MASK: "\ue000", ROOT: "\ue001", TMP: "\ue002"}
"""A check that forbids `*` or `>` must not find them in what stands for a secret or a path."""
_ORIGINAL = {neutral: stand_in for stand_in, neutral in _NEUTRAL.items()}
_FORBIDDING = ("not_contains", "not_contains_any", "not_matches")
_DEMANDING = ("contains", "contains_any", "matches")


class Blame(NamedTuple):
    """Calls are given by their places in the list."""

    culprits: Sequence[int] = ()
    missing: Sequence[Json] = ()
    """What the check asked for, and no call gave."""
    after: Json = None
    """For `in_order`: what the missing item had to follow, where it did come earlier."""
    refused: Sequence[int] = ()
    """The calls that would have given what is missing, had they been allowed."""


def blame(failed: CheckResult, trace: Trace, calls: Sequence[TracedCall]) -> Blame:
    subject, written = _SUBJECT.fullmatch(failed.at), as_text(failed.expected)
    if failed.status != "fail" or not subject or MASK in written or written.endswith("…"):
        return Blame()
    # It must fail again here: a case also lists the hard gates that failed in its other trials.
    readings = [each for each in _readings(failed, subject) if _fails_at(each, trace, failed.at)]
    if not readings:
        return Blame()
    name, index = subject["list"], subject["index"]
    if index:
        return Blame(_owners(name, trace, calls, with_refused=True)[int(index) :][:1])
    if (most := _most_allowed(failed)) is not None:
        return Blame(_beyond(most, name, trace, calls))
    return _search(readings, trace, calls)


def _readings(failed: CheckResult, subject: re.Match[str]) -> list[Check]:
    """The checks that it may have been. A result does not say whether case was ignored, but its
    key often does."""
    readings = []
    for ignore_case in (False, True):
        written = {failed.predicate: _neutral(failed.expected), "ignore_case": ignore_case}
        if subject["index"]:
            inner = "" if failed.predicate == "any_of" else subject["inner"]
            written = {"each": written | {"at": f"${inner}"}}
        # It may need a plug-in, or be no predicate at all.
        with suppress(InputError):
            written["at"] = f"trace.{subject['list']}"
            readings.append(build_check(written, Location(""), _NOTHING_OUTSIDE))
    return [each for each in readings if each.key == failed.key] or readings


def _items(name: str, trace: Trace | None) -> Sequence[object]:
    return getattr(trace, name.replace("refused", "tools"), ())


def _owners(
    name: str, trace: Trace, calls: Sequence[TracedCall], *, with_refused: bool
) -> list[int]:
    """For each item of the list that was graded, its call. Empty unless all are known."""
    kinds = (True,) if name == "refused" else (False, True) if with_refused else (False,)
    owners = [
        at
        for is_refused in kinds
        for at, call in enumerate(calls)
        if call.is_refused == is_refused
        for _ in _items(name, call.share)
    ]
    graded = trace.refused if name == "refused" else trace.with_refused if with_refused else trace
    return owners if len(owners) == len(_items(name, graded)) else []


def _most_allowed(failed: CheckResult) -> int | None:
    wanted = failed.expected
    if failed.predicate == "length":
        most = wanted.get("max") if isinstance(wanted, dict) else 0 if wanted == 0 else None
        return most if isinstance(most, int) else None
    return 0 if failed.predicate == "equals" and wanted == [] else None


def _beyond(most: int, name: str, trace: Trace, calls: Sequence[TracedCall]) -> list[int]:
    """The call that passed the limit, or every call where none was allowed."""
    # Refused calls are counted only if the others keep within the limit.
    owners = _owners(name, trace, calls, with_refused=not most or len(_items(name, trace)) <= most)
    return sorted(owners)[most : most + 1] if most else sorted(set(owners))


def _search(readings: Sequence[Check], trace: Trace, calls: Sequence[TracedCall]) -> Blame:
    check = readings[0]
    if check.predicate in _FORBIDDING:
        return Blame([at for at, call in enumerate(calls) if _alone(readings, call) == {"fail"}])
    if check.predicate in _DEMANDING:
        found = Blame(missing=[check.argument])
    elif check.predicate in ("contains_all", "in_order") and not _is_masked(check, trace):
        first, *others = [_lacking(each, trace) for each in readings]
        found = first if all(other == first for other in others) else Blame()
        readings = [replace(r, predicate="contains_any", argument=found.missing) for r in readings]
    else:
        return Blame()
    refused = (at for at, call in enumerate(calls) if call.is_refused)
    return Blame(
        missing=_neutral(found.missing, _ORIGINAL),
        after=_neutral(found.after, _ORIGINAL),
        refused=[at for at in refused if _alone(readings, calls[at]) == {"pass"}],
    )


def _is_masked(check: Check, trace: Trace) -> bool:
    """A mask may hide an item that was found."""
    return MASK in as_text(Subjects(Observation(trace=trace)).at(check.at or "").value)


def _lacking(check: Check, trace: Trace) -> Blame:
    def holds(items: list[Json]) -> bool:
        return _graded(replace(check, argument=items), trace).status == "pass"

    wanted = check.argument
    if absent := [item for item in wanted if not holds([item])]:
        return Blame(missing=absent)
    late = next((n for n in range(1, len(wanted)) if not holds(wanted[: n + 1])), None)
    return Blame(missing=[wanted[late]], after=wanted[late - 1]) if late else Blame()


def _fails_at(check: Check, trace: Trace, at: str) -> bool:
    found = _graded(check, trace)
    return (found.status, found.at) == ("fail", at)


def _alone(readings: Sequence[Check], call: TracedCall) -> set[str]:
    """How the check would go if this were the only call, and had run."""
    trace = replace(call.share, refused=call.share if call.is_refused else None)
    return {_graded(check, trace).status for check in readings}


def _graded(check: Check, trace: Trace) -> CheckResult:
    subjects = Subjects(Observation(trace=_neutral_trace(trace)))
    found = evaluate(check, subjects, lambda *_: Answer(None), None)
    return found or CheckResult(name="", status="error")


def _neutral_trace(trace: Trace) -> Trace:
    return Trace(
        tools=tuple(replace(tool, arguments=_neutral(tool.arguments)) for tool in trace.tools),
        commands=tuple(map(_neutral, trace.commands)),
        reads=tuple(map(_neutral, trace.reads)),
        skills=trace.skills,
        refused=trace.refused and _neutral_trace(trace.refused),
    )


def _neutral(value: Json, table: Mapping[str, str] = _NEUTRAL) -> Json:
    if isinstance(value, str):
        return reduce(lambda text, pair: text.replace(*pair), table.items(), value)
    if isinstance(value, dict):
        return {key: _neutral(item, table) for key, item in value.items()}
    return [_neutral(item, table) for item in value] if isinstance(value, list) else value
