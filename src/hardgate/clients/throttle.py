"""How many calls one server gets at once: more while it keeps up, and fewer when it does not."""

import math
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from hardgate.model.errors import StoppedError

MOST_CALLS = 32
STOP_POLL_SECONDS = 0.05
_SLOWER = 1.5
"""A reply that takes this many times as long as it used to has waited in a queue."""
_SHARE_OF_TIMEOUT = 1 / 3
"""The limit can double within one round of calls, and a queue then doubles their time."""
_TIGHT_TIMEOUT = 10.0
"""A shorter one is a limit on latency, and leaves no time to wait in a queue."""
_ROUNDS_PER_PROBE = 8
"""Each 429 pauses every call, so a limit that the server has refused is seldom tried again."""
_SAMPLES = 16


class Slot:
    crowd = 0
    """The most calls that were open at once during its attempt, with its own."""


class Throttle:
    """It starts at `usual` calls, and goes below that only for a 429."""

    def __init__(self, usual: int) -> None:
        self._changed = threading.Condition()
        self._slots, self._tolerated = set[Slot](), math.inf
        self.limit, self.paused_until, self.failed_in_crowd = math.inf, -math.inf, False
        self.restart(usual)

    def restart(self, usual: int) -> None:
        """Other work may use a slower part of the server, so the limit must be earned again."""
        with self._changed:
            self.usual, self.limit = usual, min(self.limit, usual)
            self._times = deque[float](maxlen=_SAMPLES)

    @contextmanager
    def slot(self, stopped: threading.Event) -> Iterator[Slot]:
        with self._changed:
            while len(self._slots) + 1 > self.limit:
                self._changed.wait(STOP_POLL_SECONDS)
                if stopped.is_set():
                    raise StoppedError
            self._slots.add(own := Slot())
            for slot in self._slots:
                slot.crowd = max(slot.crowd, len(self._slots))
        try:
            yield own
        finally:
            with self._changed:
                self._slots.remove(own)
                self._changed.notify(max(int(self.limit) - len(self._slots), 0))

    def count_anew(self, slot: Slot) -> None:
        with self._changed:
            slot.crowd = len(self._slots)

    def answered(self, seconds: float, crowd: int, timeout: float) -> None:
        with self._changed:
            if crowd <= self.usual:
                self._times.append(seconds)
            if self.limit < self.usual or self._keeps_up(seconds, timeout):
                step = 1 if self.limit < self._tolerated else 1 / (_ROUNDS_PER_PROBE * self.limit)
                most = self.usual if self.failed_in_crowd else max(MOST_CALLS, self.usual)
                self.limit = min(self.limit + step, most)
            else:
                self.limit = max(self.limit - 1, self.usual)

    def _keeps_up(self, seconds: float, timeout: float) -> bool:
        if timeout < _TIGHT_TIMEOUT or len(self._times) < min(self.usual, _SAMPLES):
            return False
        mean = sum(self._times) / len(self._times)
        return seconds <= min(_SLOWER * mean, _SHARE_OF_TIMEOUT * timeout)

    def pause_until(self, moment: float) -> None:
        with self._changed:
            self.paused_until = max(self.paused_until, moment)

    def rate_limited(self, crowd: int) -> None:
        """The server has taken no more than the other calls that are still open."""
        with self._changed:
            self.limit = max(min(self.limit, len(self._slots) - 1), 1)
            if crowd > 1:
                self._tolerated = crowd - 1

    def strained(self, crowd: int) -> None:
        """A call failed in a way that is retried anyway."""
        with self._changed:
            self._tolerated = max(crowd // 2, self.usual)
            self.limit = min(self.limit, self._tolerated)

    def failed(self, crowd: int) -> None:
        """If the extra calls may be the cause, the limit never rises above `usual` again."""
        with self._changed:
            if crowd > self.usual:
                self.failed_in_crowd = True
                self.limit = min(self.limit, self.usual)


class Throttles:
    """Those of one run. A target and a judge on the same host and port share theirs."""

    def __init__(self) -> None:
        self._usual, self._by_server = MOST_CALLS, dict[str, Throttle]()

    def restart(self, usual: int) -> None:
        self._usual = usual
        for throttle in list(self._by_server.values()):
            throttle.restart(usual)

    @property
    def failed_in_crowd(self) -> bool:
        """Whether a call failed while its server had more calls than usual."""
        return any(throttle.failed_in_crowd for throttle in self._by_server.values())

    def of(self, url: str) -> Throttle:
        try:
            server = urlsplit(url).netloc.rpartition("@")[2].lower() or url
        except ValueError:
            server = url
        return self._by_server.setdefault(server, Throttle(self._usual))


_of_runs = WeakKeyDictionary[threading.Event, Throttles]()


def throttles_of(stopped: threading.Event) -> Throttles:
    """A run's stop event stands for the run."""
    return _of_runs.setdefault(stopped, Throttles())
