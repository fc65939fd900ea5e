"""What a call gave back, as text for a reader. No check reads it."""

from collections.abc import Iterator
from typing import NamedTuple

from hardgate.clients.tool_calls import Event, without
from hardgate.model.values import Json, as_text, field_at, to_json

_MEDIA = ("image", "audio", "screenshot", "image_url", "input_file")
_RESULT_KEYS = ("output", "outputs", "result", "results", "response")
_TEXT_KEYS = {"resource": ("resource", "text"), "logs": ("logs",)}


class Returned(NamedTuple):
    text: str = ""
    failed: bool = False
    exit_code: int | None = None


def returned(*contents: Json, failed: bool = False, exit_code: Json = None) -> Returned:
    """Each content is text, blocks of one of the vendors, or a tool's own JSON."""
    blocks = [block for content in contents for block in _blocks(content)]
    parts = [part for block in blocks if isinstance(block, dict) for part in _ending(block)]
    codes = [exit_code, *(part.get("exit_code", part.get("return_code")) for part in parts)]
    code = next((code for code in codes if type(code) is int and 0 < abs(code) < 2**32), None)
    broke = any(as_text(part.get("type")).endswith(("_error", "timeout")) for part in parts)
    text = "\n".join(filter(None, map(_text, blocks)))
    return Returned(text, failed or broke or code is not None, code)


def carried(item: Event) -> Returned | None:
    """The result that an item holds itself, as a vendor's own tool does. None if it has none."""
    # An image is generated into `result`.
    keys = () if item.get("type") == "image_generation_call" else _RESULT_KEYS
    contents = [item[key] for key in keys if item.get(key) is not None]
    if not (contents or item.get("error") or item.get("status") == "failed"):
        return None
    failed = is_failure(item) or bool(item.get("error"))
    return returned(*contents, error_of(item), failed=failed)


def is_failure(event: Event) -> bool:
    return event.get("status") in ("failed", "error") or event.get("is_error") is True


def error_of(event: Event) -> Json:
    error = event.get("error") or None
    return field_at(error, "message") or field_at(error, "content") or error


def _blocks(content: Json) -> list[Json]:
    if isinstance(content, list) and all(map(_is_block, content)):
        return content
    return [] if content is None else [content]


def _is_block(value: Json) -> bool:
    return isinstance(value, dict) and ("type" in value or "outcome" in value)


def _ending(block: Event) -> Iterator[Event]:
    """Where a vendor's shell says how it ended. A tool's own JSON is not interpreted."""
    if isinstance(block.get("outcome"), dict) and "stdout" in block:
        yield block["outcome"]
    elif as_text(block.get("type")).endswith(("_execution_result", "_tool_result_error")):
        yield block


def _text(block: Json) -> str:
    if not _is_block(block):
        return as_text(block)
    kind = as_text(block.get("type", ""))
    if kind.endswith(_MEDIA) or field_at(block, "source", "type") == "base64":
        return f"[{kind}]"
    if "stdout" in block and any(_ending(block)):
        return "\n".join(as_text(block[key]) for key in ("stdout", "stderr") if block.get(key))
    keys = ("text",) if kind.endswith("text") else _TEXT_KEYS.get(kind)
    if keys and isinstance(text := field_at(block, *keys), str):
        return text
    return to_json(without(block, "encrypted_content"))
