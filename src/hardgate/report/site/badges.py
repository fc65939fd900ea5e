"""A suite's badge. Only a full, passing run of the default branch's newest commit is green."""

import unicodedata
from typing import NamedTuple

from hardgate.messages import Message
from hardgate.model.values import clip
from hardgate.report.metric_cells import NOT_MEASURED, figure
from hardgate.report.site.arms import arm_label
from hardgate.report.site.rendering import render, visible
from hardgate.report.site.series import Series
from hardgate.report.site.stamps import day
from hardgate.report.site.standing import standing_of

GREEN, RED, AMBER, GREY = "#157a3c", "#c0272d", "#9a6700", "#6b7280"
_PADDING = 7


class _Label(NamedTuple):
    text: str
    start: int
    length: int


def badge(series: Series) -> bytes:
    words, colour = _state(series)
    suite = series.latest.suite
    # Arms differ only in how their names end.
    own = suite.arm and f"{clip(suite.arm.suite, 40)}[{clip(arm_label(suite), 120)}]"
    name = _label(own or clip(suite.name, 40), _PADDING)
    middle = name.length + 2 * _PADDING
    state = _label(words, middle + _PADDING)
    width = state.start + state.length + _PADDING
    return render(
        "badge.svg", name=name, state=state, middle=middle, width=width, colour=colour
    ).encode()


def _state(series: Series) -> tuple[str, str]:
    (report, suite), tag = series.latest, standing_of(series).tag
    if tag.name in ("removed_suite", "not_run", "partial"):
        return tag.text, GREY
    words = [f"{suite.headline} {figure(suite.metrics.get(suite.headline, NOT_MEASURED))}"]
    if series.is_behind:
        words.append(day(report))
    elif not series.latest.is_mainline:
        words.append(str(Message("site.suite.not_baseline")))
    # An advisory suite does not block, but its badge must not look healthy either.
    if tag.name in ("blocked", "advisory"):
        return " · ".join([f"✕ {tag.text}", *words]), RED
    if tag.name == "unresolved":
        return " · ".join([f"! {tag.text}", *words]), AMBER
    return f"✓ {' · '.join(words)}", GREY if words[1:] else GREEN


def _label(text: str, start: int) -> _Label:
    shown = visible(text)
    widths = (11 if unicodedata.east_asian_width(c) in "WF" else 6.5 for c in shown)
    return _Label(shown, start, round(sum(widths)))
