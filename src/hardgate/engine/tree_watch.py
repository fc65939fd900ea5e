"""Tells the files that a run wrote in the working tree from those that somebody edited.

What changes while the run is alive is taken for its work, unless it is plainly code. The journal
learns of it as the run goes, since a killed run has no last word.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from hardgate.engine.fingerprint import named_files, take_fingerprint
from hardgate.engine.journal import Journal
from hardgate.engine.loaded import Loaded
from hardgate.engine.tree_files import TreeFile, content, list_files
from hardgate.model.errors import InputError
from hardgate.model.report import Fingerprint

_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb")
_SECONDS_BETWEEN_LOOKS = 0.5
_FREE_SECONDS, _SHARE_OF_THE_RUN = 0.03, 0.02
"""How long looking may take, as it is slow in a large repository."""


class TreeWatch:
    def __init__(self, loaded: Loaded) -> None:
        """Made before any program of the user's has run."""
        self._root, self._repository = loaded.workspace.root, loaded.workspace.repository
        self._named, self._is_shard = named_files(loaded), bool(loaded.draft.selection.shard)
        self._runs_programs_first = any(
            "setup" in suite.target.settings or suite.target.kind.is_recorded
            for suite, _ in loaded.suites
        )
        self._at_start = self._list()
        self._start = take_fingerprint(loaded, self._at_start)
        self.own_streams = frozenset(self._own_streams())
        self._written = set(self.own_streams)
        self._lock, self._began, self._spent = threading.Lock(), time.monotonic(), 0.0
        self._has_result = False

    @property
    def fingerprint(self) -> Fingerprint:
        return replace(self._start, written=tuple(sorted(self._written)))

    def after_setup(self) -> None:
        if self._runs_programs_first:
            self._written.update(self._changed(tracked=True, scripts=True))

    def measured_like(self, earlier: Fingerprint) -> Fingerprint:
        """Among many files only some are read, and new outputs may have shifted which."""
        files = dict(self._start.files)
        for name in files.keys() & earlier.files.keys():
            before, stamp = earlier.files[name], self._at_start[name].stamp
            if files[name] != before and (before == stamp or files[name] == stamp):
                files[name] = stamp if before == stamp else content(self._root / name)
        return replace(self._start, files=files)

    def carry_on(self, earlier: Fingerprint) -> None:
        """The finished run is described by how its first part began."""
        self._start = earlier
        self._written.update(earlier.written)

    def last_writes(self, earlier: Fingerprint, journal: Journal) -> Iterator[str]:
        """The new files that a killed run may have made after its last look: all where it kept no
        result, else those beside its other outputs, and empty ones as old as its last moment."""
        homes = {"", *map(os.path.dirname, (*earlier.files, *self._named))}
        folders = {os.path.dirname(name) for name in earlier.written} - homes
        for name, file in self._at_start.items():
            if name in earlier.files or file.is_tracked:
                continue
            with suppress(OSError):
                age = abs(os.lstat(self._root / name).st_ctime - journal.last_alive)
                is_marker = not file.size and age < 2 * _SECONDS_BETWEEN_LOOKS
                is_output = any(name.startswith(f"{folder}/") for folder in folders)
                if is_output or (not name.endswith(_SCRIPTS) and (is_marker or journal.is_empty)):
                    yield name

    @contextmanager
    def watching(self, journal: Journal, stopped: threading.Event) -> Iterator[None]:
        def after_result() -> None:
            # An output that is tracked changes with the first case. A later change is an edit.
            is_first, self._has_result = not self._has_result, True
            if is_first or self._has_time():
                self._look(journal, tracked=is_first)

        def keep_looking() -> None:
            while not ended.wait(_SECONDS_BETWEEN_LOOKS):
                journal.touch()
                if self._has_time():
                    self._look(journal)

        ended, thread = threading.Event(), threading.Thread(target=keep_looking, daemon=True)
        journal.note_written(self._written)
        journal.on_result = after_result
        thread.start()
        is_over = False
        try:
            yield
            is_over = not (stopped.is_set() or self._is_shard)
        finally:
            ended.set()
            thread.join()
            if not is_over:
                self._look(journal, is_last=True)

    def _has_time(self) -> bool:
        allowed = _FREE_SECONDS + _SHARE_OF_THE_RUN * (time.monotonic() - self._began)
        return self._spent < allowed and not self._lock.locked()

    def _look(self, journal: Journal, *, tracked: bool = False, is_last: bool = False) -> None:
        # A look that fails, as when Ctrl-C ends git too, only makes `--resume` stricter.
        with self._lock, suppress(InputError, OSError):
            began = time.monotonic()
            found = set(self._changed(tracked=tracked, scripts=False))
            self._written |= found
            self._spent += time.monotonic() - began
            if found or is_last:
                journal.note_written(found, is_last=is_last)

    def _changed(self, *, tracked: bool, scripts: bool) -> Iterator[str]:
        """The flags say whether such files, if the run began with them, may be its outputs."""
        now = self._list()
        for name in (now.keys() | self._at_start.keys()) - self._written:
            before, after = self._at_start.get(name), now.get(name)
            if before and after and before.stamp == after.stamp:
                continue
            is_tracked = any(file.is_tracked for file in (before, after) if file)
            is_script = name.endswith(_SCRIPTS) and bool(before or is_tracked)
            is_code = is_tracked or is_script or (before and name in self._named)
            may_be_output = scripts if is_script else tracked
            if not is_code or (may_be_output and not self._is_as_it_was(name)):
                yield name

    def _is_as_it_was(self, name: str) -> bool:
        return content(self._root / name) == self._start.files.get(name)

    def _list(self) -> dict[str, TreeFile]:
        return list_files(self._root, self._repository, self._named)

    def _own_streams(self) -> Iterator[str]:
        """Where the shell sends what Hardgate prints."""
        for descriptor in (1, 2):
            with suppress(OSError):
                stream = os.fstat(descriptor)
                for name, file in self._at_start.items():
                    if file.size == stream.st_size:
                        with suppress(OSError):
                            if os.path.samestat(stream, os.stat(self._root / name)):
                                yield name
