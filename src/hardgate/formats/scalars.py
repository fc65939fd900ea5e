"""Numbers that keep their spelling, and the limits that every parser shares."""

import gc
import math
from collections.abc import Iterator
from contextlib import contextmanager

from hardgate.messages import Message, Name
from hardgate.model import limits
from hardgate.model.errors import Diagnostic, InputError, Location, diagnose, refuse
from hardgate.model.values import WrittenFloat, WrittenInt

MOST_DIAGNOSTICS = 100
"""A reader gives up on a file after this many."""


def integer(text: str) -> int | str:
    """Digits too many for Python to convert stay text."""
    try:
        value = int(text, 0)
        return value if str(value) == text else WrittenInt(value).spelled(text)
    except ValueError:
        return text


def decimal(text: str) -> float | str:
    """What no float can hold, such as the commit `12e4567`, stays text."""
    value = float(text)
    if repr(value) == text:
        return value
    return text if math.isinf(value) else WrittenFloat(value).spelled(text)


def too_deep(place: Location) -> InputError:
    return refuse("over_limit", Message("formats.too_deep", limit=limits.NESTING), place=place)


def repeated_key(key: str, first_line: int, place: Location) -> Diagnostic:
    first = Name(Location(place.file, first_line))
    message = Message("formats.repeated_key", key=key, first=first)
    return diagnose("repeated_key", message, place=place)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Parsing makes many containers and no cycles, so looking for cycles only costs time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
