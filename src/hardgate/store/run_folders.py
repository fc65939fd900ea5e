"""Names a run, and makes its folder ready without touching anything that is not ours."""

import os
import shutil
import time
from pathlib import Path

from hardgate.clients.files import UNFINISHED
from hardgate.messages import Message, Name
from hardgate.model.errors import Location, refuse
from hardgate.store.runs import CASES, RUNS_FOLDER, SUMMARY

MARKDOWN, JUNIT, ARTIFACTS = "report.md", "junit.xml", "artifacts"
JOURNAL = "unfinished.jsonl"
_FILES = (SUMMARY, CASES, MARKDOWN, JUNIT)


def new_run() -> tuple[str, str]:
    """An id that sorts by time, and that time."""
    now = time.time()
    moment = time.gmtime(now)
    stamp = f"{time.strftime('%Y%m%d-%H%M%S', moment)}-{int(now % 1 * 1000):03}"
    return f"{stamp}{os.urandom(2).hex()}", time.strftime("%Y-%m-%dT%H:%M:%SZ", moment)


def make_folder(out: Path | None, root: Path, run_id: str) -> Path:
    folder = out or root / RUNS_FOLDER / run_id
    try:
        folder.mkdir(parents=True, exist_ok=True)
        present = set(os.listdir(folder))
        # An untracked report would make the next run's tree look edited.
        ignoring = folder.parent if out is None else None if present else folder
        if ignoring and not (ignoring / ".gitignore").exists():
            (ignoring / ".gitignore").write_bytes(b"*\n")
    except OSError as error:
        message = Message("store.unwritable", cause=str(error.strerror))
        raise refuse("unwritable", message, place=Location(str(folder))) from None
    foreign = sorted(present & {*_FILES, ARTIFACTS})
    if foreign and JOURNAL not in present and not _holds_a_run(folder):
        message = Message("store.foreign_file", file=Name(foreign[0]))
        raise refuse("not_a_run", message, place=Location(str(folder)))
    return folder


def clear(folder: Path, *, artifacts: bool) -> None:
    """The summary goes first: without it, nothing takes what is left for a finished run."""
    for name in _FILES:
        (folder / name).unlink(missing_ok=True)
    for left_by_a_kill in folder.glob(f".{'?' * 12}{UNFINISHED}"):
        left_by_a_kill.unlink(missing_ok=True)
    if artifacts:
        shutil.rmtree(folder / ARTIFACTS, ignore_errors=True)


def _holds_a_run(folder: Path) -> bool:
    try:
        with (folder / SUMMARY).open("rb") as summary:
            return summary.read(10) == b'{"format":' and (folder / CASES).exists()
    except OSError:
        return False
