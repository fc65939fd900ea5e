"""The JSON form of the stored values. msgspec does the work, but for what is our own.

A case's result is stored beside its id. A message is stored as its text, and a record's `messages`
holds the data of each, by a digest of that text, so that it can be shown in another language.
"""

import json
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import msgspec

from hardgate.messages import Message
from hardgate.messages.message import restored, verbatim
from hardgate.model.report import Report, SuiteReport
from hardgate.model.result import CaseReport
from hardgate.model.values import Json, as_text, digest, field_at, unbroken

T = TypeVar("T")
_MESSAGES = "messages"
_HOLD_CASES = (Report, SuiteReport, CaseReport)
_Render = Callable[[Message], str]


class ShapeError(ValueError):
    """Stored JSON does not have the shape of its type."""


def fields_of(item: Any) -> dict[str, Any]:
    """A record's own fields by name, with their values as they are."""
    return msgspec.structs.asdict(item)


def to_document(item: Any, render: _Render = str) -> Json:
    document = msgspec.to_builtins(item, enc_hook=partial(_builtin, render))
    for case in _cases_in(type(item), document):
        case.update(case.pop("result"))
    return document


def dump(item: Any) -> bytes:
    """One line of UTF-8 JSON."""
    return _encode(item, str)


def dump_record(item: Any) -> bytes:
    """The same with its `messages`, for what `load` will read."""
    messages: dict[str, Json] = {}

    def render(message: Message) -> str:
        key = _key(text := str(message))
        # A change record quotes a reason as text alone, which must not replace the reason's data.
        if key not in messages or message != verbatim(text):
            messages[key] = message.to_data()
        return text

    line = _encode(item, render)
    return b'%s,"%s":%s}' % (line[:-1], _MESSAGES.encode(), dump(messages)) if messages else line


def load(kind: type[T], document: Json) -> T:
    """Unknown keys are ignored, and missing ones take their defaults."""

    def message(_: type, text: Json) -> Message:
        if not isinstance(text, str):
            raise TypeError("Expected `str`")
        records = (document, field_at(document, "baseline"))
        found = (field_at(record, _MESSAGES, _key(text)) for record in records)
        return restored(text, next(filter(None, found), None))

    cases = list(_cases_in(kind, document))
    for case in cases:
        case["result"] = dict(case)
    try:
        return msgspec.convert(document, kind, dec_hook=message)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise ShapeError(str(error)) from None
    finally:
        for case in cases:
            del case["result"]


def _key(text: str) -> str:
    return digest(text)[:12]


def _cases_in(kind: type, document: Json) -> Iterator[dict[str, Json]]:
    if kind is CaseReport and isinstance(document, dict):
        yield document
    elif kind in (Report, SuiteReport):
        inner, path = (
            (SuiteReport, ["suites"]) if kind is Report else (CaseReport, ["baseline", "cases"])
        )
        if isinstance(items := field_at(document, *path), list | tuple):
            for item in items:
                yield from _cases_in(inner, item)


def _builtin(render: _Render, value: object) -> Json:
    if isinstance(value, Message):
        return render(value)
    if isinstance(value, float) and not math.isfinite(value):
        return as_text(value)
    # Numbers that keep their spelling, and text with a type of its own.
    return next(kind(value) for kind in (str, int, float) if isinstance(value, kind))


def _encode(item: Any, render: _Render) -> bytes:
    if isinstance(item, _HOLD_CASES):
        item = to_document(item, render)
    try:
        line = msgspec.json.encode(item, enc_hook=partial(_builtin, render))
    except UnicodeEncodeError:
        # Half a surrogate pair, which a target may print, can only be written as an escape.
        finite = json.loads(json.dumps(to_document(item, render)), parse_constant=lambda _: None)
        line = json.dumps(finite, separators=(",", ":")).encode()
    return unbroken(line)
