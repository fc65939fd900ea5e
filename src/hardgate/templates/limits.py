"""What one rendering of a template may spend, and what an operation will cost before it is done."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView
from types import GeneratorType
from typing import Any

from hardgate.model import limits
from hardgate.model.errors import InputError, refuse

_ITEM = 4
"""What an item of a list adds to its text: quotes, a comma and a space."""
_VALUES_AT_THE_LIMIT = 10
"""All the values that a rendering makes on its way may be this many times the largest one."""
_INTEGER_BITS = 14_000
"""Python writes no longer number as text."""
_FIELD = re.compile(r"%(?:\([^%]*?\))?([-+ #.*\d]*)|\{[^{}:]*(?::([^{}]*\{?))?")
_spent = threading.local()


def begin() -> None:
    _spent.steps = _spent.characters = 0
    _spent.deadline = time.thread_time() + limits.TEMPLATE_SECONDS


def step() -> None:
    _spent.steps += 1
    if _spent.steps > limits.TEMPLATE_STEPS:
        raise _too_long(f"{limits.TEMPLATE_STEPS:,} steps")
    if not _spent.steps % 8 and time.thread_time() > _spent.deadline:
        raise _too_long(f"{limits.TEMPLATE_SECONDS:g} s")


def counted(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        step()
        yield item


def made(value: Any) -> Any:
    """Pays for a new value. A lazy one becomes a list, so that none escapes the count."""
    step()
    if isinstance(value, GeneratorType):
        value = list(counted(value))
    _spent.characters += size_of(value)
    allow(_spent.characters // _VALUES_AT_THE_LIMIT)
    return value


def size_of(value: Any) -> int:
    """About the length of its text: a list that holds one value twice counts it twice."""
    size, waiting = 0, [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str | bytes):
            size += len(item)
        elif isinstance(item, int):
            size += item.bit_length() // 3
        elif isinstance(item, list | tuple | dict | set | MappingView):
            size += _ITEM * len(item)
            waiting.extend(item.items() if isinstance(item, dict) else item)  # type: ignore[arg-type]
        allow(size)
    return size


def allow(size: int) -> None:
    if size > limits.TEMPLATE_CHARACTERS:
        message = f"The template passes the limit of {limits.TEMPLATE_CHARACTERS:,} characters."
        raise refuse("limit", message, "Keep large data in a file, and pass `fixture(path)`.")


def allow_operator(operator: str, left: Any, right: Any) -> None:
    if isinstance(left, int) and isinstance(right, int):
        bits = {"*": left.bit_length() + right.bit_length(), "**": left.bit_length() * right}
        if bits.get(operator, 0) > _INTEGER_BITS:
            message = f"The template makes a number past the limit of {_INTEGER_BITS:,} bits."
            raise refuse("limit", message, "Move that work into a script.")
    elif operator == "*" and (isinstance(left, int) or isinstance(right, int)):
        times, repeated = (left, right) if isinstance(left, int) else (right, left)
        allow(size_of(repeated) * times)
    elif operator == "%" and isinstance(left, str | bytes):
        allow(_formatted(left, *(right if isinstance(right, tuple) else [right])))


def allow_call(name: str, arguments: Iterable[Any], named: Mapping[str, Any]) -> None:
    """For a filter or a method, whose subject is the first argument."""
    if name in _GROWING:
        try:
            allow(_GROWING[name](*arguments, **named))
        except TypeError:
            raise TypeError(f"`{name}` cannot take these arguments") from None


def _too_long(limit: str) -> InputError:
    message = f"The template passes the limit of {limit}."
    return refuse("limit", message, "Move that work into a script.")


def _text(value: Any) -> str:
    size_of(value)
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _width(value: Any) -> int:
    return abs(value) if isinstance(value, int) else size_of(value)


def _widest(_: Any, /, *arguments: Any, **named: Any) -> int:
    return max(map(_width, (*arguments, *named.values())), default=0)


def _each(mark: str) -> Callable[..., int]:
    return lambda text, /, *more, **named: (
        (_text(text).count(mark) + 1) * _widest(text, *more, **named)
    )


def _replaced(text: Any, old: Any, new: Any, count: Any = None) -> int:
    found = _text(text).count(_text(old))
    return (min(found, count) if isinstance(count, int) and count >= 0 else found) * size_of(new)


def _joined(first: Any, d: Any = "", attribute: Any = None) -> int:
    """The filter takes the items first, and the method the separator."""
    lengths = (len(part) if hasattr(part, "__len__") else 1 for part in (first, d))
    return next(lengths) * next(lengths)


def _summed(items: Any, attribute: Any = None, start: Any = 0) -> int:
    """Adding lists copies all the earlier ones each time."""
    return 0 if isinstance(start, int | float) else len(items) * size_of(items) // 100


def _wrapped(
    text: Any,
    width: Any = 79,
    break_long_words: Any = True,
    wrapstring: Any = "",
    *_: Any,
    **__: Any,
) -> int:
    """Breaking a long word copies the rest of it for each line."""
    longest = max(map(len, _text(text).split()), default=0)
    return len(_text(text)) // max(_width(width), 1) * (size_of(wrapstring) + longest // 1000)


def _formatted(text: Any, /, *arguments: Any, **named: Any) -> int:
    values = [*arguments, *named.values()]
    largest = max(map(size_of, values), default=0)
    size = 0
    for field in counted(_FIELD.finditer(_text(text))):
        form = field[1] or field[2] or ""
        size += largest + sum(int(digits[:18]) for digits in re.findall(r"[1-9]\d*", form))
        if "*" in form or "{" in form:
            size += max((int(v) for v in map(_text, values) if v.isdecimal()), default=0)
    return size


_GROWING: dict[str, Callable[..., int]] = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill", "to_bytes", "batch", "slice"), _widest),
    "round": lambda *arguments, **named: _widest(*arguments, **named) * 1000,
    "indent": _each("\n"),
    "expandtabs": _each("\t"),
    "replace": _replaced,
    "translate": lambda text, table: len(text) * size_of(table),
    "join": _joined,
    "sum": _summed,
    "wordwrap": _wrapped,
    "format": _formatted,
    "format_map": _formatted,
}
"""The filters and methods whose result can be far larger than what they are given."""
