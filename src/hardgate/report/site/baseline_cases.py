"""A suite's baseline: its figures, its known misses and a card for each case."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.decision.skill_failures import WRONG_TRIGGERS
from hardgate.decision.summary import gate_counts
from hardgate.model.report import GateCounts, Report, SuiteReport
from hardgate.model.result import CaseReport
from hardgate.report.site import downloads, links
from hardgate.report.site.cases.card_list import Card, CardList
from hardgate.report.site.cases.cards import card
from hardgate.report.site.cases.comparisons import input_rows, skill_layer
from hardgate.report.site.cases.failures import Failure, failures
from hardgate.report.site.cases.queries import WrongQuery, query_of, wrong_query
from hardgate.report.site.cases.skill_parts import worded_checks
from hardgate.report.site.histories import CaseHistory, Histories
from hardgate.report.site.kinds import shown_status
from hardgate.report.site.origins import Origins
from hardgate.report.site.run_index import MOST_CARDS, MOST_WRONG_QUERIES, IndexedRun
from hardgate.report.site.series import Series

_KINDS = ("fail", "error", "invalid", "pending", "known_miss", "flaky", "pass", "skipped")
_NO_HISTORY = CaseHistory((), 0, None, may_be_longer=False)


class Miss(NamedTuple):
    """A row of the known-MISS table."""

    case: CaseReport
    inputs: Sequence[tuple[str, str]]
    unmet: Sequence[Failure]
    history: CaseHistory
    query: str
    last_run: Report | None = None
    """For an on-demand case that the baseline left out."""


@dataclass
class SuiteCases:
    suite: str
    cards: list[Card] = field(default_factory=list)
    kinds: Counter[str] = field(default_factory=Counter)
    """How many cases are of each kind, with or without a card."""
    known: list[Miss] = field(default_factory=list)
    unexplained: list[Miss] = field(default_factory=list)
    now_passing: list[Miss] = field(default_factory=list)
    wrong_queries: list[WrongQuery] = field(default_factory=list)
    rows: list[Sequence[object]] = field(default_factory=list)
    """For the CSV file."""
    gate_outcomes: list[tuple[str, bool]] = field(default_factory=list)
    former: dict[tuple[str, str], str] = field(default_factory=dict)
    """The id of the case that once had each suite and id."""
    moved: dict[str, str] = field(default_factory=dict)
    """For each anchor that this page once had, the address of that case now."""

    @property
    def gates(self) -> dict[str, GateCounts]:
        """The summary of an older run does not have them."""
        return gate_counts(self.gate_outcomes)

    def known_count(self, suite: SuiteReport) -> int:
        """The rows of its table, or what the summary counted where the run has lost its cases."""
        return len(self.known) + (0 if self.rows else suite.known_misses)

    @property
    def unjudged_misses(self) -> int:
        return sum(miss.case.result.status != "fail" for miss in self.known)

    @property
    def card_list(self) -> CardList:
        ordered = sorted(self.cards, key=lambda made: _KINDS.index(made.kinds[0]))
        counts = {kind: self.kinds[kind] for kind in _KINDS if self.kinds[kind]}
        name = f"suites/{links.slug(self.suite)}"
        return CardList(name, ordered, self.moved, len(self.rows), counts)


def read_cases(
    suites: Iterable[str], run: IndexedRun, histories: Histories, origins: Origins
) -> dict[str, SuiteCases]:
    """For the suites whose baseline is this run. Raises InputError where it is damaged."""
    found = {name: SuiteCases(name) for name in suites}
    for case in run.cases():
        if case.suite in found:
            history = histories.of(case.suite, case.id)
            if history.failing_since is run.report and _is_new_failure(case):
                history = history._replace(may_be_longer=False)
            _add(found[case.suite], case, history, origins, run.results_only)
            for names in histories.former_names(case.suite, case.id):
                found[case.suite].former[names] = case.id
    return found


def unasked_misses(series: Series, run: IndexedRun) -> list[Miss]:
    """The known misses that the baseline left out, and whose last result is in this run."""
    return [
        _miss(case, _NO_HISTORY)._replace(last_run=run.report)
        for case in (run.cases() if run.has_cases else ())
        if case.known_miss and series.last_failed_in.get(case.id) == (run.report.id, case.suite)
    ]


def forward_anchors(series: Mapping[str, Series], cases: Mapping[str, SuiteCases]) -> None:
    """So that a link to a case under an earlier name still leads to it."""
    pages = {old: name for name, found in series.items() for old in (name, *found.other_names)}
    for name, own in cases.items():
        for (suite, old), case in own.former.items():
            if suite in pages:
                address = f"{links.slug(name)}.html#{links.case_anchor(name, case)}"
                cases[pages[suite]].moved[links.case_anchor(suite, old)] = address


def _is_new_failure(case: CaseReport) -> bool:
    """Its own run shows that, even where no earlier one is stored."""
    return case.change == "regressed" or case.edit == "added"


def _add(
    cases: SuiteCases, case: CaseReport, history: CaseHistory, origins: Origins, results_only: bool
) -> None:
    status = case.result.status
    kind = shown = shown_status(case.result)
    cases.gate_outcomes += case.result.gates.items()
    if status != "pass" and case.known_miss:
        kind = "known_miss" if status == "fail" else kind
        cases.known.append(_miss(case, history))
    elif status in ("fail", "error"):
        cases.unexplained.append(_miss(case, history))
    elif status == "pass" and case.known_miss:
        cases.now_passing.append(_miss(case, history))
    if status == "pass" and history.is_flaky:
        kind = "flaky"
    if case.result.trigger in WRONG_TRIGGERS and len(cases.wrong_queries) < MOST_WRONG_QUERIES:
        cases.wrong_queries.append(wrong_query(case))
    cases.rows.append(downloads.case_row(case, results_only=results_only))
    kinds = tuple(
        dict.fromkeys(
            [kind, shown, *["flaky"] * history.is_flaky, *["pending"] * case.result.awaits_review]
        )
    )
    cases.kinds.update(kinds)
    if len(cases.cards) < MOST_CARDS * (1 if kind == "pass" else 2):
        alone = replace(case, baseline=None, change=None, edit=None, classification=None)
        cases.cards.append(
            card(
                alone,
                kinds,
                is_open=False,
                history=history,
                origins=origins,
                results_only=results_only,
            )
        )


def _miss(case: CaseReport, history: CaseHistory) -> Miss:
    result, output = case.result, case.result.output
    return Miss(
        case.brief(),
        input_rows(result.input, skill_layer(case)),
        failures(worded_checks(case, result), output),
        history,
        query_of(case),
    )
