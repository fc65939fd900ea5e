"""What a suite's baseline does not show: its on-demand cases, and filtered runs that blocked."""

from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

from hardgate.model.report import Reason
from hardgate.report.limits import reasons_of
from hardgate.report.site.columns import Column, letters
from hardgate.report.site.points import Point
from hardgate.report.site.series import OpenFailure, Series, Step
from hardgate.report.site.stamps import stamp

Columns = Mapping[str, Mapping[str, Column]]
"""By run, and then by suite."""
_NOT_PASSING = ("f", "e")
_OF_FAILURES = ("threshold_breached", "cases_failed", "needs_review")
"""The reasons that may rest on failed cases without naming one."""


def _is_news(reason: Reason) -> bool:
    """A known miss blocks where --case names it, which its own rerun command does."""
    return not reason.record and reason.next.id != "decision.case.run_by_name"


class _Run:
    """What one run says of each case, from its summary where it has lost its cases."""

    def __init__(self, step: Step, columns: Columns) -> None:
        self.position, self.point = step
        report, suite = self.point
        self.reasons = list(filter(_is_news, reasons_of(report, suite)))
        self.accepted = {r.case for r in report.accepted if r.suite == suite.name}
        named = {r.case for r in self.reasons if r.case and r.code != "suite_weakened"}
        self.results = dict.fromkeys(named, "f")
        self.results |= {id_: one.status[0] for id_, one in suite.on_demand.items() if one.status}
        if column := columns[report.id].get(suite.name):
            self.results |= zip(column.ids, letters(column), strict=True)
        self.has_cases = column is not None
        self.failed = {id_ for id_, letter in self.results.items() if letter in _NOT_PASSING}
        is_summed = any(r.case is None and r.code in _OF_FAILURES for r in self.reasons)
        self.blamed = named | self.failed if is_summed else named

    def passes(self, case: str) -> bool:
        if self.has_cases or case in self.results:
            return self.results.get(case) == "p"
        (report, suite), selection = self.point, self.point.report.selection
        is_named = any(one == case or fnmatchcase(case, one) for one in selection.cases)
        is_narrowed = selection.tags or selection.layers or selection.shard or selection.failed_in
        all_pass = suite.counts.get("pass") == sum(suite.counts.values())
        return report.partial and is_named and all_pass and not is_narrowed

    @property
    def is_filtered(self) -> bool:
        selection = self.point.report.selection
        return bool(selection.cases or selection.tags or selection.layers or selection.failed_in)

    def covers(self, earlier: "_Run") -> bool:
        """Whether it may speak for that run. A pass with a stub does not answer a real failure."""
        if self.point.job == earlier.point.job:
            return True
        has_new_var = self.point.report.vars.keys() - earlier.point.report.vars.keys()
        return self.position > earlier.position and (self.point.is_whole or not has_new_var)


class _Finding:
    """Cases that one run left open. A filtered run may also block with none to blame."""

    def __init__(self, run: _Run, cases: set[str], *, blocks: bool) -> None:
        self.run, self.cases, self.blocks = run, cases, blocks

    def outlasts(self, later: _Run, unasked: Collection[str]) -> bool:
        """Drops the cases that the later run settles. Whether anything is left."""
        if not later.covers(self.run):
            return True
        is_whole = later.point.is_whole
        is_repeat = later.point.report.selection == self.run.point.report.selection
        if not self.cases:
            return not (is_whole or is_repeat)

        def is_answered(case: str) -> bool:
            if later.passes(case) or case in later.blamed or (is_whole and case not in unasked):
                return True
            # A narrower run applies no thresholds, so its failure does not lift a block.
            is_ruled = is_whole or is_repeat or case in later.accepted or not self.blocks
            return case in later.failed and is_ruled

        self.cases = {case for case in self.cases if not is_answered(case)}
        return bool(self.cases)


def with_open_failures(series: Series, columns: Columns) -> Series:
    if series.removed:
        return series
    latest, unasked = series.latest, _unasked(series, columns)
    own = next((step.position for step in series.fresh if step.point is latest), 0)
    # A run that was joined from its shards starts no later than they do.
    joined = {step.position for step in series.fresh if step.point.is_whole}
    steps = [
        step
        for step in series.fresh
        if (unasked or step.position >= own or not latest.is_whole)
        and not (step.point.report.selection.shard and step.position in joined)
    ]
    findings: list[_Finding] = []
    last: dict[str, tuple[_Run, str]] = {}
    for run in (_Run(step, columns) for step in steps):
        findings = [finding for finding in findings if finding.outlasts(run, unasked)]
        last |= {id_: (run, run.results[id_]) for id_ in unasked & run.results.keys()}
        if run.point is latest:
            continue
        is_later = run.point.report.partial and (run.position >= own or not latest.is_whole)
        blamed = run.blamed if is_later else run.blamed & unasked
        if blamed or (is_later and run.is_filtered and run.reasons):
            findings.append(_Finding(run, blamed, blocks=True))
        if tolerated := (run.failed & unasked) - blamed:
            findings.append(_Finding(run, tolerated, blocks=False))
    findings.sort(key=lambda finding: finding.blocks)
    return series._replace(
        unasked=len(unasked),
        last_failed_in={
            id_: (run.point.report.id, run.point.suite.name)
            for id_, (run, letter) in last.items()
            if letter in _NOT_PASSING
        },
        open_failures=[
            OpenFailure(
                stamp(one.run.point.report),
                sorted(one.cases),
                one.blocks,
                bool(one.cases) and one.cases <= unasked,
            )
            for one in reversed(findings)
        ],
    )


def _unasked(series: Series, columns: Columns) -> set[str]:
    """The on-demand cases that the latest run left out."""
    report, suite = series.latest
    column = columns[report.id].get(suite.name)
    if not series.latest.is_whole:
        return set()
    if suite.on_demand or suite.is_recorded or not (column and suite.version):
        return set(suite.unasked)
    # An older run does not list them, but they are what other runs of the same version have more.
    others: list[Point] = [
        point
        for _, point in series.fresh
        if point.suite.version == suite.version
        and (point.report.partial or point.suite.selected > suite.selected)
    ]
    found = (columns[point.report.id].get(point.suite.name) for point in others)
    return {id_ for other in found if other for id_ in other.ids}.difference(column.ids)
