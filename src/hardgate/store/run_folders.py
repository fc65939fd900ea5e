"""Names a run, and makes its folder ready without touching anything that is not ours."""

import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hardgate.clients.files import UNFINISHED
from hardgate.messages import Message, Name
from hardgate.model.errors import InputError, Location, refuse
from hardgate.store.runs import CASES, RUNS_FOLDER, SUMMARY, open_run

MARKDOWN, JUNIT, ARTIFACTS = "report.md", "junit.xml", "artifacts"
JOURNAL = "unfinished.jsonl"
SITE_MANIFEST = "hardgate-site.json"
"""No leading dot: an uploaded artifact loses such files."""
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


def is_among(folder: Path, runs: Sequence[Path]) -> bool:
    """A run is named by its folder, or by the summary in it."""
    folders = (path.parent if path.name == SUMMARY else path for path in runs)
    return os.path.realpath(folder) in map(os.path.realpath, folders)


def withdraw(folder: Path, read: Sequence[Path]) -> None:
    """Removes a finished run, so that it cannot pass for the work of a command that fails. One
    that the command reads stays, and so does a journal, which can still be resumed."""
    if not is_among(folder, read) and _holds_a_run(folder):
        clear(folder, artifacts=not (folder / JOURNAL).exists())


def withdraw_joined(folder: Path, read: Sequence[Path]) -> None:
    """`join` also reads the shards inside a folder that it is given."""
    if is_among(folder / "..", read):
        with suppress(InputError):
            if open_run(folder).report.selection.shard is None:
                withdraw(folder, read)
    else:
        withdraw(folder, read)


def withdraw_comparisons(folder: Path, read: Sequence[Path]) -> None:
    """With several candidates, each comparison has a numbered folder inside."""
    withdraw(folder, read)
    for inner in folder.glob("[0-9]*"):
        with suppress(InputError):
            if inner.name.isdigit() and open_run(inner).report.command == "compare":
                withdraw(inner, read)


def is_output(path: str) -> bool:
    """Whether it is a part of some run, or the folder of a site."""
    folder, name = os.path.split(path)
    if name in (*_FILES, ARTIFACTS, JOURNAL) or name.endswith(UNFINISHED):
        return os.path.exists(os.path.join(folder, JOURNAL)) or _holds_a_run(Path(folder))
    return os.path.exists(os.path.join(path, SITE_MANIFEST))


def _holds_a_run(folder: Path) -> bool:
    try:
        with (folder / SUMMARY).open("rb") as summary:
            return summary.read(10) == b'{"format":' and (folder / CASES).exists()
    except OSError:
        return False
