"""Delta debugging: cuts a value down for as long as it shows the same failure."""

import json
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from hardgate.model.values import Json, digest, is_number, nests_deeper

Keeps = Callable[[Json], bool]
"""Whether the failure stays with this in place of the part being cut."""
Part = TypeVar("Part")

_LINES_WORDS_CHARACTERS = (r"[^\n]*\n|[^\n]+", r"\S+\s*|\s+", r"(?s).")
_JSON_DEPTH = 50


class Shrunk(NamedTuple):
    value: Json
    attempts: int
    minimal: bool
    """No single part can be taken away. False where the attempts ran out first."""


class _OutOfAttemptsError(Exception):
    pass


def shrink_value(value: Json, still_fails: Keeps, max_attempts: int) -> Shrunk:
    """The result has the type of `value`, and is `value` or something that was seen to fail."""
    smallest = value
    tried: dict[str, bool] = {}

    def keeps(candidate: Json) -> bool:
        nonlocal smallest
        key = digest(candidate)
        if key not in tried:
            if len(tried) >= max_attempts:
                raise _OutOfAttemptsError
            tried[key] = still_fails(candidate)
        if tried[key]:
            smallest = candidate
        return tried[key]

    try:
        while True:
            start = smallest
            _simplify(start, keeps)
            if smallest is start:
                return Shrunk(smallest, len(tried), minimal=True)
    except _OutOfAttemptsError:
        return Shrunk(smallest, len(tried), minimal=False)


def _simplify(value: Json, keeps: Keeps) -> Json:
    if isinstance(value, str):
        return _simplify_text(value, keeps)
    if is_number(value):
        return _simplify_number(value, keeps)
    if isinstance(value, dict):
        kept = dict(_drop_parts(list(value.items()), lambda items: keeps(dict(items))))
        return _simplify_members(kept, list(kept), keeps)
    if isinstance(value, list):
        items = _drop_parts(value, keeps)
        return _simplify_members(items, range(len(items)), keeps)
    return value


def _drop_parts(parts: list[Part], keeps: Callable[[list[Part]], bool]) -> list[Part]:
    """Tries without all of them, then each half, each quarter, and so on down to each one."""
    size = len(parts)
    while size and parts:
        start = 0
        while start < len(parts):
            without = parts[:start] + parts[start + size :]
            if keeps(without):
                parts = without
            else:
                start += size
        size = 0 if size == 1 else (min(size, len(parts)) + 1) // 2
    return parts


def _simplify_members(container: Json, keys: Sequence[Json], keeps: Keeps) -> Json:
    for key in keys:
        member = container[key]
        # A tree that fails through one branch often fails as that branch alone.
        if isinstance(member, dict if isinstance(container, dict) else list) and keeps(member):
            return _simplify(member, keeps)
        simpler = _simplify(member, partial(_keeps_member, keeps, container, key))
        container = _with_member(container, key, simpler)
    return container


def _keeps_member(keeps: Keeps, container: Json, key: Json, member: Json) -> bool:
    return keeps(_with_member(container, key, member))


def _with_member(container: Json, key: Json, member: Json) -> Json:
    changed = container.copy()
    changed[key] = member
    return changed


def _simplify_text(text: str, keeps: Keeps) -> str:
    text = _simplify_json_text(text, keeps)
    for pattern in _LINES_WORDS_CHARACTERS:
        parts = _drop_parts(re.findall(pattern, text), lambda kept: keeps("".join(kept)))
        text = "".join(parts)
    return text


def _simplify_json_text(text: str, keeps: Keeps) -> str:
    """Cutting JSON as text seldom leaves JSON, so its structure is cut first."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return text
    if not isinstance(document, dict | list) or nests_deeper(document, _JSON_DEPTH):
        return text

    def keeps_document(candidate: Json) -> bool:
        nonlocal text
        written = json.dumps(candidate, ensure_ascii=False, separators=(",", ":"))
        if len(written) <= len(text) and written != text and keeps(written):
            text = written
            return True
        return False

    _simplify(document, keeps_document)
    return text


def _simplify_number(number: float, keeps: Keeps) -> float:
    """Towards zero, by halving the gap between a number that fails and one that does not."""
    if number == 0 or keeps(0):
        return 0 if number else number
    if isinstance(number, float):
        return int(number) if abs(number) < 1e15 and keeps(int(number)) else number
    harmless = 0
    while abs(number - harmless) > 1:
        middle = (number + harmless) // 2
        harmless, number = (harmless, middle) if keeps(middle) else (middle, number)
    return number
