"""Writes a decided run to its folder: the JSON report, Markdown and JUnit XML."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hardgate.clients.files import replacing, write_whole
from hardgate.decision.conclusion import Conclusion
from hardgate.model.result import CaseReport
from hardgate.redaction.masking import Masker
from hardgate.report.junit import render_junit
from hardgate.report.markdown import render_markdown
from hardgate.store.run_folders import JUNIT, MARKDOWN
from hardgate.store.runs import Run, write_run


class Finished(NamedTuple):
    run: Run
    cases: list[CaseReport]
    """In brief."""
    folder: Path
    signal: int | None = None
    """The one that interrupted it."""
    masker: Masker = Masker(())


def write_outputs(folder: Path, conclusion: Conclusion, case_lines: Iterable[bytes]) -> Finished:
    report, cases = conclusion
    try:
        write_whole(folder / MARKDOWN, render_markdown(report, cases))
        with replacing(folder / JUNIT) as file:
            file.writelines(
                piece.encode("utf-8", "backslashreplace") for piece in render_junit(report, cases)
            )
        return Finished(write_run(folder, report, case_lines), cases, folder)
    except BaseException:
        # Without the report behind them, they could show a pass that nobody can check.
        for name in (MARKDOWN, JUNIT):
            (folder / name).unlink(missing_ok=True)
        raise
