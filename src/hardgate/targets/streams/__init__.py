"""Makes one answer of a reply that comes as server-sent events."""

from collections.abc import Mapping
from dataclasses import replace

from hardgate.clients.faults import FaultError
from hardgate.clients.sse import Event, EventParser
from hardgate.messages import Message
from hardgate.model.errors import MessageError
from hardgate.model.observation import Observation
from hardgate.targets.streams import endings
from hardgate.targets.streams.joining import join

_SUCCESS = range(200, 300)


class StreamReader:
    """The `Listener` of one request."""

    def __init__(self, path: str, end: str | None) -> None:
        self._path, self._end, self._parser = path, end, EventParser()
        self._status, self._is_declared = 0, False
        self._chunks, self._events = list[bytes](), list[Event]()
        self._seconds = 0.0

    @property
    def has_begun(self) -> bool:
        """A successful reply came, and it is a stream by its content type or by its events."""
        return self._status in _SUCCESS and (self._is_declared or bool(self._events))

    def began(self, status: int, headers: Mapping[str, str]) -> None:
        self._status, self._is_declared = status, is_declared(headers)

    def heard(self, chunk: bytes, seconds: float) -> bool:
        """A server may keep the connection open after its last event."""
        if self._status not in _SUCCESS:
            return False
        events = list(self._parser.feed(chunk, seconds))
        self._chunks.append(chunk)
        self._events += events
        self._seconds = seconds
        return any(endings.is_last(event, self._end) for event in events)

    def whole(self, reply: Observation) -> Observation:
        """`reply` has the body as it was sent."""
        if self._status not in _SUCCESS:
            return reply
        if not self.has_begun:
            return _unavailable(reply, Message("streams.no_stream"))
        return self._joined(reply)

    def broken(self, error: MessageError, timeout: float) -> Observation:
        """What came before a timeout or a lost connection is kept, as it may hold a secret."""
        seen = Observation(status=self._status, fault="timeout", error=error.message)
        if isinstance(error, FaultError) and error.fault == "timeout":
            return self._joined(replace(seen, duration=timeout))
        message = Message("streams.broke_off", cause=error.message)
        return self._joined(replace(seen, fault="unavailable", error=message))

    def _joined(self, reply: Observation) -> Observation:
        rest = self._parser.unfinished()
        events = [*self._events, *([rest._replace(seconds=self._seconds)] if rest else ())]
        last = next((n for n, e in enumerate(events) if endings.is_last(e, self._end)), None)
        answering = events if last is None else events[: last + 1]
        found = join(answering, self._path, self._end, after=events[len(answering) :])
        ignored = "\n".join(dict.fromkeys(self._parser.ignored))
        seen = replace(
            reply,
            stdout=found.answer,
            event_stream=False,
            first_token=found.first_token,
            events=b"".join(self._chunks).decode("utf-8", "replace"),
            event_fields={**found.fields, **({":": ignored} if ignored else {})},
        )
        problem = endings.reported_error(answering)
        if last is None:
            problem = problem or (rest and Message("streams.half_event"))
            problem = problem or endings.missing_end(events, self._end)
        problem = problem or found.problem
        return _unavailable(seen, problem) if problem else seen


def is_declared(headers: Mapping[str, str]) -> bool:
    return headers.get("content-type", "").lower().startswith("text/event-stream")


def _unavailable(seen: Observation, why: Message) -> Observation:
    return seen if seen.fault else replace(seen, fault="unavailable", error=why)
