"""Feeds a process and reads its two streams, on one thread."""

import os
import select
import subprocess
import time
from collections.abc import Callable

from hardgate.clients.faults import FaultError
from hardgate.messages import Message

EXIT_POLL_SECONDS = 0.01
_FIRST_SLEEP_SECONDS = 0.00005
_CHUNK = 65536

Process = subprocess.Popen[bytes]
Watch = Callable[[str], bool]
"""Takes the whole lines that stdout has gained, and says whether that is enough."""


class Pipes:
    """Each read raises FaultError once a stream holds more than `limit` bytes."""

    def __init__(self, process: Process) -> None:
        assert process.stdout and process.stderr
        self.stdout, self.stderr, self.unsent = bytearray(), bytearray(), memoryview(b"")
        self.reading = {process.stdout.fileno(): self.stdout, process.stderr.fileno(): self.stderr}
        self._process, self._writing, self._then_close = process, False, False
        self._poll = select.poll()
        for descriptor in self.reading:
            self._poll.register(descriptor, select.POLLIN)
        if process.stdin:
            os.set_blocking(process.stdin.fileno(), False)

    def send(self, data: bytes, *, then_close: bool = False) -> None:
        """Writes what the pipe takes now. `pump` writes the rest."""
        if self._process.stdin:
            self.unsent, self._writing, self._then_close = memoryview(data), True, then_close
            self._poll.register(self._process.stdin, select.POLLOUT)
            self._write()

    def pump(self, seconds: float, limit: int) -> bool:
        """Serves each pipe that is ready within that time, and says whether any was."""
        events = self._poll.poll(seconds * 1000)
        for descriptor, _ in events:
            if descriptor in self.reading:
                self._read(descriptor, limit)
            else:
                self._write()
        return bool(events)

    def wait_for_exit(self, deadline: float, limit: int, until: Watch | None = None) -> bool:
        """Pumps meanwhile. False where the deadline comes first, or `until` has seen enough."""
        sleep, watched = _FIRST_SLEEP_SECONDS, 0
        while self._process.poll() is None:
            if until and (end := self.stdout.rfind(b"\n", watched) + 1):
                if until(self.stdout[watched:end].decode("utf-8", "replace")):
                    return False
                watched = end
            if (remaining := deadline - time.monotonic()) <= 0:
                return False
            if self.reading or self._writing:
                self.pump(min(remaining, EXIT_POLL_SECONDS), limit)
            else:
                # The exit is usually microseconds away, and `poll` waits whole milliseconds.
                time.sleep(sleep)
                sleep = min(sleep * 2, EXIT_POLL_SECONDS)
        return True

    def read_to_end(self, seconds: float, limit: int) -> None:
        """Reads once more when the time is up, so that a stall of ours loses no output."""
        deadline = time.monotonic() + seconds
        while self.reading and (remaining := deadline - time.monotonic()) > 0:
            self.pump(remaining, limit)
        if self.reading:
            self.pump(0, limit)

    def _read(self, descriptor: int, limit: int) -> None:
        chunk, stream = os.read(descriptor, _CHUNK), self.reading[descriptor]
        if not chunk:
            self._poll.unregister(descriptor)
            del self.reading[descriptor]
        stream += chunk
        if len(stream) > limit:
            del stream[limit:]
            raise FaultError("overflow", Message("clients.process.overflow", limit=limit))

    def _write(self) -> None:
        stdin = self._process.stdin
        assert stdin
        try:
            self.unsent = self.unsent[os.write(stdin.fileno(), self.unsent[:_CHUNK]) :]
            self._writing = bool(self.unsent)
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._writing = False
        if not self._writing:
            self._poll.unregister(stdin)
            if self._then_close:
                stdin.close()
