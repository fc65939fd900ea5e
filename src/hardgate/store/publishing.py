"""Adds a run to the history branch, and drops what no longer fits its limits."""

import gzip
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from hardgate.messages import Message, Name, using_language
from hardgate.model import codec
from hardgate.model.errors import Location, refuse
from hardgate.model.limits import MEGABYTE
from hardgate.model.report import Report
from hardgate.model.values import digest
from hardgate.store.branch import Files, Update, store_files, store_text, update_branch
from hardgate.store.dropped import dropped_commits, off_mainline
from hardgate.store.git import Repository
from hardgate.store.history import (
    CASES_FILE,
    SUMMARY_FILE,
    Filed,
    can_be_baseline,
    filed_runs,
    folder_of,
    open_runs,
)
from hardgate.store.history_remote import BRANCH
from hardgate.store.remote import Remote
from hardgate.store.runs import Run
from hardgate.store.shown_runs import shown_runs

_LARGEST_FILE = 95 * MEGABYTE  # GitHub refuses a push that holds a file over 100 MB.
_README = """# Hardgate history

`hardgate publish` writes this branch: one folder a run, under `runs/COMMIT/`. It replaces the
branch's commits when it drops old runs, so base no work on it.
"""
_MOST_SUMMARIES = 2000


class Retention(NamedTuple):
    keep: int = 50
    """How many runs keep their cases, beside the baselines in use."""
    max_bytes: int = 50 * MEGABYTE


class Publication(Struct, frozen=True, kw_only=True):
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
    new_files, readme = _store(repository, run, limits), store_text(repository, _README)

    def add(before: Files) -> Update:
        files = {"README.md": readme, **before}
        if not _already_there(repository, before, run):
            files |= new_files
        kept = _retained(repository, remote, files, limits)
        return Update(kept, f"Add run {run.report.id}", forget_past=len(kept) < len(files))

    updated = update_branch(repository, remote, BRANCH, add, whole=True)
    filed = filed_runs(updated.after)
    return Publication(
        id=run.report.id,
        branch=BRANCH,
        remote=remote.name if remote else None,
        added=not _already_there(repository, updated.before, run),
        has_cases=f"{folder_of(run.report)}/{CASES_FILE}" in updated.after,
        runs=len(filed),
        runs_with_cases=sum(each.cases is not None for each in filed),
        size=sum(each.summary.size + (each.cases.size if each.cases else 0) for each in filed),
        warning=Message("store.cannot_drop", branch=Name(BRANCH)) if updated.past_kept else None,
    )


def _store(repository: Repository, run: Run, limits: Retention) -> Files:
    with tempfile.TemporaryDirectory(prefix="hardgate-") as scratch:
        summary, cases = Path(scratch, SUMMARY_FILE), Path(scratch, CASES_FILE)
        with using_language("en"):  # The branch is shared, whoever publishes to it.
            _zip(summary, [codec.dump_record(run.report)])
        for _ in run.cases():  # Raises where the run is damaged.
            pass
        _zip(cases, (line for _, line in run.case_lines()))
        fits = cases.stat().st_size <= min(limits.max_bytes - summary.stat().st_size, _LARGEST_FILE)
        paths = [summary, cases] if fits else [summary]
        names = (f"{folder_of(run.report)}/{path.name}" for path in paths)
        return dict(zip(names, store_files(repository, paths), strict=True))


def _zip(path: Path, lines: Iterable[bytes]) -> None:
    with gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as file:
        for line in lines:
            file.write(line + b"\n")


def _already_there(repository: Repository, files: Files, run: Run) -> bool:
    """A damaged copy does not count, and so is replaced."""
    namesakes = [filed for filed in filed_runs(files) if filed.folder == folder_of(run.report)]
    stored = next(open_runs(repository, namesakes), None)
    if isinstance(stored, Run) and stored.report != run.report:
        message = Message("store.run_id_taken", run=Name(run.report.id))
        raise refuse("run_id_taken", message, place=Location(run.where))
    return isinstance(stored, Run)


