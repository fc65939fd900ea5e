"""A run in progress: each result is appended as it comes, so memory stays flat and a killed run
can be finished."""

import fcntl
import json
import os
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from hardgate.engine.jobs import Role
from hardgate.messages import Message
from hardgate.model import codec
from hardgate.model.errors import Location, refuse
from hardgate.model.result import CaseReport, Result
from hardgate.model.values import Json
from hardgate.store.run_folders import JOURNAL

ResultKey = tuple[Role, str, str]
"""With the masked names of the suite and the case."""
_WRITTEN, _LAST_WRITTEN = b"written", b"last written"


class Journal:
    def __init__(self, folder: Path) -> None:
        """Takes the folder for this process, until `close`."""
        self.folder, self._path = folder, folder / JOURNAL
        self._file = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)
        self._lock = threading.Lock()
        self._spans: dict[ResultKey, tuple[int, int]] = {}
        self._briefs: dict[ResultKey, Result] = {}
        self._size = 0
        self.on_result: Callable[[], None] = lambda: None
        self.written: list[str] = []
        """The files that earlier processes wrote in the working tree."""
        self.was_killed = True
        """The last of them did not get to list them all."""
        self.last_alive = os.fstat(self._file).st_mtime
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.fstat(self._file).st_nlink:  # Its last owner ended just now, and removed it.
                raise BlockingIOError
        except BlockingIOError:
            os.close(self._file)
            raise refuse("busy", Message("engine.busy"), place=Location(str(folder))) from None

    def begin(self, header: Json) -> None:
        os.ftruncate(self._file, 0)
        self._append(codec.dump(header) + b"\n")

    def recover(self) -> None:
        """Reads what an earlier process finished, up to a line that it left half written."""
        with self._path.open("rb") as lines, suppress(ValueError, TypeError):
            self._size = len(next(lines))
            for line in lines:
                name, _, stored = line.partition(b"\t")
                if not stored.endswith(b"\n"):
                    break
                if name in (_WRITTEN, _LAST_WRITTEN):
                    self.written += codec.load(list[str], json.loads(stored))
                else:
                    role, suite, case = json.loads(name)
                    self._briefs[role, suite, case] = codec.load(Result, json.loads(stored)).brief()
                    self._spans[role, suite, case] = (self._size + len(name) + 1, len(stored) - 1)
                self.was_killed = name != _LAST_WRITTEN
                self._size += len(line)

    def drop_torn_line(self) -> None:
        os.ftruncate(self._file, self._size)

    @property
    def is_empty(self) -> bool:
        return not self._spans

    def note_written(self, files: Collection[str], *, is_last: bool = False) -> None:
        name = _LAST_WRITTEN if is_last else _WRITTEN
        with self._lock:
            self._append(b"%s\t%s\n" % (name, json.dumps(sorted(files)).encode()))

    def touch(self) -> None:
        """A sign of life, which dates a kill."""
        with suppress(OSError):
            os.utime(self._file)

    def add(self, key: ResultKey, result: Result) -> None:
        """A later result replaces an earlier one."""
        stored = codec.dump_record(result)
        name = codec.dump(key) + b"\t"
        brief = result.brief()
        with self._lock:
            self._spans[key] = (self._size + len(name), len(stored))
            self._append(b"".join((name, stored, b"\n")))
            self._briefs[key] = brief
        self.on_result()

    def brief(self, key: ResultKey) -> Result | None:
        return self._briefs.get(key)

    def whole(self, key: ResultKey) -> Result:
        return codec.load(Result, json.loads(self._read(key)))

    def case_lines(self, cases: list[CaseReport]) -> Iterator[bytes]:
        """Each case with its whole results, which are spliced in unparsed."""
        for case in cases:
            head = codec.fields_of(case)
            del head["result"], head["baseline"]
            before = self._read(("baseline", case.suite, case.id)) if case.baseline else b"null"
            result = self._read(("candidate", case.suite, case.id))
            yield b"".join(
                (codec.dump(head)[:-1], b",", result[1:-1], b',"baseline":', before, b"}")
            )

    def discard(self) -> None:
        """For a run that is finished."""
        self._path.unlink(missing_ok=True)

    def close(self) -> None:
        os.close(self._file)

    def _read(self, key: ResultKey) -> bytes:
        start, size = self._spans[key]
        return os.pread(self._file, size, start)

    def _append(self, content: bytes) -> None:
        view = memoryview(content)
        while view:
            written = os.pwrite(self._file, view, self._size)
            self._size, view = self._size + written, view[written:]


def read_header(folder: Path) -> Json:
    try:
        with (folder / JOURNAL).open("rb") as lines:
            header = json.loads(lines.readline())
        if isinstance(header, dict):
            return header
    except (OSError, ValueError):
        pass
    message = Message("engine.nothing_to_resume")
    raise refuse("nothing_to_resume", message, place=Location(str(folder)))
