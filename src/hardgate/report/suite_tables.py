"""A suite's figures as tables, and the notes that say how to read them."""

from collections.abc import Iterator, Mapping, Sequence

from hardgate.decision.figures import difference, show
from hardgate.messages import Message, Name
from hardgate.model.policy import Threshold
from hardgate.model.report import UNCATEGORISED, Group, Metric, SuiteReport
from hardgate.report.sections import Section, Table, Text, columns, table

NOT_MEASURED = Metric(value=None)
_ROWS_PER_ENTRY = 3
"""A row is one line and a list's entry about three, so tables may be longer."""


def suite_sections(suites: Sequence[SuiteReport], most: int) -> Iterator[Section]:
    rows = most * _ROWS_PER_ENTRY
    several = len(suites) > 1
    ordered = sorted(suites, key=lambda suite: suite.verdict == "pass")
    if several:
        yield Section(title=Message("report.suites"), tables=[_overview(ordered, rows)])
    for suite in ordered[:rows]:
        yield from _suite(suite, rows, folded=several and suite.verdict == "pass")


def _suite(suite: SuiteReport, rows: int, *, folded: bool) -> Iterator[Section]:
    metrics = [_metrics(suite)] if suite.metrics else []
    ways = {
        "category": _groups("category", suite.categories, suite, rows),
        "layer": _groups("layer", suite.layers, suite, rows),
        "dimension": _dimensions(suite),
    }
    breakdown = [found for found in ways.values() if found]
    name = Name(suite.name)
    yield Section(
        title=Message("report.with_label", title=name, label=suite.label) if suite.label else name,
        lead=_standing(suite),
        tables=metrics + breakdown if folded else metrics,
        footnotes=list(_noise(suite)),
        folded=folded,
        unchanged=folded and _is_unchanged(suite),
    )
    if breakdown and not folded:
        by = [Message(f"report.group.{way}") for way in ways if ways[way]]
        title = Message("report.breakdown", suite=name, ways=by)
        yield Section(title=title, tables=breakdown, folded=True)


def metric_notes(suites: Sequence[SuiteReport]) -> Iterator[Message]:
    names = {name.rpartition(".")[2].partition("@")[0] for s in suites for name in s.metrics}
    if names & {"hit", "recall"}:
        yield Message("report.hit_and_recall")
    if any(metric.interval for suite in suites for metric in suite.metrics.values()):
        yield Message("report.interval")


def figure(metric: Metric) -> str:
    # A stored "n/a" is in the language of its run.
    if metric.shown and metric.value is not None:
        return metric.shown
    return show(metric.value, metric.unit, metric.min, metric.max)


def _value(metric: Metric) -> str:
    whole = metric.total is not None and float(metric.total).is_integer()
    if metric.unit == "rate" and whole and metric.cases:
        return f"{figure(metric)} ({metric.total:.0f}/{metric.cases})"
    return figure(metric)


def interval_of(metric: Metric) -> Text:
    if not metric.interval:
        return ""
    low, high = (show(end, metric.unit) for end in metric.interval)
    return Message("report.range", low=low, high=high)


def _baseline(metric: Metric) -> str:
    return "" if metric.baseline is None else show(metric.baseline, metric.unit, metric.value)


def _change(metric: Metric, *, with_interval: bool = True) -> Text:
    moved = metric.difference
    if moved is None:
        return ""
    change = difference(moved.value, metric.unit)
    if not (with_interval and moved.interval and moved.value):
        return change
    # The ends of a rate's interval are bare numbers of points, written like a score.
    low, high = (
        difference(100 * end, "score") if metric.unit == "rate" else difference(end, metric.unit)
        for end in moved.interval
    )
    interval = Message("report.range", low=low, high=high)
    return Message("report.with_label", title=change, label=interval)


def _threshold(name: str, metric: Metric, suite: SuiteReport) -> Text:
    bounds = [_bound(each, metric) for each in suite.policy.thresholds if each.metric == name]
    listed = Message("report.bounds", bounds=bounds) if bounds else ""
    return Message("report.missed_bounds", bounds=listed) if metric.met is False else listed


def _bound(threshold: Threshold, metric: Metric) -> Message:
    if threshold.bound in ("min", "max"):
        limit: Text = show(threshold.limit, metric.unit, metric.value)
    else:
        limit = difference(threshold.limit, metric.unit, signed=False)
    bound = Message(f"report.bound.{threshold.bound}", limit=limit)
    if not threshold.per:
        return bound
    return Message("report.per", bound=bound, group=Message(f"report.group.{threshold.per}"))


