"""Reads what an event says of itself: its fields, its names, and whether it is for the user."""

import re
from collections.abc import Iterable

from hardgate.clients.sse import Event
from hardgate.grading.subjects import parse_json
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, as_text

Fields = dict[str, Json]
_ASIDE = lazy_pattern(
    r"reasoning|thinking|thought|(?<![a-z])tool|arguments|audio\.delta"
    r"|(?:function|mcp|search|interpreter|shell|patch|generation)[-_]?call",
    re.IGNORECASE,
)
_SIGNAL = lazy_pattern(
    r"[\W_]*+(?:stream.?)?(?:p[io]ng|keep.?alive|heartbeat|connected|ok|start|done|end|eof|eos"
    r"|finish(?:ed)?|completed?|closed?)?[\W\dTZ_]*",
    re.IGNORECASE,
)
_TYPES = ("message_start", "message_delta", "message_stop", "content_block_", "response.")


def fields_of(event: Event) -> Fields:
    return data if isinstance(data := parse_json(event.data), dict) else {}


def names_of(event: Event) -> list[str]:
    """Many servers name an event inside its data."""
    named = map(fields_of(event).get, ("type", "event", "object"))
    return [name for name in (event.name, *named) if isinstance(name, str)]


def entries(fields: Fields, key: str) -> list[Fields]:
    listed = fields.get(key)
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def inside(fields: Fields, key: str) -> Fields:
    return found if isinstance(found := fields.get(key), dict) else {}


def is_signal(event: Event) -> bool:
    """It only keeps the connection alive, or marks a start or an end."""
    return bool(_SIGNAL.fullmatch(event.data)) or "ping" in names_of(event)


def is_vendors(fields: Fields) -> bool:
    """Of OpenAI's chat completions or Responses, of Anthropic's Messages, or of Gemini."""
    is_chat = any("delta" in choice for choice in entries(fields, "choices"))
    return is_chat or "candidates" in fields or as_text(fields.get("type", "")).startswith(_TYPES)


def is_aside(names: Iterable[Json]) -> bool:
    """Whether one of them speaks of reasoning or of a tool, and so not of the answer."""
    return any(isinstance(n, str) and _ASIDE.search(n) and "answer" not in n.lower() for n in names)


def without_asides(value: Json) -> Json:
    """Parts of an event may have a type of their own. Gemini marks its reasoning as `thought`."""
    if isinstance(value, list):
        return [*map(without_asides, value)]
    if not isinstance(value, dict):
        return value
    if value.get("thought") is True or is_aside([value.get("type")]):
        return None
    return {key: without_asides(item) for key, item in value.items()}


def whole_text(pieces: Iterable[str]) -> str:
    """JSON writes an emoji as two escapes, which may lie in two events."""
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
