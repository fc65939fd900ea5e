"""The baseline table of a README.

It holds no commit, date or timing, so it goes stale only when a result changes.
"""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt

from hardgate.decision.figures import show
from hardgate.messages import Keyword, Message
from hardgate.model.errors import Location, refuse
from hardgate.report.site.rendering import interval, visible
from hardgate.report.site.series import Point
from hardgate.report.suite_tables import figure

START, END = "<!-- hardgate:start -->", "<!-- hardgate:end -->"
_HEADINGS = (
    "site.suite.one",
    "site.case.many",
    "site.nav.misses",
    "site.metric.one",
    "site.metric.value",
    "site.metric.interval",
    "site.metric.threshold",
)
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$!#:\n]|(?<![^\W_])_|_(?![^\W_])")


def baseline_table(baselines: Sequence[Point]) -> list[str]:
    headings = [str(Message(heading)) for heading in _HEADINGS]
    rows = [headings, ["---"] * len(headings)]
    for _, suite in baselines:
        about = [_cell(suite.name), str(sum(suite.counts.values())), str(suite.known_misses)]
        for name, metric in suite.metrics.items():
            if metric.unit == "seconds":
                continue
            bounds = [
                f"{sign} {show(limit, metric.unit, metric.value)}"
                for sign, limit in (("≥", metric.min), ("≤", metric.max))
                if limit is not None
            ]
            if metric.met is False:
                bounds.append(str(Message("site.metric.missed")))
            rows.append([*about, _cell(name), figure(metric), interval(metric), " ".join(bounds)])
            about = [""] * len(about)
    return [f"| {' | '.join(row)} |" for row in rows]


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
