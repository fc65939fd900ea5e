"""Exact values of stored numbers, and the one way that figures are written."""

from fractions import Fraction
from functools import lru_cache

from hardgate.model.report import Unit

_DIGITS: dict[Unit, int] = {"rate": 1, "fraction": 3, "score": 1, "seconds": 3, "number": 4}
FULL_MARKS: dict[Unit, int] = {"rate": 1, "fraction": 1, "score": 100}


@lru_cache(maxsize=4096)
def exact(value: float) -> Fraction:
    """The fraction that a float stands for: 0.1 is a tenth, and 0.333… a third."""
    simple = Fraction(value).limit_denominator(10**6)
    return simple if float(simple) == value else Fraction(repr(float(value)))


def show(value: float | None, unit: Unit, *apart_from: float | None) -> str:
    """Rounded, but never so far that it looks like nothing, everything or one of `apart_from`."""
    if value is None:
        return "n/a"
    scale = 100 if unit == "rate" else 1
    marks = (0, FULL_MARKS.get(unit), *apart_from)
    others = [mark for mark in marks if mark is not None and mark != value]
    digits = _DIGITS[unit]
    while digits < 12 and any(
        round(value * scale, digits) == round(other * scale, digits) for other in others
    ):
        digits += 1
    text = f"{value * scale:.{digits}f}"
    if unit != "fraction":
        text = text.rstrip("0").rstrip(".")
    return text + {"rate": "%", "seconds": " s"}.get(unit, "")


def show_change(value: float, unit: Unit, *apart_from: float) -> str:
    """A signed difference. That of two rates is in points."""
    size = show(abs(value), unit, *apart_from).replace("%", " pts")
    return size if value == 0 else f"{'+' if value > 0 else '-'}{size}"
