"""A suite from run to run: its baseline, its trend, and how each of its cases has fared."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from hardgate.model.report import Report, SuiteReport

_STRIP = 30
_FLAKY_FLIPS = 3


class Point(NamedTuple):
    """One suite in one run."""

    report: Report
    suite: SuiteReport

    @property
    def label(self) -> str | None:
        return self.report.label or self.suite.label

    @property
    def is_whole(self) -> bool:
        return not self.report.partial and self.suite.store == "all"

    @property
    def is_mainline(self) -> bool:
        report = self.report
        return self.is_whole and report.origin.mainline and not report.candidate.dirty


class Series(NamedTuple):
    trend: Sequence[Point]
    """Oldest first."""
    labelled: Sequence[Point]
    """The newest whole run of each label."""
    removed: bool
    """A later commit of the default branch deleted the suite."""
    namesakes: Sequence[str]
    """The files of different suites that ran under this one name on the latest commit."""

    @property
    def latest(self) -> Point:
        return self.trend[-1]


def all_series(reports: Iterable[Report]) -> dict[str, Series]:
    """By suite name."""
    points, removed = defaultdict(list), set[str]()
    for report in sorted(reports, key=run_order):
        if report.origin.mainline and not report.partial and not report.candidate.dirty:
            removed |= {e.suite for e in report.edits if e.kind == "suite" and e.weakening}
            removed -= {suite.name for suite in report.suites}
        for suite in report.suites:
            points[suite.name].append(Point(report, suite))
    return {name: _series(points[name], removed=name in removed) for name in sorted(points)}


def _series(points: list[Point], *, removed: bool) -> Series:
    trend = _trend(points)
    commit = trend[-1].report.candidate.commit
    files = {p.suite.file for p in points if p.is_mainline and p.report.candidate.commit == commit}
    return Series(trend, _labelled(points), removed, sorted(files) if len(files) > 1 else ())


def unmerged_suites(reports: Sequence[Report]) -> frozenset[str]:
    """Those that only pull requests and other branches have run in CI. With no run of the
    default branch at hand, there is no telling which they are."""
    if not any(report.origin.mainline for report in reports):
        return frozenset()
    names = frozenset(suite.name for report in reports for suite in report.suites)
    return names - {s.name for report in reports if not _is_proposal(report) for s in report.suites}


def _is_proposal(report: Report) -> bool:
    return not report.origin.mainline and report.origin.event != "local"


def run_title(report: Report) -> str:
    return report.origin.title or report.candidate.subject or report.label or report.id


def run_order(report: Report) -> tuple[str, str]:
    return report.started_at, report.id


def _trend(points: list[Point]) -> list[Point]:
    mainline = _one_subject([point for point in points if point.is_mainline])
    if not mainline:
        points = [point for point in points if not _is_proposal(point.report)] or points
        return _one_subject([point for point in points if point.is_whole] or points)
    # A commit that was run again counts once, and keeps its place in time.
    by_commit: dict[str, dict[str, Point]] = defaultdict(dict)
    for point in mainline:
        by_commit[point.report.candidate.commit or point.report.id][point.suite.file] = point
    # Where two files share a name, the one that passes must not cover for the other.
    worst = (max(files.values(), key=_trouble) for files in by_commit.values())
    return sorted(worst, key=_commit_time)


def _trouble(point: Point) -> tuple[bool, bool, str]:
    return point.suite.verdict == "block", bool(point.suite.advisories), point.suite.file


def _one_subject(points: list[Point]) -> list[Point]:
    """Agents or models that ran side by side are not steps of one trend."""
    labels = defaultdict(set)
    for point in points:
        labels[point.report.candidate.commit].add(point.label)
    if all(len(found) == 1 for found in labels.values()):
        return points
    newest = labels[points[-1].report.candidate.commit]
    chosen = None if None in newest else points[-1].label
    return [point for point in points if point.label == chosen]


def _labelled(points: list[Point]) -> list[Point]:
    newest = {point.label: point for point in points if point.label and point.is_whole}
    return [newest[label] for label in sorted(newest)]


def _commit_time(point: Point) -> datetime:
    try:
        time = datetime.fromisoformat(
            point.report.candidate.committed_at or point.report.started_at
        )
    except ValueError:
        time = datetime.min
    return time if time.tzinfo else time.replace(tzinfo=UTC)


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
