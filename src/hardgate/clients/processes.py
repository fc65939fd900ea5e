"""Runs other programs with bounded time and output, and leaves none of them behind."""

import errno
import fcntl
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from hardgate.model.errors import MessageError, StoppedError
from hardgate.model.limits import DEFAULT_STREAM_BYTES
from hardgate.model.observation import Call, Fault, Observation

_MARK = "HARDGATE_RUN"
_EXHAUSTED = (errno.EMFILE, errno.ENFILE, errno.EAGAIN, errno.ENOMEM)
_CHUNK = 65536
_EXIT_POLL_SECONDS = 0.01
_DRAIN_SECONDS = 0.2
_LOCK_POLL_SECONDS = 0.01

Process = subprocess.Popen[bytes]


class NotStartedError(MessageError):
    """A program could not be started. The message says why, and what to do."""

    fault: Fault = "not_started"


class _ExhaustedError(NotStartedError):
    """The machine is at fault, so the case is not judged."""

    fault = "unavailable"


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
        stdout: int | IO[bytes] = subprocess.PIPE,
        stderr: int | IO[bytes] = subprocess.PIPE,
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
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            if isinstance(error, OSError) and error.errno in _EXHAUSTED:
                message = f"the system could start no process ({error.strerror}); lower `-j`"
                raise _ExhaustedError(message) from None
            raise NotStartedError(_why_not_started(error, argv, cwd)) from None
        self._running.add(process)
        if self.stopped.is_set():
            self.kill(process)
            raise StoppedError
        return process

    def kill(self, process: Process) -> None:
        """Ends the process and its group, and closes its pipes."""
        _kill_group(process)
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
    ) -> Observation:
        """Runs a program to its end. A non-zero exit is no fault; death by a signal is."""
        started = time.monotonic()
        try:
            process = self.start(
                argv, cwd=cwd, env=env, stdin=subprocess.PIPE if stdin else subprocess.DEVNULL
            )
        except NotStartedError as error:
            return Observation(fault=error.fault, error=str(error))
        try:
            exchange = _Exchange(process, encode(stdin or ""), max_output)
            fault = exchange.until(started + timeout)
        finally:
            self.kill(process)
        self.raise_if_stopped()
        code: int | None = process.returncode
        problem = None
        if fault == "timeout":
            code, problem = None, f"timed out after {timeout:g} s"
        elif fault == "overflow":
            code, problem = None, f"printed more than the limit of {max_output:,} bytes"
        elif process.returncode < 0:
            code, fault, problem = None, "crash", f"crashed ({signal_name(-process.returncode)})"
        return Observation(
            exit_code=code,
            stdout=exchange.stdout.decode("utf-8", "replace"),
            stderr=exchange.stderr.decode("utf-8", "replace"),
            error=problem,
            fault=fault,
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
            _kill_group(process)

    def close(self) -> None:
        for process in tuple(self._running):
            self.kill(process)
        if self._started_any:
            self._kill_strays()

    def _kill_strays(self) -> None:
        """A daemon leaves its group but keeps our mark in its environment, which Linux shows."""
        mark = f"{_MARK}={self.mark}".encode()
        for entry in os.listdir("/proc") if os.path.isdir("/proc") else ():
            if entry.isdigit():
                with suppress(OSError), open(f"/proc/{entry}/environ", "rb") as environment:
                    if mark in environment.read().split(b"\0"):
                        os.kill(int(entry), signal.SIGKILL)


class _Exchange:
    """Feeds a process and reads its two streams on one thread."""

    def __init__(self, process: Process, stdin: bytes, limit: int) -> None:
        assert process.stdout and process.stderr
        self.stdout, self.stderr = bytearray(), bytearray()
        self._process, self._unsent, self._limit = process, memoryview(stdin), limit
        self._open = {process.stdout.fileno(): self.stdout, process.stderr.fileno(): self.stderr}
        self._poll = select.poll()
        for descriptor in self._open:
            self._poll.register(descriptor, select.POLLIN)
        if process.stdin:
            os.set_blocking(process.stdin.fileno(), False)
            self._poll.register(process.stdin, select.POLLOUT)

    def until(self, deadline: float) -> Fault | None:
        exited = False
        while self._open:
            remaining = deadline - time.monotonic()
            if remaining <= 0:
                return None if exited else "timeout"
            events = self._poll.poll(min(remaining, _EXIT_POLL_SECONDS) * 1000)
            for descriptor, _ in events:
                if descriptor not in self._open:
                    self._feed()
                elif not self._read(descriptor):
                    return "overflow"
            if not exited and self._open and self._process.poll() is not None:
                # A child may hold the pipes for ever; a filter such as `tee` needs a moment.
                exited, deadline = True, time.monotonic() + _DRAIN_SECONDS
        return None if exited or self._wait(deadline) else "timeout"

    def _read(self, descriptor: int) -> bool:
        chunk, stream = os.read(descriptor, _CHUNK), self._open[descriptor]
        if not chunk:
            self._poll.unregister(descriptor)
            del self._open[descriptor]
        stream += chunk
        if len(stream) <= self._limit:
            return True
        del stream[self._limit :]
        return False

    def _feed(self) -> None:
        pipe = self._process.stdin
        assert pipe
        try:
            self._unsent = self._unsent[os.write(pipe.fileno(), self._unsent[:_CHUNK]) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = self._unsent[:0]
        if not self._unsent:
            self._poll.unregister(pipe)
            pipe.close()

    def _wait(self, deadline: float) -> bool:
        pause = 0.00005
        while self._process.poll() is None:
            if time.monotonic() >= deadline:
                return False
            if self._unsent:
                for _ in self._poll.poll(_EXIT_POLL_SECONDS * 1000):
                    self._feed()
            else:
                time.sleep(pause)
                pause = min(pause * 2, _EXIT_POLL_SECONDS)
        return True


def encode(text: str) -> bytes:
    """UTF-8 whatever the locale; bytes that the system gave us go back as they came."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "backslashreplace")


def signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"


def _kill_group(process: Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _why_not_started(error: OSError | ValueError, argv: Sequence[str], cwd: Path) -> str:
    if isinstance(error, ValueError):
        return "an argument or variable holds a NUL character; pass that text through `stdin`"
    if error.errno == errno.E2BIG:
        return "the arguments are too long for this system; pass long text through `stdin`"
    if not cwd.is_dir():
        return f"the folder {cwd} does not exist"
    if error.errno == errno.ENOENT:
        hint = "; write each argument as an item of the list" if " " in argv[0] else ""
        return f"`{argv[0]}` was not found{hint}"
    if error.errno == errno.EACCES:
        return f"`{argv[0]}` is not executable; run `chmod +x` on it, or name its interpreter"
    return f"`{argv[0]}` could not be started: {error.strerror}"
