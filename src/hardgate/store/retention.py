"""Which runs the history keeps whole, which as summaries, and which not at all."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hardgate.model.limits import MEGABYTE
from hardgate.model.report import Report
from hardgate.model.values import digest
from hardgate.store.history import Filed, can_be_baseline

DEFAULT_KEEP = 50
DEFAULT_MAX_BYTES = 50 * MEGABYTE
SUMMARIES = 2000


class Retention(NamedTuple):
    keep: int = DEFAULT_KEEP
    """How many runs keep their cases, beside the baselines in use."""
    max_bytes: int = DEFAULT_MAX_BYTES


class Kept(NamedTuple):
    whole: frozenset[str]
    summaries: frozenset[str]
    """Both hold folders. This one includes the whole runs."""


def choose_kept(runs: Sequence[Filed], reports: Mapping[str, Report], limits: Retention) -> Kept:
    """`runs` are oldest first; `reports` has those with cases and a readable summary, by folder.

    Only the default branch's newest baselines may take the total past `max_bytes`."""
    room = _Room()
    baselines = _baselines(runs, reports)
    room.take(_mainline_baselines(baselines, reports), cases=True, limit=None)
    newest_first = runs[::-1]
    recent = [run for run in newest_first if run.cases][: limits.keep]
    room.take(newest_first[:1], cases=False, limit=None)
    # Trends outlive cases, but cannot crowd them out.
    room.take_summaries(
        newest_first, limit=min(limits.max_bytes, room.used + limits.max_bytes // 2)
    )
    for run in recent:
        report = reports.get(run.folder)
        if report and report.baseline and not report.origin.mainline:
            in_use = baselines.get(report.baseline.commit or "", [])
            room.take(in_use, cases=True, limit=limits.max_bytes)
        room.take([run], cases=True, limit=limits.max_bytes)
    room.take_summaries(newest_first, limit=limits.max_bytes)
    return Kept(frozenset(room.whole), frozenset(room.summaries))


class _Room:
    def __init__(self) -> None:
        self.whole: set[str] = set()
        self.summaries: set[str] = set()
        self.used = 0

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
        for run in newest_first[:SUMMARIES]:
            if not self.take([run], cases=False, limit=limit):
                return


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
        (report.candidate.committed_at or "", run.id, commit)
        for commit, runs in baselines.items()
        for run in runs
        if (report := reports[run.folder]).origin.mainline
    ]
    return baselines[max(ranked)[2]] if ranked else []
