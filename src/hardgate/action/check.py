"""Installs what the suites need and runs them, or joins their shards. This step has no token."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hardgate.action.installer import Installer
from hardgate.action.job import (
    KEY_FILE,
    WorkflowJob,
    downloaded_runs,
    read_diagnostics,
    write_diagnostics,
)
from hardgate.clients.files import write_whole
from hardgate.github.inputs import Inputs
from hardgate.github.runner import set_outputs
from hardgate.messages import Message
from hardgate.model.errors import Diagnostic, InputError, refuse

_LOG_COLUMNS = 110


def check(job: WorkflowJob) -> None:
    """The verdict goes to the outputs. The action fails by it only once all is published."""
    try:
        outputs = _decide(job)
    except InputError as error:
        shutil.rmtree(job.run, ignore_errors=True)
        job.run.mkdir()
        write_diagnostics(job.run, [_for_workflow(each) for each in error.diagnostics])
        outputs = {"verdict": "error"}
    write_whole(job.run / KEY_FILE, job.inputs.key)
    set_outputs(os.environ, outputs)


def _for_workflow(diagnostic: Diagnostic) -> Diagnostic:
    """Names an input in place of a flag, which whoever writes a workflow has never seen."""
    code, message = diagnostic.code, diagnostic.message
    if code == "unknown_ref":
        return diagnostic._replace(remedy=Message("action.input.base"))
    if code == "missing_var":
        return diagnostic._replace(remedy=Message("action.input.missing_var"))
    if code == "unknown_var" and (name := message.arguments.get("name")):
        return diagnostic._replace(message=Message("action.input.unknown_var", name=name))
    if code == "limit" and message.id == "commands.no_memory":
        return diagnostic._replace(remedy=Message("action.input.shard"))
    return diagnostic


def _decide(job: WorkflowJob) -> dict[str, str]:
    if diagnostics := read_diagnostics(job.folder):
        raise InputError(diagnostics)
    installer = Installer.of_action()
    if installer:
        installer.install_locked("core")
    if job.inputs.join:
        result = job.hardgate("join", f"--out={job.run}", "--", *_shards(job))
    else:
        # These need the packages that were just installed.
        from hardgate.action.dependencies import install_dependencies
        from hardgate.action.suite_patterns import expand_patterns

        folder = Path(job.inputs.working_directory)
        suites = expand_patterns(job.inputs.suites, folder, job.repository, job.baseline)
        job = replace(job, inputs=replace(job.inputs, suites=suites))
        install_dependencies(job, installer)
        result = job.hardgate("check", f"--out={job.run}", *_arguments(job.inputs))
    if result.diagnostics:
        raise InputError(result.diagnostics)
    return _log(job.run, is_blocked=bool(result.code))


def _log(folder: Path, *, is_blocked: bool) -> dict[str, str]:
    """Prints the run, and gives the step's outputs."""
    # These need the installed packages.
    from hardgate.report.terminal import render_terminal
    from hardgate.store.runs import open_run

    run = open_run(folder)
    cases = [case.brief() for case in run.cases()]
    colour = not os.environ.get("NO_COLOR")
    sys.stdout.write(
        render_terminal(run.report, cases, colour=colour, width=_LOG_COLUMNS, folder=None)
    )
    return {
        "verdict": "block" if is_blocked else run.report.verdict,
        "reasons": json.dumps(run.report.reason_codes),
        "report-path": str(folder),
    }


def _arguments(inputs: Inputs) -> Iterator[str]:
    options = {
        "--base": inputs.base,
        "--label": inputs.label,
        "--jobs": inputs.jobs,
        "--shard": inputs.shard,
    }
    yield from (f"{name}={value}" for name, value in options.items() if value)
    if not inputs.reuse:
        yield "--no-reuse"
    if inputs.all:
        yield "--all"
    yield from (f"--var={pair}" for pair in inputs.vars)
    yield from (f"./{path}" if path.startswith("-") else path for path in inputs.suites)


def _shards(job: WorkflowJob) -> list[str]:
    folders = downloaded_runs(job.folder / "shards")
    if not folders:
        raise refuse("no_shards", Message("action.no_shards"))
    if diagnostics := [each for folder in folders for each in read_diagnostics(folder)]:
        raise InputError(dict.fromkeys(diagnostics))
    return [str(folder) for folder in folders]
