"""Renders each page, and puts it into the Material theme with MkDocs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hardgate.clients.files import shipped
from hardgate.messages import Message, current_language
from hardgate.model.report import Reason, Report, SuiteReport
from hardgate.report.site import charts, links
from hardgate.report.site.rendering import render, visible
from hardgate.report.site.run_index import IndexedRun
from hardgate.report.site.series import Series, run_title
from hardgate.report.site.suite_page import SuiteCases
from hardgate.report.ways_forward import written_by


class Content(NamedTuple):
    runs: Sequence[IndexedRun]
    """Newest first."""
    series: Mapping[str, Series]
    cases: Mapping[str, SuiteCases]
    outputs: Sequence[str]
    skipped: Mapping[str, Message]


class _Page(NamedTuple):
    address: str
    section: str
    """The address of the tab that it belongs under."""
    title: str
    html: str


def build_pages(content: Content, work: Path, out: Path) -> None:
    # MkDocs is slow to import, and only this needs it.
    from mkdocs.commands.build import build
    from mkdocs.config import load_config

    for page in _pages(content):
        # The body travels as front matter, so Markdown never reads users' text. MkDocs writes
        # a `title` unescaped, hence `heading`.
        meta = {"heading": visible(page.title), "section": page.section, "html": page.html}
        source = (work / "pages" / page.address).with_suffix(".md")
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(f"---\n{json.dumps(meta, ensure_ascii=False)}\n---\n", "utf-8")
    settings = {
        "INHERIT": str(shipped("site") / "mkdocs.yml"),
        "docs_dir": str(work / "pages"),
        "site_dir": str(out),
        "theme": {"custom_dir": str(shipped("site") / "theme"), "language": current_language()},
        "extra": {
            "header": {root: render("header.html", root=root) for root in ("", "../")},
            "footer": str(Message("site.nav.footer")),
        },
    }
    (work / "mkdocs.yml").write_text(json.dumps(settings, ensure_ascii=False), "utf-8")
    config = load_config(str(work / "mkdocs.yml"))
    for palette in config.theme["palette"]:
        palette["toggle"]["name"] = str(Message(f"site.nav.theme.{palette['toggle']['name']}"))
    build(config)
    # These need the site's final address, which is not known.
    for name in ("404.html", "sitemap.xml", "sitemap.xml.gz"):
        (out / name).unlink(missing_ok=True)


def _pages(content: Content) -> Iterator[_Page]:
    reports = [run.report for run in content.runs]
    kinds = {run.report.id: run.kinds_in_brief for run in content.runs}
    for name in ("overview", "changes", "misses", "compare"):
        address = "index.html" if name == "overview" else f"{name}.html"
        html = render(address, **content._asdict(), reports=reports, kinds=kinds, charts=charts)
        yield _Page(address, address, str(Message(f"site.nav.{name}")), html)
    for name, series in content.series.items():
        html = render("suite.html", series=series, cases=content.cases[name], charts=charts)
        # Links to the page under a former name keep working.
        for each in (name, *series.other_names):
            yield _Page(links.suite_page(each), "index.html", name, html)
    linked = {name: one for one in content.series.values() for name in one.other_names}
    linked |= content.series
    for run in content.runs:
        html = render(
            "change.html",
            run=run,
            series=linked,
            grouped=_grouped,
            split=_split_suites,
            written_by=written_by,
        )
        yield _Page(links.change_page(run.report.id), "changes.html", run_title(run.report), html)


def _grouped(reasons: Sequence[Reason]) -> list[list[list[Reason]]]:
    """By code, and within that, those that share a case and a remedy."""
    codes: dict[str, dict[object, list[Reason]]] = {}
    for number, reason in enumerate(reasons):
        key = (reason.suite, reason.case, reason.next, reason.record) if reason.case else number
        codes.setdefault(reason.code, {}).setdefault(key, []).append(reason)
    return [list(alike.values()) for alike in codes.values()]


def _split_suites(report: Report) -> tuple[list[SuiteReport], list[SuiteReport]]:
    """Those to show, blocked ones first, and those to fold away because nothing moved."""
    moved = [suite for suite in report.suites if _has_news(suite)]
    if not moved:
        return list(report.suites), []
    moved.sort(key=lambda suite: suite.verdict != "block")
    return moved, [suite for suite in report.suites if not _has_news(suite)]


def _has_news(suite: SuiteReport) -> bool:
    return (
        suite.verdict == "block"
        or bool(suite.advisories)
        or any(metric.value != metric.baseline for metric in suite.metrics.values())
    )
