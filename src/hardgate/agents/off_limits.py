"""Looks for signs that an agent read, searched or cited scoring material. Best effort."""

import glob
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from hardgate.agents.file_accesses import Visit, visits
from hardgate.model.observation import Observation, Trace

_ADDRESS = re.compile(r"\bhttps?://[!-~]+")
_WORD = re.compile(r"[\w./~-]+")
_ASCII_WORD = re.compile(r"[\w./~-]+", re.ASCII)
_UP_TO_SUFFIX = re.compile(r".*\.[A-Za-z][A-Za-z0-9]*")
_WILD = re.compile(r"[*?\[]")
_LONGEST_PATH = 1000
_MOST_FILES = 1000
_MOST_WILDCARDS = 3
"""More is a regular expression, and as a glob could walk the whole disk."""


def evidence(
    observation: Observation, patterns: Sequence[str], *, cwd: Path, roots: Sequence[Path]
) -> str | None:
    """What shows it, in words. Patterns start at the agent's folder or at any of `roots`."""
    trace = observation.trace or Trace()
    for pattern in patterns:
        zone = _Zone(pattern, cwd, roots)
        signs = itertools.chain(
            (f"read {path}" for path in trace.reads if zone.holds(path)),
            filter(None, (_sign(visit, zone, observation.stdout) for visit in visits(trace))),
            (f"cited {path} in its answer" for path in _cited(observation.text, zone)),
        )
        if sign := next(signs, None):
            return f"The agent {sign}, and `{pattern}` is off limits."
    return None


class _Zone:
    """The files that one pattern covers. As in .gitignore, a bare name matches at any depth."""

    def __init__(self, pattern: str, cwd: Path, roots: Sequence[Path]) -> None:
        self.cwd = cwd
        self.homes = list(dict.fromkeys(os.path.realpath(home) for home in (cwd, *roots)))
        pattern = os.path.normpath(pattern)
        self.pattern = pattern if "/" in pattern else f"**/{pattern}"
        self.parts = self.pattern.split("/")
        self.literal = _WILD.split(pattern)[0]
        self._telling = next((part for part in reversed(self.parts) if part.strip("*")), "*")

    def absolute(self, path: str) -> str:
        return os.path.join(self.cwd, os.path.expanduser(path) if path[:2] == "~/" else path)

    def could_hold(self, path: str) -> bool:
        """A quick look, for the many words of a long answer."""
        return any(fnmatchcase(part, self._telling) for part in path.split("/"))

    def holds(self, path: str) -> bool:
        if len(path) > _LONGEST_PATH or not path.isprintable():
            return False
        written = self.absolute(path)
        expanded = glob.iglob(written) if 0 < len(_WILD.findall(path)) <= _MOST_WILDCARDS else ()
        found = (written, *itertools.islice(expanded, _MOST_FILES))
        return any(self._holds(os.path.realpath(each)) for each in found)

    def _holds(self, path: str) -> bool:
        if self.pattern.startswith("/"):
            return _matches(self.parts, path.split("/"))
        routes = [os.path.relpath(path, home).split("/") for home in self.homes]
        inside = [route for route in routes if route[0] != ".."]
        if self.parts[0] == "..":
            return any(_matches(self.parts, route) for route in routes)
        if inside:
            return any(route != ["."] and _matches(self.parts, route) for route in inside)
        # Another checkout, or a trace from another machine: only the end of the path can tell.
        end = min(([part for part in route if part != ".."] for route in routes), key=len)
        return bool(self.literal) and _matches(["**", *self.parts], end)

    def files_below(self, folder: str) -> list[str]:
        """From `folder`."""
        if not folder.isprintable():
            return []
        top = os.path.realpath(self.absolute(folder))
        found = (
            os.path.normpath(os.path.join(home, name))
            for home in self.homes
            if self.parts[0] in ("", "..") or os.path.commonpath([home, top]) in (home, top)
            for name in glob.iglob(self.pattern, root_dir=home, recursive=True)
        )
        below = (path for path in found if Path(path).is_relative_to(top) and os.path.exists(path))
        return [os.path.relpath(path, top) for path in itertools.islice(below, _MOST_FILES)]

    def exists(self, path: str) -> bool:
        return any(os.path.isfile(os.path.join(home, path)) for home in self.homes)


def _matches(pattern: Sequence[str], path: Sequence[str]) -> bool:
    """Whether the pattern matches the path or a folder above it. `a/**` matches `a` too."""
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_matches(pattern[1:], path[start:]) for start in range(len(path) + 1))
    return bool(path) and fnmatchcase(path[0], pattern[0]) and _matches(pattern[1:], path[1:])


def _sign(visit: Visit, zone: _Zone, raw_trace: str) -> str | None:
    how = f"with `{visit.by}`"
    if zone.holds(visit.path):
        return f"looked at {visit.path} {how}"
    if visit.reach != "named":
        for file in zone.files_below(visit.path):
            # A filter may have kept the search out; a hit shows that it did not.
            if visit.reach == "all" or ("." in file and file in raw_trace):
                return f"searched a folder that holds {file} {how}"
    return None


def _cited(answer: str, zone: _Zone) -> Iterator[str]:
    """Paths of files. A folder's name, or prose such as "results/errors", cites nothing."""
    answer = _ADDRESS.sub(" ", answer)
    words = dict.fromkeys(_WORD.findall(answer) + _ASCII_WORD.findall(answer))
    for word in words:
        if zone.literal.rpartition("../")[2] not in word or len(word) > _LONGEST_PATH:
            continue
        # Chinese runs on into a path at both ends, with no space.
        start = word.find(zone.literal)
        path = word[start:] if start > 0 and not word[start - 1].isascii() else word
        file = _UP_TO_SUFFIX.match(path)
        path = file[0] if file else path.rstrip(".")
        if not zone.could_hold(path):
            continue
        if (file or ("/" in path and zone.exists(path))) and zone.holds(path):
            yield path
