"""A suite's metrics from commit to commit, as charts and as a table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hardgate.decision.figures import FULL_MARKS
from hardgate.messages import Keyword, Message, Name
from hardgate.report.metric_cells import NOT_MEASURED, figure
from hardgate.report.site.charts import FULL, Chart, chart
from hardgate.report.site.points import Point
from hardgate.report.site.stamps import stamp
from hardgate.report.site.tables import Cell, Table, headings

_CHARTS_IN_VIEW = 4


class Figure(NamedTuple):
    chart: Chart
    alike: Message | None
    """Names the metrics that would give the same chart."""
    current: str
    """The figure of the latest run, which the chart leaves out where it measured nothing."""
    gap: Message | None


class Trends(NamedTuple):
    figures: Sequence[Figure]
    folded: Sequence[Figure]
    folded_label: Message
    table: Table


def trends(trend: Sequence[Point]) -> Trends | None:
    """None for a single run."""
    if len(trend) < 2:
        return None
    figures = [
        _figure(drawn, alike, trend[-1])
        for name, alike in _distinct(trend)
        if (drawn := chart(trend, name, FULL))
    ]
    folded = figures[_CHARTS_IN_VIEW:]
    label = Message("site.chart.more", n=len(folded))
    return Trends(figures[:_CHARTS_IN_VIEW], folded, label, _table(trend))


def _figure(drawn: Chart, alike: list[Name], latest: Point) -> Figure:
    metric = latest.suite.metrics.get(drawn.name, NOT_MEASURED)
    gap = Message("site.chart.gap", day=Keyword(drawn.last.run.day))
    same = Message("site.chart.alike", metrics=alike) if alike else None
    return Figure(drawn, same, figure(metric), gap if metric.value is None else None)


def _distinct(trend: Sequence[Point]) -> Iterator[tuple[str, list[Name]]]:
    """Each metric to draw, with those that repeat it. Other bounds make another chart."""
    suite = trend[-1].suite
    limited = (
        threshold.metric for threshold in suite.policy.thresholds if threshold.per != "label"
    )
    equal = defaultdict(list)
    for name in dict.fromkeys([suite.headline, *limited, *suite.listed_metrics]):
        equal[_shape(trend, name, "value")].append(name)
    for names in equal.values():
        bounded: dict[object, str] = {}
        for name in names:
            bounds = _shape(trend, name, "min") + _shape(trend, name, "max")
            if any(bounds):
                bounded.setdefault(bounds, name)
        first, *others = drawn = list(bounded.values()) or names[:1]
        yield first, [Name(name) for name in names if name not in drawn]
        yield from ((name, []) for name in others)


def _shape(trend: Sequence[Point], name: str, field: str) -> tuple[object, ...]:
    """A score of 50 and a rate of 50% are the same."""

    def one(point: Point) -> object:
        metric = point.suite.metrics.get(name)
        if metric is None or (value := getattr(metric, field)) is None:
            return None
        full = FULL_MARKS.get(metric.unit)
        return ("share", round(value / full, 9)) if full else (metric.unit, value)

    return tuple(map(one, trend))


def _table(trend: Sequence[Point]) -> Table:
    names = list(trend[-1].suite.listed_metrics)

    def row(point: Point) -> list[Cell]:
        run, metrics = stamp(point.report), point.suite.metrics
        about = [Cell(run.day, run.commit), Cell(point.suite.version[:10])]
        figures = (Cell(figure(metrics[name])) if name in metrics else Cell() for name in names)
        return [Cell(run.title, address=f"../{run.address}"), *about, *figures]

    columns = [*headings("suite.run", "run.commit", "suite.version"), *names]
    return Table(columns, [row(point) for point in reversed(trend)])
