"""Writes the baseline's files as they are needed, since a check that reuses results reads few."""

import os
import threading
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from hardgate.baseline.checkout import Checkout
from hardgate.messages import Message
from hardgate.model.errors import refuse
from hardgate.store.git import GitError

_FILE_MODES = ("100644", "100755")
_MOST_WRITES = 10
"""Each one starts git, which reads the whole index."""


class PartialCheckout:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout, self._root = checkout, checkout.repository.root
        self._written: set[str] = set()
        self._writes, self._lock = 0, threading.Lock()

    def need(self, paths: Iterable[Path], *, below: bool = True) -> None:
        """Afterwards, each path reads as it would in a whole checkout. Raises InputError."""
        if self._checkout.is_whole:
            return
        with self._lock:
            try:
                self._write(list(paths), below)
            except GitError as error:
                failed = Message("baseline.checkout.unwritten", cause=error.message)
                raise refuse("git_failed", failed) from None

    def _write(self, paths: list[Path], below: bool) -> None:
        if below and any(self._root.is_relative_to(os.path.normpath(path)) for path in paths):
            self._checkout.write_all()
            return
        inside = (path for path in paths if path.is_relative_to(self._root))
        names = {name for path in inside for name in self._names_for(path, below)} - self._written
        # A link or a submodule may lead anywhere in the tree.
        is_plain = all(self._checkout.modes[name] in _FILE_MODES for name in names)
        if not is_plain or (names and self._writes == _MOST_WRITES):
            self._checkout.write_all()
        elif names:
            self._checkout.write(names)
            self._written |= names
            self._writes += 1

    def _names_for(self, path: Path, below: bool) -> Iterator[str]:
        """What git holds at each step of the path, and in the folder at its end."""
        at, parts = self._root, path.relative_to(self._root).parts
        for part, following in zip(parts, (*parts[1:], None), strict=False):
            at = at.parent if part == ".." else at / part
            if self._root not in at.parents:
                continue
            name = at.relative_to(self._root).as_posix()
            key = _folded(name)
            yield from self._between(key, f"{key}\0")
            if following in (None, ".."):
                inside = self._between(f"{key}/", f"{key}0")  # "0" sorts next after "/".
                # Git makes a folder only for a file in it.
                spelled = (other for other in inside if other.startswith(f"{name}/"))
                one = (*inside[:1], *islice(spelled, 1))
                yield from inside if below and not following else one

    def _between(self, first: str, end: str) -> list[str]:
        keys, names = self._sorted
        return names[bisect_left(keys, first) : bisect_left(keys, end)]

    @cached_property
    def _sorted(self) -> tuple[list[str], list[str]]:
        names = sorted(self._checkout.modes, key=_folded)
        return list(map(_folded, names)), names


def _folded(name: str) -> str:
    """macOS finds a file under another case or Unicode form too, so all such files are written."""
    return unicodedata.normalize("NFD", name).casefold()
