"""The data that the grid and the picker load."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from hardgate.model.report import SuiteReport
from hardgate.model.values import Json
from hardgate.report.metric_cells import figure
from hardgate.report.site import links
from hardgate.report.site.cases.card_list import Card
from hardgate.report.site.columns import Column, letters
from hardgate.report.site.compare.grids import Grid
from hardgate.report.site.compare.renames import Families
from hardgate.report.site.compare.runs import is_partial, label_of, settings, withheld
from hardgate.report.site.content import Content
from hardgate.report.site.rendering import data_file, interval
from hardgate.report.site.run_index import IndexedRun
from hardgate.report.site.stamps import stamp
from hardgate.store.renames import renamed_suites


def compare_files(
    content: Content, families: Families, grids: Sequence[Grid]
) -> Iterator[tuple[str, bytes]]:
    """Each list is written once, however many runs have it."""
    # Runs share these tuples, and hashing one takes as long as it is.
    lists: dict[int, int] = {}
    card_pages = _card_pages(content)
    for run in content.runs:
        for column in run.columns.values():
            for shared in (column.ids, column.digests, column.inputs, *_notes(column).values()):
                if id(shared) not in lists:
                    lists[id(shared)] = len(lists)
                    yield data_file(f"lists/{lists[id(shared)]}", shared)
        yield data_file(
            f"runs/{links.slug(run.report.id)}", _run(run, lists, card_pages[run.report.id])
        )
    for number, pieces in enumerate(content.evidence):
        yield data_file(f"outputs/{number}", pieces)
    linked = {"suites": list(families.suites.items()), "cases": list(families.cases.items())}
    yield data_file("renames", linked)
    for grid in grids:
        columns = [(links.slug(e.run.report.id), e.suite.name) for e in grid.entrants]
        yield data_file(f"grids/{grid.slug}", {"columns": columns, "rows": grid.rows})


def _notes(column: Column) -> dict[str, tuple[str, ...]]:
    """The lists that only some suites have."""
    found = {"queries": column.queries, "carried": column.carried}
    return {name: shared for name, shared in found.items() if shared}


def _card_pages(content: Content) -> dict[str, dict[str, Sequence[Card]]]:
    """For each run, the cards of its cases by page. Its own page comes last, and outranks."""
    pages: dict[str, dict[str, Sequence[Card]]] = defaultdict(dict)
    for name, cases in content.cases.items():
        pages[content.series[name].latest.report.id][links.suite_page(name)] = cases.cards
    for run in content.runs:
        pages[run.report.id][links.change_page(run.report.id)] = run.cards
    return pages


def _run(run: IndexedRun, lists: Mapping[int, int], pages: Mapping[str, Sequence[Card]]) -> Json:
    report = run.report
    return {
        "stamp": stamp(report)._asdict(),
        "commit": None if report.candidate.dirty else report.candidate.commit,
        "baseline": report.baseline and report.baseline.commit,
        "partial": is_partial(report),
        "hasCases": run.has_cases,
        "suiteRenames": list(renamed_suites(report).items()),
        "caseRenames": list(run.renames.items()),
        "cards": [
            (page, [(card.suite, card.id, card.anchor) for card in cards])
            for page, cards in pages.items()
        ],
        "suites": [_suite(run, suite, lists) for suite in report.suites],
    }


def _suite(run: IndexedRun, suite: SuiteReport, lists: Mapping[int, int]) -> Json:
    column = run.columns.get(suite.name)
    return {
        "name": suite.name,
        "label": label_of(run.report, suite),
        "ran": suite.has_run,
        "unasked": suite.unasked,
        "withheld": withheld(run, suite),
        "settings": [setting._asdict() for setting in settings(run.report, suite)],
        "metrics": [
            {"name": name, "value": one.value, "shown": figure(one), "interval": interval(one)}
            for name, one in suite.listed_metrics.items()
        ],
        "cases": column
        and {
            "ids": lists[id(column.ids)],
            "digests": lists[id(column.digests)],
            "inputs": lists[id(column.inputs)],
            "statuses": letters(column),
            "outputDigests": column.output_digests,
            "outputs": column.outputs,
            "failures": column.failures,
            "trials": list(column.trials.items()),
            **{name: lists[id(shared)] for name, shared in _notes(column).items()},
        },
    }
