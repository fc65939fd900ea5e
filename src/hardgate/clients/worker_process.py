"""One long-lived process, spoken to a line at a time."""

import array
import fcntl
import os
import select
import subprocess
import termios
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hardgate.clients.processes import Processes, signal_name
from hardgate.model.observation import Fault

_CHUNK = 65536
_EXIT_POLL_MILLISECONDS = 50
_LAST_WORDS_SECONDS = 0.5


class Launch(NamedTuple):
    """What makes two workers interchangeable."""

    argv: tuple[str, ...]
    cwd: Path
    env: Mapping[str, str]


class WorkerError(Exception):
    """The process is of no more use."""

    def __init__(self, fault: Fault, message: str) -> None:
        super().__init__(message)
        self.fault = fault


class WorkerProcess:
    def __init__(self, launch: Launch, processes: Processes) -> None:
        self.launch, self.answered = launch, 0
        self.stdout, self.stderr = bytearray(), bytearray()
        self._processes = processes
        self._process = process = processes.start(
            launch.argv, cwd=launch.cwd, env=launch.env, stdin=subprocess.PIPE
        )
        assert process.stdin and process.stdout and process.stderr
        self._in, self._out = process.stdin.fileno(), process.stdout.fileno()
        self._streams = {self._out: self.stdout, process.stderr.fileno(): self.stderr}
        self._request_size, self._unsent = 0, memoryview(b"")
        self._poll = select.poll()
        for descriptor in self._streams:
            self._poll.register(descriptor, select.POLLIN)
        os.set_blocking(self._in, False)

    def exchange(self, request: bytes, timeout: float, limit: int) -> bytes:
        """Sends the request, and gives the next line that is not blank."""
        deadline = time.monotonic() + timeout
        self._request_size, self._unsent = len(request), memoryview(request)
        if self._feed():
            self._poll.register(self._in, select.POLLOUT)
        searched = 0
        while True:
            while (end := self.stdout.find(b"\n", searched)) >= 0:
                line, searched = bytes(self.stdout[:end]), 0
                del self.stdout[: end + 1]
                if line.strip():
                    return line
            searched = len(self.stdout)
            if self._out not in self._streams:
                raise WorkerError("crash", self._how_it_ended(limit))
            remaining = (deadline - time.monotonic()) * 1000
            if remaining <= 0:
                raise WorkerError("timeout", f"timed out after {timeout:g} s")
            # Its children may hold the pipes open after it has died.
            quiet = not self._pump(min(remaining, _EXIT_POLL_MILLISECONDS), limit)
            if quiet and self._process.poll() is not None and not self._pump(0, limit):
                raise WorkerError("crash", self._how_it_ended(limit))

    def drain(self, limit: int) -> None:
        """Takes in what has been printed so far."""
        while self._pump(0, limit):
            pass

    def is_in_step(self, limit: int) -> bool:
        """Alive, with nothing on stdout that could be taken for the next answer."""
        try:
            self.drain(limit)
        except WorkerError:
            return False
        return self._out in self._streams and not self._unsent and not self.stdout.strip()

    def left_request_unread(self) -> bool:
        """Where the system can tell."""
        waiting = array.array("i", [0])
        with suppress(OSError):
            fcntl.ioctl(self._in, termios.FIONREAD, waiting)
        return waiting[0] + len(self._unsent) >= self._request_size

    def take_stderr(self) -> str:
        if not self.stderr:
            return ""
        text = self.stderr.decode("utf-8", "replace")
        self.stderr.clear()
        return text

    def end_input(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def close(self, patience: float = 0) -> None:
        if patience > 0:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(patience)
        self._processes.kill(self._process)

    def _pump(self, milliseconds: float, limit: int) -> bool:
        events = self._poll.poll(milliseconds)
        for descriptor, _ in events:
            if descriptor != self._in:
                self._read(descriptor, limit)
            elif not self._feed():
                self._poll.unregister(descriptor)
        return bool(events)

    def _feed(self) -> bool:
        """Says whether there is more to send."""
        try:
            self._unsent = self._unsent[os.write(self._in, self._unsent[:_CHUNK]) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            return False
        return bool(self._unsent)

    def _read(self, descriptor: int, limit: int) -> None:
        chunk, stream = os.read(descriptor, _CHUNK), self._streams[descriptor]
        if not chunk:
            self._poll.unregister(descriptor)
            del self._streams[descriptor]
        stream += chunk
        if len(stream) > limit:
            del stream[limit:]
            raise WorkerError("overflow", f"printed more than the limit of {limit:,} bytes")

    def _how_it_ended(self, limit: int) -> str:
        deadline = time.monotonic() + _LAST_WORDS_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            self._pump(1, limit)
        self.drain(limit)
        code = self._process.returncode
        if code is None:
            return "closed its stdout without an answer"
        if code < 0:
            return f"crashed ({signal_name(-code)})"
        return f"exited with code {code} without a whole line of answer"
