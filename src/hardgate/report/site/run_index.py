"""One pass over each run's cases: every status, and a card for each case that matters.

A long history must fit a small site, so runs are read newest first and share two budgets.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec

from hardgate.model import codec
from hardgate.model.errors import Location
from hardgate.model.report import Report
from hardgate.model.result import CaseReport, Change, Status
from hardgate.model.values import clip
from hardgate.redaction.redact import Redaction, redact
from hardgate.report.case_lists import passed_before_edit
from hardgate.report.site import links
from hardgate.report.site.cards import Card, CardList, card
from hardgate.report.site.histories import Column
from hardgate.report.site.lineage import Key, Renames
from hardgate.store.renames import renamed_suites
from hardgate.store.runs import Run, parse_case

KINDS = (
    "gate",
    "regressed",
    "blocking",
    "flaky",
    "fixed",
    "as_edited",
    "added",
    "edited",
    "output_changed",
    "failing",
)
"""Why a case is on a change's page, worst first."""
MOST_CARDS = 12_000
LEAST_CARDS_A_RUN = 5
_CARD_CHARACTERS = 40_000_000
_OUTPUT_CHARACTERS = 12_000_000
_RUNS_WITH_PLAIN_FAILURES = 20
_RESULTS_ONLY = Redaction(keep="results")


class IndexedRun(NamedTuple):
    """All that the pages may know of a run."""

    report: Report
    has_cases: bool
    cases: Callable[[], Iterable[CaseReport]]
    columns: Mapping[str, Column]
    cards: Sequence[Card]
    kinds: Mapping[str, int]
    """How many cases are of each kind, with or without a card."""
    renames: Renames
    """Of cases, beyond what their suite's rename implies."""

    @property
    def card_list(self) -> CardList:
        return CardList(f"changes/{links.slug(self.report.id)}", self.cards)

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


class _OutputSummary(msgspec.Struct, gc=False):
    stdout: str = ""
    answer: str | None = None
    error: str | None = None


class _CaseSummary(msgspec.Struct, gc=False):
    """The few fields that are needed of every case. Skipping the rest is several times faster."""

    suite: str
    id: str
    status: Status
    change: Change | None = None
    edit: Literal["added", "edited"] | None = None
    former_id: str | None = None
    former_suite: str | None = None
    gates: dict[str, bool] = {}
    digest: str = ""
    output_digest: str = ""
    output: _OutputSummary | None = None


_decode_summary = msgspec.json.Decoder(_CaseSummary).decode


