"""A suite's state, with the reasons for it. Tiles, headings and badges all show this."""

from collections.abc import Sequence
from typing import NamedTuple

from hardgate.messages import Message, Name, some
from hardgate.model.report import Reason, Report, SuiteReport
from hardgate.model.values import clip
from hardgate.report.limits import reasons_of
from hardgate.report.metric_cells import verdict_of
from hardgate.report.site.markup import Mark, Tag
from hardgate.report.site.series import OpenFailure, Series
from hardgate.report.site.stamps import Stamp

STATES = (
    "blocked",
    "advisory",
    "unresolved",
    "partial",
    "not_run",
    "passed_earlier",
    "passed",
    "removed_suite",
)
"""Worst first."""
_OF_VERDICT = {"block": "blocked", "advisory": "advisory", "not_run": "not_run", "pass": "passed"}
_MOST_POINTERS = 5


class Pointer(NamedTuple):
    """A failure in another run."""

    tone: str
    text: Message
    run: Stamp


class Standing(NamedTuple):
    tag: Tag
    reasons: Sequence[Mark] = ()
    """One for each kind."""
    elsewhere: Sequence[Pointer] = ()


def standing_in(report: Report, suite: SuiteReport) -> Standing:
    kinds = dict.fromkeys(_kind(reason, suite) for reason in reasons_of(report, suite))
    marks = list(filter(None, kinds))
    if any(e.suite == suite.name and e.hides_failure and not e.blocks for e in report.edits):
        marks.append(Mark("warn", str(Message("site.reason.hidden"))))
    if suite.pending:
        marks.append(Mark("warn", str(Message("site.reason.pending", n=suite.pending))))
    return Standing(Tag(_OF_VERDICT[verdict_of(suite)]), marks)


def standing_of(series: Series) -> Standing:
    if series.removed:
        return Standing(Tag("removed_suite"))
    tag, reasons, _ = standing_in(*series.latest)
    if tag.name == "passed" and series.latest.report.partial:
        # The cases that it left out may fail.
        tag = Tag("partial")
    elif tag.name == "passed" and series.is_behind:
        tag = Tag("passed_earlier")
    if series.idle:
        newer = standing_in(*series.idle)
        reasons = list(dict.fromkeys([*newer.reasons, *reasons]))
        tag = newer.tag if newer.tag.name == "blocked" else tag
    failures = series.open_failures
    if tag.name not in ("blocked", "advisory") and any(one.blocked for one in failures):
        tag = Tag("unresolved")
    if more := failures[_MOST_POINTERS:]:
        reasons = [*reasons, Mark("warn", str(Message("site.open.more", n=len(more))))]
    return Standing(tag, reasons, [_pointer(one) for one in failures[:_MOST_POINTERS]])


def run_tag(report: Report) -> Tag:
    if report.verdict == "block":
        return Tag("blocked")
    return Tag("advisory" if any(suite.advisories for suite in report.suites) else "passed")


def _pointer(failure: OpenFailure) -> Pointer:
    cases = some((Name(clip(case, 60)) for case in failure.cases), 3)
    if not failure.cases:
        text = Message("site.open.filtered_run")
    elif not failure.is_on_demand:
        text = Message("site.open.filtered", cases=cases)
    elif failure.blocked:
        text = Message("site.open.on_demand_blocked", n=len(failure.cases), cases=cases)
    else:
        text = Message("site.open.on_demand", n=len(failure.cases), cases=cases)
    return Pointer("bad" if failure.blocked else "warn", text, failure.run)


def _kind(reason: Reason, suite: SuiteReport) -> Mark | None:
    words = Message(f"site.reason.{reason.code}")
    if not reason.record:
        return Mark("bad" if suite.verdict == "block" else "warn", str(words))
    # An accepted edit is part of the suite now, unless it hides a failure.
    if reason.code == "suite_weakened" and not reason.hides_failure:
        return None
    return Mark("warn", str(Message("site.reason.accepted", reason=words)))
