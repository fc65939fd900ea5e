"""Tells which paths lead into the candidate's sources, and what they are on the baseline."""

import os
import re
import tempfile
from functools import cached_property, lru_cache
from pathlib import Path

from hardgate.baseline.import_hook import in_environment, is_source, within
from hardgate.store.git import find_repository

PACKAGING_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_LONGEST_PATH = 4096
_CODE_SUFFIXES = (
    *(".py", ".pyz", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".pl", ".sh"),
    *(".jar", ".dll", ".so", ".dylib", ".wasm"),
)


class PathMapper:
    def __init__(self, candidate: Path, baseline: Path, scratch: Path) -> None:
        self.candidate, self.baseline = os.path.realpath(candidate), os.path.realpath(baseline)
        folders = (baseline, scratch, Path(tempfile.gettempdir()), candidate / ".hardgate/runs")
        self.excluded = tuple(
            real
            for real in map(os.path.realpath, folders)
            if real.startswith(self.candidate + os.sep)
        )
        """Folders inside the candidate's tree that are none of its sources."""
        spellings = "|".join(map(re.escape, {self.candidate, str(candidate)}))
        self.path_pattern = re.compile(
            rf"(?<![\w.\-])(?:{spellings})(?:/[^\s:;,'\"`|&<>()]*|(?![\w.\-]))"
        )
        """Finds a path into the candidate's tree within a longer text."""
        self._repository = find_repository(candidate)
        self.source = lru_cache(maxsize=4096)(self._source)
        self.is_ignored = lru_cache(maxsize=4096)(self._is_ignored)

    def _source(self, path: str) -> str | None:
        """Where an absolute path leads, from the candidate's root. None for all but sources."""
        if not os.path.isabs(path) or "\0" in path or len(path) > _LONGEST_PATH:
            return None
        try:
            real = os.path.realpath(path)
        except ValueError:
            return None
        if not is_source(real, self.candidate, self.excluded):
            return None
        return real[len(self.candidate) + 1 :]

    def on_baseline(self, source: str) -> str:
        return os.path.join(self.baseline, source) if source else self.baseline

    def in_baseline(self, path: str) -> bool:
        return within(os.path.normpath(path), self.baseline)

    def differs(self, file: Path) -> bool:
        """Whether the change edited or removed a file of the baseline's tree."""
        if not self.in_baseline(str(file)) or not file.is_file():
            return False
        theirs = Path(self.candidate + os.path.normpath(file)[len(self.baseline) :])
        return not theirs.is_file() or theirs.read_bytes() != file.read_bytes()

    def borrowed(self, path: str) -> str | None:
        """The candidate's `.venv` or `node_modules` serves a baseline that has none."""
        if not self.in_baseline(path) or os.path.exists(path):
            return None
        theirs = self.candidate + os.path.normpath(path)[len(self.baseline) :]
        return theirs if os.path.exists(theirs) and in_environment(theirs, self.candidate) else None

    def is_code(self, source: str) -> bool:
        path = os.path.join(self.candidate, source)
        return os.path.isfile(path) and (path.endswith(_CODE_SUFFIXES) or os.access(path, os.X_OK))

    def _is_ignored(self, source: str) -> bool:
        return bool(self._repository and self._repository.ignores(Path(self.candidate, source)))

    @cached_property
    def has_python_project(self) -> bool:
        globs = (f":(glob)**/{name}" for name in PACKAGING_FILES)
        return bool(self._repository and self._repository.ask("ls-files", "--", *globs))
