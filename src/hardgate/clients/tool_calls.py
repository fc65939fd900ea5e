"""The tool calls in a model's message, and the signs of one in a shape that we do not know."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from hardgate.messages import Message
from hardgate.model.errors import MessageError
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, as_text

Event = dict[str, Json]

_CALL_WORD = lazy_pattern(
    r"(?:tool|function)(?:call|use)?s?|(?:call|command|action|invocation)s?|cmd|exec\w*|mcp|shell"
)
_QUIET_WORD = lazy_pattern(
    r"status|rate|ratelimit|usage|tokens?|cost|thinking|thought|reasoning|progress|ping|heartbeat"
    r"|alive|keepalive|log|info|debug|warning|error|notice|summary|compaction|configuration|metadata"
)
_QUIET_KEY = lazy_pattern(
    r"type|event|kind|status|text|message|msg|usage|model|time(?:stamp)?|(?:\w+_|uu)?id|\w+_at"
)
_KIND_KEYS = ("type", "role", "kind", "event")
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "action", "operation", "code")
_RESULT_KEYS = ("output", "outputs", "result", "results", "response", "error", "content")
_READ_KEYS = ("tool_calls", "function_call", "content")
_PLAIN_KEYS = ("annotations", "context_management", "container", "stop_details", "tool_choice")
_PLAIN_BLOCKS = lazy_pattern(
    r"(?:\w+_)?(?:text|thinking|image|audio|file|tool_result)|refusal|reasoning|image_url|document"
    r"|reference|container_upload|compaction|fallback|mcp_tool_listing"
)
_NOT_THE_MODEL = ("user", "system", "developer", "tool", "function")
_IN_TEXT = lazy_pattern(r"^(?:<tool_call>|<function[=_]|\[TOOL_CALLS\])", re.MULTILINE)


class UnknownShapeError(MessageError):
    """Something may be a tool call, and cannot be read as one."""

    def __init__(self, part: Json) -> None:
        super().__init__(Message("clients.unknown_shape", part=as_text(part)))


class Request(NamedTuple):
    """A model's request for a tool."""

    id: Json
    name: str
    arguments: Json


def requests_in(message: Event) -> list[Request]:
    """Of a chat message of either vendor, or an item of OpenAI's Responses API."""
    if is_call(message):
        return [_request(message)]
    blocks = _listed(message.get("content"))
    calls = [block for block in blocks if isinstance(block, dict) and is_call(block, typed=True)]
    listed = [*_listed(message.get("tool_calls")), *_listed(message.get("function_call"))]
    # Some servers give one call in both forms.
    legacy_copy = message.get("tool_calls") and message.get("function_call")
    found = [_request(call) for call in (*calls, *listed)]
    if legacy_copy and found[-1][1:] in [request[1:] for request in found[:-1]]:
        found.pop()
    if message.get("role") not in _NOT_THE_MODEL:
        for block in blocks:
            if isinstance(block, dict | list) and block not in calls and not _is_plain(block):
                raise UnknownShapeError(block)
        others = without(message, *_READ_KEYS, *_PLAIN_KEYS)
        # A framework may keep the vendor's own form of the calls beside its own.
        repeats = found and all(request.name in as_text(others) for request in found)
        if hints_at_call(others) and not repeats:
            raise UnknownShapeError(others)
    return found


def is_call(event: Event, *, typed: bool = False) -> bool:
    if "role" in event:
        return False
    if "type" not in event:
        return not typed and ("name" in event or "function" in event)
    kind = as_text(event["type"])
    return kind.endswith(("_call", "tool_use")) or (
        not typed and kind in ("function", "custom", "program", "mcp_approval_request")
    )


def hints_at_call(value: Json) -> bool:
    """Whether a key or a type, at any depth, speaks of a call. A count or an id does not."""
    for part in (part for part in _parts(value) if isinstance(part, dict)):
        if "name" in part and any(key in part for key in _ARGUMENT_KEYS):
            return True
        for key, item in part.items():
            if key in _KIND_KEYS and isinstance(item, str) and _has_word(item, _CALL_WORD):
                return True
            if _has_word(key, _CALL_WORD) and _words(key)[-1] not in ("id", "ids") and _says(item):
                return True
    return False


def is_harmless(event: Event) -> bool:
    """For an unknown entry where calls are listed. It must say that it is a status or the like, or
    else hold no text that could name a tool."""
    kind = " ".join(as_text(event.get(key, "")) for key in (*_KIND_KEYS, "level"))
    quiet = _has_word(kind, _QUIET_WORD) or not any(
        _says(item) for key, item in event.items() if not _QUIET_KEY.fullmatch(key)
    )
    return quiet and not hints_at_call(event)


def spells_call(text: str) -> bool:
    """Whether it holds a call as a chat template spells one, which no server has parsed."""
    return bool(_IN_TEXT.search(text.partition("```")[0]))


def without(event: Event, *keys: str) -> Event:
    return {key: item for key, item in event.items() if key not in keys}


def tool_arguments(written: Json) -> Json:
    """Models do not always write valid JSON. Checks then see the text."""
    try:
        return json.loads(written, parse_constant=str)
    except (ValueError, TypeError, RecursionError):
        return written


def _request(call: Json) -> Request:
    if not isinstance(call, dict):
        raise UnknownShapeError(call)
    inner = call.get("function") or call.get("custom")
    name = inner if isinstance(inner, str) else None
    inner = inner if isinstance(inner, dict) else call
    name = name or inner.get("name") or _built_in(call)
    read = ("type", "function", "custom", "name", *_ARGUMENT_KEYS, *_RESULT_KEYS)
    # Other things have a name too, such as a span, which holds its calls deeper down.
    others = without(call, *read)
    holds_others = any(isinstance(each, list) and _names_any(each) for each in others.values())
    is_span = "type" not in call and (holds_others or hints_at_call(others))
    if not (name and isinstance(name, str)) or is_span:
        raise UnknownShapeError(call)
    if server := call.get("server_label") or call.get("server_name"):
        name = f"mcp__{server}__{name}"
    given = next((inner[key] for key in _ARGUMENT_KEYS if key in inner), None)
    return Request(call.get("call_id", call.get("id")), name, tool_arguments(given))


def _names_any(items: list[Json]) -> bool:
    return any(isinstance(item, dict) and "name" in item for item in items)


def _built_in(call: Event) -> str | None:
    """The vendor's own tools are named by the type alone, such as `web_search_call`."""
    kind = as_text(call.get("type", ""))
    stem = kind.removesuffix("_call")
    is_general = stem.endswith(("tool", "function", "mcp")) or "tool" in call
    return stem if kind == "program" or (stem != kind and not is_general) else None


def _is_plain(block: Json) -> bool:
    if not isinstance(block, dict) or "type" not in block:
        return not hints_at_call(block)
    return bool(_PLAIN_BLOCKS.fullmatch(as_text(block["type"]))) or is_harmless(block)


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value] if value else []


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)]


def _has_word(name: str, word: re.Pattern[str]) -> bool:
    return any(map(word.fullmatch, _words(str(name))))


def _says(value: Json) -> bool:
    return any(part and isinstance(part, str) for part in _parts(value))


def _parts(value: Json) -> Iterator[Json]:
    waiting = [value]
    while waiting:
        yield (part := waiting.pop())
        if isinstance(part, dict | list):
            waiting.extend(part.values() if isinstance(part, dict) else part)
