"""Joins all that a stream holds beside its answer, in which a secret may lie."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hardgate.clients.sse import Event
from hardgate.grading.subjects import parse_json
from hardgate.grading.text import JsonPlace, strings_in
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json
from hardgate.targets.streams.events import names_of, whole_text

_LABEL = lazy_pattern(
    r"(^|[._])(id|type|event|object|model|role|created|at|timestamp|obfuscation)$"
)
"""Such fields are no pieces of one text. Joined, they could match a secret's pattern by chance."""
_MARKS = (lazy_pattern(r"(^|_)index$|Index$"), lazy_pattern(r"(^|_)id$|Id$"))
"""The two ways in which servers tell apart texts that they send at once."""

Taken = tuple[Event, Sequence[str]]
"""An event, and the pieces that it added to the answer."""


def other_fields(events: Sequence[Taken], answer: str) -> dict[str, str]:
    """The text of each field, by its path in an event."""
    found, strands = defaultdict[str, list[str]](list), defaultdict[Json, list[str]](list)
    senders = defaultdict[Json, set[int]](set)
    for number, (event, taken) in enumerate(events):
        found["event"] += [event.name] * bool(event.name)
        document, names = parse_json(event.data), tuple(names_of(event))
        is_structure = isinstance(document, dict | list | str) and event.data not in taken
        for place, text in strings_in(document if is_structure else event.data):
            found[_path(place)] += [text] * bool(text and text not in taken)
            path = _path(tuple(step for step in place if isinstance(step, str)))
            for kind in () if _LABEL.search(path) else _MARKS:
                strand = (path, names, kind, *_marks(document, place, kind))
                strands[strand].append(text)
                senders[strand].add(number)
    fields = {name: _joined(name, texts) for name, texts in found.items() if texts}
    for strand, texts in strands.items():
        # Most strands are a stretch of their field. The others came interleaved.
        text = _joined(path := strand[0], texts)
        if len(senders[strand]) > 1 and not any(
            text in whole for whole in (answer, *fields.values())
        ):
            fields[f"{path} ({len(fields)})"] = text
    return fields


def other_lines(lines: Sequence[str]) -> dict[str, str]:
    """Comments, and the lines that the standard ignores: as they were sent, and joined."""
    found = defaultdict[str, list[Taken]](list)
    for line in lines:
        field, colon, value = line.partition(":")
        if field not in ("id", "retry"):
            data = value.removeprefix(" ") if colon else line
            found[field if colon and field.isidentifier() else ""].append((Event("", data), ()))
    texts = ["\n".join(dict.fromkeys(lines))]
    texts += (text for events in found.values() for text in other_fields(events, "").values())
    return {f": ({n})" if n else ":": text for n, text in enumerate(texts) if text}


def _path(place: JsonPlace) -> str:
    return ".".join(map(str, ("$", *place)))


def _marks(value: Json, place: JsonPlace, kind: re.Pattern[str]) -> Iterator[str | int]:
    for step in place:
        for key, mark in value.items() if isinstance(value, dict) else ():
            if isinstance(mark, str | int) and kind.search(key):
                yield mark
        value = value[step]


def _joined(name: str, texts: Sequence[str]) -> str:
    is_repeated = _LABEL.search(name) or len(set(texts)) == 1
    return "\n".join(dict.fromkeys(texts)) if is_repeated else whole_text(texts)
