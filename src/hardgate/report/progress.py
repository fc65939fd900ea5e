"""Shows how far a run has come: one live line on a terminal, a few lines in a log."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO

from hardgate.messages import Figure, Message
from hardgate.report.plain import plain
from hardgate.report.terminal import shorten

_REDRAW_SECONDS = 0.1
_LOG_SECONDS = 30.0
_WORTH_A_LINE = 5.0
_BAR_CELLS = 20
_CLEAR_LINE = "\r\x1b[K"


class Progress:
    """`advance` may be called from any thread."""

    def __init__(self, stream: TextIO, clock: Callable[[], float] = time.monotonic) -> None:
        self._stream, self._clock = stream, clock
        self._live = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._lock = threading.Lock()
        self._label: str | None = None
        self._counts: Counter[str] = Counter()
        self._total = 0
        self._started = self._shown = 0.0

    def start(self, label: Message | str, total: int) -> None:
        self.finish()
        with self._lock:
            self._label, self._total, self._counts = plain(str(label)), total, Counter()
            self._started = self._clock()
            self._show()

    def advance(self, status: str) -> None:
        with self._lock:
            self._counts[status] += 1
            pause = _REDRAW_SECONDS if self._live else _LOG_SECONDS
            if self._label is not None and self._clock() - self._shown >= pause:
                self._show()

    def finish(self) -> None:
        with self._lock:
            if self._label is not None and self._live:
                self._write(_CLEAR_LINE)
            elif self._label is not None and self._clock() - self._started >= _WORTH_A_LINE:
                self._show()
            self._label = None

    def _show(self) -> None:
        self._shown = self._clock()
        done = self._counts.total()
        others = [(status, n) for status, n in self._counts.items() if status != "pass"]
        parts: list[Message | str] = [Figure(f"{done:,}/{self._total:,}")]
        parts += [Message(f"report.progress.{status}", n=n) for status, n in others]
        if done:
            parts.append(Message("report.progress.seconds", seconds=self._shown - self._started))
        state = Message("report.progress.state", parts=parts)
        if not self._live:
            state = state if done else Message("report.progress.to_run", n=self._total)
            logged = Message("report.progress.line", label=self._label or "", state=state)
            self._write(f"{logged}\n")
            return
        filled = _BAR_CELLS * min(done, self._total) // max(self._total, 1)
        line = f"[{'#' * filled:<{_BAR_CELLS}}] {state}  {self._label}"
        self._write(_CLEAR_LINE + shorten(line, self._columns() - 1))

    def _columns(self) -> int:
        try:
            return os.get_terminal_size(self._stream.fileno()).columns or 80
        except (OSError, ValueError):
            return 80

    def _write(self, text: str) -> None:
        # A closed log must not end the run.
        with suppress(OSError):
            self._stream.write(text)
            self._stream.flush()
