"""A suite's baseline: its figures, its known misses and a card for each case."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hardgate.model.result import CaseReport, CheckResult
from hardgate.model.values import clip
from hardgate.report.site import downloads, links
from hardgate.report.site.cards import Card, CardList, card
from hardgate.report.site.comparisons import input_rows
from hardgate.report.site.histories import CaseHistory, Histories
from hardgate.report.site.run_index import MOST_CARDS, IndexedRun
from hardgate.report.site.series import Series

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
    former: dict[tuple[str, str], str] = field(default_factory=dict)
    """The id of the case that once had each suite and id."""
    moved: dict[str, str] = field(default_factory=dict)
    """For each anchor that this page once had, the address of that case now."""

    @property
    def card_list(self) -> CardList:
        ordered = sorted(self.cards, key=lambda made: _KINDS.index(made.kinds[0]))
        return CardList(f"suites/{links.slug(self.suite)}", ordered, self.moved)


def read_cases(
    suites: Iterable[str], run: IndexedRun, histories: Histories
) -> dict[str, SuiteCases]:
    """For the suites whose baseline is this run. Raises InputError where it is damaged."""
    found = {name: SuiteCases(name) for name in suites}
    for case in run.cases():
        if case.suite in found:
            _add(found[case.suite], case, histories.of(case.suite, case.id))
            for names in histories.former_names(case.suite, case.id):
                found[case.suite].former[names] = case.id
    return found


def forward_anchors(series: Mapping[str, Series], cases: Mapping[str, SuiteCases]) -> None:
    """So that a link to a case under an earlier name still leads to it."""
    pages = {old: name for name, found in series.items() for old in (name, *found.other_names)}
    for name, own in cases.items():
        for (suite, old), case in own.former.items():
            if suite in pages:
                address = f"{links.slug(name)}.html#{links.case_anchor(name, case)}"
                cases[pages[suite]].moved[links.case_anchor(suite, old)] = address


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
