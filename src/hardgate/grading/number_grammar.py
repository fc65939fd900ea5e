"""How prose writes numbers, as regular expressions over one line of `normalized` text.

Groups are atomic, because early releases of Python 3.11 get possessive groups wrong."""

import json
import re
import unicodedata

from hardgate.grading.patterns import WORD_CHARACTER, unescape_one
from hardgate.grading.text import ZERO_WIDTH, readable

_CHARACTERS = {"百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}
_WORDS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
SCALES = _CHARACTERS | _WORDS | {"k": 3, "m": 6, "bn": 9, "b": 9}
"""Each with its power of ten."""
_NARROW = str.maketrans("．％＋－＝＄￥￡／\u2212\u2013\u2044", ".%+-=$¥£/--/")
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")

CURRENCY = r"(?:(?:(?<![A-Z])[A-Z]{1,2})?\\?\$|[€£¥₹₩]|USD|EUR|GBP|CNY|RMB|JPY|HKD|INR|CHF|Rs\.?)"
_SEPARATOR = r"(?:,\\[!,]|\{,\}|\\[,; ]|[,_'\u00a0\u2009\u202f])"
_WHOLE = rf"""(?>
    (?!0)\d{{1,3}} (?>(?:{_SEPARATOR}\d{{3}}(?!\d))+)
    | (?!0)\d\d? (?:,\d\d){{1,3}} ,\d{{3}} (?!,?\d)  # As in India.
    | (?!0)(?<!\d[ ])\d{{1,3}} (?>(?:[ ]\d{{3}}(?!\d))+) (?![ ]\d)
    | \d++ )"""
_DECIMAL = rf"(?>{_WHOLE}(?:\.\d++)?|(?<!{WORD_CHARACTER})(?<![.)])\.\d++)"
_VARIABLE = r"(?<![A-Za-z])[xyn](?![A-Za-z])"

_RELATION = r"(?:[=≈≤≥({是为]|等于|(?<!\S)\$(?=-[ ])|\\(?:approx|[lgn]eq?|[lg]t|sim|to|q?quad|\[))"
_SIGN = rf"""(?:
    {_RELATION}[ ]?-[ ]?  # Elsewhere, a dash before a space is a bullet or a range.
    | (?<!{WORD_CHARACTER})(?<![-%)\]°])(?<!\d\}})-
    | (?<![\d正])(?<!\d[ ])(?<!plus[ ]or[ ])
        (?:[负負](?![ ]?\d++[ ]?[场場局盘盤])|零下|\b[Mm]inus\b)[ ]?  # 负2场 is two games lost.
    | \b[Nn]egative[ ] )"""
_EMPHASIS = r"(?:\*\*|\\(?:boxed|mathbf|textbf)\{)"

_FRACTION = rf"""(?:(?P<whole>\d++)(?:[ ]?又[ ]?|[ ]|(?=\\)))?
    (?: \\[dt]?frac (?P<over>[ ]?\{{[ ]*-?{_DECIMAL}[ ]*\}}|[ ]?\d)
                    (?P<under>[ ]?\{{[ ]*-?{_DECIMAL}[ ]*\}}|[ ]?\d)
    | (?P<top>{_DECIMAL}) (?:/|[ ]/[ ]) (?P<bottom>{_DECIMAL})
    | (?P<parts>{_WHOLE}) [ ]?分之[ ]? (?P<taken>{_DECIMAL}) )"""
_SCIENTIFIC = rf"""(?:(?P<mantissa>{_DECIMAL})(?:[eE]|[ ]?(?:[x×*·]|\\times|\\cdot)[ ]?10\^)|10\^)
    (?P<exponent>\{{[-+]?\d++\}}|\([-+]?\d++\)|[-+]?\d++(?![A-Za-z]|\.\d))"""
_METRIC_UNIT = r"(?:千(?:[米克瓦卡焦帕赫伏牛]|欧(?!元)|字节)|百[帕分])"
_CHINESE_SCALE = rf"(?:[ ]?(?!{_METRIC_UNIT})(?:[百千]?[万萬亿億]++|[百千])零?)"
_ENGLISH_SCALE = rf"(?>(?:[ ]?(?:\\text\{{[ ]?)?(?i:{'|'.join(_WORDS)})\b)+)"
TERM = rf"(?x)({_DECIMAL})(\D*)"
_SCALED = rf"""(?>(?:{_DECIMAL}{_CHINESE_SCALE}){{1,9}}) (?P<rest>{_DECIMAL})?
    | {_DECIMAL}{_ENGLISH_SCALE} (?:[ ]{_DECIMAL}{_ENGLISH_SCALE}){{0,4}}
    # Without a currency, the other letters are units.
    | {_DECIMAL} (?:k|bn|(?(currency)[ ]?[KMBm](?!\$)|(?!))) (?!{WORD_CHARACTER})"""
_NUMBER = rf"""(?P<sign>{_SIGN}{_EMPHASIS}?)?
    (?P<currency>{CURRENCY} (?:(?P<inner_sign>(?<!\d.)-)|[ ]?) (?=[\d.*]){_EMPHASIS}?)?
    (?: \d{{1,4}}/\d\d?/(?P<day>\d++) | {_FRACTION} | {_SCIENTIFIC}
    | (?P<scaled>{_SCALED}) | (?P<plain>{_DECIMAL}) )"""

_LABEL = rf"""(?<=[^\W\d]|\}})(?<!\d\}})(?<!\b[xyne])(?<!\d[xyne])\^(?:\{{-?\d\}}|-?\d)  # cm^2
    | (?<=[A-Za-z}}])_(?:\{{\d++\}}|\d++)  # H_2O
    | (?:(?<!{WORD_CHARACTER})[A-Za-z]|(?<=\d)(?:[A-Z]|[cdkm]?m(?=[23]\b)))
        [A-Za-z]*+\d(?>(?:[A-Za-z\d]|\.\d)*)  # CO2
    | \^\{{?(?:\\circ|\\text|o\b|st|nd|rd|th) | \[\^\d++\] | &\#\d++;"""
_BRACES = r"\{(?>[^{}]|\{(?>[^{}]|\{[^{}]*+\})*\})*\}"
_ARGUMENT = rf"(?:{_BRACES}|\((?>[^()]|\([^()]*+\))*\)|\[\d++\]|-?[ ]?[\d.]++)"
_FUNCTION = r"(?:sqrt|sin|cos|tan|log|ln)"
_UNIT = r"\{\\(?:text|mathrm)\{[^\d{}]*+\}(?:\^\d)?\}"
_FORMULA = rf"""(?: \\(?:{_FUNCTION}|binom|pi|infty)(?![A-Za-z]) | \b{_FUNCTION}(?=\()
    | [√π∞] | 根号 | \\[dt]?frac(?!{_UNIT}{_UNIT}) | \\(?:overline|bar|dot)(?=\{{\d)
    | (?<=\S)\^(?=[-({{\dxyn]) | (?<=\d)[ ]?[-+*/][ ]?{_VARIABLE} | (?<=\d)[a-z]++(?=\d)
    ) (?>(?:[ _]?{_ARGUMENT})*)"""
TOKEN = rf"(?x)(?P<number>{_NUMBER})|{_LABEL}|(?P<formula>{_FORMULA})|\\[A-Za-z]++"
"""A number, a formula that has no value here, or else digits that are part of a name."""

_OPERAND = rf"(?:\d[ ]?(?:[A-Za-z]{{0,3}}|[^\W\d])|[)}}%π]|\\pi|{_VARIABLE})"
_OPERATOR = r"(?:[+*/x]|plus|minus|times)"
OPERATION = rf"""(?x)(?:
    {_OPERAND} (?: [+/] | [ ]?(?:[×÷]|\\times|\\cdot|\\div)[ ]? )
    | (?:{_OPERAND}|\d[ ]?[^\W\d]++) [ ]{_OPERATOR}[ ]
    | [\d)]\* | \d\*\* | \d[ ]?(?:[加减乘]|[乘除]以)[ ]? | (?:\d\}}|{_VARIABLE})[ ]?-[ ]?
    | (?:±|\\pm|\+/-?|正负|plus[ ]or[ ]minus)[ ]?
    ) (?:\\left|[-({{])* \Z"""
"""What stands before a number that is only the last operand of an expression."""


def normalized(text: str) -> str:
    # The digits of a JSON escape are no number.
    text = readable(re.sub(r"\\u[0-9a-fA-F]{4}", unescape_one, text))
    # Decoding takes the start of a LaTeX command for an escape, unless its backslash was doubled.
    text = re.sub(r"\f(?=rac)|\x08(?=oxed)|\t(?=imes|frac)", lambda m: json.dumps(m[0])[1:3], text)
    if text.isascii():
        return text
    # Between narrow digits, a full-width comma is the comma of a Chinese sentence.
    text = re.sub("(?<=[０-９])，(?=[０-９])", ",", ZERO_WIDTH.sub("", text))
    text = re.sub("(?<=\\d)(?=[¼-¾⅐-⅞])", " ", text)
    text = re.sub("[¼-¾⅐-⅞]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    # After a word or a full stop, a raised digit is a unit's power or a footnote.
    raised = r"(?:(?<=[\d)])|(?<=\b[xyne])|(?<=\d[xyne]))⁻?[⁰¹²³⁴-⁹]+"
    text = re.sub(raised, lambda found: f"^{{{found[0].translate(_LOWERED)}}}", text)
    return text.translate(_NARROW)
