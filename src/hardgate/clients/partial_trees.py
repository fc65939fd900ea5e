"""Trees whose files are written only once they are needed.

Whatever may read a baseline's file passes its path through here first. A file that is then absent
is absent from the whole tree too. Any other path, such as one of the user's, is left alone.
"""

import glob
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Protocol


class PartialTree(Protocol):
    def need(self, paths: Iterable[Path], *, below: bool = True) -> None: ...


_TREES: list[PartialTree] = []


@contextmanager
def serving(tree: PartialTree) -> Iterator[None]:
    _TREES.append(tree)
    try:
        yield
    finally:
        _TREES.remove(tree)


def on_disk(path: Path, *, below: bool = True) -> Path:
    """The path, once it can be read. Without `below`, a folder exists but must not be listed."""
    for tree in tuple(_TREES):
        tree.need([path], below=below)
    return path


def matches_on_disk(pattern: str, folder: Path) -> list[str]:
    """What a glob matches in the whole tree."""
    parts = PurePosixPath(pattern).parts
    fixed = tuple(takewhile(lambda part: not glob.has_magic(part), parts))
    on_disk(folder.joinpath(*fixed, *[".."] * parts[len(fixed) :].count("..")))
    return sorted(glob.glob(pattern, root_dir=folder, recursive=True))
