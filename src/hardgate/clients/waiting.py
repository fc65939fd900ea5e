"""Waits that end on time and on Ctrl-C: for a blocking call, and between retries."""

import math
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from hardgate.clients.faults import FaultError, timed_out
from hardgate.clients.throttle import STOP_POLL_SECONDS, Slot, Throttle, throttles_of
from hardgate.messages import Message
from hardgate.model.errors import MessageError, StoppedError

T = TypeVar("T")

DEFAULT_RETRIES = 3
LONGEST_PAUSE = 70.0
_WINDOW = 60.0
"""Most rate limits are counted by the minute."""
_MOST_WINDOWS = 3
_FIRST_PAUSE = 0.5
_OUTAGE_CALLS = 10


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
    while not wait([outcome], min(STOP_POLL_SECONDS, deadline - time.monotonic())).done:
        if stopped.is_set():
            raise StoppedError
        if time.monotonic() >= deadline:
            raise timed_out(timeout)
    return outcome.result()


class _CrowdedError(Exception):
    """The call may have failed only because of the others, so it waits for a slot again."""


class Backoff:
    """Retries for one server. In an outage they cease, so that a long suite still ends soon."""

    def __init__(self) -> None:
        self._failures_in_a_row = 0
        self._answered_at = -math.inf

    def retrying(
        self,
        attempt: Callable[[], T],
        retries: int,
        stopped: threading.Event,
        *,
        url: str,
        timeout: float = math.inf,
        is_overload: Callable[[T], bool] = lambda _: False,
    ) -> T:
        """A 429 holds back every call to the server of `url`. It is tried beyond `retries`, until
        a rate limit's window has passed. `is_overload` tells the answers that too many calls at
        once could cause. They are never asked for again, since the failure may be a real one."""
        call = _Call(throttles_of(stopped).of(url), attempt, timeout, is_overload)
        while True:
            with call.throttle.slot(stopped) as slot, suppress(_CrowdedError):
                in_outage = self._failures_in_a_row >= _OUTAGE_CALLS
                return self._in_slot(call, slot, 0 if in_outage else retries, stopped)

    def _in_slot(self, call: "_Call[T]", slot: Slot, retries: int, stopped: threading.Event) -> T:
        attempts, limited_at = 0, math.inf
        while True:
            _wait_for(call.throttle, stopped)
            attempts += 1
            sent = time.monotonic()
            try:
                result = call.send(slot)
            except TransientError as error:
                pause = _exponential_pause(attempts) if error.pause is None else error.pause
                if retries and pause <= LONGEST_PAUSE:
                    call.make_room(slot, error, pause)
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
                    call.throttle.pause_until(time.monotonic() + pause)
                elif stopped.wait(pause):
                    raise StoppedError from None
            else:
                self._failures_in_a_row, self._answered_at = 0, time.monotonic()
                return result

    def _may_lift(self, limited_at: float, sent: float) -> bool:
        """Where other calls get through, this one may just have lost its turn."""
        windows = _MOST_WINDOWS if self._answered_at >= limited_at else 1
        return sent - limited_at <= windows * _WINDOW


@dataclass
class _Call(Generic[T]):
    """Tells its server's throttle how each attempt went."""

    throttle: Throttle
    attempt: Callable[[], T]
    timeout: float
    is_overload: Callable[[T], bool]
    was_excused: bool = False

    def send(self, slot: Slot) -> T:
        self.throttle.count_anew(slot)
        sent = time.monotonic()
        try:
            outcome = self.attempt()
        except FaultError:
            self.throttle.failed(slot.crowd)
            raise
        if self.is_overload(outcome):
            self.throttle.failed(slot.crowd)
        self.throttle.answered(time.monotonic() - sent, slot.crowd, self.timeout)
        return outcome

    def make_room(self, slot: Slot, error: TransientError, pause: float) -> None:
        """A failure that the other calls may have caused uses up no retry."""
        if error.limited:
            self.throttle.rate_limited(slot.crowd)
            if slot.crowd > 1:
                self.throttle.pause_until(time.monotonic() + pause)
                raise _CrowdedError
        elif slot.crowd > self.throttle.usual and not self.was_excused:
            self.throttle.strained(slot.crowd)
            self.throttle.pause_until(time.monotonic() + pause)
            self.was_excused = True
            raise _CrowdedError


def _wait_for(throttle: Throttle, stopped: threading.Event) -> None:
    """Another call may lengthen the pause meanwhile."""
    while (left := throttle.paused_until - time.monotonic()) > 0:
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
