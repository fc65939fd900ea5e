"""What git ignores in the candidate's tree, and the baseline's checkout does not have."""

import os
from pathlib import Path
from typing import NamedTuple

from hardgate.baseline.suites import BaselineTree
from hardgate.model.lazy_patterns import lazy_pattern

_MOST_PATHS = 50
_CACHE = lazy_pattern(r"(^|/)(\.hardgate|__pycache__|\.\w*_?cache|\.DS_Store)(/|$)")
_TOOLS = frozenset({".venv", "venv", "node_modules", ".idea", ".vscode", ".coverage", "coverage"})
"""Many files name these, whether or not the program needs them."""
_NOT_CODE = ("*ignore", "*.md", "*.rst", "*.toml", "*.lock", "*-lock.json", ".github")


class Lacking(NamedTuple):
    paths: tuple[str, ...] = ()
    """Those that its code names come first."""
    is_needed: bool = False
    """Its code names one."""


def lacking(tree: BaselineTree | None) -> Lacking:
    """Ask once `setup` has run, since that may make them."""
    if tree is None or tree.candidate.repository is None:
        return Lacking()
    ours = tree.candidate.repository
    ignored = ours.ask("ls-files", "-z", "-oi", "--exclude-standard", "--directory") or ""
    names = (name.rstrip("/") for name in ignored.split("\0") if name)
    missing = {n for n in names if not (_CACHE.search(n) or os.path.lexists(tree.root / n))}
    outermost = (n for n in missing if missing.isdisjoint(map(str, Path(n).parents)))
    paths = sorted(outermost, key=lambda name: (name.count("/"), name))[:_MOST_PATHS]
    named = _named_in(tree, {Path(path).name for path in paths} - _TOOLS)
    paths.sort(key=lambda path: Path(path).name not in named)
    return Lacking(tuple(paths), bool(named))


def _named_in(tree: BaselineTree, names: set[str]) -> set[str]:
    if not names:
        return set()
    patterns = (f"-e{name}" for name in sorted(names))
    others = (f":(exclude){pattern}" for pattern in _NOT_CODE)
    found = tree.repository.ask("grep", "-IFwoh", "--no-color", *patterns, "--", *others)
    return set((found or "").split("\n")) & names