def _is_unchanged(suite: SuiteReport) -> bool:
    compared = suite.baseline is not None and suite.baseline.state in ("ran", "reused")
    return compared and not any(n for change, n in suite.changes.items() if change != "same")


def _is_repetition(name: str, suite: SuiteReport) -> bool:
    """With one check to a case, `pass_rate` and `score` only say the headline again."""
    if name not in ("pass_rate", "score") or name == suite.headline:
        return False
    has_threshold = any(each.metric == name for each in suite.policy.thresholds)
    if has_threshold or suite.headline not in suite.metrics:
        return False
    return _as_shares(suite.metrics[name]) == _as_shares(suite.metrics[suite.headline])


def _as_shares(metric: Metric) -> list[float | None]:
    scale = 100 if metric.unit == "score" else 1
    return [value and round(value / scale, 9) for value in (metric.value, metric.baseline)]


def _metrics(suite: SuiteReport) -> Table:
    ordered = sorted(suite.metrics.items(), key=lambda item: item[0] != suite.headline)
    rows = [
        (name, _value(m), interval_of(m), _baseline(m), _change(m), _threshold(name, m, suite))
        for name, m in ordered
        if not _is_repetition(name, suite)
    ]
    return table(columns("metric", "value", "interval", "baseline", "change", "threshold"), rows)


def _overview(suites: Sequence[SuiteReport], most: int) -> Table:
    rows = []
    for suite in suites[:most]:
        metric = suite.metrics.get(suite.headline, NOT_MEASURED)
        verdict = "advisory" if suite.advisories and suite.verdict == "pass" else suite.verdict
        words = (suite.name, Message(f"report.suite_verdict.{verdict}"), suite.headline)
        rows.append((*words, _value(metric), interval_of(metric), _change(metric)))
    header = columns("suite", "verdict", "metric", "value", "interval", "change")
    return table(header, rows, left=3, omitted=len(suites) - len(rows))


def _groups(way: str, groups: Mapping[str, Group], suite: SuiteReport, most: int) -> Table | None:
    if not set(groups) - {UNCATEGORISED}:
        return None
    everywhere = all(suite.headline in group.metrics for group in groups.values())
    name = suite.headline if everywhere else "pass_rate"
    metrics = {key: group.metrics.get(name, NOT_MEASURED) for key, group in groups.items()}
    keys = list(metrics)
    if len(keys) > most:
        keys = sorted(keys, key=lambda key: metrics[key].value or 0)[:most]
    header = [*columns(way), name, *columns("interval", "baseline", "change", "threshold")]
    rows = [_group_row(key, metrics[key]) for key in keys]
    return table(header, rows, omitted=len(groups) - len(rows))


def _group_row(key: str, metric: Metric) -> tuple[Text, ...]:
    name = Message("report.uncategorised") if key == UNCATEGORISED else key
    change = _change(metric, with_interval=False)
    missed = Message("report.missed") if metric.met is False else ""
    return name, _value(metric), interval_of(metric), _baseline(metric), change, missed


def _dimensions(suite: SuiteReport) -> Table | None:
    rows = [
        (
            name,
            f"{each.weight:g}",
            show(each.score, "score"),
            "" if each.baseline is None else show(each.baseline, "score", each.score),
        )
        for name, each in suite.dimensions.items()
    ]
    header = columns("dimension", "weight", "score", "baseline")
    return table(header, rows) if len(rows) > 1 else None


def _standing(suite: SuiteReport) -> Text:
    if suite.baseline and suite.baseline.state == "new":
        return Message("report.new_suite")
    if suite.baseline and suite.baseline.state == "unavailable":
        return Message("report.suite_without_baseline", problem=suite.baseline.problem or "")
    return ""


def _noise(suite: SuiteReport) -> Iterator[Message]:
    metric = suite.metrics.get(suite.headline)
    if metric is None or metric.difference is None:
        return
    moved = metric.difference
    if moved.value and suite.baseline and suite.baseline.cases:
        yield Message("report.cases_edited")
    if moved.cases != metric.cases:
        yield Message("report.shared_cases", n=moved.cases)
    if not suite.policy.noisy:
        return
    if moved.value and moved.interval:
        low, high = moved.interval
        if low <= 0 <= high:
            yield Message("report.could_be_chance", metric=Name(suite.headline))
    if moved.detectable:
        size = difference(moved.detectable, metric.unit, signed=False)
        yield Message("report.detectable", size=size)
