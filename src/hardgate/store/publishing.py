"""Adds a run to the history branch."""

import gzip
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hardgate.messages import Message, Name, using_language
from hardgate.model import codec
from hardgate.model.errors import Location, refuse
from hardgate.model.limits import MEGABYTE
from hardgate.store.branch import Entry, Update, store_files, store_text, update_branch
from hardgate.store.git import Repository
from hardgate.store.history import (
    BRANCH,
    CASES_FILE,
    SUMMARY_FILE,
    filed_runs,
    folder_of,
    open_runs,
)
from hardgate.store.remote import Remote
from hardgate.store.retention import Retention, choose_kept
from hardgate.store.runs import Run

_LARGEST_FILE = 95 * MEGABYTE  # GitHub refuses a push that holds a file over 100 MB.
_README = """# Hardgate history

`hardgate publish` writes this branch: one folder a run, under `runs/COMMIT/`. It replaces the
branch's commits when it drops old runs, so base no work on it.
"""


@dataclass(frozen=True, kw_only=True, slots=True)
class Publication:
    id: str
    branch: str
    remote: str | None
    added: bool
    """False where the history already had the run."""
    has_cases: bool
    """False where the limits left room for its summary alone."""
    runs: int
    runs_with_cases: int
    size: int
    """Of all runs, in bytes."""
    warning: Message | None = None


def publish_run(
    repository: Repository, run: Run, remote: Remote | None, limits: Retention
) -> Publication:
    """Raises GitError where the branch cannot be written."""
    folder, new_files = folder_of(run.report), _store(repository, run, limits)
    readme = store_text(repository, _README)
    final: dict[str, Entry] = {}
    added = False

    def add(files: dict[str, Entry]) -> Update:
        nonlocal final, added
        added = not _already_there(repository, files, run)
        if added:
            files |= {f"{folder}/{name}": entry for name, entry in new_files.items()}
        files.setdefault("README.md", readme)
        final = _retained(repository, files, limits)
        return Update(final, f"Add run {run.report.id}", forget_past=len(final) < len(files))

    updated = update_branch(repository, remote, BRANCH, add, whole=True)
    filed = filed_runs(final)
    return Publication(
        id=run.report.id,
        branch=BRANCH,
        remote=remote.name if remote else None,
        added=added,
        has_cases=f"{folder}/{CASES_FILE}" in final,
        runs=len(filed),
        runs_with_cases=sum(each.cases is not None for each in filed),
        size=sum(each.summary.size + (each.cases.size if each.cases else 0) for each in filed),
        warning=Message("store.cannot_drop", branch=Name(BRANCH)) if updated.past_kept else None,
    )


def _store(repository: Repository, run: Run, limits: Retention) -> dict[str, Entry]:
    with tempfile.TemporaryDirectory(prefix="hardgate-") as scratch:
        summary, cases = Path(scratch, SUMMARY_FILE), Path(scratch, CASES_FILE)
        with using_language("en"):  # The branch is shared, whoever publishes to it.
            _zip(summary, [codec.dump_record(run.report)])
        for _ in run.cases():  # Raises where the run is damaged.
            pass
        _zip(cases, (line for _, line in run.case_lines()))
        fits = cases.stat().st_size <= min(limits.max_bytes - summary.stat().st_size, _LARGEST_FILE)
        paths = [summary, cases] if fits else [summary]
        return dict(zip((p.name for p in paths), store_files(repository, paths), strict=True))


def _zip(path: Path, lines: Iterable[bytes]) -> None:
    with gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as file:
        for line in lines:
            file.write(line + b"\n")


def _already_there(repository: Repository, files: dict[str, Entry], run: Run) -> bool:
    namesakes = [filed for filed in filed_runs(files) if filed.folder == folder_of(run.report)]
    for stored in open_runs(repository, namesakes):
        if isinstance(stored, Run) and stored.report != run.report:
            message = Message("store.run_id_taken", run=Name(run.report.id))
            raise refuse("run_id_taken", message, place=Location(run.where))
        return isinstance(stored, Run)
    return False


def _retained(
    repository: Repository, files: dict[str, Entry], limits: Retention
) -> dict[str, Entry]:
    filed = filed_runs(files)
    whole = [each for each in filed if each.cases]
    opened = zip(whole, open_runs(repository, whole), strict=True)
    reports = {each.folder: run.report for each, run in opened if isinstance(run, Run)}
    kept = choose_kept(filed, reports, limits)
    dropped = {f"{each.folder}/{CASES_FILE}" for each in filed if each.folder not in kept.whole}
    dropped |= {f"{e.folder}/{SUMMARY_FILE}" for e in filed if e.folder not in kept.summaries}
    return {path: entry for path, entry in files.items() if path not in dropped}
