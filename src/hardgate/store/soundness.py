"""What a stored run must hold to, beyond its shape, before anything is worked out from it."""

import sys
from collections.abc import Iterable, Iterator

from hardgate.messages import Message
from hardgate.model.report import Group, Metric, Report, SuiteReport
from hardgate.model.result import STATUSES, CaseReport, Ranked, Result

_LARGEST = sys.float_info.max


def summary_flaw(report: Report) -> Message | None:
    if (report.verdict == "block") != bool(report.reasons):
        return Message("store.flaw.verdict")
    if len({suite.name for suite in report.suites}) < len(report.suites):
        return Message("store.flaw.suite_twice")
    shard = report.selection.shard
    if shard and not 1 <= shard[0] <= shard[1] <= 1_000_000:
        return Message("store.flaw.shard")
    return next(filter(None, map(_suite_flaw, report.suites)), None)


def case_flaw(case: CaseReport) -> Message | None:
    if _is_sound(case.result) and (case.baseline is None or _is_sound(case.baseline)):
        return None
    return Message("store.flaw.case_figure")


def _suite_flaw(suite: SuiteReport) -> Message | None:
    groups: list[SuiteReport | Group] = [
        suite,
        *suite.categories.values(),
        *suite.layers.values(),
        *suite.scenarios.values(),
    ]
    for group in groups:
        counts = group.counts
        if counts.keys() - STATUSES or not all(0 <= n < 2**53 for n in counts.values()):
            return Message("store.flaw.counts")
        if not _in_range(n for metric in group.metrics.values() for n in _figures(metric)):
            return Message("store.flaw.metric")
    if not _in_range(threshold.limit for threshold in suite.policy.thresholds):
        return Message("store.flaw.threshold")
    earlier = suite.baseline.cases if suite.baseline else ()
    return next(filter(None, map(case_flaw, earlier)), None)


def _figures(metric: Metric) -> Iterator[float | None]:
    yield from (metric.value, metric.baseline, metric.total, metric.min, metric.max, metric.cases)
    yield from metric.interval or ()
    if change := metric.difference:
        yield from (change.value, change.detectable, *(change.interval or ()))


def _is_sound(result: Result) -> bool:
    figures = (result.score, *result.durations, *result.values.values())
    return (
        0 <= result.trial_passes <= result.trial_count < 2**31
        and _in_range((*figures, *result.dimensions.values()))
        and all(map(_is_ranking, result.ranked))
    )


def _is_ranking(ranked: Ranked) -> bool:
    return (
        bool(ranked.grades or not ranked.hits)
        and all(0 < grade < _LARGEST for grade in ranked.grades)
        and all(1 <= rank < 2**53 and 0 < grade < _LARGEST for rank, grade in ranked.hits)
    )


def _in_range(figures: Iterable[float | None]) -> bool:
    return all(figure is None or abs(figure) <= _LARGEST for figure in figures)
