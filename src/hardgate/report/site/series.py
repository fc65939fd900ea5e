"""A suite from run to run: its baseline and its trend."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from hardgate.model.report import Report, SuiteReport
from hardgate.report.site.lineage import Lineage, is_proposal, run_order
from hardgate.report.site.points import Point, idle_suites, is_settled, suites_in
from hardgate.report.site.stamps import Stamp


class Step(NamedTuple):
    position: int
    """Of its commit on the default branch."""
    point: Point


class OpenFailure(NamedTuple):
    """What failed in another run than the baseline, and has not passed since."""

    run: Stamp
    cases: Sequence[str]
    blocked: bool
    is_on_demand: bool


class Series(NamedTuple):
    trend: Sequence[Point]
    """Oldest first. It holds a run with no cases only where the suite has never run any."""
    labelled: Sequence[Point]
    """The newest whole run of each label."""
    removed: bool
    """A later commit of the default branch deleted the suite."""
    namesakes: Sequence[str]
    """The files of different suites that ran under this one name on the latest commit."""
    other_names: Sequence[str] = ()
    """What else it was called, where no other suite has taken the name."""
    is_behind: bool = False
    """The default branch has runs of a newer commit, but none of this suite."""
    idle: Point | None = None
    """A run of the newest commit that judged the suite's edits, and ran none of its cases."""
    fresh: Sequence[Step] = ()
    """Every clean run of the default branch that called its cases, whole or not, oldest first."""
    comparable: Collection[str] = ()
    """The ids of the trend's runs whose figures can be held against the latest."""
    other_settings: Sequence[str] = ()
    """The vars and conditions that differ from the run before."""
    unasked: int = 0
    """How many on-demand cases the latest run left out."""
    last_failed_in: Mapping[str, tuple[str, str]] = {}
    """For those whose last result was no pass, that run's id and the suite's name in it."""
    open_failures: Sequence[OpenFailure] = ()
    """Those that blocked come first, and then the newest."""

    @property
    def latest(self) -> Point:
        return self.trend[-1]

    def told_by(self, reports: Mapping[str, Report]) -> "Series":
        """With each run replaced by its copy there, such as one with values withheld."""

        def copy(point: Point) -> Point:
            report = reports[point.report.id]
            return Point(report, suites_in(report)[suites_in(point.report).index(point.suite)])

        return self._replace(
            trend=list(map(copy, self.trend)),
            labelled=list(map(copy, self.labelled)),
            idle=self.idle and copy(self.idle),
            fresh=(),
        )


def all_series(reports: Iterable[Report], deleted: Collection[str] = ()) -> dict[str, Series]:
    """By the suite's latest name. `deleted` are the files that `newest_mainline` no longer has."""
    ordered = sorted(reports, key=run_order)
    lineage, points = Lineage(ordered), defaultdict(list)
    settled = _settled(ordered, lineage)
    removed = _removed(settled)
    for report in ordered:
        for suite in report.suites:
            points[lineage.suite_identity(suite.name, report)].append(Point(report, suite))
    known = {key for key, own in points.items() if not all(is_proposal(p.report) for p in own)}
    for report in ordered:
        for suite in idle_suites(report):
            if (key := lineage.suite_identity(suite.name, report)) not in known:
                points[key].append(Point(report, suite))
    found: dict[str, Series] = {}
    for (first_name, since), own in sorted(points.items(), key=lambda entry: entry[0][1]):
        if since and not any(point.report.id in lineage.positions for point in own):
            # Only a branch that is behind still uses the name that a rename gave up.
            continue
        series = _series(own, lineage.positions, settled[-1] if settled else None)
        suite = series.latest.suite
        was_there = series.is_behind or (not suite.has_run and is_settled(series.latest.report))
        is_gone = suite.name in removed or (was_there and suite.file in deleted)
        names = {first_name, *(point.suite.name for point in own)}
        found[suite.name] = series._replace(removed=is_gone, other_names=sorted(names))
    return {
        name: series._replace(other_names=[n for n in series.other_names if n not in found])
        for name, series in sorted(found.items())
    }


def newest_mainline(reports: Sequence[Report]) -> Report | None:
    settled = _settled(sorted(reports, key=run_order), Lineage(reports))
    return settled[-1] if settled else None


def _settled(ordered: Sequence[Report], lineage: Lineage) -> list[Report]:
    return sorted(filter(is_settled, ordered), key=lambda report: lineage.positions[report.id])


