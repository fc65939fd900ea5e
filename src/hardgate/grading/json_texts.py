"""Reads the texts inside JSON, where escapes would hide words, quotes and signs."""

import json
from collections.abc import Iterator

from hardgate.grading.patterns import spellings
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, as_text

_START = lazy_pattern(r"\S")


class _Number(str):
    """As it was written."""


_DECODER = json.JSONDecoder(object_pairs_hook=list, parse_int=_Number, parse_float=_Number)


def texts_in(text: str) -> list[str]:
    """Its keys, strings and numbers, in order. Empty unless it is all JSON documents."""
    try:
        leaves = list(_leaves(list(_documents(text))))
    except (ValueError, RecursionError):
        return []
    # A string often holds another document.
    return [each for leaf in leaves for each in (leaf, *texts_in(leaf))]


def decoded(value: Json, output: str, *, in_items: bool) -> list[str]:
    """What else a check that forbids text must search in a subject of this output."""
    if isinstance(value, list) and in_items:
        return [text for item in value for text in decoded(as_text(item), output, in_items=False)]
    if not isinstance(value, str):
        return []
    if texts := texts_in(value):
        return [text for text in texts if not isinstance(text, _Number)]
    is_cut_from_json = "\\" in value and value in output and texts_in(output)
    return list(spellings(value)) if is_cut_from_json else []


def _documents(text: str) -> Iterator[Json]:
    end = 0
    while first := _START.search(text, end):
        if first[0] not in '{["':
            raise ValueError(first[0])
        document, end = _DECODER.raw_decode(text, first.start())
        yield document


def _leaves(value: Json) -> Iterator[str]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    elif isinstance(value, str) and value.strip():
        yield value
