"""Run one step of the GitHub Action. action.yml calls this; you need not."""

import argparse
from pathlib import Path

from hardgate.action.check import check
from hardgate.action.job import WorkflowJob, read_diagnostics
from hardgate.action.prepare import prepare
from hardgate.action.report import fork_comment, report
from hardgate.messages import Keyword, Message
from hardgate.model.errors import refuse


def _publish(job: WorkflowJob) -> None:
    if not (job.inputs.shard or read_diagnostics(job.run)):
        # This needs the packages, without which there would be no run.
        from hardgate.action.publish import publish

        publish(job)


_JOB_STEPS = {"check": check, "publish": _publish, "report": report}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("step", choices=["prepare", *_JOB_STEPS, "fork-comment"])
    parser.add_argument("folder", nargs="?", type=Path)


def execute(arguments: argparse.Namespace) -> int:
    if arguments.step == "prepare":
        prepare()
    elif arguments.folder is None or not arguments.folder.is_dir():
        raise refuse("not_in_actions", Message("commands.no_job", step=Keyword(arguments.step)))
    elif arguments.step == "fork-comment":
        fork_comment(arguments.folder)
    else:
        _JOB_STEPS[arguments.step](WorkflowJob.open(arguments.folder))
    return 0
