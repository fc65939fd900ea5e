"""The figures to take elsewhere: as JSON, and as CSV with no cell that is a formula."""

import csv
import io
from collections.abc import Iterable, Sequence

from hardgate.messages import Message
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.model.values import Json, clip
from hardgate.report.metric_cells import verdict_of
from hardgate.report.site.cases.comparisons import input_rows
from hardgate.report.site.series import Series
from hardgate.report.site.standing import standing_of

CASE_COLUMNS = "id,category,status,score,known_miss,plan,input,output,carried_from"
METRIC_COLUMNS = (
    "run,started_at,commit,mainline,partial,label,verdict,"
    "suite,version,metric,value,low,high,cases,min,max,suite_verdict,committed_at"
)
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def case_row(case: CaseReport, *, results_only: bool) -> Sequence[object]:
    result, miss = case.result, case.known_miss
    withheld = str(Message("redaction.unpublished")) if results_only else ""
    return (
        case.id,
        case.category,
        result.status,
        result.score,
        miss and miss.reason,
        miss and miss.plan,
        withheld or "\n".join(f"{name}: {text}" for name, text in input_rows(result.input)),
        withheld or (result.output and clip(result.output.text, 1000)),
        case.carried_from,
    )


def metric_rows(reports: Iterable[Report]) -> Iterable[Sequence[object]]:
    for report in reports:
        run = (report.id, report.started_at, report.candidate.commit, report.origin.mainline)
        for suite in report.suites:
            about = (report.partial, report.label or suite.label, report.verdict, suite.name)
            last = (verdict_of(suite), report.candidate.committed_at)
            for name, metric in suite.metrics.items():
                figures = (metric.value, *(metric.interval or (None, None)), metric.cases)
                yield *run, *about, suite.version, name, *figures, metric.min, metric.max, *last


def baseline_document(suites: Iterable[Series]) -> Json:
    return [
        {
            "run": series.latest.report.id,
            "commit": series.latest.report.candidate.commit,
            "state": standing_of(series).tag.name,
            "suite": series.latest.suite,
        }
        for series in suites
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
