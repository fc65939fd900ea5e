"""Decides on results that are already stored, and writes that as a run of its own."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from hardgate.decision.conclusion import conclude
from hardgate.engine.journal import Journal
from hardgate.messages import Message
from hardgate.model.errors import Location, refuse
from hardgate.model.report import Report
from hardgate.model.result import CaseReport, Result
from hardgate.report.outputs import Finished, write_outputs
from hardgate.store import run_folders
from hardgate.store.runs import Run
from hardgate.suite.workspace import open_workspace


def decide_stored(
    draft: Report,
    cases: Iterable[CaseReport],
    *,
    sources: Sequence[Run],
    out: Path | None,
    baselines: Iterable[tuple[str, str, Result]] = (),
) -> Finished:
    """`baselines` are results by suite and case id, for cases that come without one. Whole results
    pass through the disk, so memory stays flat."""
    if out and any(out.resolve() == Path(run.where).resolve() for run in sources):
        raise refuse("usage", Message("commands.out_is_read"), place=Location(str(out)))
    workspace = open_workspace(".", ())
    run_id, _ = run_folders.new_run()
    folder = run_folders.make_folder(out, workspace.root, run_id)
    journal = Journal(folder)
    try:
        journal.begin({})
        run_folders.clear(folder, artifacts=True)
        for suite, case_id, result in baselines:
            journal.add(("baseline", suite, case_id), result)
        briefs = []
        for case in cases:
            journal.add(("candidate", case.suite, case.id), case.result)
            if case.baseline:
                journal.add(("baseline", case.suite, case.id), case.baseline)
            before = journal.brief(("baseline", case.suite, case.id))
            briefs.append(replace(case, result=case.result.brief(), baseline=before))
        briefs.sort(key=lambda case: case.position)
        conclusion = conclude(replace(draft, id=run_id), briefs, here=workspace.here)
        return write_outputs(folder, conclusion, journal.case_lines(conclusion.cases))
    finally:
        journal.discard()
        journal.close()
