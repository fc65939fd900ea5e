"""The runs that a report is made from: those named, else the history, else the local ones."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

from hardgate.model.errors import Diagnostics, InputError
from hardgate.store.git import find_repository
from hardgate.store.history import FoundRuns, read_history
from hardgate.store.runs import CASES, RUNS_FOLDER, SUMMARY, open_run


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="*", type=Path, metavar="RUN")
    parser.add_argument("--remote", metavar="NAME")
    parser.add_argument("--no-fetch", action="store_true")


def gather_runs(arguments: argparse.Namespace, *, with_history: bool = False) -> FoundRuns:
    named = arguments.runs
    found = _open(run_folders(named))
    if named and not found.runs:
        raise InputError(found.problems)
    if named and not with_history:
        return found
    folder = Path.cwd()
    repository = find_repository(folder)
    if repository:
        history = read_history(repository, remote=arguments.remote, fetch=not arguments.no_fetch)
        found = FoundRuns(found.runs + history.runs, found.problems + history.problems)
    if found.runs:
        return found
    local = _open(_runs_inside((repository.root if repository else folder) / RUNS_FOLDER))
    return FoundRuns(local.runs, found.problems + local.problems)


def run_folders(named: Sequence[Path]) -> list[Path]:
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
