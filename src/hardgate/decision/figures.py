"""Exact values of stored numbers, and the one way that figures are written."""

from fractions import Fraction
from functools import lru_cache

from hardgate.messages import Figure, Message
from hardgate.model.report import Unit

_DIGITS: dict[Unit, int] = {
    "rate": 1,
    "gain": 1,
    "score": 1,
    "fraction": 3,
    "seconds": 3,
    "number": 4,
}
_IN_PERCENT = ("rate", "gain")
FULL_MARKS: dict[Unit, int] = {"rate": 1, "fraction": 1, "score": 100}
NOT_MEASURED = Message("decision.not_measured")
_SYMBOLS = {"rate": "%", "gain": "%", "seconds": " s"}


@lru_cache(maxsize=4096)
def exact(value: float) -> Fraction:
    """The fraction that a float stands for: 0.1 is a tenth, and 0.333… a third."""
    simple = Fraction(value).limit_denominator(10**6)
    return simple if float(simple) == value else Fraction(repr(float(value)))


def show(value: float | None, unit: Unit, *apart_from: float | None) -> Figure:
    """Rounded, but never so far that it looks like nothing, everything or one of `apart_from`.
    A value is written alike in every language."""
    if value is None:
        return Figure(NOT_MEASURED)
    sign = "+" if unit == "gain" and value > 0 else ""
    return Figure(sign + _digits(value, unit, *apart_from) + _SYMBOLS.get(unit, ""))


def difference(
    value: float, unit: Unit, *apart_from: float, signed: bool = True
) -> Message | Figure:
    """That of rates is in points, which makes it a message."""
    sign = "" if value == 0 or not signed else "+" if value > 0 else "-"
    if unit in _IN_PERCENT:
        size = Figure(sign + _digits(abs(value), unit, *apart_from))
        return Message("decision.points", size=size)
    return Figure(sign + show(abs(value), unit, *apart_from))


def _digits(value: float, unit: Unit, *apart_from: float | None) -> str:
    scale = 100 if unit in _IN_PERCENT else 1
    marks = (0, FULL_MARKS.get(unit), *apart_from)
    others = [mark for mark in marks if mark is not None and mark != value]
    digits = _DIGITS[unit]
    while digits < 12 and any(
        round(value * scale, digits) == round(other * scale, digits) for other in others
    ):
        digits += 1
    text = f"{value * scale:.{digits}f}"
    return text if unit == "fraction" else text.rstrip("0").rstrip(".")
