"""The order in which a change's reasons and suites are told."""

from collections.abc import Sequence

from hardgate.model.report import Reason, Report, SuiteReport


def grouped(reasons: Sequence[Reason]) -> list[list[list[Reason]]]:
    """By code, and within that, those that share a case and a remedy."""
    codes: dict[str, dict[object, list[Reason]]] = {}
    for number, reason in enumerate(reasons):
        key = (reason.suite, reason.case, reason.next, reason.record) if reason.case else number
        codes.setdefault(reason.code, {}).setdefault(key, []).append(reason)
    return [list(alike.values()) for alike in codes.values()]


def split_suites(report: Report) -> tuple[list[SuiteReport], list[SuiteReport]]:
    """Those to show, blocked ones first, and those to fold away because nothing moved."""
    moved = [suite for suite in report.suites if _has_news(suite)]
    if not moved:
        return list(report.suites), []
    moved.sort(key=lambda suite: suite.verdict != "block")
    return moved, [suite for suite in report.suites if not _has_news(suite)]


def _has_news(suite: SuiteReport) -> bool:
    return (
        suite.verdict == "block"
        or bool(suite.advisories)
        or any(metric.value != metric.baseline for metric in suite.metrics.values())
    )
