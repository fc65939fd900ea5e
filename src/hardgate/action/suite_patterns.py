"""Expands the globs of the input `suites`, as no shell does that for an action."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

from hardgate.messages import Message, Name
from hardgate.model.errors import refuse
from hardgate.model.suite import SUFFIXES
from hardgate.store.branch import list_entries
from hardgate.store.git import Repository

_END = "/\0"
"""Ends both the pattern and the path, or a pattern would also match all below a folder, and so
name its `on_demand` suites."""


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
        names = list_entries(repository, baseline, sizes=False)
        files += [repository.root / name for name in names if name.endswith(SUFFIXES)]
    parents = {p for file in files for p in file.parents if p.is_relative_to(repository.root)}
    paths = sorted({*files, *parents})
    expanded: list[str] = []
    for line in lines:
        expanded += _matching(line, folder, paths) if line in patterns else [line]
    return tuple(dict.fromkeys(expanded))


def _matching(line: str, folder: Path, paths: Sequence[Path]) -> list[str]:
    try:
        regex = _compile(line, folder)
        found = [os.path.relpath(p, folder) for p in paths if regex.search(f"{p}{_END}"[1:])]
    except (re.error, ValueError):
        found = []
    if not found:
        raise refuse("bad_action_input", Message("action.no_match", pattern=Name(line)))
    return found


def _compile(line: str, folder: Path) -> re.Pattern[str]:
    # Unlike git's patterns, a glob takes a backslash and the `^` of `[^a]` as they stand.
    literal = line.replace("\\", "\\\\").replace("[^", "[\0^")
    whole = os.path.normpath(os.path.join(GitIgnoreBasicPattern.escape(str(folder)), literal))
    regex, _ = GitIgnoreBasicPattern.pattern_to_regex(whole + _END)
    # pathspec lets `[!a]` match a slash.
    return re.compile(re.sub(r"\[\^(?!/)", "(?!/)[^", str(regex)))
