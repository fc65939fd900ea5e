"""The annotations of a run: its reasons, and the failures that do not block."""

from collections.abc import Iterator, Sequence
from itertools import islice

from hardgate.decision.skill_failures import why_case
from hardgate.github.runner import MOST_ERRORS, annotation
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import Location
from hardgate.model.report import Reason, Report
from hardgate.model.result import CaseReport

_MOST_WARNINGS = 5


def run_annotations(
    report: Report, cases: Sequence[CaseReport], reasons: Sequence[Reason] = ()
) -> Iterator[str]:
    """`reasons` are the report's own in a shorter form, where there is one."""
    for reason in (reasons or report.reasons)[:MOST_ERRORS]:
        name = reason.case or reason.suite
        subject = Name(name) if name else Message("github.annotation.whole_change")
        lines = [reason.message, *filter(None, [reason.lapsed]), reason.next]
        if reason.rerun:
            lines.append(Message("github.annotation.rerun", command=Name(reason.rerun)))
        yield annotation(
            "error",
            Message("github.annotation.reason", code=Keyword(reason.code), subject=subject),
            Message("common.lines", lines=lines),
            Location(reason.file, reason.line),
        )
    reported = {(reason.suite, reason.case) for reason in (*report.reasons, *report.accepted)}
    failing = (
        case
        for case in sorted(cases, key=lambda case: case.change != "regressed")
        if case.result.status in ("fail", "error")
        and (case.change == "regressed" or (case.baseline is None and not case.known_miss))
        and (case.suite, case.id) not in reported
    )
    for case in islice(failing, _MOST_WARNINGS):
        kind = "regressed" if case.change == "regressed" else "failed"
        title = Message(f"github.annotation.{kind}", case=Name(case.id))
        yield annotation("warning", title, why_case(case), Location(case.file, case.line))
