"""A suite's headline figure as an SVG badge."""

import unicodedata

from hardgate.model.report import Metric, SuiteReport
from hardgate.model.values import clip
from hardgate.report.site.rendering import figure, render, visible


def badge(suite: SuiteReport) -> bytes:
    headline = figure(suite.metrics.get(suite.headline, Metric(value=None)))
    # An advisory suite does not block, but its badge must not look healthy either.
    is_sound = suite.verdict == "pass" and not suite.advisories
    left = visible(clip(suite.name, 40))
    right = visible(f"{'✓' if is_sound else '✕'} {suite.headline} {headline}")
    return render(
        "badge.svg",
        left=left,
        right=right,
        left_width=_width(left),
        right_width=_width(right),
        is_sound=is_sound,
    ).encode()


def _width(text: str) -> int:
    return round(sum(11 if unicodedata.east_asian_width(c) in "WF" else 6.5 for c in text)) + 14
