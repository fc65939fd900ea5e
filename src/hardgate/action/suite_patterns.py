"""Expands the globs of the input `suites`, as no shell does that for an action."""

import glob
import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from hardgate.model.errors import refuse
from hardgate.store.git import Repository, split_paths
from hardgate.suite.finding import SUFFIXES


def expand_patterns(
    lines: Sequence[str], folder: Path, repository: Repository, baseline: str | None
) -> tuple[str, ...]:
    """The baseline's suites match too, or deleting a suite would go unnoticed."""
    folder = folder.resolve()
    patterns = [line for line in lines if glob.escape(line) != line]
    patterns = [line for line in patterns if not os.path.lexists(folder / line)]
    if not patterns:
        return tuple(lines)
    files = repository.list_files(repository.root, SUFFIXES)
    if baseline:
        names = split_paths(repository.git("ls-tree", "-rz", "--name-only", baseline))
        files += [repository.root / name for name in names if name.endswith(SUFFIXES)]
    holders = {p for file in files for p in file.parents if p.is_relative_to(repository.root)}
    paths = sorted({*files, *holders})
    expanded: list[str] = []
    for line in lines:
        expanded += _matching(line, folder, paths) if line in patterns else [line]
    return tuple(dict.fromkeys(expanded))


def _matching(pattern: str, folder: Path, paths: Sequence[Path]) -> list[str]:
    wanted = Path(os.path.normpath(os.path.join(glob.escape(str(folder)), pattern))).parts
    found = [os.path.relpath(path, folder) for path in paths if _fits(path.parts, wanted)]
    if not found:
        raise refuse(
            "bad_action_input",
            f"`{pattern}` in the input `suites` matches no suite.",
            "Write it from the working directory. `*` stays in one folder, and `**` spans any.",
        )
    return found


def _fits(parts: Sequence[str], wanted: Sequence[str]) -> bool:
    if not wanted:
        return not parts
    if wanted[0] == "**":
        return any(_fits(parts[skipped:], wanted[1:]) for skipped in range(len(parts) + 1))
    return bool(parts) and fnmatchcase(parts[0], wanted[0]) and _fits(parts[1:], wanted[1:])
