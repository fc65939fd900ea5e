"""Finds suite files, and reads their names without loading them."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from hardgate.formats.documents import load_document
from hardgate.model.errors import InputError
from hardgate.model.values import as_text

SUFFIXES = (".eval.yml", ".eval.yaml")
_NEVER_SEARCHED = frozenset({".git", ".hardgate", "node_modules", "__pycache__"})

ListFiles = Callable[[Path], Iterable[Path]]


def find_suites(paths: Sequence[Path], list_files: ListFiles) -> dict[Path, bool]:
    """Each suite file, and whether it was named rather than found. Missing paths are passed
    over."""
    found: dict[Path, bool] = {}
    for path in paths:
        if path.is_dir():
            for file in sorted(f for f in list_files(path) if f.name.endswith(SUFFIXES)):
                found.setdefault(file, False)
        elif path.exists():
            found[path] = True
    return found


def walk(folder: Path) -> Iterable[Path]:
    """The files below a folder outside git, without environments and other repositories."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if name not in _NEVER_SEARCHED
            and not any(Path(parent, name, mark).exists() for mark in ("pyvenv.cfg", ".git"))
        ]
        yield from (Path(parent, name) for name in files if name.endswith(SUFFIXES))


def default_name(path: Path) -> str:
    return path.stem.removesuffix(".eval")


def peek_name(path: Path) -> str | None:
    """None where the file cannot be parsed."""
    try:
        document = load_document(path, path.name)
    except InputError:
        return None
    if not isinstance(document, dict):
        return None
    return as_text(document["name"]) if "name" in document else default_name(path)
