"""One long-lived process, spoken to a line at a time."""

import array
import fcntl
import subprocess
import termios
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hardgate.clients.faults import FaultError, crashed, timed_out
from hardgate.clients.pipes import EXIT_POLL_SECONDS, Pipes
from hardgate.clients.processes import Processes
from hardgate.messages import Message

_EXIT_SECONDS = 0.5


class Launch(NamedTuple):
    """What makes two workers interchangeable."""

    argv: tuple[str, ...]
    cwd: Path
    env: Mapping[str, str]


class WorkerProcess:
    def __init__(self, launch: Launch, processes: Processes) -> None:
        self.launch, self.answered = launch, 0
        self._processes = processes
        self._process = process = processes.start(
            launch.argv, cwd=launch.cwd, env=launch.env, stdin=subprocess.PIPE
        )
        assert process.stdin and process.stdout
        self._stdin, self._out = process.stdin, process.stdout.fileno()
        self._pipes, self._request_size = Pipes(process), 0
        self.stdout, self.stderr = self._pipes.stdout, self._pipes.stderr

    def exchange(self, request: bytes, timeout: float, limit: int) -> bytes:
        """Sends the request, and gives the next line that is not blank."""
        deadline = time.monotonic() + timeout
        self._request_size, pipes = len(request), self._pipes
        pipes.send(request)
        searched = 0
        while True:
            while (end := self.stdout.find(b"\n", searched)) >= 0:
                line, searched = bytes(self.stdout[:end]), 0
                del self.stdout[: end + 1]
                if line.strip():
                    return line
            searched = len(self.stdout)
            if self._out not in pipes.reading:
                raise self._ended(limit)
            if (remaining := deadline - time.monotonic()) <= 0:
                raise timed_out(timeout)
            # Its children may hold the pipes open after it has died.
            quiet = not pipes.pump(min(remaining, EXIT_POLL_SECONDS), limit)
            if quiet and self._process.poll() is not None and not pipes.pump(0, limit):
                raise self._ended(limit)

    def drain(self, limit: int) -> None:
        """Takes in what has been printed so far."""
        while self._pipes.pump(0, limit):
            pass

    def is_in_sync(self, limit: int) -> bool:
        """Alive, with nothing on stdout that could be taken for the next answer."""
        try:
            self.drain(limit)
        except FaultError:
            return False
        return self._out in self._pipes.reading and not (self._pipes.unsent or self.stdout.strip())

    def left_request_unread(self) -> bool:
        """Where the system can tell."""
        waiting = array.array("i", [0])
        with suppress(OSError):
            fcntl.ioctl(self._stdin, termios.FIONREAD, waiting)
        return waiting[0] + len(self._pipes.unsent) >= self._request_size

    def take_stderr(self) -> str:
        text = self.stderr.decode("utf-8", "replace")
        self.stderr.clear()
        return text

    def end_input(self) -> None:
        self._stdin.close()

    def close(self, grace: float = 0) -> None:
        if grace > 0:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(grace)
        self._processes.kill(self._process)

    def _ended(self, limit: int) -> FaultError:
        self._pipes.wait_for_exit(time.monotonic() + _EXIT_SECONDS, limit)
        self.drain(limit)
        code = self._process.returncode
        if code is None:
            return FaultError("crash", Message("clients.worker.closed"))
        if code < 0:
            return crashed(code)
        return FaultError("crash", Message("clients.worker.exited", code=code))
