"""Installs the input `plugins`, and leaves the checkout as it was."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from hardgate.action.installer import Installer
from hardgate.store.git import Repository, split_paths

_LINE = re.compile(r"(?:(-e|--editable|-r|--requirement)[ =]+)?(.*?)(\[.*\])?\s*(;.*?)?(?:\s#.*)?")
"""An option, a name or path, extras, a marker and a comment."""


def install_plugins(
    installer: Installer, lines: Sequence[str], folder: Path, repository: Repository
) -> None:
    before = _untracked(repository)
    try:
        installer.install_plugins([_requirement(line, folder) for line in lines])
    finally:
        # setuptools builds in the source folder. A run on a changed checkout is no baseline.
        for path in _untracked(repository) - before:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()


def _requirement(line: str, folder: Path) -> str:
    """Makes a path absolute. pip would look a bare folder name up in the index, where it may be a
    stranger's package."""
    found = _LINE.fullmatch(line)
    assert found, "every part is optional"
    option, name, extras, marker = found.groups("")
    path = folder / name
    if option in ("-r", "--requirement"):
        return f"-r {path.resolve().as_uri()}"
    if any(map(os.path.isfile, (path, path / "pyproject.toml", path / "setup.py"))):
        return f"{path.resolve().as_uri()}{extras} {marker}"
    return line


def _untracked(repository: Repository) -> set[Path]:
    """Ignored files too."""
    names = split_paths(repository.git("ls-files", "-z", "--others", "--directory"))
    return {repository.root / name for name in names}
