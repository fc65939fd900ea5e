"""How one metric reads in any table, and the notes that go with a suite's figures."""

from collections.abc import Iterator
from typing import Literal

from hardgate.decision.figures import difference, show
from hardgate.messages import Message, Name
from hardgate.model.policy import Threshold
from hardgate.model.report import Metric, SuiteReport
from hardgate.report.sections import Text

NOT_MEASURED = Metric(value=None)


def verdict_of(suite: SuiteReport) -> Literal["block", "advisory", "not_run", "pass"]:
    """Its stored verdict says only whether it blocks."""
    if suite.verdict == "block":
        return "block"
    return "advisory" if suite.advisories else "pass" if suite.has_run else "not_run"


def figure(metric: Metric) -> str:
    # A stored "n/a" is in the language of its run.
    if metric.shown and metric.value is not None:
        return metric.shown
    return show(metric.value, metric.unit, metric.min, metric.max)


def counted_figure(metric: Metric) -> str:
    whole = metric.total is not None and float(metric.total).is_integer()
    if metric.unit == "rate" and whole and metric.cases:
        return f"{figure(metric)} ({metric.total:.0f}/{metric.cases})"
    return figure(metric)


def interval_of(metric: Metric) -> Text:
    if not metric.interval:
        return ""
    low, high = (show(end, metric.unit) for end in metric.interval)
    return Message("report.range", low=low, high=high)


def change_of(metric: Metric, *, with_interval: bool = True) -> Text:
    moved = metric.difference
    if moved is None:
        return ""
    change = difference(moved.value, metric.unit)
    if not (with_interval and moved.interval and moved.value):
        return change
    # The ends of a rate's interval are bare numbers of points, written like a score.
    low, high = (
        difference(100 * end, "score")
        if metric.unit in ("rate", "gain")
        else difference(end, metric.unit)
        for end in moved.interval
    )
    interval = Message("report.range", low=low, high=high)
    return Message("report.with_label", title=change, label=interval)


def bound_of(threshold: Threshold, metric: Metric) -> Message:
    if threshold.bound in ("min", "max"):
        limit: Text = show(threshold.limit, metric.unit, metric.value)
    else:
        limit = difference(threshold.limit, metric.unit, signed=False)
    bound = Message(f"report.bound.{threshold.bound}", limit=limit)
    if not threshold.per:
        return bound
    return Message("report.per", bound=bound, group=Message(f"report.group.{threshold.per}"))


def is_repetition(name: str, suite: SuiteReport) -> bool:
    """With one check to a case, `pass_rate` and `score` only repeat the headline or accuracy."""
    if name not in ("pass_rate", "score") or name == suite.headline:
        return False
    said = "accuracy" if suite.classes else suite.headline
    has_threshold = any(each.metric == name for each in suite.policy.thresholds)
    if has_threshold or said not in suite.metrics:
        return False
    return _as_shares(suite.metrics[name]) == _as_shares(suite.metrics[said])


def _as_shares(metric: Metric) -> list[float | None]:
    scale = 100 if metric.unit == "score" else 1
    return [value and round(value / scale, 9) for value in (metric.value, metric.baseline)]


def standing_of(suite: SuiteReport) -> Text:
    if suite.baseline and suite.baseline.state == "new":
        return Message("report.new_suite")
    if suite.baseline and suite.baseline.state == "unavailable":
        return Message("report.suite_without_baseline", problem=suite.baseline.problem or "")
    return ""


def noise_notes(suite: SuiteReport) -> Iterator[Message]:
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
