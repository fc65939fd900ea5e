"""Reads numbers as prose writes them: `-$1,000.50`, `\\frac{3}{4}` or `3万5千`."""

import re
import sys
import unicodedata
from collections import deque
from fractions import Fraction
from functools import cache

from hardgate.grading.patterns import WORD_CHARACTER, unescape_one
from hardgate.grading.text import ZERO_WIDTH, readable

_LONGEST = 400
"""Characters of a number. Working out a longer one could take minutes."""
_SCALES = {"百": 10**2, "千": 10**3, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_WORDS = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_NARROW = str.maketrans("．％＋－＄￥￡／\u2212\u2013\u2044", ".%+-$¥£/--/")

# Groups are atomic, because early releases of Python 3.11 get possessive groups wrong.
_CURRENCY = r"(?:\\?\$|[€£¥₹₩])"
_SEPARATOR = r"(?:,\\!|,|\{,\}|\\,|[\u00a0\u2009\u202f])"
_WHOLE = rf"(?>(?!0)\d{{1,3}}(?:{_SEPARATOR}\d{{3}}(?!\d))+|\d++)"
_DECIMAL = rf"(?>{_WHOLE}(?:\.\d++)?|(?<!{WORD_CHARACTER})(?<![.)])\.\d++)"
_SCALE = r"(?:[百千]?[万萬亿億]++|千(?![米克瓦卡焦帕赫伏字])|百(?!分))"
"""Not where it starts the name of a unit, such as 千米."""
_TERM = rf"({_DECIMAL}) ?({_SCALE})零?"
_NUMBER = rf"""(?x)
    (?=[-\d.\\^负負nN])
    (?: (?<=[A-Za-z}}])\^\{{?-?\d  # The power of a unit, as in cm^2.
    | (?P<number>
        (?P<sign>
            (?:(?<!{WORD_CHARACTER})(?<![-%)\]°])-|(?<!\d)[负負]|\b[Nn]egative[ ])
            (?:\*\*|(?:[A-Z]{{1,2}})?{_CURRENCY}[ ]?){{0,2}}
        )?
        (?: (?P<units>\d++[ ]?)?\\[dt]?frac
            (?:\{{(?P<over>-?{_DECIMAL})\}}|(?P<digit>\d))(?P<under>\{{{_DECIMAL}\}}|\d)
        | (?:\d++/){{2,}}(?P<day>\d++)
        | (?:(?P<wholes>\d++)[ ](?=\d/\d(?!\d)))?(?P<top>{_WHOLE})/(?P<bottom>{_DECIMAL})(?!/\d)
        | (?P<terms>(?:{_DECIMAL}[ ]?{_SCALE}零?)+)(?P<rest>{_DECIMAL})?
        | (?P<plain>{_DECIMAL})
            (?: [eE](?P<exponent>[-+]?\d++)(?![A-Za-z])
            | [ ]?(?:×|\\times|\\cdot)[ ]?10\^\{{?(?P<power>[-+]?\d++)\}}?
            | [ ](?P<word>(?i:{"|".join(_WORDS)}))\b
            )?
        )
    ))"""
_BEFORE = rf"(?:[\s*+{{(]|\\boxed|\\\(|{_CURRENCY})*"
_AFTER = rf"(?:[\s*}}).。]|\\?%|\\\)|{_CURRENCY}|美?元)*"
_compiled = cache(re.compile)


class UnreadableError(ValueError):
    """The number is too large or too small to hold, or it divides by zero."""


def last_number(text: str) -> int | float | None:
    """None where there is none. Raises UnreadableError."""
    text = _plain(text)
    found = (match for match in _compiled(_NUMBER).finditer(text) if match["number"])
    return next(map(_value, deque(found, maxlen=1)), None)


def only_number(text: str) -> int | float | None:
    """None unless the text is one number, with at most a currency, a percent sign or emphasis."""
    text = _plain(text) if len(text) <= _LONGEST else ""
    match = _compiled(_NUMBER).search(text)
    if not (match and match["number"]) or match["day"]:
        return None
    sides = ((_BEFORE, text[: match.start()]), (_AFTER, text[match.end() :]))
    try:
        return _value(match) if all(re.fullmatch(*side) for side in sides) else None
    except UnreadableError:
        return None


def _plain(text: str) -> str:
    # The digits of a JSON escape are no number.
    text = readable(re.sub(r"\\u[0-9a-fA-F]{4}", unescape_one, text))
    if text.isascii():
        return text
    # Between narrow digits, a full-width comma is the comma of a Chinese sentence.
    text = re.sub("(?<=[０-９])，(?=[０-９])", ",", ZERO_WIDTH.sub("", text))
    text = re.sub("(?<=\\d)(?=[¼-¾⅐-⅞])", " ", text)
    text = re.sub("[¼-¾⅐-⅞]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return text.translate(_NARROW)


def _value(match: re.Match[str]) -> int | float:
    try:
        if len(match[0]) > _LONGEST:
            raise UnreadableError
        size = _size(match)
    except ZeroDivisionError:
        raise UnreadableError from None
    if size and not sys.float_info.min <= abs(size) <= sys.float_info.max:
        raise UnreadableError
    value = -size if match["sign"] and not _ends_range(match) else size
    return int(value) if value.denominator == 1 else float(value)


def _ends_range(match: re.Match[str]) -> bool:
    """As in 3万-5万 or 3天-5天, where the same unit stands on both sides."""
    start, text = match.start(), match.string
    unit = re.search(r"\d ?([^\W\d]{1,3})\Z", text[max(0, start - 5) : start])
    return bool(unit and re.match(rf"-[\d.,]+ ?{unit[1]}", text[start : match.end() + 4]))


def _size(match: re.Match[str]) -> Fraction:
    if match["under"]:
        share = _decimal(match["over"] or match["digit"]) / _decimal(match["under"])
        return int(match["units"] or 0) + share
    if match["top"]:
        return int(match["wholes"] or 0) + _decimal(match["top"]) / _decimal(match["bottom"])
    if match["terms"]:
        return _sum_of_terms(match["terms"], match["rest"])
    exponent = int(match["exponent"] or match["power"] or 0)
    if abs(exponent) > _LONGEST:
        raise UnreadableError
    scale = _WORDS.get((match["word"] or "").casefold(), 1)
    return _decimal(match["day"] or match["plain"]) * Fraction(10) ** exponent * scale


def _decimal(written: str) -> Fraction:
    return Fraction(re.sub(r"[^-\d.]", "", written))


def _sum_of_terms(terms: str, rest: str | None) -> Fraction:
    """A scale multiplies all the smaller terms before it, so 3千5百万 is 35,000,000."""
    sums: list[Fraction] = []
    scale = 1
    for digits, names in _compiled(_TERM).findall(terms):
        value = _decimal(digits)
        for scale in (_SCALES[name] for name in names):
            while sums and sums[-1] < scale:
                value += sums.pop()
            value *= scale
        sums.append(value)
    # 3万5 is short for 3万5千.
    is_short = rest and len(rest) == 1 and not terms.endswith("零")
    return sum(sums, _decimal(rest or "0") * (scale // 10 if is_short else 1))
