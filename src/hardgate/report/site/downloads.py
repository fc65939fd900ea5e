"""The figures to take elsewhere: as JSON, as a badge, and as CSV with no cell that is a formula."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Sequence

from hardgate.model.report import Report, SuiteReport
from hardgate.model.result import CaseReport
from hardgate.model.values import Json, clip
from hardgate.report.site.comparisons import input_rows
from hardgate.report.site.rendering import render, visible
from hardgate.report.site.series import Point
from hardgate.report.suite_tables import NOT_MEASURED, figure

CASE_COLUMNS = "id,category,status,score,known_miss,plan,input,output"
METRIC_COLUMNS = (
    "run,started_at,commit,mainline,partial,label,verdict,"
    "suite,version,metric,value,low,high,cases,min,max"
)
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def case_row(case: CaseReport) -> Sequence[object]:
    result, miss = case.result, case.known_miss
    return (
        case.id,
        case.category,
        result.status,
        result.score,
        miss and miss.reason,
        miss and miss.plan,
        "\n".join(f"{name}: {text}" for name, text in input_rows(result.input)),
        result.output and clip(result.output.text, 1000),
    )


def metric_rows(reports: Iterable[Report]) -> Iterable[Sequence[object]]:
    for report in reports:
        run = (report.id, report.started_at, report.candidate.commit, report.origin.mainline)
        for suite in report.suites:
            about = (report.partial, report.label or suite.label, report.verdict, suite.name)
            for name, metric in suite.metrics.items():
                figures = (metric.value, *(metric.interval or (None, None)), metric.cases)
                yield *run, *about, suite.version, name, *figures, metric.min, metric.max


def baseline_document(baselines: Iterable[Point]) -> Json:
    return [
        {"run": report.id, "commit": report.candidate.commit, "suite": suite}
        for report, suite in baselines
    ]


def as_csv(columns: str, rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns.split(","))
    writer.writerows([_inert(cell) for cell in row] for row in rows)
    # Without the byte order mark, Excel reads Chinese in the machine's own code page.
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell


def badge(suite: SuiteReport) -> bytes:
    headline = figure(suite.metrics.get(suite.headline, NOT_MEASURED))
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
