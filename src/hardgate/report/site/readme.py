"""The baseline table of a README.

It holds no commit, date or timing, so it goes stale only when a result changes.
"""

import re
from collections.abc import Iterator, Sequence
from typing import get_args

from markdown_it import MarkdownIt

from hardgate.decision.figures import show
from hardgate.decision.metrics import unit_of
from hardgate.messages import Keyword, Message
from hardgate.model.errors import Location, refuse
from hardgate.model.report import Metric, Reason, ReasonCode, Report, SuiteReport
from hardgate.report.limits import Limit, is_missed, limits_of, reasons_of
from hardgate.report.metric_cells import figure
from hardgate.report.site.points import Point
from hardgate.report.site.rendering import interval, visible

START, END = "<!-- hardgate:start -->", "<!-- hardgate:end -->"
_HEADINGS = (
    "site.suite.one",
    "site_case.many",
    "site.nav.misses",
    "site.metric.one",
    "site.metric.value",
    "site.metric.interval",
    "site.metric.threshold",
)
_FAULTS = {
    "regression_detected": "hard_gate_failed",
    **{
        code: code
        for code in ("hard_gate_failed", "cases_failed", "needs_scenarios", "needs_review")
    },
}
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$!#:\n]|(?<![^\W_])_|_(?![^\W_])")


def baseline_table(baselines: Sequence[Point]) -> list[str]:
    headings = [str(Message(heading)) for heading in _HEADINGS]
    rows = [headings, ["---"] * len(headings)]
    for report, suite in baselines:
        limits = limits_of(report, suite)
        title = " ✕ ".join([_cell(suite.name), *_unmarked_fault(report, suite)])
        about = [title, str(sum(suite.counts.values())), str(suite.known_misses)]
        for name, metric in suite.listed_metrics.items():
            if metric.unit == "seconds":
                continue
            bounds = " ".join(_bounds(name, metric, limits))
            rows.append([*about, _cell(name), figure(metric), interval(metric), bounds])
            about = [""] * len(about)
    return [f"| {' | '.join(row)} |" for row in rows]


def _unmarked_fault(report: Report, suite: SuiteReport) -> list[str]:
    """The worst that no bound in the table shows. It is one that needs no baseline, so that the
    table is the same after `run` and after `check`."""

    def is_unmarked(reason: Reason) -> bool:
        if limit := reason.threshold:
            is_hidden = bool(limit.per) or unit_of(limit) == "seconds"
            return is_hidden and limit.bound in ("min", "max")
        return reason.code in _FAULTS

    codes = {_FAULTS.get(r.code, r.code) for r in reasons_of(report, suite) if is_unmarked(r)}
    return [str(Message(f"site.reason.{code}")) for code in get_args(ReasonCode) if code in codes][
        :1
    ]


def _bounds(name: str, metric: Metric, limits: Sequence[Limit]) -> Iterator[str]:
    for bound, sign, value in (("min", "≥", metric.min), ("max", "≤", metric.max)):
        if value is not None:
            yield f"{sign} {show(value, metric.unit, metric.value)}"
            own = (x for x in limits if (x.threshold.metric, x.threshold.bound) == (name, bound))
            if any(is_missed(limit.groups.get("", "met")) for limit in own):
                yield str(Message("site.metric.missed"))


def with_table(text: str, table: Sequence[str], file: str, *, keep_heading: bool = False) -> str:
    """`text` with the table between its two marker lines, and every other byte as it was."""
    lines = text.split("\n")
    markers = _markers(lines)
    if [marker for _, marker in markers] != [START, END]:
        message = Message("site.no_markers", start=Keyword(START), end=Keyword(END))
        place = Location(file, markers[-1][0] + 1 if markers else None)
        raise refuse("no_markers", message, place=place)
    (start, _), (end, _) = markers
    ending = "\r" if lines[start].endswith("\r") else ""
    if keep_heading and end > start + 2:
        table = [lines[start + 2].removesuffix(ending), *table[1:]]
    lines[start + 1 : end] = [line + ending for line in ("", *table, "")]
    return "\n".join(lines)


def _markers(lines: Sequence[str]) -> list[tuple[int, str]]:
    """Not those inside a code block, which only show how the markers look."""
    bare = [line.replace("\r", "").lstrip("\ufeff") for line in lines]
    fences = (token.map for token in MarkdownIt().parse("\n".join(bare)) if token.type == "fence")
    fenced = {number for span in fences if span for number in range(*span)}
    stripped = enumerate(line.strip(" \t") for line in bare)
    return [(n, line) for n, line in stripped if line in (START, END) and n not in fenced]


def _cell(text: str) -> str:
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", visible(text))
