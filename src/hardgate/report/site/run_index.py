"""One pass over each run's cases: every status, and a card for each case that matters.

A long history must fit a small site, so runs are read newest first and share the budgets.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hardgate.decision.skill_failures import WRONG_TRIGGERS
from hardgate.model.errors import Location
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.redaction.redact import redact
from hardgate.report.case_lists import passed_before_edit
from hardgate.report.site import links
from hardgate.report.site.case_summary import CaseSummary, case_summary, whole_case
from hardgate.report.site.cases.card_list import Card, CardList
from hardgate.report.site.cases.cards import card
from hardgate.report.site.cases.edit_notes import EditNotes, edit_notes
from hardgate.report.site.cases.queries import WrongQuery, query_of, wrong_query
from hardgate.report.site.columns import Column
from hardgate.report.site.evidence import RESULTS_ONLY, Evidence, Room
from hardgate.report.site.kinds import KINDS, PLAIN_KINDS, is_of_no_kind, kinds_of
from hardgate.report.site.lineage import Key, Renames, is_proposal
from hardgate.report.site.origins import Origins
from hardgate.store.renames import renamed_suites
from hardgate.store.runs import Run

MOST_CARDS = 12_000
LEAST_CARDS_A_RUN = 5
_CARD_CHARACTERS = 40_000_000
_RUNS_WITH_PLAIN_FAILURES = 20
MOST_WRONG_QUERIES, _WRONG_QUERIES_OF_AN_OLD_RUN = 200, 10
_LONGEST_REMEMBERED_LINE = 20_000


class IndexedRun(NamedTuple):
    """All that the pages may know of a run."""

    report: Report
    has_cases: bool
    cases: Callable[[], Iterable[CaseReport]]
    columns: Mapping[str, Column]
    cards: Sequence[Card]
    kinds: Mapping[str, int]
    """How many cases are of each kind, with or without a card. A case may be of several."""
    listed: int
    """How many cases are of any kind."""
    renames: Renames
    """Of cases, beyond what their suite's rename implies."""
    results_only: bool
    wrong_queries: Mapping[str, Sequence[WrongQuery]] = {}
    """The first of each suite, beginning with those that regressed."""

    @property
    def card_list(self) -> CardList:
        return CardList(
            f"changes/{links.slug(self.report.id)}", self.cards, {}, self.listed, self.kinds
        )

    @property
    def kinds_in_brief(self) -> Mapping[str, int]:
        """A summary alone cannot tell an edited suite's fixes from what the edit asked for."""
        if self.has_cases:
            return self.kinds
        edited = {edit.suite for edit in self.report.edits}
        counts: Counter[str] = Counter()
        for suite in self.report.suites:
            counts.update(dict(suite.changes) | ({"fixed": 0} if suite.name in edited else {}))
        return counts


_Row = tuple[str, str, str, str, int, int, int, str, str]
"""One case's share of a `Column`."""


