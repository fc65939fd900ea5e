"""Prints a finished run, and gives its exit code."""

import os
import shutil
import sys

from hardgate.engine.writing import Finished
from hardgate.report.terminal import render_terminal
from hardgate.store.runs import whole_document


def show(finished: Finished, *, as_json: bool, **more: object) -> int:
    """`more` goes into the JSON document."""
    report = finished.run.report
    if as_json:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(whole_document(finished.run, **more))
    else:
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        width = shutil.get_terminal_size((120, 24)).columns
        folder = min(os.path.relpath(finished.folder), str(finished.folder), key=len)
        print(
            render_terminal(
                report, finished.cases, colour=colour, width=width, folder=folder
            ).rstrip("\n")
        )
    if finished.signal:
        return 128 + finished.signal
    return 0 if report.verdict == "pass" else 1
