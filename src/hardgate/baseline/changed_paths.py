"""Every path under which a program could meet a change: behind links, and inside submodules."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from hardgate.baseline.suites import BaselineTree
from hardgate.clients.files import shown_path
from hardgate.store.git import split_paths

_MOST_PATHS = 100_000


def changed_paths(tree: BaselineTree) -> frozenset[str]:
    roots, found = (tree.root, tree.candidate.root), set[str]()
    fresh = {*tree.trees.changes.paths, *_edited_submodules(tree)}
    links = {
        (name, shown_path((root / name).parent / os.readlink(root / name), root))
        for root in roots
        for name in ({*tree.trees.baseline_files, *fresh} if fresh else ())
        if os.path.islink(root / name)
    }
    # Each path comes with the links' targets that it has passed, since links can form a ring.
    waiting = deque((path, frozenset[str]()) for name in fresh for path in _whole(roots, name))
    while waiting and len(found) < len(fresh) + _MOST_PATHS:
        path, passed = waiting.popleft()
        for link, target in () if path in found else links:
            if lies_in(target, path) and target not in passed:
                waiting += ((each, passed | {target}) for each in _whole(roots, link))
            elif lies_in(path, target):
                is_ring = target in passed or lies_in(link, target)
                waiting.append((link if is_ring else link + path[len(target) :], passed | {target}))
        found.add(path)
    # Past the limit, every link counts as changed.
    return frozenset({*found, *fresh, *(link for link, _ in links if waiting)})


def lies_in(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")


def _edited_submodules(tree: BaselineTree) -> list[str]:
    """Their uncommitted edits are in no commit that could be compared."""
    repository = tree.candidate.repository
    if not (repository and (repository.root / ".gitmodules").exists()):
        return []
    listing = repository.git("diff", "--name-only", "-z", "--ignore-submodules=none", "HEAD", "--")
    return [path for path in split_paths(listing) if (repository.root / path).is_dir()]


def _whole(roots: Iterable[Path], name: str) -> Iterator[str]:
    """A submodule or a link that changed stands for all that is in it."""
    yield name
    for root in roots:
        real = Path(os.path.realpath(root / name))
        if os.path.isdir(real) and root in real.parents:
            yield from (shown_path(path, root) for path in (root / name).rglob("*"))