@dataclass
class RunIndex:
    results_only: bool
    unmerged: frozenset[str] = frozenset()
    """The suites that get no page of their own."""
    origins: Origins = field(default_factory=Origins)
    evidence: Evidence = field(init=False)
    _shared: dict[tuple[Any, ...], tuple[Any, ...]] = field(default_factory=dict)
    _marks: dict[str, str] = field(default_factory=dict)
    _latest: defaultdict[str, dict[str, tuple[CaseSummary, _Row, bool]]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """Each case as it was last read, and whether its row says all. Most fare the same each run."""
    _runs: int = 0
    cards_left: int = MOST_CARDS
    _card_room: int = _CARD_CHARACTERS
    _evidence_room: Room = field(default_factory=Room)
    _grid_room: Room = field(default_factory=Room)
    _labels: set[tuple[str, str, bool, bool]] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.evidence = Evidence(self.results_only)

    def add(self, run: Run) -> IndexedRun:
        """Raises InputError where the run is damaged."""
        self._runs += 1
        blocking = {(reason.suite, reason.case) for reason in run.report.reasons}
        doubted = _doubted(run.report)
        passed_before, notes = passed_before_edit(run.report), edit_notes(run.report)
        allowance = max(self.cards_left if self._card_room > 0 else 0, LEAST_CARDS_A_RUN)
        rows: defaultdict[str, list[_Row]] = defaultdict(list)
        waiting: defaultdict[str, set[int]] = defaultdict(set)
        suites, room = renamed_suites(run.report), self._room(run.report)
        trials: defaultdict[str, dict[int, tuple[int, int]]] = defaultdict(dict)
        suite, has_reasons = None, bool(blocking)
        renames: dict[Key, Key] = {}
        kinds: Counter[str] = Counter()
        listed = 0
        worst: list[tuple[int, int, Card]] = []
        wrong: defaultdict[str, list[tuple[bool, int, bytes]]] = defaultdict(list)
        for number, line in run.numbered_lines():
            case = case_summary(line, run, number)
            if case.suite != suite:
                suite = case.suite
                last_read, keep_row = self._latest[suite].get, rows[suite].append
            latest = last_read(case.id)
            if latest and latest[0] == case:
                keep_row(latest[1])
                if latest[2] and not (doubted and (suite, case.id) in doubted):
                    continue
            else:
                keep_row(self._row(case, line, run.place(number), room))
            if 1 < case.trial_count > case.trial_passes and case.status in ("pass", "fail"):
                trials[suite][len(rows[suite]) - 1] = case.trial_passes, case.trial_count
            if (case.former_id or case.former_suite) and (former := _former(case, suites)):
                renames[case.suite, case.id] = former
            is_wrong = case.trigger in WRONG_TRIGGERS
            wrong[suite] += [(case.change != "regressed", number, line)] if is_wrong else []
            key = (case.suite, case.id)
            if key not in doubted and is_of_no_kind(case, has_reasons=has_reasons):
                continue
            place = run.place(number)
            if case.status == "skipped" and _awaits_review(case, line, place):
                waiting[case.suite].add(len(rows[case.suite]) - 1)
            own = kinds_of(
                case,
                blocks=key in blocking,
                passed_before_edit=key in passed_before,
                is_held_for_review=key in doubted and _awaits_review(case, line, place),
            )
            if not own:
                continue
            kinds.update(own)
            listed += 1
            if own[0] in PLAIN_KINDS and self._runs > _RUNS_WITH_PLAIN_FAILURES:
                continue
            order = (-KINDS.index(own[0]), -number)
            if len(worst) < allowance or order > worst[0][:2]:
                made = self._card(own, whole_case(line, place), notes)
                keep = heapq.heappush if len(worst) < allowance else heapq.heapreplace
                keep(worst, (*order, made))
        return IndexedRun(
            redact(run.report, RESULTS_ONLY) if self.results_only else run.report,
            run.has_cases,
            lambda: map(self._shown, run.cases()),
            {name: self._column(rows[name], waiting[name], trials[name]) for name in rows},
            self._afford([entry[2] for entry in sorted(worst, reverse=True)]),
            {kind: kinds[kind] for kind in KINDS if kinds[kind]},
            listed,
            renames,
            self.results_only,
            {name: self._wrong_queries(run, found) for name, found in wrong.items()},
        )

    def _wrong_queries(self, run: Run, found: list[tuple[bool, int, bytes]]) -> list[WrongQuery]:
        is_old = self._runs > _RUNS_WITH_PLAIN_FAILURES
        kept = sorted(found)[: _WRONG_QUERIES_OF_AN_OLD_RUN if is_old else MOST_WRONG_QUERIES]
        cases = (whole_case(line, run.place(number)) for _, number, line in kept)
        return [wrong_query(self._shown(case)) for case in cases]

    def _card(self, kinds: tuple[str, ...], case: CaseReport, notes: EditNotes) -> Card:
        shown, has_page = self._shown(case), case.suite not in self.unmerged
        return card(
            shown,
            kinds,
            is_open=kinds[0] not in PLAIN_KINDS,
            origins=self.origins,
            notes=notes,
            has_suite_page=has_page,
            results_only=self.results_only,
        )

    def _shown(self, case: CaseReport) -> CaseReport:
        return redact(case.brief(), RESULTS_ONLY) if self.results_only else case

    def _room(self, report: Report) -> Room:
        """A label's newest run is in a grid however old it is, so those have room of their own."""
        known = len(self._labels)
        self._labels.update(
            (suite.name, label, report.partial, is_proposal(report))
            for suite in report.suites
            if (label := report.label or suite.label)
        )
        if len(self._labels) == known or self._grid_room.left <= 0:
            return self._evidence_room
        # What the other room had to leave out may fit in this one.
        self._latest.clear()
        return self._grid_room

    def _row(self, case: CaseSummary, line: bytes, place: Location, room: Room) -> _Row:
        digest, output_digest = self._mark(case.digest), self._mark(case.output_digest).ljust(8)
        places = self.evidence.places(case, line, place, room)
        query = "" if self.results_only else query_of(case)
        carried = (case.carried_from or "?")[:7] if case.carried_over else ""
        row = (case.id, digest, case.status[0], output_digest, *places, query, carried)
        if len(line) <= _LONGEST_REMEMBERED_LINE:
            self._latest[case.suite][case.id] = case, row, _row_says_all(case)
        return row

    def _mark(self, digest: str) -> str:
        """A digest gives a short value away to anyone who tries them all; a number does not."""
        # A case's digest ends in that of the run's vars, which are no edit of the case.
        start = digest[:8]
        if not (self.results_only and start):
            return start
        return self._marks.setdefault(start, f"{len(self._marks):x}")

    def _column(
        self, rows: list[_Row], waiting: set[int], trials: Mapping[int, tuple[int, int]]
    ) -> Column:
        ids, digests, statuses, output_digests, *rest = zip(*rows, strict=True)
        inputs, outputs, failures, queries, carried = rest
        return Column(
            self._shared.setdefault(ids, ids),
            self._shared.setdefault(digests, digests),
            "".join(statuses),
            "".join(output_digests),
            self._shared.setdefault(inputs, inputs),
            outputs,
            failures,
            frozenset(waiting),
            trials,
            self._shared.setdefault(queries, queries) if any(queries) else (),
            self._shared.setdefault(carried, carried) if any(carried) else (),
        )

    def _afford(self, cards: list[Card]) -> list[Card]:
        kept: list[Card] = []
        for made in cards:
            if self._card_room <= 0 and len(kept) >= LEAST_CARDS_A_RUN:
                break
            kept.append(made)
            self._card_room -= len(made.html)
        self.cards_left -= len(kept)
        return kept


def _doubted(report: Report) -> set[tuple[str | None, str | None]]:
    """The cases that block, or would, because they have no verdict."""
    advisories = (reason for suite in report.suites for reason in suite.advisories)
    return {(r.suite, r.case) for r in (*report.reasons, *advisories) if r.code == "needs_review"}


def _former(case: CaseSummary, suites: Mapping[str, str]) -> Key | None:
    """None where its suite's rename implies it."""
    implied = (suites.get(case.suite, case.suite), case.id)
    former = (case.former_suite or implied[0], case.former_id or case.id)
    return None if former == implied else former


def _row_says_all(case: CaseSummary) -> bool:
    """Whatever reasons its run has."""
    has_more = case.former_id or case.former_suite or case.trial_passes < case.trial_count
    return not (has_more or case.trigger in WRONG_TRIGGERS) and is_of_no_kind(
        case, has_reasons=True
    )


def _awaits_review(case: CaseSummary, line: bytes, place: Location) -> bool:
    if b'"pending"' not in bytes(case.checks):
        return False
    return any(c.status == "pending" for c in whole_case(line, place).result.checks)