def _retained(
    repository: Repository, remote: Remote | None, files: Files, limits: Retention
) -> Files:
    filed = filed_runs(files)
    whole = [each for each in filed if each.cases]
    opened = zip(whole, open_runs(repository, whole), strict=True)
    reports = {each.folder: run.report for each, run in opened if isinstance(run, Run)}
    if _has_gone_back(list(reports.values())):
        gone = dropped_commits(reports.values(), repository, remote)
        reports |= {
            key: off_mainline(r) for key, r in reports.items() if r.candidate.commit in gone
        }
    kept = choose_kept(filed, reports, limits)
    dropped = {f"{each.folder}/{CASES_FILE}" for each in filed if each.folder not in kept.whole}
    dropped |= {f"{e.folder}/{SUMMARY_FILE}" for e in filed if e.folder not in kept.summaries}
    return {path: entry for path, entry in files.items() if path not in dropped}


def _has_gone_back(oldest_first: Sequence[Report]) -> bool:
    """Whether the default branch's last run is of an older commit. Only then is git asked why."""
    dates = [report.ordered_at for report in oldest_first if report.origin.mainline]
    return bool(dates) and dates[-1] < max(dates)


@dataclass
class Kept:
    whole: set[str] = field(default_factory=set)
    summaries: set[str] = field(default_factory=set)
    """Both hold folders. This one includes the whole runs."""
    used: int = 0

    def take(self, runs: Iterable[Filed], *, cases: bool, limit: int | None) -> bool:
        """Keeps each run that fits. Whether all did."""
        all_fit = True
        for run in runs:
            size = 0 if run.folder in self.summaries else run.summary.size
            if cases and run.cases and run.folder not in self.whole:
                size += run.cases.size
            if size and limit is not None and self.used + size > limit:
                all_fit = False
                continue
            self.used += size
            self.summaries.add(run.folder)
            if cases:
                self.whole.add(run.folder)
        return all_fit

    def take_summaries(self, newest_first: Sequence[Filed], limit: int) -> None:
        for run in newest_first[:_MOST_SUMMARIES]:
            if not self.take([run], cases=False, limit=limit):
                return


def choose_kept(runs: Sequence[Filed], reports: Mapping[str, Report], limits: Retention) -> Kept:
    """Which runs stay whole, and which as summaries. `runs` are oldest first; `reports` has those
    with cases and a readable summary, by folder.

    Only the default branch's newest baselines may take the total past `max_bytes`."""
    kept = Kept()
    baselines = _baselines(runs, reports)
    kept.take(_mainline_baselines(baselines, reports), cases=True, limit=None)
    by_folder = {run.folder: run for run in runs}
    kept.take(map(by_folder.__getitem__, shown_runs(reports)), cases=True, limit=limits.max_bytes)
    newest_first = runs[::-1]
    recent = [run for run in newest_first if run.cases][: limits.keep]
    kept.take(newest_first[:1], cases=False, limit=None)
    # Trends outlive cases, but cannot crowd them out.
    kept.take_summaries(newest_first, min(limits.max_bytes, kept.used + limits.max_bytes // 2))
    for run in recent:
        report = reports.get(run.folder)
        if report and report.baseline and not report.origin.mainline:
            in_use = baselines.get(report.baseline.commit or "", [])
            kept.take(in_use, cases=True, limit=limits.max_bytes)
        kept.take([run], cases=True, limit=limits.max_bytes)
    kept.take_summaries(newest_first, limits.max_bytes)
    return kept


def _baselines(runs: Sequence[Filed], reports: Mapping[str, Report]) -> dict[str, list[Filed]]:
    """By commit: the newest run of each job that can serve as its baseline."""
    newest: dict[str, dict[str, Filed]] = {}
    for run in runs:
        report = reports.get(run.folder)
        if report and can_be_baseline(report):
            newest.setdefault(report.candidate.commit or "", {})[_job(report)] = run
    return {commit: list(jobs.values()) for commit, jobs in newest.items()}


def _job(report: Report) -> str:
    """Vars are left out, as a date among them would make each night's run a job of its own."""
    return digest([report.label, report.platform, sorted(suite.name for suite in report.suites)])


def _mainline_baselines(
    baselines: Mapping[str, list[Filed]], reports: Mapping[str, Report]
) -> list[Filed]:
    """Those of the default branch's newest commit: an old commit's job may be run again later."""
    ranked = [
        (report.ordered_at, run.id, commit)
        for commit, runs in baselines.items()
        for run in runs
        if (report := reports[run.folder]).origin.mainline
    ]
    return baselines[max(ranked)[2]] if ranked else []
