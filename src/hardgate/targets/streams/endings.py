"""How a stream says that its answer is whole, or that it has failed."""

import re
from collections.abc import Iterator, Sequence

from hardgate.clients.replies import Ending, UnfinishedError, ending_of
from hardgate.clients.sse import Event
from hardgate.messages import Keyword, Message, Name
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, as_text
from hardgate.targets.streams.events import (
    Fields,
    entries,
    fields_of,
    inside,
    is_signal,
    is_vendors,
    names_of,
)

DONE = "[DONE]"
_ENDS = {
    "message_start": ("message_stop",),
    "response.created": ("response.completed", "response.incomplete"),
}
"""The events that end a stream, by its first: Anthropic's Messages, and OpenAI's Responses."""
_REASONS = {"choices": ("delta", "finish_reason"), "candidates": ("content", "finishReason")}
"""An entry's keys for a piece and for why it ended: in OpenAI's chat completions, and in Gemini."""
_FAILURE = lazy_pattern(r"(?:(?:response|run|stream)[._])?(?:error|failed|abort(?:ed)?)", re.I)
_BAD_REASON = lazy_pattern(r"error|fail|abort|cancel|timeout|insufficient", re.IGNORECASE)
"""For a format of the user's own, whose good reasons we cannot list."""
_HTTP_FAILURES = range(400, 600)
_CLOSING = lazy_pattern(
    r"(?:(?:\w+\.)?(?:workflow|message|run|response|chat|stream)[-._]?)?"
    r"(?:end|stop|done|finish(?:ed)?|completed?|failed)",
    re.IGNORECASE,
)
"""Names the end of the whole reply, and not that of a node or a step."""
_BAD_STATUS = lazy_pattern(
    r"error|fail(?:ed|ure)|aborted|cancell?ed|stopped|timeout", re.IGNORECASE
)
_ENVELOPES = ("data", "delta", "output", "payload", "response")


def is_marker(event: Event, end: str | None) -> bool:
    """Its data only says that the stream is over."""
    return event.data.strip() in (DONE, end)


def is_end(event: Event, end: str | None) -> bool:
    """`end` is the suite's `stream_end`."""
    return event.data.strip() == (end or DONE) or end in names_of(event)


def reported_error(events: Sequence[Event], end: str | None) -> Message | None:
    last = next((event for event in reversed(events) if not is_signal(event)), None)
    for event in events:
        fields, names = fields_of(event), names_of(event)
        # An assistant can go on to answer after one of its tools has failed.
        is_tools = any("tool" in name.lower() for name in names)
        is_closing = is_end(event, end) or any(map(_CLOSING.fullmatch, names))
        is_closing |= event is last and _is_unnamed(names)
        has_failed = _tells_of_error(fields, names) or (is_closing and _ends_badly(fields, names))
        if any(map(_FAILURE.fullmatch, names)) or (has_failed and not is_tools):
            return Message("streams.error_event", data=as_text(fields.get("error") or event.data))
    try:
        endings_in(events)
    except UnfinishedError as error:
        return error.message
    return None


def endings_in(events: Sequence[Event]) -> set[Ending]:
    """Raises UnfinishedError for a finish reason that a `model` target would not accept."""
    return {ending_of(reason) for event in events for reason in _finish_reasons(fields_of(event))}


def missing_end(events: Sequence[Event], end: str | None, answered: int) -> Message | None:
    """For a stream that closed between two events. Its first `answered` events hold the answer."""
    ends = [event for event in events[max(answered - 1, 0) :] if is_end(event, end)]
    if end is not None and not ends:
        return Message("streams.no_end", end=Name(end))
    # Naming another of a vendor's events does not excuse a stream that lacks the vendor's own end.
    if any(not (is_vendors(fields) or _qwen_choices(fields)) for fields in map(fields_of, ends)):
        return None
    if events and is_marker(events[-1], None):
        return None
    names = {name for event in events for name in names_of(event)}
    for first, lasts in _ENDS.items():
        if first in names and names.isdisjoint(lasts):
            return Message("streams.no_end", end=Keyword(lasts[0]))
    documents = [fields_of(event) for event in events]
    for key, (piece, reason) in _REASONS.items():
        listed = [entry for fields in documents for entry in entries(fields, key)]
        is_known = any(reason in each or isinstance(each.get(piece), dict) for each in listed)
        if is_known and not any(_is_given(entry.get(reason)) for entry in listed):
            return Message("streams.no_end", end=Keyword(reason))
    reasons = [choice["finish_reason"] for fields in documents for choice in _qwen_choices(fields)]
    if reasons and not any(map(_is_given, reasons)):
        return Message("streams.no_end", end=Keyword("finish_reason"))
    return None


def _qwen_choices(fields: Fields) -> list[Fields]:
    """Qwen's own format gives a finish reason in `output`, or in the choices there."""
    output = inside(fields, "output")
    return [each for each in (output, *entries(output, "choices")) if "finish_reason" in each]


def _is_unnamed(names: Sequence[str]) -> bool:
    return set(names) <= {"", "message"}


def _ends_badly(fields: Fields, names: Sequence[str]) -> bool:
    """Only for a closing event. In another, a step may have failed that the run recovers from."""
    parts = (fields, *(inside(fields, key) for key in _ENVELOPES))
    return any(
        _tells_of_error(part, names) or _BAD_STATUS.fullmatch(as_text(part.get("status", "")))
        for part in parts
    )


def _is_error(error: Json) -> bool:
    """Some servers send the field with every event, as in `{"code": 0, "message": ""}`."""
    return any(error.values()) if isinstance(error, dict) else bool(error)


def _tells_of_error(fields: Fields, names: Sequence[str]) -> bool:
    # In an event with a name of its own, a status may be that of a page which was fetched.
    codes = map(fields.get, ("code", "status", "status_code")) if _is_unnamed(names) else ()
    reasons = map(fields.get, ("finish_reason", "finishReason", "stop_reason"))
    return (
        any(_is_error(part.get("error")) for part in (fields, *entries(fields, "choices")))
        or any(isinstance(code, int) and code in _HTTP_FAILURES for code in codes)
        or any(isinstance(reason, str) and _BAD_REASON.search(reason) for reason in reasons)
    )


def _finish_reasons(fields: Fields) -> Iterator[Json]:
    listed = [
        each.get(name) for key, (_, name) in _REASONS.items() for each in entries(fields, key)
    ]
    listed += (each.get("finish_reason") for each in entries(inside(fields, "output"), "choices"))
    return filter(_is_given, (*listed, inside(fields, "delta").get("stop_reason")))


def _is_given(reason: Json) -> bool:
    """A server may spell out that a piece has none."""
    return bool(reason) and reason not in ("null", "FINISH_REASON_UNSPECIFIED")
