"""`run` and `check`: load, observe, grade, compare, decide and write."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from hardgate.decision.conclusion import conclude
from hardgate.engine import resume
from hardgate.engine.execute import Execution
from hardgate.engine.journal import Journal
from hardgate.engine.load import load_suites, open_workspace
from hardgate.engine.options import Options
from hardgate.engine.preparing import Prepared, prepare
from hardgate.engine.report_builder import describe_cases, describe_suite
from hardgate.engine.session import Session, open_session
from hardgate.engine.writing import Finished, write_outputs
from hardgate.model.errors import StoppedError
from hardgate.model.report import Reason, Report
from hardgate.redaction.redact import Redaction, redact
from hardgate.report.progress import Progress
from hardgate.store import run_folders


def gate(options: Options, log: TextIO) -> Finished:
    """Progress goes to `log`. Raises InputError where it could not run."""
    started = time.monotonic()
    options = resume.stored_options(options) if options.resume else options
    workspace = open_workspace(options.folder, options.paths)
    options = replace(options, folder=str(workspace.folder))
    loaded = load_suites(workspace, options.variables, may_be_gone=options.against_baseline)
    with open_session(workspace, options) as session:
        prepared = prepare(options, session, loaded)
        draft = prepared.draft
        out = workspace.folder / options.out if options.out else None
        folder = run_folders.make_folder(out, workspace.root, draft.id)
        journal, finished = Journal(folder), False
        try:
            header = resume.header(options, draft, workspace, loaded)
            if options.resume:
                draft = resume.resumed(draft, folder, header)
                journal.recover()
            else:
                journal.begin(header)
            run_folders.clear(folder, artifacts=not options.resume)
            executions = [
                Execution(plan, session, journal, Progress(log), folder) for plan in prepared.plans
            ]
            with suppress(StoppedError):
                _execute(prepared, executions, session, journal)
            draft = replace(draft, duration=round(time.monotonic() - started, 3))
            result = _decide(draft, executions, session, journal, folder)
            finished = not session.signal
            return result._replace(signal=session.signal, masker=session.masker)
        finally:
            journal.close(finished=finished)


def _execute(
    prepared: Prepared, executions: Sequence[Execution], session: Session, journal: Journal
) -> None:
    if prepared.to_regrade:
        from hardgate.engine.regrade import regrade

        for execution in executions:
            regrade(prepared.to_regrade, execution, session, journal)
        return
    noisy = [execution for execution in executions if execution.plan.suite.policy.noisy]
    for execution in executions:
        execution.run_candidate()
        execution.run_baseline()
        if execution in noisy:
            execution.confirm_flips(len(noisy))


def _decide(
    draft: Report, executions: Sequence[Execution], session: Session, journal: Journal, folder: Path
) -> Finished:
    masker = session.masker
    draft = redact(draft, Redaction(masker))
    edits = list(draft.edits)
    for plan in (execution.plan for execution in executions):
        edits += redact(plan.comparison.edits, Redaction(masker, keep=plan.suite.store))
    reasons = []
    if session.signal:
        message, remedy = (
            "The run was interrupted.",
            f"Finish it: `hardgate {draft.command} --resume {folder}`.",
        )
        reasons.append(Reason(code="needs_trials", suite=None, message=message, next=remedy))
    draft = replace(
        draft,
        partial=draft.partial or bool(session.signal),
        reasons=tuple(reasons),
        edits=tuple(edits),
        suites=tuple(describe_suite(execution, masker, draft.label) for execution in executions),
    )
    _mark_changed_artifacts(executions, journal, folder)
    cases = [case for execution in executions for case in describe_cases(execution, masker)]
    conclusion = conclude(
        draft, cases, here=session.workspace.here if draft.origin.event == "local" else ""
    )
    return write_outputs(folder, conclusion, journal.case_lines(conclusion.cases))


def _mark_changed_artifacts(
    executions: Sequence[Execution], journal: Journal, folder: Path
) -> None:
    for execution in (one for one in executions if one.plan.suite.artifact is not None):
        from hardgate.agents.artifact import changed_artifacts

        for case in (case for case in execution.plan.cases if execution.result("candidate", case)):
            key = execution.key("candidate", case)
            result = journal.whole(key)
            outputs = [
                result.output,
                *(attempt.output for attempt in (*result.trials, *result.repairs)),
            ]
            if changed := changed_artifacts(
                folder, (o.artifact for o in outputs if o and o.artifact)
            ):
                message = f"the frozen file {changed[0]} was changed or removed after it was saved"
                journal.add(
                    key, replace(result, status="error", message=message, score=0, first_pass=False)
                )
