"""Tells whether a run only repeats earlier ones, as after a re-run or an edited description."""

from itertools import takewhile

from hardgate.model.errors import InputError
from hardgate.model.values import digest
from hardgate.store.git import Repository
from hardgate.store.history import runs_on
from hardgate.store.runs import Run

_CHANGE_EVENTS = ("pull_request", "push", "merge_group")
"""A scheduled or manual run is made to refresh the site, so it repeats nothing."""


def duplicate_runs(repository: Repository, run: Run) -> list[str]:
    """The ids of the history's latest runs of the same change, as far back as they agree."""
    report = run.report
    if report.origin.event not in _CHANGE_EVENTS or not report.candidate.commit:
        return []
    earlier = [
        each
        for each in runs_on(repository, report.candidate.commit)
        if each.report.id != report.id and _identity(each) == _identity(run)
    ]
    try:
        results = _results_digest(run) if earlier else None
        same = takewhile(lambda each: _results_digest(each) == results, earlier)
        return [each.report.id for each in same]
    except InputError:
        return []


def _identity(run: Run) -> tuple[object, ...]:
    report, origin = run.report, run.report.origin
    suites = [suite.name for suite in report.suites]
    return (origin.event, origin.pull_request, report.label, report.vars, suites)


def _results_digest(run: Run) -> str:
    """What the site shows of a run, without its times."""
    report = run.report
    sides = [
        report.origin.title,
        report.candidate.dirty,
        report.baseline and report.baseline.commit,
    ]
    reasons = [(reason.code, reason.suite, reason.case) for reason in report.reasons]
    cases = [
        (c.id, c.result.status, c.result.score, c.result.output_digest, c.change)
        for c in run.cases()
    ]
    return digest([sides, reasons, cases])
