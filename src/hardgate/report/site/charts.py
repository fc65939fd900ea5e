"""The geometry of a trend chart. Across, it is in per cent, so that it fits any width."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from hardgate.decision.figures import FULL_MARKS, show
from hardgate.messages import Message, Name
from hardgate.model.report import Metric, Unit
from hardgate.report.metric_cells import figure
from hardgate.report.site.points import Point
from hardgate.report.site.stamps import Stamp, stamp

_MOST_VISIBLE_DOTS = 60
_FARTHEST_BOUND = 5
"""As a multiple of the largest value."""
_EXTENTS: dict[Unit, int] = {**FULL_MARKS, "gain": 1}
"""How far from zero a figure can be."""


class Frame(NamedTuple):
    """In pixels from the top: the area that holds the data, and the whole height."""

    top: int
    bottom: int
    height: int


FULL = Frame(20, 230, 256)
SPARK = Frame(5, 43, 48)


class Dot(NamedTuple):
    x: float
    y: float
    left: float
    """Where the strip that links to its run starts."""
    figure: str
    run: Stamp
    suite_changed: bool
    is_drawn: bool
    """Dots that would touch show only under the pointer."""


class Tick(NamedTuple):
    y: float
    text: str


class Chart(NamedTuple):
    name: str
    frame: Frame
    dots: Sequence[Dot]
    step: float
    lines: Sequence[str]
    """It breaks between runs that left out different on-demand cases, as does the band."""
    bands: Sequence[str]
    bounds: Sequence[str]
    """One stepped line for `min` and one for `max`, which may both change over time."""
    ticks: Sequence[Tick]

    @property
    def first(self) -> Dot:
        return self.dots[0]

    @property
    def last(self) -> Dot:
        return self.dots[-1]

    @property
    def label_width(self) -> int:
        """Of the ticks' text, in characters."""
        return 1 + max(len(tick.text) for tick in self.ticks)

    @property
    def label(self) -> Message:
        ends = {"first": self.first.figure, "last": self.last.figure}
        return Message("site.chart.label", metric=Name(self.name), n=len(self.dots), **ends)


def chart(trend: Sequence[Point], name: str, frame: Frame) -> Chart | None:
    """None where the metric was never measured."""
    measured = [
        (point, metric, metric.value)
        for point in trend
        if (metric := point.suite.metrics.get(name)) and metric.value is not None
    ]
    if not measured:
        return None
    metrics = [metric for _, metric, _ in measured]
    ticks, step = _ticks(metrics), 100 / len(measured)

    def height(value: float) -> float:
        share = (value - ticks[0]) / (ticks[-1] - ticks[0])
        return round(frame.bottom - share * (frame.bottom - frame.top), 1)

    dots = [
        Dot(
            round(step * (index + 0.5), 2),
            height(value),
            round(step * index, 2),
            figure(metric),
            stamp(point.report),
            index > 0 and not point.is_like(measured[index - 1][0]),
            len(measured) <= _MOST_VISIBLE_DOTS or index == len(measured) - 1,
        )
        for index, (point, metric, value) in enumerate(measured)
    ]
    placed = list(zip(dots, metrics, strict=True))
    steps = enumerate(pairwise(point for point, _, _ in measured), 1)
    breaks = [at for at, (before, point) in steps if point.asks_other_cases(before)]
    stretches = [placed[start:end] for start, end in pairwise([0, *breaks, len(placed)])]
    bounds = [
        "".join(
            f"M{level[0].left} {height(limit)}h{step * len(level):.2f}"
            for limit, level in _levels(placed, bound)
            if ticks[0] <= limit <= ticks[-1]
        )
        for bound in ("min", "max")
    ]
    return Chart(
        name,
        frame,
        dots,
        round(step, 2),
        [" ".join(f"{dot.x},{dot.y}" for dot, _ in stretch) for stretch in stretches],
        list(filter(None, (_band(stretch, height) for stretch in stretches))),
        list(filter(None, bounds)),
        [Tick(height(tick), show(tick, metrics[-1].unit)) for tick in ticks],
    )


def _band(placed: Sequence[tuple[Dot, Metric]], height: Callable[[float], float]) -> str:
    spans = [(dot.x, metric.interval) for dot, metric in placed if metric.interval]
    if len(spans) == 1:
        spans = [(spans[0][0] + side, spans[0][1]) for side in (-2, 2)]
    corners = [(x, height(span[1])) for x, span in spans]
    corners += [(x, height(span[0])) for x, span in reversed(spans)]
    return " ".join(f"{x},{y}" for x, y in corners)


def _levels(placed: Sequence[tuple[Dot, Metric]], bound: str) -> list[tuple[float, list[Dot]]]:
    stretches = groupby(placed, key=lambda pair: getattr(pair[1], bound))
    return [(limit, [dot for dot, _ in level]) for limit, level in stretches if limit is not None]


def _ticks(metrics: Sequence[Metric]) -> list[float]:
    """Round values that enclose every value and interval, and the bounds near them."""
    values = [
        v for metric in metrics for v in (metric.value, *(metric.interval or ())) if v is not None
    ]
    # A bound that is far away would flatten the line.
    reach = _EXTENTS.get(metrics[0].unit) or _FARTHEST_BOUND * max(map(abs, values))
    bounds = (
        bound for metric in metrics for bound in (metric.min, metric.max) if bound is not None
    )
    values += [bound for bound in bounds if abs(bound) <= reach]
    # What matters most of a gain is which side of zero it is on.
    values += [0] * (metrics[0].unit == "gain")
    low, high = min(values), max(values)
    if high - low <= abs(high) * 1e-6:
        margin = abs(high) / 10 or 0.1
        extent = _EXTENTS.get(metrics[0].unit, math.inf)
        low = min(low, max(low - margin, -extent)) if low else 0
        high = max(high, min(high + margin, extent))
    power = 10.0 ** math.floor(math.log10((high - low) / 4))
    step = next(power * size for size in (1, 2, 2.5, 5, 10) if power * size * 4.01 >= high - low)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [float(f"{count * step:.12g}") for count in range(first, last + 1)]
