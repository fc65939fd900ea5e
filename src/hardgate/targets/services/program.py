"""A service that is a program listening on a port."""

import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hardgate.clients.environment import overlaid
from hardgate.clients.faults import FaultError, signal_name
from hardgate.clients.pipes import Process
from hardgate.clients.processes import Processes
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import MessageError, ProgramError, diagnose
from hardgate.model.values import Json, as_text

HOST = "127.0.0.1"

_READY_SECONDS = 30.0
_SHUTDOWN_SECONDS = 2.0
_LOG_BYTES = 256 * 1024
"""Far more than is shown, so that masking sees the whole of a secret in the last lines."""


@dataclass
class Program:
    name: Name
    spec: Mapping[str, Json]
    port: int
    folder: Path
    env: Mapping[str, str]
    processes: Processes
    _process: Process | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def ensure_running(self) -> None:
        """Starts it, again if it has died, so that a crash costs only the trials under way."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self.stop()
                self._start()

    def stop(self) -> None:
        """SIGTERM first, so that it can remove its containers or sockets."""
        process, self._process = self._process, None
        if process is None:
            return
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_SHUTDOWN_SECONDS)
        self.processes.kill(process)

    def _start(self) -> None:
        log = _Log()
        try:
            self._process = process = self.processes.start(
                [as_text(argument) for argument in self.spec["command"]],
                cwd=self.folder / as_text(self.spec.get("cwd", ".")),
                env=overlaid(self.env, self.spec.get("env") or {}),
                output=log.write_end,
            )
        except FaultError as error:
            message = Message("targets.service.not_started", name=self.name, cause=error.message)
            raise _failed(message) from None
        finally:
            os.close(log.write_end)
        if problem := self._wait_until_ready(process):
            self.stop()
            raise _failed(problem, log.tail())

    def _wait_until_ready(self, process: Process) -> Message | None:
        """Gives the reason where it never is."""
        timeout = float(self.spec.get("timeout", _READY_SECONDS))
        deadline, pause = time.monotonic() + timeout, 0.005
        while not self._is_ready(max(deadline - time.monotonic(), 0.1)):
            code = process.poll()
            self.processes.raise_if_stopped()
            if code is not None:
                exited = Message("targets.service.exit_code", code=code)
                how = exited if code >= 0 else signal_name(-code)
                return Message("targets.service.ended", name=self.name, how=how)
            if time.monotonic() >= deadline:
                return Message(
                    "targets.service.not_ready", name=self.name, seconds=timeout, host=Keyword(HOST)
                )
            self.processes.stopped.wait(pause)
            pause = min(pause * 1.5, 0.1)
        return None

    def _is_ready(self, timeout: float) -> bool:
        path = (self.spec.get("ready") or {}).get("http")
        if path is None:
            try:
                socket.create_connection((HOST, self.port), timeout).close()
            except OSError:
                return False
            return True
        from hardgate.clients.http import request

        url = f"http://{HOST}:{self.port}/{as_text(path).removeprefix('/')}"
        try:
            response = request("GET", url, timeout=timeout, stopped=self.processes.stopped)
        except MessageError:
            return False
        return response.status < 400


def _failed(message: Message, printed: str = "") -> ProgramError:
    return ProgramError(diagnose("service_failed", message), printed)


class _Log:
    """Keeps the end of what a program prints, in memory only."""

    def __init__(self) -> None:
        read_end, self.write_end = os.pipe()
        self._tail = b""
        self._reader = threading.Thread(target=self._read, args=(read_end,), daemon=True)
        self._reader.start()

    def tail(self) -> str:
        self._reader.join(0.5)
        end = self._tail
        if len(end) == _LOG_BYTES:
            # Whole lines only, as masking would not know the second half of a secret.
            end = end.partition(b"\n")[2]
        return end.decode("utf-8", "replace")

    def _read(self, read_end: int) -> None:
        while chunk := os.read(read_end, 65536):
            self._tail = (self._tail + chunk)[-_LOG_BYTES:]
        os.close(read_end)
