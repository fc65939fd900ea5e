"""For the commands that start from stored runs: finding those, and deciding on them again."""

import argparse
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from hardgate.decision.conclusion import conclude
from hardgate.engine.journal import Journal
from hardgate.messages import Message
from hardgate.model.errors import Diagnostics, InputError, Location, refuse
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.report.outputs import Finished, write_outputs
from hardgate.report.site.points import suites_in
from hardgate.report.site.series import newest_mainline
from hardgate.store import run_folders
from hardgate.store.dropped import dropped_commits, off_mainline
from hardgate.store.git import find_repository
from hardgate.store.history import FoundRuns, read_history
from hardgate.store.remote import find_remote
from hardgate.store.runs import CASES, RUNS_FOLDER, SUMMARY, Run, open_run
from hardgate.suite.workspace import open_workspace


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="*", type=Path, metavar="RUN")
    parser.add_argument("--remote", metavar="NAME")
    parser.add_argument("--no-fetch", action="store_true")


def gather_runs(arguments: argparse.Namespace, *, with_history: bool = False) -> FoundRuns:
    """Those named, else the history, else the local ones. A run of a commit that the default
    branch has dropped no longer counts as one of that branch."""
    runs, problems = _gathered(arguments, with_history=with_history)
    repository = find_repository(Path.cwd())
    is_offline = arguments.no_fetch or any(one.code == "not_fetched" for one in problems)
    may_ask = (with_history or not arguments.runs) and not is_offline
    remote = find_remote(repository, arguments.remote) if repository and may_ask else None
    dropped = dropped_commits((run.report for run in runs), repository, remote)

    def placed(run: Run) -> Run:
        is_dropped = run.report.candidate.commit in dropped
        return replace(run, report=off_mainline(run.report)) if is_dropped else run

    return FoundRuns(list(map(placed, runs)), problems)


def _gathered(arguments: argparse.Namespace, *, with_history: bool) -> FoundRuns:
    named = arguments.runs
    found = _open(folders_of(named))
    if named and not found.runs:
        raise InputError(found.problems)
    if named and not with_history:
        return found
    _, root, repository, _ = open_workspace(".", ())
    if repository:
        history = read_history(repository, remote=arguments.remote, fetch=not arguments.no_fetch)
        found = FoundRuns(found.runs + history.runs, found.problems + history.problems)
    if found.runs:
        return found
    local = _open(_runs_inside(root / RUNS_FOLDER))
    return FoundRuns(local.runs, found.problems + local.problems)


def deleted_files(runs: Sequence[Run]) -> frozenset[str]:
    """The suite files that the default branch has dropped, where this clone can tell. A run that
    had no baseline does not record a deletion."""
    newest = newest_mainline([run.report for run in runs])
    repository = find_repository(Path.cwd())
    commit = repository and newest and repository.resolve(newest.candidate.commit or "")
    listing = repository and commit and repository.ask("ls-tree", "-rz", "--name-only", commit)
    if not listing:
        return frozenset()
    files = {suite.file for run in runs for suite in suites_in(run.report)}
    tracked = set(listing.split("\0"))
    # A file in a submodule or behind a link is not listed, but a folder above it is.
    return frozenset(
        file
        for file in files
        if not file.startswith(("/", "../"))
        and tracked.isdisjoint((file, *map(str, PurePosixPath(file).parents)))
    )


def runs_at_hand() -> list[Run]:
    """The local ones and the history as last fetched, as far as they can be read."""
    _, root, repository, _ = open_workspace(".", ())
    runs = _open(_runs_inside(root / RUNS_FOLDER)).runs
    with suppress(InputError):
        runs += read_history(repository).runs if repository else []
    return runs


def folders_of(named: Sequence[Path]) -> list[Path]:
    """A path that was never a run is a slip of the hand, and no damage to pass over."""
    folders, diagnostics = [], Diagnostics()
    for path in named:
        is_run = (path / SUMMARY).exists() or (path / CASES).exists()
        inside = [path] if is_run else _runs_inside(path)
        if not inside:
            with diagnostics.catching():
                open_run(path)
        folders += inside or [path]
    diagnostics.raise_any()
    return folders


def decide_stored(
    draft: Report,
    cases: Iterable[CaseReport],
    *,
    sources: Sequence[Run],
    out: Path | None,
    baselines: Iterable[CaseReport] = (),
) -> Finished:
    """Decides on stored results, and writes that as a run of its own.

    `baselines` give the earlier result of cases that come without one. Whole results
    pass through the disk, so memory stays flat."""
    if out and any(out.resolve() == Path(run.where).resolve() for run in sources):
        raise refuse("usage", Message("commands.out_is_read"), place=Location(str(out)))
    workspace = open_workspace(".", ())
    run_id, _ = run_folders.new_run()
    folder = run_folders.make_folder(out, workspace.root, run_id)
    journal = Journal(folder)
    try:
        journal.begin({})
        run_folders.clear(folder, artifacts=True)
        for case in baselines:
            journal.add(("baseline", case.suite, case.id), case.result)
        briefs = []
        for case in cases:
            journal.add(("candidate", case.suite, case.id), case.result)
            if case.baseline:
                journal.add(("baseline", case.suite, case.id), case.baseline)
            before = journal.brief(("baseline", case.suite, case.id))
            briefs.append(replace(case, result=case.result.brief(), baseline=before))
        briefs.sort(key=lambda case: case.position)
        conclusion = conclude(replace(draft, id=run_id), briefs, here=workspace.here)
        return write_outputs(folder, conclusion, journal.case_lines(conclusion.cases))
    finally:
        journal.discard()
        journal.close()


def _runs_inside(folder: Path) -> list[Path]:
    return sorted(summary.parent for summary in folder.glob(f"*/{SUMMARY}"))


def _open(folders: Iterable[Path]) -> FoundRuns:
    found = FoundRuns([], [])
    for folder in folders:
        try:
            found.runs.append(open_run(folder))
        except InputError as error:
            found.problems.extend(error.diagnostics)
    return found
