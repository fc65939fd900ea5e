"""Numbers that keep their spelling, and the limits that every parser shares."""

import gc
import math
from collections.abc import Iterator
from contextlib import contextmanager

from hardgate.model import limits
from hardgate.model.errors import Diagnostic, InputError, Location, refuse
from hardgate.model.values import WrittenFloat, WrittenInt, clip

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
    message = f"Lists and mappings are nested deeper than the limit of {limits.NESTING}."
    return refuse("over_limit", message, "Flatten the data.", place)


def repeated_key(key: str, first_line: int, place: Location) -> Diagnostic:
    return Diagnostic(
        "repeated_key",
        f"The key `{clip(key, 80)}` is repeated: it is also at {place.file}:{first_line}.",
        "Keep one of the two.",
        place,
    )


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