@dataclass
class RunIndex:
    results_only: bool
    unmerged: frozenset[str] = frozenset()
    """The suites that get no page of their own."""
    outputs: dict[str, int] = field(default_factory=dict)
    """Each distinct output, numbered."""
    _shared: dict[tuple[str, ...], tuple[str, ...]] = field(default_factory=dict)
    _marks: dict[str, str] = field(default_factory=dict)
    _runs: int = 0
    cards_left: int = MOST_CARDS
    _card_room: int = _CARD_CHARACTERS
    _output_room: int = _OUTPUT_CHARACTERS

    def add(self, run: Run) -> IndexedRun:
        """Raises InputError where the run is damaged."""
        self._runs += 1
        blocking = {(reason.suite, reason.case) for reason in run.report.reasons}
        passed_before = passed_before_edit(run.report)
        allowance = max(self.cards_left if self._card_room > 0 else 0, LEAST_CARDS_A_RUN)
        rows, suites = defaultdict(list), renamed_suites(run.report)
        renames: dict[Key, Key] = {}
        kinds: Counter[str] = Counter()
        worst: list[tuple[int, int, Card]] = []
        for position, (place, line) in enumerate(run.case_lines()):
            case = _case_summary(line, place)
            rows[case.suite].append(self._row(case))
            implied = (suites.get(case.suite, case.suite), case.id)
            former = (case.former_suite or implied[0], case.former_id or case.id)
            if former != implied:
                renames[case.suite, case.id] = former
            kind = _kind(case, blocking)
            if kind == "fixed" and (case.suite, case.id) in passed_before:
                kind = "as_edited"
            if kind is None or (kind == "failing" and self._runs > _RUNS_WITH_PLAIN_FAILURES):
                continue
            kinds[kind] += 1
            order = (-KINDS.index(kind), -position)
            if len(worst) < allowance or order > worst[0][:2]:
                made = self._card(kind, parse_case(CaseReport, line, place))
                keep = heapq.heappush if len(worst) < allowance else heapq.heapreplace
                keep(worst, (*order, made))
        return IndexedRun(
            redact(run.report, _RESULTS_ONLY) if self.results_only else run.report,
            run.has_cases,
            lambda: map(self._shown, run.cases()),
            {suite: self._column(found) for suite, found in rows.items()},
            self._afford([entry[2] for entry in sorted(worst, reverse=True)]),
            {kind: kinds[kind] for kind in KINDS if kinds[kind]},
            renames,
        )

    def _card(self, kind: str, case: CaseReport) -> Card:
        shown, has_page = self._shown(case), case.suite not in self.unmerged
        return card(shown, kind, is_open=kind != "failing", has_suite_page=has_page)

    def _shown(self, case: CaseReport) -> CaseReport:
        return redact(case.brief(), _RESULTS_ONLY) if self.results_only else case

    def _row(self, case: _CaseSummary) -> tuple[str, str, str, str, int]:
        place = -1
        if (output := case.output) and not self.results_only:
            text = clip(output.answer or output.stdout or output.error or "", 2000)
            place = self.outputs.get(text, -1)
            if place < 0 < self._output_room:
                place = self.outputs[text] = len(self.outputs)
                self._output_room -= len(codec.dump(text))
        digest, output_digest = self._mark(case.digest), self._mark(case.output_digest)
        return case.id, digest, case.status[0], output_digest.ljust(8), place

    def _mark(self, digest: str) -> str:
        """A digest gives a short value away to anyone who tries them all; a number does not."""
        if not (self.results_only and digest):
            return digest[:8]
        return self._marks.setdefault(digest, f"{len(self._marks):x}")

    def _column(self, rows: list[tuple[str, str, str, str, int]]) -> Column:
        ids, digests, statuses, output_digests, outputs = zip(*rows, strict=True)
        return Column(
            self._shared.setdefault(ids, ids),
            self._shared.setdefault(digests, digests),
            "".join(statuses),
            "".join(output_digests),
            outputs,
        )

    def _afford(self, cards: list[Card]) -> list[Card]:
        kept: list[Card] = []
        for made in cards:
            if self._card_room <= 0 and len(kept) >= LEAST_CARDS_A_RUN:
                break
            kept.append(made)
            self._card_room -= len(made.html) + len(made.text)
        self.cards_left -= len(kept)
        return kept


def _case_summary(line: bytes, place: Location) -> _CaseSummary:
    try:
        case = _decode_summary(line)
    except (msgspec.DecodeError, ValueError, RecursionError):
        # msgspec refuses half a surrogate pair and NaN, both of which a target may print.
        case = parse_case(_CaseSummary, line, place)
    if case.output and case.output.error:
        # The line has it in the run's language. Only the whole case can give it in the site's.
        output = parse_case(CaseReport, line, place).result.output
        case.output.error = str(output.error) if output else None
    return case


def _kind(case: _CaseSummary, blocking: Container[tuple[str | None, str | None]]) -> str | None:
    failing = case.status not in ("pass", "skipped")
    if failing and False in case.gates.values():
        return "gate"
    if case.change in ("regressed", "flaky", "fixed"):
        return case.change
    if failing and (case.suite, case.id) in blocking:
        return "blocking"
    if case.edit or case.change == "output_changed":
        return case.edit or case.change
    is_old_failure = case.status == "fail" and case.change == "same"
    return "failing" if failing and not is_old_failure else None
