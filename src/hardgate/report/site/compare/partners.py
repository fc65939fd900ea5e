"""For each run, the run that a reader most likely wants it compared with."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from hardgate.model.report import Report
from hardgate.report.site.compare.renames import Families
from hardgate.report.site.compare.runs import label_of
from hardgate.report.site.lineage import is_proposal

_Subjects = set[tuple[str, str]]
"""Suites that ran, each with its label."""


class Partner(NamedTuple):
    report: Report
    is_related: bool
    """It is the baseline or the predecessor, and does not merely share a suite."""


def partners_of(reports: Sequence[Report], families: Families) -> dict[str, Partner]:
    """`reports` are newest first. One that shares no suite with another has no entry."""
    subjects = {report.id: _subjects(report, families) for report in reports}
    suites = {run: {name for name, _ in ran} for run, ran in subjects.items()}
    by_commit = defaultdict(list)
    for report in reports:
        if report.candidate.commit and not report.candidate.dirty:
            by_commit[report.candidate.commit].append(report)

    def partner(at: int, report: Report) -> Partner | None:
        commit = (report.baseline and report.baseline.commit) or ""
        baselines = [other for other in by_commit[commit] if other is not report]
        earlier, later = reports[at + 1 :], reports[:at][::-1]
        for others, same_label, is_related in (
            (baselines, True, True),
            (earlier, True, True),
            (baselines, False, True),
            (earlier, False, False),
            (later, False, False),
        ):
            ran = subjects if same_label else suites
            alike = (one for one in others if not ran[one.id].isdisjoint(ran[report.id]))
            if first := next(alike, None):
                best = first if _is_standard(first) else next(filter(_is_standard, alike), first)
                return Partner(best, is_related)
        return None

    return {r.id: found for at, r in enumerate(reports) if (found := partner(at, r))}


def _subjects(report: Report, families: Families) -> _Subjects:
    ran = (suite for suite in report.suites if suite.has_run)
    return {(families.of_suite(suite.name), label_of(report, suite)) for suite in ran}


def _is_standard(report: Report) -> bool:
    return not report.partial and not is_proposal(report)
