"""What the picker and the search box load."""

from collections.abc import Iterator, Mapping, Sequence

from hardgate.model.report import Report, SuiteReport
from hardgate.model.values import Json, digest
from hardgate.report.site import links
from hardgate.report.site.cards import CardList
from hardgate.report.site.histories import Column
from hardgate.report.site.rendering import data_file, interval
from hardgate.report.site.run_index import IndexedRun
from hardgate.report.site.series import Series, run_title
from hardgate.report.suite_tables import figure

_List = tuple[str, ...]
_OUTPUTS_A_FILE = 1000
_SEARCH_CHARACTERS = 5_000_000


def picker_files(runs: Sequence[IndexedRun], outputs: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Lists of ids and outputs are each written once, however many runs have them."""
    lists: dict[_List, int] = {}
    for run in runs:
        report = run.report
        for column in run.columns.values():
            for shared in (column.ids, column.digests):
                if shared not in lists:
                    lists[shared] = len(lists)
                    yield data_file(f"lists/{lists[shared]}", shared)
        suites = [_suite(report, s, run.columns.get(s.name), lists) for s in report.suites]
        data = {"partial": report.partial, "outputsAFile": _OUTPUTS_A_FILE, "suites": suites}
        yield data_file(f"runs/{links.slug(report.id)}", data)
    for number, start in enumerate(range(0, len(outputs), _OUTPUTS_A_FILE)):
        yield data_file(f"outputs/{number}", outputs[start : start + _OUTPUTS_A_FILE])


def _suite(
    report: Report, suite: SuiteReport, column: Column | None, lists: Mapping[_List, int]
) -> Json:
    yardstick = {
        "version": suite.version,
        "conditions": suite.conditions,
        "judge": suite.judge,
        "platform": report.platform,
        "vars": report.vars,
    }
    return {
        "name": suite.name,
        "yardstick": {name: (digest(value), value) for name, value in yardstick.items()},
        "metrics": [
            {"name": name, "value": one.value, "shown": figure(one), "interval": interval(one)}
            for name, one in suite.metrics.items()
        ],
        "cases": column
        and {
            "ids": lists[column.ids],
            "digests": lists[column.digests],
            "statuses": column.statuses,
            "outputDigests": column.output_digests,
            "outputs": column.outputs,
        },
    }


def search_file(
    series: Mapping[str, Series], cases: Mapping[str, CardList], runs: Sequence[IndexedRun]
) -> tuple[str, bytes]:
    """Rows of address, title, place and text. A case is listed again only with other text."""
    rows = []
    for name, found in series.items():
        suite = found.latest.suite
        about = " ".join([suite.description, *suite.limitations, *suite.categories])
        rows.append((links.suite_page(name), name, "", about))
    for run in runs:
        report = run.report
        words = [report.label, report.candidate.branch, report.candidate.commit]
        words += [record.reason for record in report.records]
        words += [str(reason.message) for reason in report.reasons[:3]]
        title, text = run_title(report), " · ".join(filter(None, words))
        rows.append((links.change_page(report.id), title, report.started_at[:10], text))
    pages = [(links.suite_page(name), "", found.cards) for name, found in cases.items()]
    pages += [(links.change_page(r.report.id), run_title(r.report), r.cards) for r in runs]
    seen, room = set(), _SEARCH_CHARACTERS
    for page, change, cards in pages:
        for card in cards:
            if room > 0 and (card.anchor, card.text) not in seen:
                seen.add((card.anchor, card.text))
                room -= len(card.text) + 100
                place = " · ".join(filter(None, (card.suite, change)))
                rows.append((f"{page}#{card.anchor}", card.id, place, card.text))
    return data_file("search", rows)
