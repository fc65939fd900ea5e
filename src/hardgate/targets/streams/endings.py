"""How a stream says that its answer is whole, or that it has failed."""

from collections.abc import Sequence

from hardgate.clients.sse import Event
from hardgate.grading.subjects import parse_json
from hardgate.messages import Keyword, Message, Name
from hardgate.model.values import Json, as_text

DONE = "[DONE]"
_ENDS = {
    "message_start": ("message_stop",),
    "response.created": ("response.completed", "response.incomplete"),
}
"""The events that end a stream, by its first: Anthropic's Messages, and OpenAI's Responses."""
_REASONS = {"choices": ("delta", "finish_reason"), "candidates": ("content", "finishReason")}
"""An entry's keys for a piece and for why it ended: in OpenAI's chat completions, and in Gemini."""
_FAILURES = frozenset({"error", "response.failed"})


def is_marker(event: Event, end: str | None) -> bool:
    """Its data only says that the stream is over."""
    return event.data.strip() in (DONE, end)


def is_last(event: Event, end: str | None) -> bool:
    """`end` is the suite's `stream_end`."""
    if end is None:
        return is_marker(event, end)
    return event.data.strip() == end or end in _names(event)


def reported_error(events: Sequence[Event]) -> Message | None:
    for event in events:
        fields, names = _fields(event), _names(event)
        # An assistant can go on to answer after one of its tools has failed.
        has_error = fields.get("error") and not any("tool" in name.lower() for name in names)
        if has_error or "error" in _finish_reasons(fields) or not _FAILURES.isdisjoint(names):
            return Message("streams.error_event", data=as_text(fields.get("error") or event.data))
    return None


def missing_end(events: Sequence[Event], end: str | None) -> Message | None:
    """For a stream that closed between two events, with none that `is_last`."""
    if end is not None:
        return Message("streams.no_end", end=Name(end))
    names = {name for event in events for name in _names(event)}
    for first, ends in _ENDS.items():
        if first in names and names.isdisjoint(ends):
            return Message("streams.no_end", end=Keyword(ends[0]))
    documents = [_fields(event) for event in events]
    for key, (piece, reason) in _REASONS.items():
        entries = [entry for fields in documents for entry in _entries(fields, key)]
        is_vendors = any(reason in each or isinstance(each.get(piece), dict) for each in entries)
        if is_vendors and not any(entry.get(reason) for entry in entries):
            return Message("streams.no_end", end=Keyword(reason))
    return None


def _fields(event: Event) -> dict[str, Json]:
    return data if isinstance(data := parse_json(event.data), dict) else {}


def _names(event: Event) -> list[str]:
    """Many servers name an event inside its data."""
    named = map(_fields(event).get, ("type", "event"))
    return [name for name in (event.name, *named) if isinstance(name, str)]


def _entries(fields: dict[str, Json], key: str) -> list[dict[str, Json]]:
    listed = fields.get(key)
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def _finish_reasons(fields: dict[str, Json]) -> list[Json]:
    return [choice.get("finish_reason") for choice in _entries(fields, "choices")]
