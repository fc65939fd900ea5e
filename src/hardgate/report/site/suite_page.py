"""A suite's baseline: its figures, its known misses and a card for each case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hardgate.model.result import CaseReport, CheckResult
from hardgate.model.values import clip
from hardgate.report.site import downloads, links
from hardgate.report.site.cards import Card, CardList, card
from hardgate.report.site.comparisons import input_rows
from hardgate.report.site.run_index import MOST_CARDS, IndexedRun
from hardgate.report.site.series import CaseHistory, Histories, Series

_KINDS = ("fail", "error", "invalid", "known_miss", "flaky", "pass", "skipped")


class Miss(NamedTuple):
    """A row of the known-MISS table."""

    case: CaseReport
    inputs: Sequence[tuple[str, str]]
    unmet: Sequence[CheckResult]
    came_back: str
    history: CaseHistory


@dataclass
class SuiteCases:
    suite: str
    cards: list[Card] = field(default_factory=list)
    known: list[Miss] = field(default_factory=list)
    unexplained: list[Miss] = field(default_factory=list)
    now_passing: list[Miss] = field(default_factory=list)
    rows: list[Sequence[object]] = field(default_factory=list)
    """For the CSV file."""

    @property
    def card_list(self) -> CardList:
        ordered = sorted(self.cards, key=lambda made: _KINDS.index(made.kinds[0]))
        return CardList(f"suites/{links.slug(self.suite)}", ordered)


def read_cases(
    baselines: Mapping[str, Series],
    run: IndexedRun,
    runs: Mapping[str, IndexedRun],
) -> dict[str, SuiteCases]:
    """For the suites whose baseline is this run. Raises InputError where it is damaged."""
    found = {name: SuiteCases(name) for name in baselines}
    histories = {
        name: Histories((report, runs[report.id].columns.get(name)) for report, _ in series.trend)
        for name, series in baselines.items()
    }
    for case in run.cases():
        if case.suite in found:
            _add(found[case.suite], case, histories[case.suite].of(case.id))
    return found


def _add(cases: SuiteCases, case: CaseReport, history: CaseHistory) -> None:
    status, kind = case.result.status, str(case.result.status)
    if status == "fail" and case.known_miss:
        kind = "known_miss"
        cases.known.append(_miss(case, history))
    elif status in ("fail", "error"):
        cases.unexplained.append(_miss(case, history))
    elif status == "pass" and case.known_miss:
        cases.now_passing.append(_miss(case, history))
    if status == "pass" and history.is_flaky:
        kind = "flaky"
    cases.rows.append(downloads.case_row(case))
    if len(cases.cards) < MOST_CARDS * (1 if kind == "pass" else 2):
        alone = replace(case, baseline=None, change=None, edit=None, classification=None)
        cases.cards.append(card(alone, kind, is_open=False, history=history))


def _miss(case: CaseReport, history: CaseHistory) -> Miss:
    result, output = case.result, case.result.output
    return Miss(
        case.brief(),
        input_rows(result.input)[:4],
        result.unmet[:3],
        clip(str(output.error or output.text), 300) if output else "",
        history,
    )
