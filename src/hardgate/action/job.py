"""The folder through which the steps of one use of the action hand on their work."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from hardgate.baseline.event import Event
from hardgate.clients.files import write_whole
from hardgate.github.api import Api
from hardgate.github.comment import Comments
from hardgate.github.inputs import Inputs
from hardgate.github.runner import annotation
from hardgate.messages import Keyword, Message, sentences
from hardgate.messages.message import restored
from hardgate.model.errors import Diagnostic, Location, diagnose
from hardgate.model.values import Json, field_at
from hardgate.store.git import Repository, find_repository

KEY_FILE = "comment-key.txt"
_ERRORS = "errors.json"
"""In a run's folder, it stands in for the report where Hardgate could not run."""
_INPUTS, _BASELINE = "inputs.json", "baseline.txt"
_KEPT_BYTES = 16 * 1024 * 1024


class CommandResult(NamedTuple):
    code: int
    diagnostics: list[Diagnostic]
    """Why, where the code is neither 0 nor 1."""
    stdout: bytes


@dataclass(frozen=True, slots=True)
class WorkflowJob:
    folder: Path
    inputs: Inputs
    baseline: str | None
    """The commit that was fetched to compare with."""

    @classmethod
    def create(cls, parent: Path, inputs: Inputs, baseline: str | None = None) -> "WorkflowJob":
        """A second use with the same inputs in one job gets its own comment and artifacts."""
        keys = (f"{inputs.key}-{n}" if n > 1 else inputs.key for n in count(1))
        key = next(key for key in keys if not (parent / f"hardgate-{key}").exists())
        job = cls(parent / f"hardgate-{key}", replace(inputs, key=key), baseline)
        job.folder.mkdir(parents=True)
        (job.folder / _INPUTS).write_text(json.dumps(asdict(job.inputs)))
        (job.folder / _BASELINE).write_text(baseline or "")
        return job

    @classmethod
    def open(cls, folder: Path) -> "WorkflowJob":
        inputs = Inputs(**json.loads((folder / _INPUTS).read_bytes()))
        return cls(folder, inputs, (folder / _BASELINE).read_text() or None)

    @property
    def run(self) -> Path:
        return self.folder / "run"

    @property
    def repository(self) -> Repository:
        repository = find_repository(Path(self.inputs.working_directory))
        assert repository, "the first step found it"
        return repository

    def hardgate(self, command: str, *arguments: str) -> CommandResult:
        """Runs a command as a user would, in a process whose crash this step survives."""
        with subprocess.Popen(
            [sys.executable, "-I", "-m", "hardgate", command, "--json", *arguments],
            cwd=self.inputs.working_directory,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        ) as process:
            assert process.stdout
            try:
                stdout = process.stdout.read(_KEPT_BYTES)
                # Only a whole report is longer, and that is in the run's folder too.
                while process.stdout.read(_KEPT_BYTES):
                    pass
            except KeyboardInterrupt:
                process.terminate()
                raise
        if process.returncode in (0, 1):
            return CommandResult(process.returncode, [], stdout)
        crashed = Message("action.crashed", command=Keyword(command), code=process.returncode)
        diagnostics = _diagnostics_in(stdout) or [diagnose("internal_fault", crashed)]
        return CommandResult(process.returncode, diagnostics, stdout)


def write_diagnostics(run: Path, diagnostics: Sequence[Diagnostic]) -> None:
    errors = [
        {"code": code, "message": str(message), "remedy": str(remedy), **place._asdict()}
        | {"data": Diagnostic(code, message, remedy).whole.to_data()}
        for code, message, remedy, place in diagnostics
    ]
    write_whole(run / _ERRORS, json.dumps({"verdict": "error", "errors": errors}))


def read_diagnostics(run: Path) -> list[Diagnostic]:
    return _diagnostics_in((run / _ERRORS).read_bytes()) if (run / _ERRORS).is_file() else []


def downloaded_runs(folder: Path) -> list[Path]:
    """download-artifact makes a folder for each artifact, unless it finds just one."""
    if (folder / KEY_FILE).is_file():
        return [folder]
    return sorted(path.parent for path in folder.glob(f"*/{KEY_FILE}"))


def comments_of(job: WorkflowJob, event: Event) -> Comments | None:
    """None where the job keeps no comment. The job that joins the shards speaks for them."""
    commit = event.head_commit or event.commit
    if job.inputs.shard or not (job.inputs.comment and event.pull_request and commit):
        return None
    return Comments(Api.of_job(os.environ), event.pull_request, int(event.run_id or 0), commit)


def warn(title: Message, *parts: Message | None) -> None:
    text = sentences(*parts, Message("action.verdict_stands"))
    print(annotation("warning", title, text), flush=True)


def _diagnostics_in(document: bytes) -> list[Diagnostic]:
    try:
        return [_diagnostic(error) for error in json.loads(document)["errors"]]
    except (ValueError, LookupError, TypeError, RecursionError):
        return []


def _diagnostic(error: Json) -> Diagnostic:
    """A fork, or another version of Hardgate, may have written it. Its text stands in for data
    that cannot be read."""
    file, line = error["file"], error["line"]
    place = Location(str(file) if file else None, line if type(line) is int else None)
    message, remedy = (
        restored(str(error[part]), field_at(error, "data", "arguments", part))
        for part in ("message", "remedy")
    )
    return Diagnostic(str(error["code"]), message, remedy, place)
