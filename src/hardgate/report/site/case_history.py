"""How each case has fared from run to run."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from hardgate.model.report import Report

_STRIP = 30
_FLAKY_FLIPS = 3


class Column(NamedTuple):
    """One suite's cases in one run, in parallel sequences."""

    ids: tuple[str, ...]
    digests: tuple[str, ...]
    statuses: str
    """The first letter of each."""
    output_digests: str
    """Eight characters each."""
    outputs: Sequence[int]
    """Places in `RunIndex.outputs`; -1 where the output is not on the site."""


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


class Histories:
    def __init__(self, runs: Iterable[tuple[Report, Column | None]]) -> None:
        """`runs` is a suite's trend, oldest first."""
        places: dict[int, dict[str, int]] = {}
        self._runs = []
        for report, column in reversed(list(runs)):
            if column:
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
