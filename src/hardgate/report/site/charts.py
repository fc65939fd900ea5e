"""The geometry of a trend chart. The template draws it."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from hardgate.decision.figures import FULL_MARKS
from hardgate.model.report import Metric
from hardgate.report.site.series import Point


class Frame(NamedTuple):
    """The area that holds the data."""

    left: float
    top: float
    right: float
    bottom: float


FULL = Frame(56, 18, 408, 168)
SPARK = Frame(5, 5, 135, 39)


class Dot(NamedTuple):
    x: float
    y: float
    point: Point
    metric: Metric
    suite_changed: bool


class Chart(NamedTuple):
    frame: Frame
    dots: Sequence[Dot]
    line: str
    band: str
    bounds: Sequence[str]
    """One stepped line for `min` and one for `max`, which may both change over time."""
    ticks: Sequence[tuple[float, float]]
    """Height and value."""


def chart(trend: Sequence[Point], name: str, frame: Frame) -> Chart | None:
    """None where the metric was never measured."""
    measured = [
        (point, metric, metric.value)
        for point in trend
        if (metric := point.suite.metrics.get(name)) and metric.value is not None
    ]
    if not measured:
        return None
    ticks = _ticks([metric for _, metric, _ in measured])
    step = (frame.right - frame.left) / len(measured)

    def height(value: float) -> float:
        share = (value - ticks[0]) / (ticks[-1] - ticks[0])
        return round(frame.bottom - share * (frame.bottom - frame.top), 1)

    dots = [
        Dot(
            round(frame.left + step * (index + 0.5), 1),
            height(value),
            point,
            metric,
            index > 0 and _yardstick(point) != _yardstick(measured[index - 1][0]),
        )
        for index, (point, metric, value) in enumerate(measured)
    ]
    spans = [(dot.x, dot.metric.interval) for dot in dots if dot.metric.interval]
    if len(spans) == 1:
        spans = [(spans[0][0] + side, spans[0][1]) for side in (-8, 8)]
    band = [(x, height(span[1])) for x, span in spans]
    band += [(x, height(span[0])) for x, span in reversed(spans)]
    bounds = [
        "".join(
            f"M{level[0].x - step / 2:.1f} {height(limit)}h{step * len(level):.1f}"
            for limit, level in _levels(dots, bound)
        )
        for bound in ("min", "max")
    ]
    return Chart(
        frame,
        dots,
        " ".join(f"{dot.x},{dot.y}" for dot in dots),
        " ".join(f"{x},{y}" for x, y in band),
        list(filter(None, bounds)),
        [(height(tick), tick) for tick in ticks],
    )


def _levels(dots: Sequence[Dot], bound: str) -> list[tuple[float, list[Dot]]]:
    stretches = groupby(dots, key=lambda dot: getattr(dot.metric, bound))
    return [(limit, list(level)) for limit, level in stretches if limit is not None]


def _yardstick(point: Point) -> tuple[object, ...]:
    return point.suite.version, point.suite.conditions, point.suite.judge


def _ticks(metrics: Sequence[Metric]) -> list[float]:
    """Round values that enclose every value, interval and bound."""
    values = [
        value
        for metric in metrics
        for value in (metric.value, metric.min, metric.max, *(metric.interval or ()))
        if value is not None
    ]
    low, high = min(values), max(values)
    if high - low <= abs(high) * 1e-6:
        margin = abs(high) / 10 or 0.1
        ceiling = FULL_MARKS.get(metrics[0].unit, math.inf)
        low, high = low - margin if low else 0, max(high, min(high + margin, ceiling))
    power = 10.0 ** math.floor(math.log10((high - low) / 4))
    step = next(power * size for size in (1, 2, 2.5, 5, 10) if power * size * 4.01 >= high - low)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [float(f"{count * step:.12g}") for count in range(first, last + 1)]
