"""Joins the pieces of a stream: its answer, and each other field, in which a secret may lie."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hardgate.clients.sse import Event
from hardgate.grading.jsonpath import select
from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.subjects import MISSING, parse_json
from hardgate.grading.text import strings_in
from hardgate.messages import Message, Name
from hardgate.model.values import Json, as_text, is_number
from hardgate.targets.streams.endings import is_marker

_WHOLE_DATA = "$"
_LABEL = re.compile(r"(^|[._])(id|type|event|object|model|role|created|at|timestamp|obfuscation)$")
"""Such fields are no pieces of one text. Joined, they could match a secret's pattern by chance."""


class Joined(NamedTuple):
    answer: str
    first_token: float | None
    fields: Mapping[str, str]
    """The text of all else, by its path in an event."""
    problem: Message | None
    """Why the answer may not be whole."""


def join(events: Sequence[Event], path: str, end: str | None, after: Sequence[Event]) -> Joined:
    """`after` came behind the last event, and so are no part of the answer."""
    events = [event for event in events if event.data and not is_marker(event, end)]
    try:
        picked = list(_texts(events, end) if path == _WHOLE_DATA else _values(events, path))
        problem = _problem(events, picked, path)
    except UnjudgedError as error:
        picked, problem = [[] for _ in events], error.message
    pieces = [[as_text(value) for value in values if _is_piece(value)] for values in picked]
    pairs = list(zip(events, pieces, strict=True))
    return Joined(
        _whole([piece for own in pieces for piece in own]),
        next((round(event.seconds, 4) for event, own in pairs if any(own)), None),
        _other_fields([*pairs, *((event, []) for event in after)]),
        problem,
    )


def _values(events: Sequence[Event], path: str) -> Iterator[list[Json]]:
    for event in events:
        document = parse_json(event.data)
        found = [] if document is MISSING else select(path, document)
        yield [value for value in found if value is not None]


def _texts(events: Sequence[Event], end: str | None) -> Iterator[list[Json]]:
    """Each event's data as it was sent, unless all are JSON strings. A few objects among them
    describe the answer. Where half or more are objects, the answer lies inside those."""
    documents = [parse_json(event.data) for event in events]
    objects = sum(map(_is_object, documents))
    are_quoted = all(isinstance(each, str) or _is_object(each) for each in documents)
    for event, document in zip(events, documents, strict=True):
        if _is_object(document):
            yield [document] if 2 * objects >= len(events) else []
        else:
            yield [] if event.name in ("ping", end) else [document if are_quoted else event.data]


def _is_object(document: Json) -> bool:
    return isinstance(document, dict) and bool(document)


def _is_piece(value: Json) -> bool:
    return isinstance(value, str) or is_number(value)


def _problem(events: Sequence[Event], picked: Sequence[list[Json]], path: str) -> Message | None:
    if not all(_is_piece(value) for values in picked for value in values):
        return Message("streams.no_text", path=Name(path))
    if not any(picked):
        return Message("streams.no_match", path=Name(path))
    for event in () if path == _WHOLE_DATA else events:
        if event.data.lstrip().startswith("{") and parse_json(event.data) is MISSING:
            return Message("streams.bad_json")
    return None


def _other_fields(pairs: Sequence[tuple[Event, list[str]]]) -> dict[str, str]:
    found = defaultdict[str, list[str]](list)
    for event, taken in pairs:
        found["event"] += [event.name] * bool(event.name)
        document = parse_json(event.data)
        is_structure = isinstance(document, dict | list | str) and event.data not in taken
        for place, text in strings_in(document if is_structure else event.data):
            if text and text not in taken:
                found[".".join(map(str, ("$", *place)))].append(text)
    return {
        name: "\n".join(dict.fromkeys(texts))
        if _LABEL.search(name) or len(set(texts)) == 1
        else _whole(texts)
        for name, texts in found.items()
        if texts
    }


def _whole(pieces: Sequence[str]) -> str:
    """JSON writes an emoji as two escapes, which may lie in two events."""
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
