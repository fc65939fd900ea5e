"""A service that is a program listening on a port."""

import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from hardgate.clients.environment import overlaid
from hardgate.clients.pipes import Process, ProcessError
from hardgate.clients.processes import Processes, signal_name
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import ProgramError, diagnose
from hardgate.model.values import Json, as_text
from hardgate.targets.services.address import HOST

_READY_SECONDS = 30.0
_SHUTDOWN_SECONDS = 2.0
_LOG_BYTES = 256 * 1024
"""Far more than is shown, so that masking sees the whole of a secret in the last lines."""


class Program:
    def __init__(
        self,
        name: str,
        spec: Mapping[str, Json],
        port: int,
        folder: Path,
        env: Mapping[str, str],
        processes: Processes,
    ) -> None:
        self.port = port
        self._name, self._spec, self._folder = Name(name), spec, folder
        self._processes = processes
        self._env = overlaid(env, spec.get("env") or {})
        self._process: Process | None = None
        self._lock = threading.Lock()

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
        self._processes.kill(process)

    def _start(self) -> None:
        log = _Log()
        try:
            self._process = process = self._processes.start(
                [as_text(argument) for argument in self._spec["command"]],
                cwd=self._folder / as_text(self._spec.get("cwd", ".")),
                env=self._env,
                stdout=log.write_end,
                stderr=log.write_end,
            )
        except ProcessError as error:
            message = Message("targets.service.not_started", name=self._name, cause=error.message)
            raise _failed(message) from None
        finally:
            os.close(log.write_end)
        timeout = float(self._spec.get("timeout", _READY_SECONDS))
        deadline, pause = time.monotonic() + timeout, 0.005
        while not self._is_ready(max(deadline - time.monotonic(), 0.1)):
            code = process.poll()
            self._processes.raise_if_stopped()
            if code is not None:
                self.stop()
                exited = Message("targets.service.exit_code", code=code)
                how = exited if code >= 0 else signal_name(-code)
                raise _failed(
                    Message("targets.service.ended", name=self._name, how=how), log.tail()
                )
            if time.monotonic() >= deadline:
                self.stop()
                message = Message(
                    "targets.service.not_ready",
                    name=self._name,
                    seconds=timeout,
                    host=Keyword(HOST),
                )
                raise _failed(message, log.tail())
            self._processes.stopped.wait(pause)
            pause = min(pause * 1.5, 0.1)

    def _is_ready(self, timeout: float) -> bool:
        path = (self._spec.get("ready") or {}).get("http")
        if path is None:
            try:
                socket.create_connection((HOST, self.port), timeout).close()
            except OSError:
                return False
            return True
        from hardgate.clients.http import RequestError, request

        url = f"http://{HOST}:{self.port}/{as_text(path).removeprefix('/')}"
        try:
            response = request("GET", url, timeout=timeout, stopped=self._processes.stopped)
        except RequestError:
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
