"""What is known of a project when its tests are looked for, and what a search gives."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from hardgate.commands.lock_files import Install
from hardgate.messages import Message
from hardgate.store.git import Repository

SUITES_FOLDER = "evals"
REPORT_SUFFIX = ".junit.xml"
_NOT_OWN = frozenset({"node_modules", "site-packages", "__pycache__"})
_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "__mocks__", "__snapshots__"})
_MOST_NAMED = 4


class FoundTests(NamedTuple):
    runner: str
    command: Sequence[str] = ()
    """From the project's folder. Empty where the tests cannot be run yet."""
    guarded: Sequence[str] = ()
    """Globs, from the project's folder."""
    setup: Sequence[Sequence[str]] = ()
    """What it needs besides the lock files' installs."""
    env: Mapping[str, str] = {}
    steps: Sequence[Message] = ()
    """What the user must do."""


class Project(NamedTuple):
    folder: Path
    root: Path
    files: Sequence[PurePosixPath]
    installs: Sequence[Install]

    def text(self, name: str | PurePosixPath) -> str:
        """Enough to search for a word in it. Empty where it cannot be read."""
        try:
            return (self.folder / name).read_text("utf-8-sig", "replace")
        except OSError:
            return ""

    def at_top(self, pattern: str) -> list[str]:
        return [str(file) for file in self.files if re.fullmatch(pattern, str(file))]

    def globs(self, files: Iterable[PurePosixPath], kind: str) -> list[str]:
        """The test folders that hold these files, and a glob for the others. `kind` matches the
        part of a file's name that others of its kind share."""
        folders, loose = dict[str, set[str]](), set[str]()
        for file in files:
            parts = file.parent.parts
            depth = next((n for n, part in enumerate(parts, 1) if part in _TEST_FOLDERS), 0)
            if depth:
                folders.setdefault(parts[depth - 1], set()).add("/".join(parts[:depth]))
            else:
                loose.add(f"**/{_glob_of(file.name, kind)}")
        return [*_folder_globs(folders), *sorted(loose)]


def report_of(runner: str) -> str:
    return f"{SUITES_FOLDER}/{runner}{REPORT_SUFFIX}"


def list_files(folder: Path, repository: Repository | None) -> list[PurePosixPath]:
    """Without hidden folders and installed packages."""
    if not folder.is_dir():
        return []
    paths = repository.list_files(folder) if repository else sorted(_walk(folder))
    files = (PurePosixPath(path.relative_to(folder)) for path in paths)
    return [file for file in files if all(map(_is_own, file.parent.parts))]


def _is_own(folder: str) -> bool:
    return not (folder.startswith(".") or folder in _NOT_OWN)


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [n for n in folders if _is_own(n) and not Path(parent, n, ".git").exists()]
        yield from (Path(parent, name) for name in files)


def _glob_of(name: str, kind: str) -> str:
    found = re.search(kind, name)
    if found is None or found[0] == name:
        return name
    return f"*{found[0]}" if found.start() else f"{found[0]}*{PurePosixPath(name).suffix}"


def _folder_globs(folders: Mapping[str, set[str]]) -> Iterator[str]:
    for name, paths in sorted(folders.items()):
        is_plain = not any(re.search(r"[][*?\\]", path) for path in paths)
        named = is_plain and len(paths) <= _MOST_NAMED and not name.startswith("__")
        yield from (f"{path}/**" for path in (sorted(paths) if named else [f"**/{name}"]))
