"""The baseline table of a README.

It holds no commit, date or timing, so it goes stale only when a result changes.
"""

import re
from collections.abc import Iterator, Sequence

from hardgate.decision.figures import show
from hardgate.model.errors import Location, refuse
from hardgate.report.site.rendering import Renderer, visible
from hardgate.report.site.series import Point

START, END = "<!-- hardgate:start -->", "<!-- hardgate:end -->"
_FENCE = re.compile(r"`{3,}|~{3,}")
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$!#:\n]|(?<![^\W_])_|_(?![^\W_])")


def baseline_table(renderer: Renderer, baselines: Sequence[Point]) -> list[str]:
    say = renderer.say
    headings = [say("Suite"), say("Cases"), say("Known misses"), say("Metric"), say("Value")]
    headings += [say("Likely range (95%)"), say("Threshold")]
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
                bounds.append(say("✕ missed"))
            value = metric.shown or show(metric.value, metric.unit)
            interval = "–".join(show(end, metric.unit) for end in metric.interval or ())
            rows.append([*about, _cell(name), value, interval, " ".join(bounds)])
            about = [""] * len(about)
    return [f"| {' | '.join(row)} |" for row in rows]


def with_table(text: str, table: Sequence[str], file: str) -> str:
    """`text` with the table between its two marker lines, and every other byte as it was."""
    lines = text.split("\n")
    markers = list(_markers(lines))
    if [marker for _, marker in markers] != [START, END]:
        raise refuse(
            "no_markers",
            "This file needs exactly one marked block for the table.",
            f"Put a line `{START}` and then a line `{END}` where the table belongs.",
            Location(file, markers[-1][0] + 1 if markers else None),
        )
    (start, _), (end, _) = markers
    ending = "\r" if lines[start].endswith("\r") else ""
    lines[start + 1 : end] = [line + ending for line in ("", *table, "")]
    return "\n".join(lines)


def _markers(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Not those inside a code block, which only show how the markers look."""
    fence = ""
    for number, line in enumerate(line.strip("\ufeff \t\r") for line in lines):
        found = _FENCE.match(line)
        if fence:
            fence = "" if found and found[0] == line and line.startswith(fence) else fence
        elif found and "`" not in line[found.end() :]:
            fence = found[0]
        elif line in (START, END):
            yield number, line


def _cell(text: str) -> str:
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", visible(text))
