"""Joins the pieces of a stream's answer."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from hardgate.clients.sse import Event
from hardgate.clients.tool_calls import spells_call
from hardgate.grading.jsonpath import select
from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.subjects import MISSING, parse_json
from hardgate.grading.text import strings_in
from hardgate.messages import Message, Name
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import Trace
from hardgate.model.values import Json, as_text, is_number
from hardgate.targets.streams.calls import holds_text, trace_of
from hardgate.targets.streams.endings import is_marker
from hardgate.targets.streams.events import (
    entries,
    fields_of,
    is_aside,
    is_signal,
    is_vendors,
    names_of,
    whole_text,
    without_asides,
)
from hardgate.targets.streams.fields import other_fields

WHOLE_DATA = "$"
_REPLACING = {"message_replace", "text_replace"}
"""Dify withdraws the text so far with these."""
_CONTEXT = lazy_pattern(r"(?<![a-z])(?:meta(?:data)?|state|usage)(?![a-z])", re.IGNORECASE)


class Joined(NamedTuple):
    answer: str
    first_token: float | None
    answered: int
    """The number of events up to the last that added to the answer."""
    fields: Mapping[str, str]
    """The text of all else, by its path in an event."""
    trace: Trace | None
    problem: Message | None
    """Why the answer may not be whole."""


def join(events: Sequence[Event], path: str, end: str | None, after: Sequence[Event]) -> Joined:
    """`after` came behind the last event, and so are no part of the answer."""
    places = [n for n, event in enumerate(events) if event.data and not is_marker(event, end)]
    events = [events[n] for n in places]
    documents = [fields_of(event) for event in events]
    trace = trace_of(documents)
    try:
        picked = list(_texts(events, end) if path == WHOLE_DATA else _values(events, path))
        only_calls = bool(trace and trace.tools) and not holds_text(documents)
        problem = _problem(events, picked, path, only_calls=only_calls)
    except UnjudgedError as error:
        picked, problem = [[] for _ in events], error.message
    pieces = [[as_text(value) for value in values if _is_piece(value)] for values in picked]
    adding = [n for n, own in enumerate(pieces) if any(own)]
    starts = (n for n, own in enumerate(pieces) if own and _REPLACING & {*names_of(events[n])})
    start = max(starts, default=0)
    pieces = [own if n >= start else [] for n, own in enumerate(pieces)]
    answer = whole_text(piece for own in pieces for piece in own)
    pairs = [*zip(events, pieces, strict=True), *((event, []) for event in after)]
    return Joined(
        answer,
        round(events[adding[0]].seconds, 4) if adding else None,
        places[adding[-1]] + 1 if adding else 0,
        other_fields(pairs, answer),
        None if spells_call(answer) else trace,
        problem or _mixed_choices([documents[n] for n in adding]),
    )


def _values(events: Sequence[Event], path: str) -> Iterator[list[Json]]:
    for event in events:
        document = parse_json(event.data)
        is_skipped = document is MISSING or is_aside(names_of(event))
        found = [] if is_skipped else select(path, without_asides(document))
        yield [value for value in found if value is not None and not _is_context(event, value)]


def _texts(events: Sequence[Event], end: str | None) -> Iterator[list[Json]]:
    """Each event's data as it was sent, unless all are JSON strings. A few objects among them
    describe the answer. Where half or more are objects, the answer lies inside those."""
    documents = [parse_json(event.data) for event in events]
    counted = [each for e, each in zip(events, documents, strict=True) if not _is_context(e, each)]
    are_objects = 2 * sum(map(_is_object, counted)) >= len(counted)
    are_quoted = all(isinstance(each, str) or _is_object(each) for each in documents)
    for event, document in zip(events, documents, strict=True):
        if _is_object(document):
            yield [document] if are_objects and not _is_context(event, document) else []
        elif event.name in ("ping", end) or is_aside([event.name]):
            yield []
        else:
            yield [document if are_quoted else event.data]


def _is_context(event: Event, value: Json) -> bool:
    """A structure that describes the run, such as LangServe's `metadata` or AG-UI's state."""
    return isinstance(value, dict | list) and any(map(_CONTEXT.search, names_of(event)))


def _is_object(document: Json) -> bool:
    return isinstance(document, dict) and bool(document)


def _is_piece(value: Json) -> bool:
    return isinstance(value, str) or is_number(value)


def _problem(
    events: Sequence[Event], picked: Sequence[list[Json]], path: str, *, only_calls: bool
) -> Message | None:
    if not all(_is_piece(value) for values in picked for value in values):
        return Message("streams.no_text", path=Name(path))
    if not (any(picked) or only_calls):
        return Message(
            "streams.only_asides" if _only_asides(events) else "streams.no_match", path=Name(path)
        )
    for event in () if path == WHOLE_DATA else events:
        document = parse_json(event.data)
        if document is MISSING and event.data.lstrip().startswith("{"):
            return Message("streams.bad_json")
        is_text = document is MISSING or isinstance(document, str)
        if is_text and event.name in ("", "message") and not is_signal(event):
            return Message("streams.stray_text", data=event.data)
    return None


def _only_asides(events: Sequence[Event]) -> bool:
    """Then the path may well be right."""
    documents = [fields_of(event) for event in events]
    if not any(map(is_vendors, documents)):
        return any(is_aside(names_of(event)) for event in events)
    names = (*map(names_of, events), *(place for place, _ in strings_in(documents)))
    return any(map(is_aside, names)) and not holds_text(documents)


def _mixed_choices(documents: Sequence[dict[str, Json]]) -> Message | None:
    """A request for several answers gets their pieces in turn, each as `choices[0]`."""
    listed = (entries(each, "choices") or entries(each, "candidates") for each in documents)
    runs = [n for n, _ in groupby(as_text(own[0].get("index", 0)) for own in listed if own)]
    return Message("streams.mixed_choices") if len(runs) > len(set(runs)) else None
