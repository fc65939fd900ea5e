"""The runs whose cases a suite's page shows, however long ago they ran."""

from collections.abc import Iterator, Mapping

from hardgate.model.report import Report, SuiteReport
from hardgate.store.history import can_be_baseline
from hardgate.store.renames import renamed_suites

_Own = list[tuple[str, Report, SuiteReport]]


def shown_runs(reports: Mapping[str, Report]) -> list[str]:
    """The keys of each suite's newest baseline, and of its on-demand cases' last failures.
    The newest come first."""
    clean = (key for key, one in reports.items() if one.origin.mainline and not one.candidate.dirty)
    ordered = sorted(clean, key=lambda key: (reports[key].ordered_at, reports[key].id))
    by_suite: dict[str, _Own] = {}
    for key in ordered:
        report = reports[key]
        for edit in report.edits:
            if edit.kind == "suite" and edit.weakening:
                by_suite.pop(edit.suite, None)
        renames = renamed_suites(report).items()
        by_suite |= {new: by_suite.pop(old) for new, old in renames if old in by_suite}
        for suite in report.suites:
            if suite.has_run:
                by_suite.setdefault(suite.name, []).append((key, report, suite))
    wanted = {key for own in by_suite.values() for key in _of_suite(own)}
    return [key for key in reversed(ordered) if key in wanted]


def _of_suite(own: _Own) -> Iterator[str]:
    whole = [(key, report, suite) for key, report, suite in own if can_be_baseline(report)]
    if not whole:
        return
    _, newest, latest = whole[-1]
    # Of one commit's runs the site shows the worst, which need not be the last.
    yield from {
        (report.label, report.platform, suite.verdict, bool(suite.advisories)): key
        for key, report, suite in whole
        if report.candidate.commit == newest.candidate.commit
    }.values()
    unasked = set(latest.unasked)
    last = {
        case: (key, one.status)
        for key, _, suite in own
        for case, one in suite.on_demand.items()
        if one.status and case in unasked
    }
    yield from (key for key, status in last.values() if status != "pass")
