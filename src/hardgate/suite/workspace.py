"""Where a command looks for suites, which files it finds there, and what they are called."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from hardgate.messages import Message, Name
from hardgate.model.errors import Diagnostic, InputError, Location, diagnose, refuse
from hardgate.model.suite import SUFFIXES, Suite
from hardgate.store.git import Repository, find_repository

_NEVER_SEARCHED = frozenset({".git", ".hardgate", "node_modules", "__pycache__"})


class Workspace(NamedTuple):
    folder: Path
    """Where the command was given."""
    root: Path
    repository: Repository | None
    paths: tuple[Path, ...]
    """The suite files and folders that were asked for."""

    @property
    def here(self) -> str:
        is_inside = self.folder.is_relative_to(self.root)
        return os.path.relpath(self.folder, self.root) if is_inside else ""

    def find_suites(self) -> dict[Path, bool]:
        """Each suite file, and whether it was named and not found. Missing paths are left out."""
        found: dict[Path, bool] = {}
        for path in self.paths:
            if path.is_dir():
                for file in sorted(self.list_suites(path)):
                    found.setdefault(file, False)
            elif path.exists():
                found[path] = True
        return found

    def list_suites(self, folder: Path) -> Iterable[Path]:
        repository = self.repository if folder.is_relative_to(self.root) else None
        if repository and (folder == self.root or not repository.ignores(folder)):
            return repository.list_files(folder, SUFFIXES)
        return walk_files(folder, SUFFIXES)

    def missing(self, paths: Iterable[Path]) -> list[Diagnostic]:
        places = (Location(os.path.relpath(p, self.folder)) for p in paths if not p.exists())
        return [diagnose("missing_file", Message("suite.no_path"), place=at) for at in places]

    def no_suites(self) -> InputError:
        paths = [Name(os.path.relpath(path, self.folder)) for path in self.paths]
        return refuse("no_suites", Message("suite.no_suites", paths=paths))


class SelectedSuite(NamedTuple):
    suite: Suite
    named: bool
    """Its file was named, and not found in a folder."""


def open_workspace(folder: str | Path, paths: Sequence[str | Path]) -> Workspace:
    start = Path(folder).resolve()
    # A link to a suite file stays where it is: its cases lie beside the link.
    asked = tuple(
        p.resolve() if p.is_dir() else p.parent.resolve() / p.name
        for p in (start / path for path in paths)
    )
    asked = asked or (start,)
    anchor = next(p for p in (asked[0], *asked[0].parents) if p.is_dir())
    repository = find_repository(anchor)
    if repository:
        return Workspace(start, repository.root, repository, asked)
    return Workspace(start, start if anchor.is_relative_to(start) else anchor, None, asked)


def walk_files(folder: Path, suffixes: tuple[str, ...]) -> Iterable[Path]:
    """The files below a folder outside git, without environments and other repositories."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if name not in _NEVER_SEARCHED
            and not any(Path(parent, name, mark).exists() for mark in ("pyvenv.cfg", ".git"))
        ]
        yield from (Path(parent, name) for name in files if name.endswith(suffixes))


def default_name(path: Path) -> str:
    return path.stem.removesuffix(".eval")