def _removed(settled: Sequence[Report]) -> set[str]:
    """The suites that the default branch deleted, or whose file now holds another suite."""
    removed, known = set[str](), dict[str, SuiteReport]()
    for report in settled:
        suites = suites_in(report)
        names = {suite.name for suite in suites}
        removed |= {e.suite for e in report.edits if e.kind == "suite" and e.weakening}
        in_file = {suite.file: suite for suite in suites if suite.file}
        removed |= {
            name
            for name, old in known.items()
            if old.file in in_file and not _is_left_out(old, in_file[old.file], report)
        }
        removed -= names
        known |= {suite.name: suite for suite in suites}
    return removed


def _is_left_out(old: SuiteReport, ran: SuiteReport, report: Report) -> bool:
    """Whether --var picked other arms of its `matrix`, so that the run says nothing of this one."""
    if not (old.arm and ran.arm and old.arm.suite == ran.arm.suite):
        return False
    picked = (var for var in ran.arm.values if var in report.vars)
    return old.arm.values.keys() == ran.arm.values.keys() and any(
        old.arm.values[var] != ran.arm.values[var] for var in picked
    )


def _series(points: list[Point], positions: Mapping[str, int], newest: Report | None) -> Series:
    trend = _trend(points, positions)
    commit = trend[-1].report.candidate.commit
    files = {p.suite.file for p in points if p.is_mainline and p.report.candidate.commit == commit}
    series = Series(trend, _labelled(points), False, sorted(files) if len(files) > 1 else ())
    series = series._replace(
        fresh=_fresh(points, positions),
        comparable={point.report.id for point in trend if point.is_comparable(trend[-1])},
        other_settings=trend[-1].other_settings(trend[-2]) if len(trend) > 1 else (),
    )
    if newest is None:
        return series
    tip = newest.candidate.commit
    at_tip = [p for p in points if is_settled(p.report) and p.report.candidate.commit == tip]
    idle = [point for point in at_tip if not point.suite.has_run]
    return series._replace(
        is_behind=trend[-1].is_mainline and commit != tip,
        idle=max(_standing(idle), key=_trouble, default=None),
    )


def _fresh(points: list[Point], positions: Mapping[str, int]) -> list[Step]:
    def is_fresh(report: Report) -> bool:
        is_stored = report.selection.regraded or report.command == "compare"
        return report.origin.mainline and not (report.candidate.dirty or is_stored)

    steps = (
        Step(positions[p.report.id], p) for p in points if p.suite.has_run and is_fresh(p.report)
    )
    return sorted(steps, key=lambda step: step.position)


def unmerged_suites(reports: Sequence[Report]) -> frozenset[str]:
    """Those that only pull requests and other branches have run in CI. With no run of the
    default branch at hand, there is no telling which they are."""
    if not any(report.origin.mainline for report in reports):
        return frozenset()
    names = frozenset(suite.name for report in reports for suite in suites_in(report))
    return names - {s.name for one in reports if not is_proposal(one) for s in suites_in(one)}


def _trend(points: list[Point], positions: Mapping[str, int]) -> list[Point]:
    mainline = [point for point in points if point.is_mainline]
    if not mainline:
        points = [point for point in points if not is_proposal(point.report)] or points
        points = [point for point in points if point.suite.has_run] or points[-1:]
        return _one_subject([point for point in points if point.is_whole] or points)
    mainline.sort(key=lambda point: positions[point.report.id])
    # A commit that was run again counts once, and keeps its place in time.
    commits = groupby(_one_subject(mainline), key=lambda point: positions[point.report.id])
    return [max(_standing(list(runs)), key=_trouble) for _, runs in commits]


def _standing(points: Sequence[Point]) -> list[Point]:
    """Of one commit's runs, those that no later one replaced, newest first. So a pass does not
    cover for a block on another platform, or in a check that it did not make."""
    kept: list[Point] = []
    for point in reversed(points):
        if not any(_replaces(later, point) for later in kept):
            kept.append(point)
    return kept


def _replaces(later: Point, earlier: Point) -> bool:
    is_compared = later.report.baseline is not None or earlier.report.baseline is None
    is_as_whole = later.suite.selected >= earlier.suite.selected
    return later.job == earlier.job and is_compared and is_as_whole


def _trouble(point: Point) -> tuple[bool, bool]:
    return point.suite.verdict == "block", bool(point.suite.advisories)


def _one_subject(points: list[Point]) -> list[Point]:
    """Agents or models that ran side by side are not steps of one trend."""
    labels = defaultdict(set)
    for point in points:
        labels[point.report.candidate.commit].add(point.label)
    if all(len(found) == 1 for found in labels.values()):
        return points
    commit = points[-1].report.candidate.commit
    newest = _standing([point for point in points if point.report.candidate.commit == commit])
    chosen = None if None in labels[commit] else max(newest, key=_trouble).label
    return [point for point in points if point.label == chosen]


def _labelled(points: list[Point]) -> list[Point]:
    newest = {point.label: point for point in points if point.label and point.is_whole}
    return [newest[label] for label in sorted(newest)]
