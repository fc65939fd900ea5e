"""The overview's tiles, worst first."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from hardgate.decision.figures import FULL_MARKS, exact
from hardgate.messages import Message, Name, some
from hardgate.model.report import ReasonCode
from hardgate.model.values import as_text, clip
from hardgate.report.limits import reasons_of
from hardgate.report.metric_cells import NOT_MEASURED, figure
from hardgate.report.site import links
from hardgate.report.site.arms import ArmsLink, arms_links
from hardgate.report.site.baseline_cases import SuiteCases
from hardgate.report.site.charts import SPARK, Chart, chart
from hardgate.report.site.content import Content
from hardgate.report.site.markup import Mark
from hardgate.report.site.origins import carried_share
from hardgate.report.site.pages.breakdowns import gates_in_brief, stored_gates
from hardgate.report.site.pages.limit_marks import LimitMarks
from hardgate.report.site.pages.metrics import moved_by
from hardgate.report.site.pages.suite import Badge, badge_of
from hardgate.report.site.rendering import interval
from hardgate.report.site.series import Series
from hardgate.report.site.stamps import Stamp, stamp
from hardgate.report.site.standing import STATES, Standing, standing_of

_SPARK_RUNS = 40
_CODES = get_args(ReasonCode)


class Change(NamedTuple):
    """Of the headline figure, since the baseline before."""

    value: float
    text: str
    since: Stamp
    is_other_suite: bool
    """The suite or its conditions changed between the two."""


class Headline(NamedTuple):
    name: str
    figure: str
    interval: str
    change: Change | None
    caveats: Sequence[Message]
    """What the figure leaves out, and why it is not held against the one before."""
    sparkline: Chart | None
    marks: Sequence[Mark]
    case_count: int
    known_misses: Message
    unexplained: int


class Tile(NamedTuple):
    name: str
    address: str
    description: str
    standing: Standing
    headline: Headline | None
    """None for a suite that was removed, or has never run."""
    run: Stamp
    remark: Message | None
    label: str | None
    other_labels: Sequence[str]
    """Those under which the suite is blocked on the same commit."""
    comparison: str
    namesakes: Sequence[str]
    badge: Badge
    carried: Message | None
    arms: ArmsLink | None


def tiles(content: Content) -> list[Tile]:
    arms = arms_links(content.series)
    return [
        _tile(content.series[name], content.cases[name], arms.get(name), content.results_only)
        for name in worst_first(content)
    ]


def worst_first(content: Content) -> list[str]:
    """By state and worst reason, then those with unexplained failures, then by their fall."""

    def trouble(name: str) -> tuple[object, ...]:
        series = content.series[name]
        standing, change = standing_of(series), _change(series)
        unit = series.latest.suite.metrics.get(series.latest.suite.headline, NOT_MEASURED).unit
        fall = min(change.value, 0) / FULL_MARKS[unit] if change and unit in FULL_MARKS else 0
        codes = [_CODES.index(reason.code) for reason in reasons_of(*series.latest)]
        worst = min(codes, default=len(_CODES)) if standing.reasons else len(_CODES) + 1
        is_clean = not content.cases[name].unexplained
        return STATES.index(standing.tag.name), worst, is_clean, fall, name

    return sorted(content.series, key=trouble)


def _tile(series: Series, cases: SuiteCases, arms: ArmsLink | None, results_only: bool) -> Tile:
    report, suite = series.latest
    return Tile(
        suite.name,
        links.suite_page(suite.name),
        clip(suite.description, 160),
        standing_of(series),
        _headline(series, cases, results_only) if suite.has_run and not series.removed else None,
        stamp(report),
        _remark(series),
        series.latest.label,
        [] if series.removed else list(_blocked_labels(series)),
        f"compare.html?suite={links.slug(suite.name)}",
        series.namesakes,
        badge_of(suite.name),
        None if series.removed else carried_share(suite),
        arms,
    )


def _headline(series: Series, cases: SuiteCases, results_only: bool) -> Headline:
    report, suite = series.latest
    metric = suite.metrics.get(suite.headline, NOT_MEASURED)
    alike = [point for point in series.trend if point.report.id in series.comparable]
    drawn = None if metric.value is None else chart(alike[-_SPARK_RUNS:], suite.headline, SPARK)
    gates = gates_in_brief(report, suite, cases.gates if cases.rows else stored_gates(suite))
    misses = Message("site.overview.known_misses", n=cases.known_count(suite))
    if unjudged := cases.unjudged_misses:
        misses = Message("site.overview.unjudged_misses", misses=misses, n=unjudged)
    return Headline(
        suite.headline,
        figure(metric),
        interval(metric),
        _change(series),
        list(_caveats(series, results_only)),
        drawn if drawn and len(drawn.dots) > 1 else None,
        [*_marks(series), *gates],
        sum(suite.counts.values()),
        misses,
        len(cases.unexplained),
    )


def _marks(series: Series) -> Iterator[Mark]:
    """The headline's limits, and those of other metrics where they were not met."""
    report, suite = series.latest
    marks = LimitMarks(report, suite)
    yield from marks.of_metric(suite.headline)
    for name in marks.troubled():
        own = marks.of_metric(name) if name != suite.headline else []
        # The whole suite's figure would mislead beside a limit on each category.
        is_whole = not any(t.per for t in suite.policy.thresholds if t.metric == name)
        about = f"{name} {figure(suite.metrics.get(name, NOT_MEASURED))}" if is_whole else name
        yield from (Mark(m.tone, f"{about} {m.text}") for m in own if m.tone in ("bad", "warn"))


def _change(series: Series) -> Change | None:
    if len(series.trend) < 2 or series.trend[-2].report.id not in series.comparable:
        return None
    before, now = series.trend[-2:]
    old, new = (p.suite.metrics.get(now.suite.headline, NOT_MEASURED) for p in (before, now))
    if old.value is None or new.value is None:
        return None
    moved = float(exact(new.value) - exact(old.value))
    return Change(moved, moved_by(moved, new.unit), stamp(before.report), not now.is_like(before))


def _caveats(series: Series, results_only: bool) -> Iterator[Message]:
    report, suite = series.latest
    if series.unasked:
        yield Message("site.suite.unasked", n=series.unasked)
    # A var that only picked this arm is in its name.
    given = {n: v for n, v in report.vars.items() if not (suite.arm and n in suite.arm.values)}
    if given:
        shown = (n if results_only else f"{n}={clip(as_text(v), 40)}" for n, v in given.items())
        yield Message("site.overview.vars", vars=some(map(Name, shown), 3))
    if series.other_settings:
        yield Message(
            "site.overview.other_settings", names=some(map(Name, series.other_settings), 3)
        )
    elif len(series.trend) > 1 and series.latest.asks_other_cases(series.trend[-2]):
        yield Message("site.overview.other_cases")


def _blocked_labels(series: Series) -> Iterator[str]:
    commit = series.latest.report.candidate.commit
    for point in series.labelled:
        is_beside = point.label != series.latest.label and point.report.candidate.commit == commit
        if point.label and is_beside and point.suite.verdict == "block":
            yield point.label


def _remark(series: Series) -> Message | None:
    if series.removed:
        return Message("site.overview.removed")
    if not series.latest.suite.has_run:
        return Message("site.suite.never_ran")
    if series.is_behind:
        return Message("site.overview.behind")
    return None if series.latest.is_mainline else Message("site.overview.not_baseline")
