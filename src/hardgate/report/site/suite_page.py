"""A suite's baseline: its figures, its known misses and the history of each case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from hardgate.model.report import Report
from hardgate.model.result import CaseReport, CheckResult
from hardgate.model.values import clip
from hardgate.report.site import downloads, links
from hardgate.report.site.cards import Card, CardList, card
from hardgate.report.site.comparisons import input_rows
from hardgate.report.site.rendering import Renderer
from hardgate.report.site.scan import MOST_CARDS, Scan
from hardgate.report.site.series import Series

_STRIP = 30
_FLAKY_FLIPS = 3
_KINDS = ("fail", "error", "invalid", "known_miss", "flaky", "pass", "skipped")


class CaseHistory(NamedTuple):
    strip: Sequence[tuple[str, Report]]
    """The letter of its status in the latest runs, oldest first."""
    flips: int
    failing_since: Report | None
    always_failed: bool
    """No stored run has it passing, so it may have failed for longer."""

    @property
    def passes(self) -> int:
        return sum(letter == "p" for letter, _ in self.strip)

    @property
    def is_flaky(self) -> bool:
        return self.flips >= _FLAKY_FLIPS


class Miss(NamedTuple):
    """A row of the known-MISS table."""

    case: CaseReport
    inputs: Sequence[tuple[str, str]]
    unmet: Sequence[CheckResult]
    came_back: str
    history: CaseHistory


@dataclass
class SuiteCases:
    cards: list[Card] = field(default_factory=list)
    known: list[Miss] = field(default_factory=list)
    unexplained: list[Miss] = field(default_factory=list)
    now_passing: list[Miss] = field(default_factory=list)
    rows: list[Sequence[object]] = field(default_factory=list)
    """For the CSV file."""

    def card_list(self, suite: str) -> CardList:
        ordered = sorted(self.cards, key=lambda made: _KINDS.index(made.kind))
        return CardList(f"suites/{links.slug(suite)}", ordered)


class _Histories:
    def __init__(self, series: Series, scans: Mapping[str, Scan]) -> None:
        places: dict[int, dict[str, int]] = {}
        self._runs = []
        for report, suite in reversed(series.trend):
            if column := scans[report.id].columns.get(suite.name):
                # Runs with the same cases share one tuple of ids.
                if id(column.ids) not in places:
                    places[id(column.ids)] = {name: n for n, name in enumerate(column.ids)}
                self._runs.append((report, places[id(column.ids)], column.statuses))

    def of(self, case: str) -> CaseHistory:
        strip: list[tuple[str, Report]] = []
        since, has_passed = None, False
        for report, places, statuses in self._runs:
            if has_passed and len(strip) == _STRIP:
                break
            if case not in places:
                continue
            letter = statuses[places[case]]
            has_passed = has_passed or letter == "p"
            if letter == "f" and not has_passed:
                since = report
            if len(strip) < _STRIP:
                strip.append((letter, report))
        judged = [letter for letter, _ in strip if letter in "pf"]
        flips = sum(one != other for one, other in pairwise(judged))
        return CaseHistory(strip[::-1], flips, since, not has_passed)


def read_cases(
    renderer: Renderer, baselines: Mapping[str, Series], scan: Scan, scans: Mapping[str, Scan]
) -> dict[str, SuiteCases]:
    """For the suites whose baseline is this run. Raises InputError where it is damaged."""
    found = {name: SuiteCases() for name in baselines}
    histories = {name: _Histories(series, scans) for name, series in baselines.items()}
    for case in scan.cases():
        if case.suite in found:
            _add(renderer, found[case.suite], case, histories[case.suite].of(case.id))
    return found


def _add(renderer: Renderer, cases: SuiteCases, case: CaseReport, history: CaseHistory) -> None:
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
        cases.cards.append(card(renderer, alone, kind, is_open=False, history=history))


def _miss(case: CaseReport, history: CaseHistory) -> Miss:
    result, output = case.result, case.result.output
    return Miss(
        case.brief(),
        input_rows(result.input)[:4],
        result.unmet[:3],
        clip(output.error or output.text, 300) if output else "",
        history,
    )
