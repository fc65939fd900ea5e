"""Builds the whole site."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hardgate.model import codec
from hardgate.model.errors import InputError
from hardgate.model.ports import StoredRun
from hardgate.report.site import browser_data, change_page, charts, downloads, folder, links
from hardgate.report.site.badges import badge
from hardgate.report.site.cards import CardList
from hardgate.report.site.rendering import Language, Renderer
from hardgate.report.site.run_index import Scan, Scanner
from hardgate.report.site.series import Series, all_series, run_order, run_title, unmerged_suites
from hardgate.report.site.suite_page import SuiteCases, read_cases
from hardgate.report.site.theme import Page, build_pages


class BuiltSite(NamedTuple):
    home: Path
    runs: int
    skipped: tuple[str, ...]
    """Each damaged run, and what is wrong with it."""


class _Content(NamedTuple):
    scans: Sequence[Scan]
    """Newest first."""
    series: Mapping[str, Series]
    cases: Mapping[str, SuiteCases]
    outputs: Sequence[str]
    skipped: Mapping[str, str]


def write_site(
    runs: Sequence[StoredRun],
    out: Path,
    *,
    language: Language = "en",
    results_only: bool = False,
    unreadable: Mapping[str, str] | None = None,
) -> BuiltSite:
    """`unreadable` says, by name, what is wrong with runs that could not even be opened."""
    folder.earlier_files(out)
    renderer = Renderer(language)
    unmerged = unmerged_suites([run.report for run in runs])
    content = _read(Scanner(renderer, results_only, unmerged), runs, dict(unreadable or {}))
    skipped = tuple(f"{name}: {cause}" for name, cause in content.skipped.items())
    if results_only:
        # What is wrong with a run may quote it.
        content = content._replace(skipped=dict.fromkeys(content.skipped, "It cannot be read."))
    with tempfile.TemporaryDirectory(prefix="hardgate-site-") as temporary:
        work, built = Path(temporary), Path(temporary) / "built"
        build_pages(_pages(renderer, content), renderer, work, built)
        for name, data in _files(renderer, content):
            (built / name).parent.mkdir(parents=True, exist_ok=True)
            (built / name).write_bytes(data)
        folder.install(built, out)
    return BuiltSite(out / "index.html", len(content.scans), skipped)


def _read(scanner: Scanner, runs: Sequence[StoredRun], skipped: dict[str, str]) -> _Content:
    scans: dict[str, Scan] = {}
    for run in sorted(runs, key=lambda run: run_order(run.report), reverse=True):
        if run.report.id not in scans:
            try:
                scans[run.report.id] = scanner.scan(run)
            except InputError as error:
                skipped |= _damage(run.report.id, error)
    while True:
        series = all_series(scan.report for scan in scans.values())
        series = {name: found for name, found in series.items() if name not in scanner.unmerged}
        by_run: dict[str, dict[str, Series]] = defaultdict(dict)
        for name, found in series.items():
            by_run[found.latest.report.id][name] = found
        cases: dict[str, SuiteCases] = {}
        for run_id, baselines in by_run.items():
            try:
                cases |= read_cases(scanner.renderer, baselines, scans[run_id], scans)
            except InputError as error:
                # Baselines are read more closely than the rest. The run before takes its place.
                skipped |= _damage(run_id, error)
                del scans[run_id]
                break
        else:
            return _Content(list(scans.values()), series, cases, list(scanner.outputs), skipped)


def _damage(run_id: str, error: InputError) -> dict[str, str]:
    """An id alone does not say which folder to fix."""
    first = error.diagnostics[0]
    return {run_id: f"{first.message} See {first.place}." if first.place.file else first.message}


def _change_list(scan: Scan) -> CardList:
    return CardList(f"changes/{links.slug(scan.report.id)}", scan.cards)


def _pages(renderer: Renderer, content: _Content) -> Iterator[Page]:
    reports = [scan.report for scan in content.scans]
    kinds = {scan.report.id: scan.kinds_in_brief for scan in content.scans}
    shared = {"reports": reports, "kinds": kinds, "series": content.series, "charts": charts}
    for address, title in (
        ("index.html", renderer.say("Overview")),
        ("changes.html", renderer.say("Changes")),
        ("misses.html", renderer.say("Known misses")),
        ("compare.html", renderer.say("Compare")),
    ):
        html = renderer.render(address, **shared, cases=content.cases, skipped=content.skipped)
        yield Page(address, address, title, html)
    for name, series in content.series.items():
        cases = content.cases[name]
        html = renderer.render(
            "suite.html", series=series, cases=cases, listed=cases.card_list(name), charts=charts
        )
        yield Page(links.suite_page(name), "index.html", name, html)
    for scan in content.scans:
        report = scan.report
        html = renderer.render(
            "change.html",
            report=report,
            scan=scan,
            listed=_change_list(scan),
            order=change_page,
            series=content.series,
        )
        yield Page(links.change_page(report.id), "changes.html", run_title(report), html)


def _files(renderer: Renderer, content: _Content) -> Iterator[tuple[str, bytes]]:
    lists = {name: cases.card_list(name) for name, cases in content.cases.items()}
    for listed in (*lists.values(), *map(_change_list, content.scans)):
        yield from listed.files()
    yield from browser_data.picker_files(content.scans, content.outputs)
    yield browser_data.search_file(content.series, lists, content.scans)
    reports = [scan.report for scan in reversed(content.scans)]
    metrics = downloads.metric_rows(reports)
    yield "downloads/metrics.csv", downloads.as_csv(downloads.METRIC_COLUMNS, metrics)
    for report in reports:
        yield f"downloads/runs/{links.slug(report.id)}.json", codec.dump(report)
    baselines = {name: series.latest for name, series in content.series.items()}
    yield "downloads/baselines.json", codec.dump(downloads.baseline_document(baselines.values()))
    for name, point in baselines.items():
        rows = downloads.as_csv(downloads.CASE_COLUMNS, content.cases[name].rows)
        yield f"downloads/suites/{links.slug(name)}.csv", rows
        yield links.badge(name), badge(renderer, point.suite)
