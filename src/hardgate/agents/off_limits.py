"""Looks for signs that an agent read, searched or cited scoring material. Best effort."""

import glob
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from hardgate.agents.file_accesses import file_accesses
from hardgate.clients.globs import matcher
from hardgate.messages import Message, Name
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import Observation, Trace

_ADDRESS = lazy_pattern(r"\bhttps?://[!-~]+")
_WORD = lazy_pattern(r"[\w./~-]+")
_ASCII_WORD = lazy_pattern(r"[\w./~-]+", re.ASCII)
_UP_TO_SUFFIX = lazy_pattern(r".*\.[A-Za-z][A-Za-z0-9]*")
_UPWARDS = lazy_pattern(r"^(\.\.(/|$))+")
_WILD = lazy_pattern(r"[*?\[]")
_LONGEST_PATH = 1000
_MOST_FILES = 1000
_MOST_WILDCARDS = 3
"""More is a regular expression, and as a glob could walk the whole disk."""


def evidence(
    observation: Observation, patterns: Sequence[str], *, cwd: Path, roots: Sequence[Path]
) -> Message | None:
    """The first sign of it. Patterns start at the agent's folder or at any of `roots`."""
    found = (_evidence(observation, _Pattern(pattern, cwd, roots)) for pattern in patterns)
    return next(itertools.chain.from_iterable(found), None)


def within_reach(patterns: Sequence[str], *, cwd: Path, roots: Sequence[Path]) -> str | None:
    """The first pattern that covers a file, which an agent without a trace could have read."""
    return next((each for each in patterns if _Pattern(each, cwd, roots).covers_a_file()), None)


class _Pattern:
    """The files that one pattern covers. As in .gitignore, a bare name matches at any depth."""

    def __init__(self, pattern: str, cwd: Path, roots: Sequence[Path]) -> None:
        self.cwd, self.written = cwd, Name(pattern)
        self.roots = list(dict.fromkeys(os.path.realpath(root) for root in (cwd, *roots)))
        pattern = os.path.normpath(pattern)
        self.pattern = pattern if "/" in pattern else f"**/{pattern}"
        self.parts = self.pattern.split("/")
        self.literal = _WILD.split(pattern)[0]
        self._from_root = matcher(self.pattern)
        self._at_any_depth = matcher(f"**/{self.pattern}")
        self._last_name = next((part for part in reversed(self.parts) if part.strip("*")), "*")

    def absolute(self, path: str) -> str:
        return os.path.join(self.cwd, os.path.expanduser(path) if path[:2] == "~/" else path)

    def could_match(self, path: str) -> bool:
        """A quick look, for the many words of a long answer."""
        return any(fnmatchcase(part, self._last_name) for part in path.split("/"))

    def matches(self, path: str) -> bool:
        if len(path) > _LONGEST_PATH or not path.isprintable():
            return False
        written = self.absolute(path)
        expanded = glob.iglob(written) if 0 < len(_WILD.findall(path)) <= _MOST_WILDCARDS else ()
        found = (written, *itertools.islice(expanded, _MOST_FILES))
        return any(self._matches_resolved(os.path.realpath(each)) for each in found)

    def _matches_resolved(self, path: str) -> bool:
        if self.pattern.startswith("/"):
            return self._from_root(path)
        relatives = [os.path.relpath(path, root) for root in self.roots]
        if self.parts[0] == "..":
            return any(map(self._from_root, relatives))
        if inside := [each for each in relatives if not _UPWARDS.match(each)]:
            return any(each != "." and self._from_root(each) for each in inside)
        # Another checkout, or a trace from another machine: only the end of the path can tell.
        end = min((_UPWARDS.sub("", each) for each in relatives), key=lambda e: len(Path(e).parts))
        return bool(self.literal) and self._at_any_depth(end)

    def files_below(self, folder: str) -> list[str]:
        """From `folder`."""
        if not folder.isprintable():
            return []
        top = os.path.realpath(self.absolute(folder))
        found = (
            os.path.normpath(os.path.join(root, name))
            for root in self.roots
            if self.parts[0] in ("", "..") or os.path.commonpath([root, top]) in (root, top)
            for name in glob.iglob(self.pattern, root_dir=root, recursive=True)
        )
        below = (path for path in found if Path(path).is_relative_to(top) and os.path.exists(path))
        return [os.path.relpath(path, top) for path in itertools.islice(below, _MOST_FILES)]

    def covers_a_file(self) -> bool:
        return any(
            os.path.exists(os.path.join(root, name))
            for root in self.roots
            for name in glob.iglob(self.pattern, root_dir=root, recursive=True, include_hidden=True)
        )

    def exists(self, path: str) -> bool:
        return any(os.path.isfile(os.path.join(root, path)) for root in self.roots)


def _evidence(observation: Observation, pattern: _Pattern) -> Iterator[Message]:
    trace = (observation.trace or Trace()).with_refused
    for path in filter(pattern.matches, trace.reads):
        yield Message("agents.off_limits.read", path=path, pattern=pattern.written)
    for path, by, reach in file_accesses(trace):
        if pattern.matches(path):
            yield Message("agents.off_limits.looked", path=path, by=by, pattern=pattern.written)
        for file in () if reach == "named" else pattern.files_below(path):
            # A filter may have kept the search out; a hit shows that it did not.
            if reach == "all" or ("." in file and file in observation.stdout):
                yield Message(
                    "agents.off_limits.searched", file=Name(file), by=by, pattern=pattern.written
                )
    for path in _cited(observation.text, pattern):
        yield Message("agents.off_limits.cited", path=path, pattern=pattern.written)


def _cited(answer: str, pattern: _Pattern) -> Iterator[str]:
    """Paths of files. A folder's name, or prose such as "results/errors", cites nothing."""
    answer = _ADDRESS.sub(" ", answer)
    words = dict.fromkeys(_WORD.findall(answer) + _ASCII_WORD.findall(answer))
    for word in words:
        if pattern.literal.rpartition("../")[2] not in word or len(word) > _LONGEST_PATH:
            continue
        # Chinese runs on into a path at both ends, with no space.
        start = word.find(pattern.literal)
        path = word[start:] if start > 0 and not word[start - 1].isascii() else word
        file = _UP_TO_SUFFIX.match(path)
        path = file[0] if file else path.rstrip(".")
        if not pattern.could_match(path):
            continue
        if (file or ("/" in path and pattern.exists(path))) and pattern.matches(path):
            yield path
