"""A suite from run to run: its baseline and its trend."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hardgate.model.report import Report, SuiteReport
from hardgate.report.site.lineage import Lineage, commit_time, is_proposal, run_order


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
    other_names: Sequence[str] = ()
    """What else it was called, where no other suite has taken the name."""

    @property
    def latest(self) -> Point:
        return self.trend[-1]


def all_series(reports: Iterable[Report]) -> dict[str, Series]:
    """By the suite's latest name."""
    ordered = sorted(reports, key=run_order)
    lineage, points, removed = Lineage(ordered), defaultdict(list), set[str]()
    for report in ordered:
        if report.origin.mainline and not report.partial and not report.candidate.dirty:
            removed |= {e.suite for e in report.edits if e.kind == "suite" and e.weakening}
            removed -= {suite.name for suite in report.suites}
        for suite in report.suites:
            points[lineage.suite_identity(suite.name, report)].append(Point(report, suite))
    found: dict[str, Series] = {}
    for (first_name, since), own in sorted(points.items(), key=lambda entry: entry[0][1]):
        if since and not any(point.report.id in lineage.positions for point in own):
            # Only a branch that is behind still uses the name that a rename gave up.
            continue
        series = _series(own, removed)
        names = {first_name, *(point.suite.name for point in own)}
        found[series.latest.suite.name] = series._replace(other_names=sorted(names))
    return {
        name: series._replace(other_names=[n for n in series.other_names if n not in found])
        for name, series in sorted(found.items())
    }


def _series(points: list[Point], removed: set[str]) -> Series:
    trend = _trend(points)
    commit = trend[-1].report.candidate.commit
    files = {p.suite.file for p in points if p.is_mainline and p.report.candidate.commit == commit}
    is_removed = trend[-1].suite.name in removed
    return Series(trend, _labelled(points), is_removed, sorted(files) if len(files) > 1 else ())


def unmerged_suites(reports: Sequence[Report]) -> frozenset[str]:
    """Those that only pull requests and other branches have run in CI. With no run of the
    default branch at hand, there is no telling which they are."""
    if not any(report.origin.mainline for report in reports):
        return frozenset()
    names = frozenset(suite.name for report in reports for suite in report.suites)
    return names - {s.name for report in reports if not is_proposal(report) for s in report.suites}


def run_title(report: Report) -> str:
    return report.origin.title or report.candidate.subject or report.label or report.id


def _trend(points: list[Point]) -> list[Point]:
    mainline = _one_subject([point for point in points if point.is_mainline])
    if not mainline:
        points = [point for point in points if not is_proposal(point.report)] or points
        return _one_subject([point for point in points if point.is_whole] or points)
    # A commit that was run again counts once, and keeps its place in time.
    by_commit: dict[str, dict[str, Point]] = defaultdict(dict)
    for point in mainline:
        by_commit[point.report.candidate.commit or point.report.id][point.suite.file] = point
    # Where two files share a name, the one that passes must not cover for the other.
    worst = (max(files.values(), key=_trouble) for files in by_commit.values())
    return sorted(worst, key=lambda point: commit_time(point.report))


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
