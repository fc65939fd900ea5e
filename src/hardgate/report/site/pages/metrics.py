"""A suite's metrics as a table: by themselves, or before and after a change."""

from hardgate.decision.figures import difference, show
from hardgate.decision.metrics import meaning
from hardgate.messages import Message
from hardgate.model.report import Metric, Report, SuiteReport, Unit
from hardgate.report.metric_cells import figure
from hardgate.report.site.pages.limit_marks import LimitMarks
from hardgate.report.site.rendering import interval
from hardgate.report.site.tables import Cell, Table, headings


def baseline_metrics(report: Report, suite: SuiteReport, *, with_baseline: bool) -> Table:
    marks, before = LimitMarks(report, suite), ["suite.baseline"] * with_baseline
    rows = [
        [
            Cell(name),
            _value(metric),
            *(_baseline(metric) for _ in before),
            Cell(interval(metric)),
            Cell(marks=marks.of_metric(name)),
            Cell(aside=str(meaning(name, metric.unit, classifies=bool(suite.classes)))),
        ]
        for name, metric in suite.listed_metrics.items()
    ]
    after = ("metric.interval", "metric.threshold", "metric.meaning")
    return Table(headings("metric.one", "metric.value", *before, *after), rows)


def change_metrics(report: Report, suite: SuiteReport) -> Table:
    def figures(metric: Metric) -> list[Cell]:
        if report.baseline:
            return [_baseline(metric), _value(metric), _movement(metric)]
        return [_value(metric), Cell(interval(metric))]

    compared = ("suite.baseline", "change.candidate", "change.difference")
    middle = compared if report.baseline else ("metric.value", "metric.interval")
    marks = LimitMarks(report, suite)
    rows = [
        [Cell(name), *figures(metric), Cell(marks=marks.of_metric(name))]
        for name, metric in suite.listed_metrics.items()
    ]
    return Table(headings("metric.one", *middle, "metric.threshold"), rows)


def moved_by(change: float, unit: Unit) -> str:
    if not change:
        return str(Message("site.change.no_difference"))
    return f"{'↑' if change > 0 else '↓'} {difference(change, unit)}"


def _value(metric: Metric) -> Cell:
    total = metric.total if metric.unit == "rate" and metric.cases else None
    count = f"{total:.0f}/{metric.cases}" if total is not None and total == int(total) else ""
    return Cell(figure(metric), count, is_strong=True)


def _baseline(metric: Metric) -> Cell:
    return Cell(show(metric.baseline, metric.unit, metric.value, metric.min, metric.max))


def _movement(metric: Metric) -> Cell:
    moved, remarks = metric.difference, []
    if moved is None:
        return Cell()
    if moved.interval and moved.value:
        low, high = (difference(end, metric.unit) for end in moved.interval)
        remarks.append(Message("site.change.likely", low=low, high=high))
    if moved.cases != metric.cases:
        remarks.append(Message("site.change.shared_cases", n=moved.cases))
    aside = " · ".join(map(str, remarks))
    return Cell(moved_by(moved.value, metric.unit), aside, is_strong=bool(moved.value))
