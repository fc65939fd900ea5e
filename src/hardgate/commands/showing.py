"""Prints what a command found: a finished run, or lines that may quote users' text."""

import os
import shutil
import sys
from collections.abc import Iterable
from typing import TextIO

from hardgate.messages import Message, placed
from hardgate.model.report import Reason
from hardgate.report.outputs import Finished
from hardgate.report.plain import plain
from hardgate.report.terminal import render_terminal
from hardgate.store.runs import whole_document


def show(finished: Finished, *, as_json: bool, **more: object) -> int:
    """Gives the exit code. `more` goes into the JSON document."""
    report = finished.run.report
    if as_json:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(whole_document(finished.run, **more))
    else:
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        width = shutil.get_terminal_size((120, 24)).columns
        folder = min(os.path.relpath(finished.folder), str(finished.folder), key=len)
        text = render_terminal(report, finished.cases, colour=colour, width=width, folder=folder)
        print(text.rstrip("\n"))
    if finished.signal:
        return 128 + finished.signal
    return 0 if report.verdict == "pass" else 1


def print_lines(lines: Iterable[str | Message], file: TextIO | None = None) -> None:
    print(*(plain(str(line)) for line in lines), sep="\n", file=file)


def reason_line(reason: Reason) -> str:
    where = " / ".join(filter(None, (reason.suite, reason.case)))
    return f"  {reason.code}  {placed(where, reason.message)}"
