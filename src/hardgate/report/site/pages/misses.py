"""A suite's known misses, its unexplained failures, and the known misses that now pass."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from markupsafe import Markup

from hardgate.decision.rerun import rerun_command
from hardgate.messages import Message
from hardgate.model.policy import KnownMiss
from hardgate.model.report import SuiteReport
from hardgate.model.result import Result
from hardgate.model.values import clip
from hardgate.report.site import links
from hardgate.report.site.baseline_cases import Miss, SuiteCases
from hardgate.report.site.cases.failures import Failure
from hardgate.report.site.histories import CaseHistory
from hardgate.report.site.markup import Tag, command, text_of
from hardgate.report.site.series import Series
from hardgate.report.site.stamps import Stamp, stamp

T = TypeVar("T")
_FIELDS_IN_VIEW, _CHECKS_IN_VIEW = 4, 3
_MOST_KNOWN, _MOST_UNEXPLAINED = 500, 50
_LONG_VALUE = 150


class Folded(NamedTuple, Generic[T]):
    shown: Sequence[T]
    rest: Sequence[T]
    rest_count: int


class Check(NamedTuple):
    line: Failure
    is_long: bool
    """What came back scrolls, so that its row stays short."""


class Row(NamedTuple):
    name: str
    address: str
    category: str | None
    tag: Tag | None
    """Where it did not simply fail."""
    carried: Tag | None
    inputs: Folded[tuple[str, str]]
    failures: Folded[Check]
    message: str
    known_miss: KnownMiss | None
    history: CaseHistory
    since: Stamp | None
    last_run: Stamp | None
    """For an on-demand case that the baseline left out."""
    rerun: Markup


class Rows(NamedTuple):
    rows: Sequence[Row]
    total: int
    left_out: int


class Misses(NamedTuple):
    suite: str
    address: str
    csv: str
    run: Stamp | None
    is_baseline: bool
    absent: Message | None
    """Why there are no tables."""
    withheld: Message | None
    """What stands in place of inputs and outputs."""
    known: Rows
    unjudged: int
    """How many of the known misses neither passed nor failed."""
    unexplained: Rows
    now_passing: Rows


def misses(series: Series, cases: SuiteCases, *, results_only: bool) -> Misses:
    report, suite = series.latest
    page = links.suite_page(suite.name)

    def row(miss: Miss) -> Row:
        case, since = miss.case, miss.history.failing_since
        last_run = stamp(miss.last_run) if miss.last_run else None
        return Row(
            clip(miss.query or case.id, 120),
            f"{last_run.address if last_run else page}#{links.case_anchor(case.suite, case.id)}",
            case.category,
            _tag(case.result),
            Tag("carried") if case.carried_over else None,
            _folded([(name, clip(text, 200)) for name, text in miss.inputs], _FIELDS_IN_VIEW),
            _folded(
                [Check(line, len(line.actual) > _LONG_VALUE) for line in miss.unmet],
                _CHECKS_IN_VIEW,
            ),
            clip(text_of(case.result.message), 600),
            case.known_miss,
            miss.history,
            stamp(since) if since else None,
            last_run,
            command(rerun_command(suite.file, case.id, suite.rerun_vars(miss.last_run or report))),
        )

    def rows(found: Sequence[Miss], most: int) -> Rows:
        return Rows([row(miss) for miss in found[:most]], len(found), len(found[most:]))

    absent = _absent(series, cases)
    shown = SuiteCases(suite.name) if absent else cases
    return Misses(
        suite.name,
        page,
        f"downloads/suites/{links.slug(suite.name)}.csv",
        stamp(report) if suite.has_run and not series.removed else None,
        series.latest.is_mainline,
        absent,
        _withheld(suite, results_only),
        rows(shown.known, _MOST_KNOWN)._replace(
            total=0 if series.removed else shown.known_count(suite)
        ),
        shown.unjudged_misses,
        rows(shown.unexplained, _MOST_UNEXPLAINED),
        rows(shown.now_passing, _MOST_KNOWN),
    )


def _tag(result: Result) -> Tag | None:
    if result.awaits_review:
        return Tag("pending")
    return None if result.status in ("pass", "fail") else Tag(result.status)


def _withheld(suite: SuiteReport, results_only: bool) -> Message | None:
    if results_only:
        return Message("site.withheld.cell")
    return Message("site.withheld.not_stored") if suite.store == "status" else None


def _absent(series: Series, cases: SuiteCases) -> Message | None:
    if series.removed:
        return Message("site.miss.removed")
    if not series.latest.suite.has_run:
        return Message("site.suite.never_ran")
    return None if cases.rows else Message("site.suite.no_cases")


def _folded(items: Sequence[T], most: int) -> Folded[T]:
    return Folded(items[:most], items[most:], len(items[most:]))
