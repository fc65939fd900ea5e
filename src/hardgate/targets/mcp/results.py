"""Turns a server's reply to `tools/call` into an observation."""

from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from hardgate.clients.processes import encode
from hardgate.grading.subjects import MISSING, parse_json
from hardgate.messages import Message
from hardgate.model.observation import WRAPPER_KEY, Observation, ToolResult
from hardgate.model.values import Json, as_text, to_json
from hardgate.targets.base import bounded, overflowed

TOOL_ERROR, PROTOCOL_ERROR = 1, 2
"""As exit codes, these fail a case unless it has a check on `exit_code`."""
_OF_PROTOCOL = ("content", "structuredContent", "isError", "resultType")


def observation_of(
    reply: Mapping[str, Json], descriptions: tuple[str, ...], *, as_text_only: bool
) -> Observation:
    """`reply` is the JSON-RPC message, which the SDK has found sound.

    A structured result becomes JSON text, as a command would print it. As a mapping, it would have
    `not_contains` search only its keys."""
    parts = ToolResult(descriptions=descriptions)
    if error := reply.get("error"):
        return Observation(
            exit_code=PROTOCOL_ERROR,
            stdout=error["message"],
            other_content=None if error.get("data") is None else as_text(error["data"]),
            error=Message("mcp.protocol_error", code=str(error["code"]), text=error["message"]),
            tool_result=parts,
        )
    result = reply["result"]
    blocks, structured = result.get("content") or [], result.get("structuredContent")
    texts = tuple(block["text"] for block in blocks if _is_text(block))
    text = "\n".join(texts)
    parts = replace(parts, blocks=texts, is_list=_are_items(texts, structured))
    if structured is None or as_text_only:
        output, unused = text, "" if structured is None else as_text(structured)
    elif texts and (value := _wrapped(structured, text)) is not MISSING:
        output, unused = as_text(value), ""
        parts = replace(parts, wraps="text" if isinstance(value, str) else "value")
    else:
        output, unused = as_text(structured), "" if parse_json(text) == structured else text
    others = [unused, *(part for block in blocks for part in _beside_text(block))]
    others += [to_json({key: value}) for key, value in result.items() if key not in _OF_PROTOCOL]
    failed = bool(result.get("isError"))
    return Observation(
        exit_code=TOOL_ERROR if failed else 0,
        stdout=output,
        other_content="\n".join(filter(None, others)) or None,
        error=Message("mcp.tool_error", text=text or output) if failed else None,
        tool_result=parts,
    )


def _wrapped(structured: Json, text: str) -> Json:
    """The plain value that the Python SDK has put under `result`, or MISSING."""
    if not (isinstance(structured, dict) and list(structured) == [WRAPPER_KEY]):
        return MISSING
    value = structured[WRAPPER_KEY]
    is_repeated = value == text or parse_json(text) == value
    return value if is_repeated and not isinstance(value, list | dict) else MISSING


def _are_items(texts: Sequence[str], structured: Json) -> bool:
    """SDKs send a block for each item of a list."""
    fields = structured.values() if isinstance(structured, dict) else [structured]
    is_listed = any(isinstance(field, list) and len(field) == len(texts) for field in fields)
    return is_listed or all(parse_json(text) is not MISSING for text in texts)


def within_limit(seen: Observation, limit: int) -> Observation:
    if any(len(encode(text or "")) > limit for text in (seen.stderr, seen.other_content)):
        seen = overflowed(seen, limit)
    return bounded(seen, limit)


def _is_text(block: Mapping[str, Json]) -> bool:
    return "text" in block and block.get("type", "text") == "text"


def _beside_text(block: Mapping[str, Json]) -> Iterator[str]:
    """Its other fields, and then what it embeds, which patterns must find without escapes."""
    fields = dict(block)
    if _is_text(block):
        fields = {key: value for key, value in block.items() if key not in ("type", "text")}
    if isinstance(resource := fields.get("resource"), dict):
        fields |= fields.pop("resource")
    else:
        resource = None
    embedded = [as_text(fields.pop("text", ""))] if resource else []
    embedded += [_decoded(as_text(fields.pop(key))) for key in ("blob", "data") if key in fields]
    yield from (to_json(fields) if fields else "", *embedded)


def _decoded(data: str) -> str:
    """What is no text stays in Base64."""
    with suppress(ValueError):
        return b64decode(data).decode("utf-8")
    return data
