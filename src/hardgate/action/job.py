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

from hardgate.clients.files import write_whole
from hardgate.github.annotations import annotation
from hardgate.github.api import Api
from hardgate.github.comment import Comments
from hardgate.github.event import Event
from hardgate.github.inputs import Inputs
from hardgate.model.errors import Diagnostic, Location
from hardgate.model.values import Json

KEY = "comment-key.txt"
ERRORS = "errors.json"
"""In a run's folder, it stands in for the report where Hardgate could not run."""
_INPUTS, _BASELINE = "inputs.json", "baseline.txt"
_KEPT_BYTES = 16 * 1024 * 1024


class Ended(NamedTuple):
    code: int
    diagnostics: list[Diagnostic]
    """Why, where the code is neither 0 nor 1."""
    printed: bytes


@dataclass(frozen=True, slots=True)
class Job:
    folder: Path
    inputs: Inputs
    baseline: str | None
    """The commit that was fetched to compare with."""

    @classmethod
    def create(cls, parent: Path, inputs: Inputs, baseline: str | None = None) -> "Job":
        """A second use with the same inputs in one job gets its own comment and artifacts."""
        keys = (f"{inputs.key}-{n}" if n > 1 else inputs.key for n in count(1))
        key = next(key for key in keys if not (parent / f"hardgate-{key}").exists())
        job = cls(parent / f"hardgate-{key}", replace(inputs, key=key), baseline)
        job.folder.mkdir(parents=True)
        (job.folder / _INPUTS).write_text(json.dumps(asdict(job.inputs)))
        (job.folder / _BASELINE).write_text(baseline or "")
        return job

    @classmethod
    def open(cls, folder: Path) -> "Job":
        inputs = Inputs(**json.loads((folder / _INPUTS).read_bytes()))
        return cls(folder, inputs, (folder / _BASELINE).read_text() or None)

    @property
    def run(self) -> Path:
        return self.folder / "run"

    def hardgate(self, command: str, *arguments: str) -> Ended:
        """Runs a command as a user would, in a process whose crash this step survives."""
        with subprocess.Popen(
            [sys.executable, "-I", "-m", "hardgate", command, "--json", *arguments],
            cwd=self.inputs.working_directory,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        ) as process:
            assert process.stdout
            try:
                printed = process.stdout.read(_KEPT_BYTES)
                # Only a whole report is longer, and that is in the run's folder too.
                while process.stdout.read(_KEPT_BYTES):
                    pass
            except KeyboardInterrupt:
                process.terminate()
                raise
        if process.returncode in (0, 1):
            return Ended(process.returncode, [], printed)
        message = f"`hardgate {command}` ended with code {process.returncode} and gave no reason."
        unexplained = Diagnostic("internal_fault", message, "Read this step's log.")
        return Ended(process.returncode, _diagnostics_in(printed) or [unexplained], printed)


def write_diagnostics(run: Path, diagnostics: Sequence[Diagnostic]) -> None:
    errors = [
        {"code": each.code, "message": each.message, "remedy": each.remedy} | each.place._asdict()
        for each in diagnostics
    ]
    write_whole(run / ERRORS, json.dumps({"verdict": "error", "errors": errors}))


def read_diagnostics(run: Path) -> list[Diagnostic]:
    return _diagnostics_in((run / ERRORS).read_bytes()) if (run / ERRORS).is_file() else []


def downloaded_runs(folder: Path) -> list[Path]:
    """download-artifact makes a folder for each artifact, unless it finds just one."""
    return (
        [folder] if (folder / KEY).is_file() else sorted(p.parent for p in folder.glob(f"*/{KEY}"))
    )


def comments_of(job: Job, event: Event) -> Comments | None:
    """None where the job keeps no comment. The job that joins the shards speaks for them."""
    commit = event.head_commit or event.commit
    if job.inputs.shard or not (job.inputs.comment and event.pull_request and commit):
        return None
    return Comments(Api.of_job(os.environ), event.pull_request, int(event.run_id or 0), commit)


def warn(title: str, message: str) -> None:
    print(annotation("warning", title, f"{message} The verdict is not affected."), flush=True)


def repository_url() -> str:
    return f"{os.environ.get('GITHUB_SERVER_URL')}/{os.environ.get('GITHUB_REPOSITORY')}"


def _diagnostics_in(document: bytes) -> list[Diagnostic]:
    try:
        return [_mistake(error) for error in json.loads(document)["errors"]]
    except (ValueError, LookupError, TypeError, RecursionError):
        return []


def _mistake(error: Json) -> Diagnostic:
    file, line = error["file"], error["line"]
    place = Location(str(file) if file else None, line if type(line) is int else None)
    remedy = str(error.get("remedy", ""))
    message = str(error["message"]).removesuffix(f" {remedy}")
    return Diagnostic(str(error["code"]), message, remedy, place)
