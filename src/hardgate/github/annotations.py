"""Log commands that put a message on a line of the pull request's files."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from hardgate.decision.failure_messages import why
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


def annotation(level: Level, title: str, message: str, place: Location = NOWHERE) -> str:
    properties = {"file": place.file, "line": place.file and place.line, "title": clip(title, 200)}
    listed = ",".join(f"{k}={str(v).translate(_IN_PROPERTY)}" for k, v in properties.items() if v)
    line = f"::{level} {listed}::{clip(message, _CHARACTERS).translate(_IN_MESSAGE)}"
    return _CONTROLS.sub("\ufffd", line).replace("##[", "##\\[")


def run_annotations(report: Report, cases: Sequence[CaseReport]) -> Iterator[str]:
    for reason in report.reasons[:_MOST_ERRORS]:
        rerun = f"Rerun: {reason.rerun}" if reason.rerun else None
        yield annotation(
            "error",
            f"{reason.code}: {reason.case or reason.suite or 'this change'}",
            "\n".join(filter(None, (reason.message, reason.next, rerun))),
            Location(reason.file, reason.line),
        )
    told = {(reason.suite, reason.case) for reason in (*report.reasons, *report.accepted)}
    failing = (
        case
        for case in sorted(cases, key=lambda case: case.change != "regressed")
        if case.result.status in ("fail", "error")
        and (case.change == "regressed" or (case.baseline is None and not case.known_miss))
        and (case.suite, case.id) not in told
    )
    for case in islice(failing, _MOST_WARNINGS):
        title = f"{'Regressed' if case.change == 'regressed' else 'Did not pass'}: {case.id}"
        yield annotation("warning", title, why(case.result), Location(case.file, case.line))


def mistake_annotations(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    for mistake in diagnostics[:_MOST_ERRORS]:
        # The log shows an annotation without its file, and a missing file has no page to show it.
        where = f"{mistake.place}: " if mistake.place.file else ""
        message = f"{where}{mistake.message} {mistake.remedy}"
        yield annotation("error", "Hardgate could not run", message, mistake.place)
