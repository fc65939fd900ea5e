"""Runs other programs with bounded time and output, and leaves none of them behind."""

import fcntl
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from hardgate.clients.faults import FaultError, crashed, not_started, timed_out
from hardgate.clients.pipes import Pipes, Process, Watch
from hardgate.model.errors import StoppedError
from hardgate.model.limits import DEFAULT_STREAM_BYTES
from hardgate.model.observation import Call, Observation
from hardgate.model.values import Json, json_line

_MARK = "HARDGATE_RUN"
_DRAIN_SECONDS = 0.2
_INTERRUPT_SECONDS = 3.0
_LOCK_POLL_SECONDS = 0.01


class Processes:
    """All the processes of one run. Each leads a process group of its own."""

    def __init__(self) -> None:
        self.stopped = threading.Event()
        self.mark = os.urandom(8).hex()
        self._running: set[Process] = set()
        self._started_any = False

    def start(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        stdin: int = subprocess.DEVNULL,
        output: int = subprocess.PIPE,
    ) -> Process:
        """Starts a process with unbuffered pipes. The caller ends it with `kill`."""
        self.raise_if_stopped()
        self._started_any = True
        try:
            environment = {encode(name): encode(value) for name, value in env.items()}
            environment[_MARK.encode()] = self.mark.encode()
            process = subprocess.Popen(
                [encode(argument) for argument in argv],
                bufsize=0,
                cwd=cwd,
                env=environment,
                stdin=stdin,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise not_started(error, argv, cwd) from None
        self._running.add(process)
        if self.stopped.is_set():
            self.kill(process)
            raise StoppedError
        return process

    def kill(self, process: Process) -> None:
        """Ends the process and its group, and closes its pipes."""
        _signal_group(process, signal.SIGKILL)
        process.wait()
        self._running.discard(process)
        for pipe in (process.stdin, process.stdout, process.stderr):
            if pipe:
                with suppress(OSError):
                    pipe.close()

    def run(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        timeout: float,
        stdin: str | None = None,
        max_output: int = DEFAULT_STREAM_BYTES,
        until: Watch | None = None,
    ) -> Observation:
        """Runs a program to its end. A non-zero exit is no fault; death by a signal is.

        One that `until` ends has no exit code and no fault. A watched program is interrupted
        before it is killed, at its timeout too, so that it can say what it has spent.
        """
        started = time.monotonic()
        try:
            process = self.start(
                argv, cwd=cwd, env=env, stdin=subprocess.PIPE if stdin else subprocess.DEVNULL
            )
        except FaultError as error:
            return Observation(fault=error.fault, error=error.message)
        failure, deadline = None, started + timeout
        try:
            pipes = Pipes(process)
            pipes.send(encode(stdin or ""), then_close=True)
            if not (exited := pipes.wait_for_exit(deadline, max_output, until)):
                failure = timed_out(timeout) if time.monotonic() >= deadline else None
                if until:
                    _signal_group(process, signal.SIGINT)
                    pipes.wait_for_exit(time.monotonic() + _INTERRUPT_SECONDS, max_output)
            # A child may hold the pipes for ever; a filter such as `tee` needs a moment.
            if exited or until:
                pipes.read_to_end(_DRAIN_SECONDS, max_output)
            if exited and process.returncode < 0:
                raise crashed(process.returncode)
        except FaultError as error:
            failure = error
        finally:
            self.kill(process)
        self.raise_if_stopped()
        return Observation(
            exit_code=None if failure or not exited else process.returncode,
            stdout=pipes.stdout.decode("utf-8", "replace"),
            stderr=pipes.stderr.decode("utf-8", "replace"),
            error=failure.message if failure else None,
            fault=failure.fault if failure else None,
            duration=round(time.monotonic() - started, 4),
        )

    def run_call(self, call: Call) -> Observation:
        return self.run(
            call.argv,
            cwd=call.cwd,
            env=call.env,
            timeout=call.timeout,
            stdin=call.stdin,
            max_output=call.max_output,
        )

    def wait_for_lock(self, descriptor: int) -> None:
        """Takes the file's `flock`, unless the run is stopped first."""
        while True:
            with suppress(BlockingIOError):
                return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.stopped.wait(_LOCK_POLL_SECONDS)
            self.raise_if_stopped()

    def raise_if_stopped(self) -> None:
        if self.stopped.is_set():
            raise StoppedError

    def stop(self) -> None:
        """Ends everything and starts nothing more. Safe in a signal handler."""
        self.stopped.set()
        for process in tuple(self._running):
            _signal_group(process, signal.SIGKILL)

    def close(self) -> None:
        for process in tuple(self._running):
            self.kill(process)
        if self._started_any:
            kill_strays(_MARK, self.mark)


def kill_strays(variable: str, value: str) -> None:
    """A daemon leaves its group but keeps its environment, which Linux shows. `value` is one that
    only our own processes have."""
    mark = encode(f"{variable}={value}")
    for entry in os.listdir("/proc") if os.path.isdir("/proc") else ():
        if entry.isdigit():
            with suppress(OSError), open(f"/proc/{entry}/environ", "rb") as environment:
                if mark in environment.read().split(b"\0"):
                    os.kill(int(entry), signal.SIGKILL)


def encode(text: str) -> bytes:
    """UTF-8 whatever the locale; bytes that the system gave us go back as they came."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "backslashreplace")


def encode_body(body: Json) -> bytes:
    """Text as it is, and any other value as JSON."""
    return encode(body) if isinstance(body, str) else json_line(body)


def _signal_group(process: Process, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)
