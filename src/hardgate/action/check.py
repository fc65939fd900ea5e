"""Installs what the suites need and runs them, or joins their shards. This step has no token."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator

from hardgate.action.installer import Installer
from hardgate.action.job import KEY, Job, downloaded_runs, read_diagnostics, write_diagnostics
from hardgate.clients.files import write_whole
from hardgate.github.inputs import Inputs
from hardgate.github.runner_files import set_outputs
from hardgate.model.errors import Diagnostic, InputError, refuse
from hardgate.report.terminal import render_terminal
from hardgate.store.runs import open_run

_LOG_COLUMNS = 110


def check(job: Job) -> None:
    """The verdict goes to the outputs. The action fails by it only once all is published."""
    try:
        outputs = _decide(job)
    except InputError as error:
        shutil.rmtree(job.run, ignore_errors=True)
        job.run.mkdir()
        write_diagnostics(job.run, [_in_terms_of_inputs(mistake) for mistake in error.diagnostics])
        outputs = {"verdict": "error"}
    write_whole(job.run / KEY, job.inputs.key)
    set_outputs(os.environ, outputs)


def _in_terms_of_inputs(mistake: Diagnostic) -> Diagnostic:
    """Whoever writes a workflow has never seen the command's flags."""

    def reworded(text: str) -> str:
        text = re.sub(r"`--var ([^`]+)`", r"`\1` in the input `vars`", text)
        return re.sub(r"(?<=\w )`--(base|label|jobs|shard)`", r"the input `\1`", text)

    return mistake._replace(message=reworded(mistake.message), remedy=reworded(mistake.remedy))


def _decide(job: Job) -> dict[str, str]:
    if diagnostics := read_diagnostics(job.folder):
        raise InputError(diagnostics)
    installer = Installer.of_action()
    if installer:
        installer.install_locked("core")
    if job.inputs.join:
        ended = job.hardgate("join", f"--out={job.run}", "--", *_shards(job))
    else:
        # This needs the packages that were just installed.
        from hardgate.action.needs import provide

        provide(job, installer)
        ended = job.hardgate("check", f"--out={job.run}", *_arguments(job.inputs))
    if ended.diagnostics:
        raise InputError(ended.diagnostics)
    run = open_run(job.run)
    cases = [case.brief() for case in run.cases()]
    colour = not os.environ.get("NO_COLOR")
    sys.stdout.write(
        render_terminal(run.report, cases, colour=colour, width=_LOG_COLUMNS, folder=None)
    )
    codes = list(dict.fromkeys(reason.code for reason in run.report.reasons))
    return {
        "verdict": "block" if ended.code else run.report.verdict,
        "reasons": json.dumps(codes),
        "report-path": str(job.run),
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
    yield from (f"--var={pair}" for pair in inputs.vars)
    yield from (f"./{path}" if path.startswith("-") else path for path in inputs.suites)


def _shards(job: Job) -> list[str]:
    folders = downloaded_runs(job.folder / "shards")
    if not folders:
        raise refuse(
            "no_shards",
            "No shard of this workflow run left a result.",
            "Read the shards' logs. This job must `need` them, and have the same `label`.",
        )
    if diagnostics := [mistake for folder in folders for mistake in read_diagnostics(folder)]:
        raise InputError(dict.fromkeys(diagnostics))
    return [str(folder) for folder in folders]
