"""Reads the history branch: `runs/COMMIT/ID/` holds a run's two files, gzipped."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from typing import IO, NamedTuple

from hardgate.clients.files import safe_name
from hardgate.messages import Message
from hardgate.model.errors import Diagnostic, InputError, Location, diagnose, refuse
from hardgate.model.limits import FILE_BYTES
from hardgate.model.report import Report
from hardgate.store.branch import Files, TreeEntry, list_entries, read_blobs
from hardgate.store.git import GitError, Repository
from hardgate.store.history_remote import BRANCH, fetch_from
from hardgate.store.remote import Remote, find_remote, is_commit_id
from hardgate.store.runs import CASES, SUMMARY, Run, parse_summary

SUMMARY_FILE, CASES_FILE = f"{SUMMARY}.gz", f"{CASES}.gz"
_MOMENT = "%Y-%m-%dT%H:%M:%SZ"
_PUBLISHING_SECONDS = 900
_RUNS = "runs"


class FoundRuns(NamedTuple):
    runs: list[Run]
    problems: list[Diagnostic]
    """Damaged runs, which are left out, and a fetch that failed."""


class Filed(NamedTuple):
    """One run's files on the branch."""

    folder: str
    summary: TreeEntry
    cases: TreeEntry | None

    @property
    def id(self) -> str:
        return self.folder.rpartition("/")[2]


def folder_of(report: Report) -> str:
    """Filed by commit, so that a baseline is found without reading other runs."""
    return f"{_RUNS}/{safe_name(report.candidate.commit or 'none')}/{safe_name(report.id)}"


def filed_runs(files: Files) -> list[Filed]:
    """Oldest first, as ids sort by time."""
    folders = (path.rpartition("/") for path in files if path.startswith(f"{_RUNS}/"))
    runs = [
        Filed(folder, files[f"{folder}/{name}"], files.get(f"{folder}/{CASES_FILE}"))
        for folder, _, name in folders
        if name == SUMMARY_FILE
    ]
    return sorted(runs, key=lambda run: (run.id, run.folder))


def can_be_baseline(report: Report) -> bool:
    """Whether a run measured all of exactly its commit, and that commit was no mere proposal."""
    origin = report.origin
    return (
        report.candidate.commit is not None
        and not report.candidate.dirty
        and not report.partial
        and report.command != "compare"
        and report.selection.regraded is None
        and origin.pull_request is None
        and not origin.event.startswith(("pull_request", "merge_group"))
    )


def read_history(
    repository: Repository, *, remote: str | None = None, fetch: bool = False
) -> FoundRuns:
    """The runs of the remote's branch as last fetched, and of the local branch, oldest first."""
    found = find_remote(repository, None if remote == "origin" else remote)
    runs, problems = [], []
    try:
        if fetch and found:
            fetch_from(found)
    except GitError as error:
        message = Message("store.not_fetched", cause=error.message)
        problems.append(diagnose("not_fetched", message, place=Location(BRANCH)))
    try:
        for run in open_runs(repository, _filed_here(repository, found, _RUNS)):
            if isinstance(run, Run):
                runs.append(run)
            else:
                problems.extend(run.diagnostics)
    except GitError as error:
        message = Message("store.damaged_history", cause=error.message)
        raise refuse("damaged_history", message, place=Location(BRANCH)) from None
    runs.sort(key=lambda run: (run.report.started_at, run.report.id))
    return FoundRuns(runs, problems)


def runs_of_commit(repository: Repository, commit: str) -> list[Run]:
    """Those that can serve as its baseline, newest first. Nothing is fetched."""
    return [run for run in runs_on(repository, commit) if can_be_baseline(run.report)]


def runs_on(repository: Repository, commit: str) -> list[Run]:
    """All that tested the commit and still have their cases, newest first."""
    if not is_commit_id(commit):
        return []
    runs = _newest_first(repository, f"{_RUNS}/{commit}")
    return [run for run in runs if run.report.candidate.commit == commit]


def recent_runs(repository: Repository, count: int) -> list[Run]:
    """The newest that can serve as a baseline and still have their cases."""
    whole = (run for run in _newest_first(repository, _RUNS) if can_be_baseline(run.report))
    return list(islice(whole, count))


def latest_run(repository: Repository, before: str | None = None) -> Run | None:
    """The newest whole run of the default branch that still has its cases, of those that ended
    before a time."""
    for run in _newest_first(repository, _RUNS):
        is_whole = run.report.origin.mainline and not run.report.partial
        if is_whole and (before is None or _ended_by(run.report, before)):
            return run
    return None


def _ended_by(report: Report, moment: str) -> bool:
    """With time to spare for its job to have published it."""
    try:
        taken = timedelta(seconds=report.duration + _PUBLISHING_SECONDS)
        return (datetime.strptime(report.started_at, _MOMENT) + taken).strftime(_MOMENT) < moment
    except (ValueError, OverflowError):
        return False


def open_runs(repository: Repository, filed: list[Filed]) -> Iterator[Run | InputError]:
    """One for each, in order: the run, or why it cannot be read."""
    for run, blob in zip(filed, read_blobs(repository, (r.summary for r in filed)), strict=True):
        where = f"{BRANCH}:{run.folder}"
        try:
            report = parse_summary(_unzip(blob, where), where)
        except InputError as error:
            yield error
            continue
        open_cases = partial(_open_cases, repository, run.cases) if run.cases else None
        yield Run(report=report, where=where, open_cases=open_cases)


def _filed_here(repository: Repository, remote: Remote | None, folder: str) -> list[Filed]:
    refs = [f"refs/heads/{BRANCH}", *([remote.tracking_ref(BRANCH)] if remote else [])]
    files: dict[str, TreeEntry] = {}
    for tip in set(repository.git("for-each-ref", "--format=%(objectname)", *refs).split()):
        files |= list_entries(repository, tip.decode(), folder)
    return filed_runs(files)


def _newest_first(repository: Repository, folder: str) -> Iterator[Run]:
    """Runs with cases. A damaged history only means that nothing can be reused."""
    with suppress(GitError):
        filed = _filed_here(repository, find_remote(repository), folder)
        whole = [run for run in reversed(filed) if run.cases]
        yield from (run for run in open_runs(repository, whole) if isinstance(run, Run))


def _open_cases(repository: Repository, entry: TreeEntry) -> IO[bytes]:
    zipped = io.BytesIO(repository.git("cat-file", "blob", entry.id))
    return io.BufferedReader(gzip.GzipFile(fileobj=zipped))


def _unzip(blob: bytes, where: str) -> bytes:
    cause: Message | str = Message("store.flaw.too_large", limit=FILE_BYTES)
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(blob)) as file:
            if len(summary := file.read(FILE_BYTES + 1)) <= FILE_BYTES:
                return summary
    except (OSError, EOFError, zlib.error) as error:
        cause = str(error)
    place = Location(f"{where}/{SUMMARY_FILE}")
    raise refuse("damaged_run", Message("store.not_unzipped", cause=cause), place=place)
