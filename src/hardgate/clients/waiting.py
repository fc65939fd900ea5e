"""Waits that end on time and on Ctrl-C: for a blocking call, and between retries."""

import math
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from hardgate.clients.faults import FaultError, timed_out
from hardgate.messages import Message
from hardgate.model.errors import MessageError, StoppedError

T = TypeVar("T")

DEFAULT_RETRIES = 3
LONGEST_PAUSE = 70.0
_WINDOW = 60.0
"""Most rate limits are counted by the minute."""
_MOST_WINDOWS = 3
_FIRST_PAUSE = 0.5
_STOP_POLL_SECONDS = 0.05
_OUTAGE_CALLS = 10
_paused_until: WeakKeyDictionary[threading.Event, dict[str, float]] = WeakKeyDictionary()
"""For each run, which its stop event stands for, and each server that has answered 429."""
_pause_lock = threading.Lock()


class TransientError(MessageError):
    """An attempt failed in a way that may pass. `retry_after` is the server's header, and
    `limited` says that it answered 429."""

    def __init__(
        self, message: Message, retry_after: str | None = None, *, limited: bool = False
    ) -> None:
        super().__init__(message)
        self.limited = limited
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
        self._answered_at = -math.inf

    def retrying(
        self, attempt: Callable[[], T], retries: int, stopped: threading.Event, *, url: str
    ) -> T:
        """A 429 holds back every call to the server of `url`. It is tried beyond `retries`, until
        a rate limit's window has passed."""
        if self._failures_in_a_row >= _OUTAGE_CALLS:
            retries = 0
        server, attempts, limited_at = _server_of(url), 0, math.inf
        while True:
            _wait_for(server, stopped)
            attempts += 1
            sent = time.monotonic()
            try:
                result = attempt()
            except TransientError as error:
                pause = _exponential_pause(attempts) if error.pause is None else error.pause
                # `Retry-After: 0` denies that there is a window to wait for.
                has_window = error.limited and retries > 0 and pause > 0
                limited_at = min(limited_at, time.monotonic()) if has_window else math.inf
                patient = has_window and self._may_lift(limited_at, sent)
                if pause > LONGEST_PAUSE or (attempts > retries and not patient):
                    self._failures_in_a_row += 1
                    if has_window and pause <= LONGEST_PAUSE and self._answered_at < limited_at:
                        # No call got through in a whole window, as with a quota that is used up.
                        self._failures_in_a_row += _OUTAGE_CALLS
                    gave_up = _gave_up(error.message, attempts, pause)
                    raise FaultError("unavailable", gave_up) from None
                if error.limited:
                    _pause(server, pause, stopped)
                elif stopped.wait(pause):
                    raise StoppedError from None
            else:
                self._failures_in_a_row, self._answered_at = 0, time.monotonic()
                return result

    def _may_lift(self, limited_at: float, sent: float) -> bool:
        """Where other calls get through, this one may just have lost its turn."""
        windows = _MOST_WINDOWS if self._answered_at >= limited_at else 1
        return sent - limited_at <= windows * _WINDOW


def _server_of(url: str) -> str:
    try:
        return urlsplit(url).netloc.rpartition("@")[2].lower() or url
    except ValueError:
        return url


def _pause(server: str, seconds: float, stopped: threading.Event) -> None:
    with _pause_lock:
        ends = _paused_until.setdefault(stopped, {})
        ends[server] = max(ends.get(server, -math.inf), time.monotonic() + seconds)


def _wait_for(server: str, stopped: threading.Event) -> None:
    """Another call may lengthen the pause meanwhile."""
    while (left := _paused_until.get(stopped, {}).get(server, -math.inf) - time.monotonic()) > 0:
        if stopped.wait(left):
            raise StoppedError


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
    doubled = min(_FIRST_PAUSE * 2.0 ** min(attempts - 1, 10), _WINDOW / 2)
    return doubled * random.uniform(0.75, 1)


def _gave_up(cause: Message, attempts: int, pause: float) -> Message:
    if pause > LONGEST_PAUSE:
        return Message("clients.retry.long_wait", cause=cause, pause=pause, limit=LONGEST_PAUSE)
    if attempts == 1:
        return Message("clients.retry.once", cause=cause)
    return Message("clients.retry.often", cause=cause, n=attempts)
