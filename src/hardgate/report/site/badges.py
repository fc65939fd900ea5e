"""A suite's headline figure as an SVG badge."""

import unicodedata

from hardgate.decision.figures import show
from hardgate.model.report import SuiteReport
from hardgate.model.values import clip
from hardgate.report.site.rendering import Renderer, visible


def badge(renderer: Renderer, suite: SuiteReport) -> bytes:
    metric = suite.metrics.get(suite.headline)
    figure = (metric.shown or show(metric.value, metric.unit)) if metric else show(None, "rate")
    # An advisory suite does not block, but its badge must not look healthy either.
    is_sound = suite.verdict == "pass" and not suite.advisories
    left = visible(clip(suite.name, 40))
    right = visible(f"{'✓' if is_sound else '✕'} {suite.headline} {figure}")
    return renderer.render(
        "badge.svg",
        left=left,
        right=right,
        left_width=_width(left),
        right_width=_width(right),
        is_sound=is_sound,
    ).encode()


def _width(text: str) -> int:
    return round(sum(11 if unicodedata.east_asian_width(c) in "WF" else 6.5 for c in text)) + 14
