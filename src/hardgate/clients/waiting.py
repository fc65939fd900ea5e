"""Waits that end on time and on Ctrl-C: for a blocking call, and between retries."""

import math
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from hardgate.clients.faults import FaultError, timed_out
from hardgate.messages import Message
from hardgate.model.errors import MessageError, StoppedError

T = TypeVar("T")

DEFAULT_RETRIES = 3
LONGEST_PAUSE = 60.0
_FIRST_PAUSE = 0.5
_STOP_POLL_SECONDS = 0.05
_OUTAGE_CALLS = 10


class TransientError(MessageError):
    """An attempt failed in a way that may pass. `retry_after` is the server's header."""

    def __init__(self, message: Message, retry_after: str | None = None) -> None:
        super().__init__(message)
        self.pause = retry_after_seconds(retry_after)


def within(timeout: float, stopped: threading.Event, work: Callable[[], T]) -> T:
    """Bounds the whole call, where a socket's timeout bounds one read. A late one is abandoned."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    deadline = time.monotonic() + timeout
    if stopped.is_set():
        raise StoppedError
    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], min(_STOP_POLL_SECONDS, deadline - time.monotonic())).done:
        if stopped.is_set():
            raise StoppedError
        if time.monotonic() >= deadline:
            raise timed_out(timeout)
    return outcome.result()


class Backoff:
    """Retries for one server. In an outage they cease, so that a long suite still ends soon."""

    def __init__(self) -> None:
        self._failures_in_a_row = 0

    def retrying(self, attempt: Callable[[], T], retries: int, stopped: threading.Event) -> T:
        if self._failures_in_a_row >= _OUTAGE_CALLS:
            retries = 0
        attempts = 0
        while True:
            attempts += 1
            try:
                result = attempt()
            except TransientError as error:
                pause = _exponential_pause(attempts) if error.pause is None else error.pause
                if attempts > retries or pause > LONGEST_PAUSE:
                    self._failures_in_a_row += 1
                    raise FaultError(
                        "unavailable", _gave_up(error.message, attempts, pause)
                    ) from None
                if stopped.wait(pause):
                    raise StoppedError from None
            else:
                self._failures_in_a_row = 0
                return result


def retry_after_seconds(header: str | None) -> float | None:
    """Reads both forms of Retry-After: seconds, and a date."""
    if not header:
        return None
    try:
        seconds = float(header)
    except ValueError:
        from email.utils import mktime_tz, parsedate_tz

        try:
            date = parsedate_tz(header)
            return max(0.0, mktime_tz(date) - time.time()) if date else None
        except (ValueError, OverflowError):
            return None
    return None if math.isnan(seconds) or seconds < 0 else seconds


def _exponential_pause(attempts: int) -> float:
    doubled = min(_FIRST_PAUSE * 2.0 ** min(attempts - 1, 10), LONGEST_PAUSE)
    return doubled * random.uniform(0.75, 1)


def _gave_up(cause: Message, attempts: int, pause: float) -> Message:
    if pause > LONGEST_PAUSE:
        return Message("clients.retry.long_wait", cause=cause, pause=pause, limit=LONGEST_PAUSE)
    if attempts == 1:
        return Message("clients.retry.once", cause=cause)
    return Message("clients.retry.often", cause=cause, n=attempts)
