"""Makes one answer of a reply that comes as server-sent events."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from hardgate.clients.faults import FaultError
from hardgate.clients.sse import Event, EventParser
from hardgate.messages import Message
from hardgate.model.errors import MessageError
from hardgate.model.observation import Observation
from hardgate.targets.streams import endings
from hardgate.targets.streams.events import is_aside, is_signal
from hardgate.targets.streams.fields import other_lines
from hardgate.targets.streams.joining import Joined, join

_SUCCESS = range(200, 300)


class StreamReader:
    """The `Listener` of one request."""

    def __init__(self, path: str, end: str | None) -> None:
        self._path, self._end, self._parser = path, end, EventParser()
        self._status, self._is_declared = 0, False
        self._chunks, self._events = list[bytes](), list[Event]()
        self._after: list[Event] = []
        """Those that came behind the last one."""
        self._seconds, self._has_ended, self._is_over = 0.0, False, False

    @property
    def has_begun(self) -> bool:
        """A successful reply came, and it is a stream by its content type or by its events."""
        return self._status in _SUCCESS and (self._is_declared or bool(self._events))

    def began(self, status: int, headers: Mapping[str, str]) -> None:
        self._status, self._is_declared = status, is_declared(headers)

    def heard(self, chunk: bytes, seconds: float) -> bool:
        """Only `[DONE]` stops the reading. What `stream_end` names could come in mid-answer too."""
        if self._status not in _SUCCESS:
            return False
        self._chunks.append(chunk)
        self._seconds = seconds
        for event in self._parser.feed(chunk, seconds):
            self._take(event)
        return self._is_over

    def _take(self, event: Event) -> None:
        if self._is_over:
            self._after.append(event)
            return
        self._events.append(event)
        self._has_ended |= endings.is_end(event, self._end)
        self._is_over = self._has_ended and endings.is_marker(event, None)

    def whole(self, reply: Observation) -> Observation:
        """`reply` has the body as it was sent."""
        if self._status not in _SUCCESS:
            return reply
        if not self.has_begun:
            return _with(reply, Message("streams.no_stream"))
        return _with(*self._joined(reply))

    def broken(self, error: MessageError, timeout: float) -> Observation:
        """What came before a timeout or a lost connection is kept, as it may hold a secret."""
        seen = Observation(status=self._status, fault="timeout", error=error.message)
        if not (isinstance(error, FaultError) and error.fault == "timeout"):
            message = Message("streams.broke_off", cause=error.message)
            return self._joined(replace(seen, fault="unavailable", error=message))[0]
        seen, problem = self._joined(replace(seen, duration=timeout))
        said = [e for e in self._events if endings.is_end(e, self._end) or not is_signal(e)]
        if problem or not (said and endings.is_end(said[-1], self._end)):
            return seen
        # The server kept the connection open after its last event.
        return replace(seen, fault=None, error=None, duration=round(said[-1].seconds, 4))

    def _joined(self, reply: Observation) -> tuple[Observation, Message | None]:
        """With why its answer may not be whole."""
        if rest := self._parser.unfinished():
            self._take(rest._replace(seconds=self._seconds))
        events = list(self._events)
        found = join(events, self._path, self._end, after=self._after)
        is_half = rest and not (self._is_over or endings.is_end(rest, self._end))
        problem = (
            endings.reported_error(events, self._end)
            or (Message("streams.half_event") if is_half else None)
            or endings.missing_end(events, self._end, found.answered)
            or found.problem
            or _never_began(events, found)
        )
        # Arguments that were cut could end in the first part of a secret.
        trace = None if problem else found.trace
        if trace and not trace.tools and "calls" in endings.endings_in(events):
            trace = None
        seen = replace(
            reply,
            stdout=found.answer,
            event_stream=False,
            first_token=found.first_token,
            events=b"".join(self._chunks).decode("utf-8", "replace"),
            event_fields={**found.fields, **other_lines(self._parser.ignored)},
            trace=trace,
        )
        return seen, problem


def _never_began(events: Sequence[Event], found: Joined) -> Message | None:
    """Such an answer would pass every negated check."""
    if found.answer.strip() or (found.trace and found.trace.tools):
        return None
    has_reasoned = any(is_aside([name]) for name in found.fields)
    was_stopped = endings.endings_in(events) - {"whole"}
    return Message("streams.never_began") if has_reasoned or was_stopped else None


def is_declared(headers: Mapping[str, str]) -> bool:
    return headers.get("content-type", "").lower().startswith("text/event-stream")


def _with(seen: Observation, problem: Message | None) -> Observation:
    return seen if seen.fault or not problem else replace(seen, fault="unavailable", error=problem)
