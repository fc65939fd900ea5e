"""Log commands that put a message on a line of the pull request's files."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from hardgate.decision.failure_messages import why
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import NOWHERE, Diagnostic, Location
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.model.values import clip

Level = Literal["error", "warning", "notice"]

# The runner keeps ten of each level for the whole action. Some are left for its other steps.
_MOST_ERRORS = 9
_MOST_WARNINGS = 5
_CHARACTERS = 4000
_CONTROLS = re.compile("[\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotation(level: Level, title: Message, message: Message, place: Location = NOWHERE) -> str:
    heading = clip(str(title), 200)
    properties = {"file": place.file, "line": place.file and place.line, "title": heading}
    listed = ",".join(f"{k}={str(v).translate(_IN_PROPERTY)}" for k, v in properties.items() if v)
    line = f"::{level} {listed}::{clip(str(message), _CHARACTERS).translate(_IN_MESSAGE)}"
    return _CONTROLS.sub("\ufffd", line).replace("##[", "##\\[")


def run_annotations(report: Report, cases: Sequence[CaseReport]) -> Iterator[str]:
    for reason in report.reasons[:_MOST_ERRORS]:
        name = reason.case or reason.suite
        subject = Name(name) if name else Message("github.annotation.whole_change")
        lines = [reason.message, reason.next]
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
        yield annotation("warning", title, why(case.result), Location(case.file, case.line))


def diagnostic_annotations(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    # The log shows an annotation without its file, so the text names the place too.
    for each in diagnostics[:_MOST_ERRORS]:
        yield annotation(
            "error", Message("github.annotation.could_not_run"), each.whole, each.place
        )
