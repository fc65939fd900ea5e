"""Parsed lists and mappings that know where they were written."""

from collections.abc import Iterable, Mapping
from copy import copy
from types import MappingProxyType
from typing import NamedTuple, cast

from hardgate.model.errors import NOWHERE, Location
from hardgate.model.values import Json, WrittenWord


class Located:
    place: Location = NOWHERE
    lines: Mapping[str | int, int] = MappingProxyType({})
    """The line of each key or index, where the reader knows it."""
    words: Mapping[str | int, WrittenWord] = MappingProxyType({})
    """Its values that YAML spelled `True` or `NULL`. It holds the plain ones."""


class LocatedDict(Located, dict[str, Json]):
    pass


class LocatedList(Located, list[Json]):
    pass


class Row(NamedTuple):
    """One record of a case file or of recorded outputs."""

    fields: dict[str, Json]
    place: Location


def with_words(container: Json) -> Json:
    """A copy in which the container's own values keep their spelling, where it has any such."""
    if not (isinstance(container, Located) and container.words):
        return container
    spelled: Json = copy(container)
    for key, word in container.words.items():
        spelled[key] = word
    return spelled


def place_of(container: Json, key: str | int | None, fallback: Location) -> Location:
    """Where `container[key]` was written, or the container itself when `key` is None."""
    if not isinstance(container, Located) or container.place.file is None:
        return fallback
    if key is None or key not in container.lines:
        return container.place
    return Location(container.place.file, container.lines[key])


def place_at(document: Json, keys: Iterable[str | int], fallback: Location) -> Location:
    """Where the value under that path of keys was written, as far as the path leads."""
    for key in keys:
        if not isinstance(document, Located) or key not in document.lines:
            break
        fallback, document = place_of(document, key, fallback), cast(Json, document)[key]
    return fallback
