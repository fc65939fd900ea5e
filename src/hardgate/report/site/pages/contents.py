"""Every page of the site."""

from collections.abc import Iterator

from hardgate.messages import Message
from hardgate.report.site import links
from hardgate.report.site.arms import arms_links
from hardgate.report.site.content import Content
from hardgate.report.site.origins import Origins
from hardgate.report.site.pages.change import change_view
from hardgate.report.site.pages.change_rows import change_row
from hardgate.report.site.pages.overview import tiles, worst_first
from hardgate.report.site.pages.reason_codes import reason_codes_page
from hardgate.report.site.pages.suite import suite_view
from hardgate.report.site.rendering import render
from hardgate.report.site.stamps import run_title
from hardgate.report.site.theme_project import Page

_LATEST_CHANGES = 10


def all_pages(content: Content, compare: Page) -> Iterator[Page]:
    rows = [change_row(run) for run in content.runs]
    yield _tab(
        "overview",
        "index.html",
        tiles=tiles(content),
        rows=rows[:_LATEST_CHANGES],
        run_count=len(rows),
        skipped=content.skipped,
        skipped_count=len(content.skipped),
    )
    yield _tab("changes", "changes.html", rows=rows, run_count=len(rows))
    yield compare
    yield reason_codes_page()
    origins, arms = Origins(run.report for run in content.runs), arms_links(content.series)
    misses, suite_pages = [], set[str]()
    for name in worst_first(content):
        series = content.series[name]
        view = suite_view(
            series, content.cases[name], origins, arms.get(name), results_only=content.results_only
        )
        html = render("suite.html", view=view)
        misses += [view.misses] * (not series.removed)
        # Links to the page under a former name keep working.
        for each in (name, *series.other_names):
            suite_pages.add(each)
            yield Page(links.suite_page(each), "index.html", name, html)
    is_withheld = content.results_only
    yield _tab("misses", "misses.html", suites=misses, run_count=len(rows), is_withheld=is_withheld)
    for run in content.runs:
        html = render("change.html", view=change_view(run, suite_pages, origins))
        yield Page(links.change_page(run.report.id), "changes.html", run_title(run.report), html)


def _tab(name: str, address: str, **view: object) -> Page:
    return Page(address, address, str(Message(f"site.nav.{name}")), render(address, **view))
