"""An agent that is down fails every call, and so every threshold. That is said once."""

from collections.abc import Sequence

from msgspec.structs import replace

from hardgate.messages import Message, Name, sentences, some
from hardgate.model.report import Reason, Report
from hardgate.model.result import CaseReport
from hardgate.report.case_lists import full_name
from hardgate.report.causes import following_from
from hardgate.report.failures import likeness


def condensed(
    report: Report, cases: Sequence[CaseReport], reasons: Sequence[Reason]
) -> list[Reason]:
    """With one reason for the cases that an agent left unjudged alike, and without the thresholds
    that only those miss."""
    agents = {suite.name for suite in report.suites if suite.skills or suite.kind == "agent"}
    unjudged = {(c.suite, c.id) for c in cases if c.suite in agents and c.result.status == "error"}
    alike: dict[object, list[Reason]] = {}
    for reason in reasons:
        if reason.code == "needs_review" and (reason.suite, reason.case) in unjudged:
            alike.setdefault(likeness(reason.message), []).append(reason)
    groups = [group for group in alike.values() if len(group) > 1]
    if not groups:
        return list(reasons)
    merged = {(reason.suite, reason.case) for group in groups for reason in group}
    follow = following_from(report, cases, merged, reasons)
    missed = sum(reason.code == "threshold_breached" for reason in follow)
    dropped = {id(reason) for group in (*groups, follow) for reason in group}
    also = Message("skill_report.thresholds_follow", n=missed) if missed else None
    first, *others = sorted(groups, key=len, reverse=True)
    outages = [_merged(report, first, also), *(_merged(report, group, None) for group in others)]
    return [*outages, *(reason for reason in reasons if id(reason) not in dropped)]


def _merged(report: Report, group: Sequence[Reason], also: Message | None) -> Reason:
    first = group[0]
    names = some((Name(full_name(report, each.suite, each.case)) for each in group), 2)
    cause = Message(
        "skill_report.one_cause", cause=first.message.arguments.get("failure", first.message)
    )
    shared = Message("skill_report.all_unjudged", n=len(group), cases=names)
    is_one_suite = all(each.suite == first.suite for each in group)
    return replace(
        first,
        suite=first.suite if is_one_suite else None,
        case=None,
        message=sentences(shared, also, cause),
        file=None,
        line=None,
    )
