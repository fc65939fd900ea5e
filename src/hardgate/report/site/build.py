"""Builds the whole site."""

import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from hardgate.messages import Message, Name, placed
from hardgate.model import codec
from hardgate.model.errors import InputError
from hardgate.model.report import Report
from hardgate.report.site import downloads, folder, links
from hardgate.report.site.badges import badge
from hardgate.report.site.baseline_cases import (
    SuiteCases,
    forward_anchors,
    read_cases,
    unasked_misses,
)
from hardgate.report.site.compare.files import compare_files
from hardgate.report.site.compare.grids import grids_of
from hardgate.report.site.compare.page import compare_page
from hardgate.report.site.compare.renames import families_of
from hardgate.report.site.content import Content
from hardgate.report.site.histories import Histories, RunColumns
from hardgate.report.site.lineage import run_order
from hardgate.report.site.open_failures import with_open_failures
from hardgate.report.site.origins import Origins
from hardgate.report.site.pages.contents import all_pages
from hardgate.report.site.run_index import IndexedRun, RunIndex
from hardgate.report.site.search import search_files
from hardgate.report.site.series import all_series, unmerged_suites
from hardgate.report.site.theme_project import build_pages
from hardgate.store.runs import Run


class BuiltSite(NamedTuple):
    home: Path
    runs: int
    skipped: tuple[Message, ...]
    """Each damaged run, and what is wrong with it."""


def write_site(
    runs: Sequence[Run],
    out: Path,
    *,
    results_only: bool = False,
    unreadable: Mapping[str, Message] | None = None,
    deleted: Collection[str] = (),
) -> BuiltSite:
    """`unreadable` says, by name, what is wrong with runs that could not even be opened.
    `deleted` are the suite files that the default branch no longer has."""
    folder.earlier_files(out)
    with tempfile.TemporaryDirectory(prefix="hardgate-site-") as work:
        built = Path(work, "built")
        reports = [run.report for run in runs]
        unmerged = unmerged_suites(reports)
        while True:
            index = RunIndex(results_only, unmerged, Origins(reports))
            content = _read(index, runs, dict(unreadable or {}), deleted)
            # A card may link to an older run, which is only later found to be damaged.
            pages = {run.report.id for run in content.runs}
            if index.origins.linked <= pages:
                break
            reports = [report for report in reports if report.id in pages]
        skipped = tuple(placed(name, cause) for name, cause in content.skipped.items())
        if results_only:
            # What is wrong with a run may quote it.
            withheld = Message("site.overview.unreadable")
            content = content._replace(skipped=dict.fromkeys(content.skipped, withheld))
        families, grids = families_of(content.runs), grids_of(content)
        build_pages(all_pages(content, compare_page(content, families, grids)), Path(work), built)
        for name, data in chain(compare_files(content, families, grids), _files(content)):
            (built / name).parent.mkdir(parents=True, exist_ok=True)
            (built / name).write_bytes(data)
        folder.install(built, out)
    return BuiltSite(out / "index.html", len(content.runs), skipped)


def _read(
    index: RunIndex, runs: Sequence[Run], skipped: dict[str, Message], deleted: Collection[str]
) -> Content:
    indexed: dict[str, IndexedRun] = {}
    stored: dict[str, Report] = {}
    for run in sorted(runs, key=lambda run: run_order(run.report), reverse=True):
        if run.report.id not in indexed:
            try:
                indexed[run.report.id] = index.add(run)
                stored[run.report.id] = run.report
            except InputError as error:
                skipped[run.report.id] = _damage(error)
    while True:
        # Runs may differ only in values that the site withholds, so they are told apart first.
        known = all_series((stored[run_id] for run_id in indexed), deleted)
        ran = {run_id: run.columns for run_id, run in indexed.items()}
        known = {name: with_open_failures(one, ran) for name, one in known.items()}
        shown = {run_id: run.report for run_id, run in indexed.items()}
        series = {n: one.told_by(shown) for n, one in known.items() if n not in index.unmerged}
        by_run: dict[str, list[str]] = defaultdict(list)
        for name, found in series.items():
            by_run[found.latest.report.id].append(name)
        columns = (RunColumns(run.report, run.columns, run.renames) for run in indexed.values())
        histories = Histories(series, columns)
        cases: dict[str, SuiteCases] = {}
        try:
            for run_id, baselines in by_run.items():
                cases |= read_cases(baselines, indexed[run_id], histories, index.origins)
            for name, found in series.items():
                for run_id in dict.fromkeys(run for run, _ in found.last_failed_in.values()):
                    cases[name].known += unasked_misses(found, indexed[run_id])
        except InputError as error:
            # These runs are read more closely than the rest. The run before takes its place.
            skipped[run_id] = _damage(error)
            del indexed[run_id]
        else:
            forward_anchors(series, cases)
            return Content(
                list(indexed.values()),
                series,
                cases,
                index.evidence.files,
                skipped,
                index.results_only,
            )


def _damage(error: InputError) -> Message:
    """An id alone does not say which folder to fix."""
    first = error.diagnostics[0]
    if not first.place.file:
        return first.message
    return Message("site.overview.see", message=first.message, place=Name(first.place))


def _files(content: Content) -> Iterator[tuple[str, bytes]]:
    lists = {name: cases.card_list for name, cases in content.cases.items()}
    for listed in (*lists.values(), *(run.card_list for run in content.runs)):
        yield from listed.files()
    yield from search_files(content)
    reports = [run.report for run in reversed(content.runs)]
    metrics = downloads.metric_rows(reports)
    yield "downloads/metrics.csv", downloads.as_csv(downloads.METRIC_COLUMNS, metrics)
    for report in reports:
        yield links.summary(report.id), codec.dump(report)
    baselines = downloads.baseline_document(content.series.values())
    yield "downloads/baselines.json", codec.dump(baselines)
    for name, series in content.series.items():
        rows = downloads.as_csv(downloads.CASE_COLUMNS, content.cases[name].rows)
        for each in (name, *series.other_names):
            yield f"downloads/suites/{links.slug(each)}.csv", rows
            yield links.badge(each), badge(series)
