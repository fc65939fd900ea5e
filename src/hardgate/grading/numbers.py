"""Reads numbers as prose writes them: `-$1,000.50`, `\\frac{3}{4}` or `3万5千`."""

import re
import sys
from collections import deque
from fractions import Fraction
from functools import cache

from hardgate.grading.json_texts import texts_in
from hardgate.grading.number_grammar import CURRENCY, OPERATION, SCALES, TERM, TOKEN, normalized

_LONGEST = 400
"""Characters of a number. Working out a longer one could take minutes."""
_CONTEXT = 40
_BEFORE = rf"(?:[\s*+{{(]|\\boxed|\\\(?|{CURRENCY})*"
_AFTER = rf"(?:[\s*}}).。]|\\?%|\\\)|{CURRENCY}|美?元)*"
_compiled = cache(re.compile)


class UnreadableError(ValueError):
    """It is a formula, is too large or too small to hold, or divides by zero."""


def last_number(text: str) -> int | float | None:
    """None where there is none. Raises UnreadableError."""
    for line in reversed(normalized("\n".join(texts_in(text)) or text).split("\n")):
        found = (m for m in _compiled(TOKEN).finditer(line) if m["number"] or m["formula"])
        for last in deque(found, maxlen=1):
            if last["formula"] or _compiled(OPERATION).search(_before(last)):
                raise UnreadableError
            return _value(last)
    return None


def only_number(text: str) -> int | float | None:
    """None unless the text is one number, with at most a currency, a percent sign or emphasis."""
    text = normalized(text) if len(text) <= _LONGEST else ""
    match = next((m for m in _compiled(TOKEN).finditer(text) if m["number"]), None)
    if not match or match["day"]:
        return None
    sides = ((_BEFORE, text[: match.start()]), (_AFTER, text[match.end() :]))
    try:
        return _value(match) if all(re.fullmatch(*side) for side in sides) else None
    except UnreadableError:
        return None


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _CONTEXT) : match.start()]


def _value(match: re.Match[str]) -> int | float:
    try:
        if len(match[0]) > _LONGEST:
            raise UnreadableError
        size = _size(match)
    except ZeroDivisionError:
        raise UnreadableError from None
    if size and not sys.float_info.min <= abs(size) <= sys.float_info.max:
        raise UnreadableError
    is_negative = (match["sign"] or match["inner_sign"]) and not _ends_range(match)
    value = -size if is_negative else size
    return int(value) if value.denominator == 1 else float(value)


def _ends_range(match: re.Match[str]) -> bool:
    """As in 3万-5万 or 3天-5天, where the same unit stands on both sides."""
    unit = re.search(r"\d ?([^\W\d]{1,3})\Z", _before(match))
    onward = match.string[match.start() : match.end() + 4]
    return bool(unit and re.match(rf"-[\d.,]+ ?{unit[1]}", onward))


def _size(match: re.Match[str]) -> Fraction:
    if over := match["over"] or match["top"] or match["taken"]:
        share = _decimal(over) / _decimal(match["under"] or match["bottom"] or match["parts"])
        if match["whole"] and not 0 < share < 1:
            raise UnreadableError
        return int(match["whole"] or 0) + share
    if match["exponent"]:
        if abs(exponent := int(_decimal(match["exponent"]))) > _LONGEST:
            raise UnreadableError
        return _decimal(match["mantissa"] or "1") * Fraction(10) ** exponent
    if scaled := match["scaled"]:
        return _sum_of_terms(scaled.removesuffix(match["rest"] or ""), match["rest"])
    return _decimal(match["day"] or match["plain"])


def _decimal(written: str) -> Fraction:
    return Fraction(re.sub(r"[^-\d.]", "", written))


def _sum_of_terms(terms: str, rest: str | None) -> Fraction:
    """A scale multiplies all the smaller terms before it, so 3千5百万 is 35,000,000."""
    sums: list[Fraction] = []
    scale = 1
    for digits, names in _compiled(TERM).findall(terms):
        value = _decimal(digits)
        for name in re.findall("|".join(SCALES), names.casefold()):
            scale = 10 ** SCALES[name]
            while sums and sums[-1] < scale:
                value += sums.pop()
            value *= scale
        sums.append(value)
    # 3万5 is short for 3万5千.
    is_short = rest and len(rest) == 1 and not terms.endswith("零")
    return sum(sums, _decimal(rest or "0") * (scale // 10 if is_short else 1))
