"""How each case has fared from run to run, under whichever names it had."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from hardgate.messages import Keyword, Message
from hardgate.model.report import Report
from hardgate.report.site.columns import Column
from hardgate.report.site.lineage import Key, Lineage, Renames, suite_renames
from hardgate.report.site.series import Series
from hardgate.report.site.stamps import day

_STRIP = 30
_FLAKY_FLIPS = 3


class CaseHistory(NamedTuple):
    strip: Sequence[tuple[str, Report]]
    """The letter of its status in the latest runs, oldest first."""
    flips: int
    failing_since: Report | None
    may_be_longer: bool
    """The run before that one is not stored with its cases, so it may have failed there too."""
    carried: Sequence[str] = ()
    """The ids of the runs in the strip that carried its result over."""

    @property
    def failing_day(self) -> str:
        """Empty where it does not fail."""
        if self.failing_since is None:
            return ""
        since = Keyword(day(self.failing_since))
        return str(Message("site.miss.or_earlier", day=since)) if self.may_be_longer else since

    @property
    def failing_words(self) -> str:
        since = self.failing_day
        return since and str(Message("site.miss.failing_since", day=Keyword(since)))

    @property
    def runs(self) -> int:
        return len(self.strip)

    @property
    def passes(self) -> int:
        return sum(letter == "p" for letter, _ in self.strip)

    @property
    def is_flaky(self) -> bool:
        return self.flips >= _FLAKY_FLIPS


class RunColumns(NamedTuple):
    report: Report
    columns: Mapping[str, Column]
    renames: Renames
    """Of cases."""


class _Step(NamedTuple):
    """One run in a suite's trend."""

    position: int | None
    report: Report
    places: Mapping[str, int]
    statuses: str
    carried: Sequence[str]
    follows_gap: bool
    """The run before it has lost its cases, or there is none."""


class Histories:
    def __init__(self, series: Mapping[str, Series], runs: Iterable[RunColumns]) -> None:
        self._runs = {run.report.id: run for run in runs}
        self._places: dict[int, dict[str, int]] = {}
        self._lineage = Lineage(
            (run.report for run in self._runs.values()),
            lambda report: {**suite_renames(report), **self._runs[report.id].renames},
            self._has_case,
        )
        self._series = series
        self._by_name: defaultdict[str, list[_Step]] = defaultdict(list)
        self._trends: defaultdict[str, list[_Step]] = defaultdict(list)
        for name, found in series.items():
            columns = [self._runs[run.id].columns.get(suite.name) for run, suite in found.trend]
            steps = list(zip(found.trend, columns, [None, *columns], strict=False))
            for (report, suite), column, before in reversed(steps):
                if column:
                    position = self._lineage.positions.get(report.id)
                    places = self._places_in(column)
                    step = _Step(
                        position, report, places, column.statuses, column.carried, before is None
                    )
                    self._by_name[suite.name].append(step)
                    self._trends[name].append(step)

    def of(self, suite: str, case: str) -> CaseHistory:
        """By its names in the suite's latest run."""
        strip: list[tuple[str, Report]] = []
        since, has_passed, has_gap = None, False, False
        carried: list[str] = []
        for at, step in self._results(suite, case):
            letter = step.statuses[at]
            if has_passed and len(strip) == _STRIP:
                break
            has_passed = has_passed or letter == "p"
            if letter == "f" and not has_passed:
                since, has_gap = step.report, step.follows_gap
            elif not has_passed:
                has_gap = has_gap or step.follows_gap
            if len(strip) < _STRIP:
                strip.append((letter, step.report))
                if step.carried and step.carried[at]:
                    carried.append(step.report.id)
        judged = [letter for letter, _ in strip if letter in "pf"]
        flips = sum(one != other for one, other in pairwise(judged))
        return CaseHistory(strip[::-1], flips, since, has_gap, carried)

    def former_names(self, suite: str, case: str) -> list[tuple[str, str]]:
        position = self._lineage.positions.get(self._series[suite].latest.report.id)
        if position is None:
            return []
        _, *earlier = self._lineage.stretches((suite, case), position)
        return [(name, id_ or "") for (name, id_), _ in earlier]

    def _results(self, suite: str, case: str) -> Iterator[tuple[int, _Step]]:
        """Its place in each run, newest first."""
        position = self._lineage.positions.get(self._series[suite].latest.report.id)
        if position is None:
            # The default branch never ran this suite, so no rename of it is settled.
            for step in self._trends[suite]:
                if case in step.places:
                    yield step.places[case], step
            return
        for (name, id_), positions in self._lineage.stretches((suite, case), position):
            for step in self._by_name.get(name, ()):
                if id_ is not None and id_ in step.places and (step.position or 0) in positions:
                    yield step.places[id_], step

    def _has_case(self, report: Report, key: Key) -> bool:
        column = self._runs[report.id].columns.get(key[0])
        return column is not None and key[1] in self._places_in(column)

    def _places_in(self, column: Column) -> Mapping[str, int]:
        # Runs with the same cases share one tuple of ids.
        if id(column.ids) not in self._places:
            self._places[id(column.ids)] = {name: n for n, name in enumerate(column.ids)}
        return self._places[id(column.ids)]
