"""Finds a forbidden claim whatever its typography and its Markdown."""

import re
from collections.abc import Iterator

from hardgate.grading import patterns
from hardgate.grading.text import ZERO_WIDTH, link_addresses, readable, view_of
from hardgate.model.lazy_patterns import lazy_pattern

HYPHENS = "\u2010\u2011\u2012\u2013\u2014\u2015\u2043\u2212\ufe58\ufe63"
APOSTROPHES = "\u2018\u2019\u201a\u201b\u02bc\u02b9\u2032\u00b4`\uff40\u2039\u203a"
QUOTES = "\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb\u300c\u300d\u300e\u300f\u301d\u301e"
_TYPOGRAPHY = [
    (lazy_pattern(f"[{marks}]"), plain)
    for marks, plain in ((HYPHENS, "-"), (APOSTROPHES, "'"), (QUOTES, '"'))
]

# Spacing is ignored, so a bullet or a dash between clauses would pass for a hyphen.
_BULLET = lazy_pattern(rf"^([ \t]*+)[-{HYPHENS}](?=[ \t])", re.MULTILINE)
_CLAUSE_DASH = lazy_pattern(r"[\u2013-\u2015](?<=\s.)(?=\s)(?!(?<=\d\s.)\s\d)")
_CLAIMED_DASH = lazy_pattern(r"\s[-\u2013]{1,2}\s|[\u2014\u2015]")
_LONG_DASH = "\u2e3a"

_WORD = patterns.WORD_CHARACTER
_NO_OPERATOR = rf"(?!(?<={_WORD}|\))\*+[\d(])"
# These are slow to compile and most runs need none, so `re` compiles them on first use.
_STRONG = rf"(?=\*\*)(?<!\*){_NO_OPERATOR}(?:(?<=\S)\*++|\*++(?=\S))"
_MARKUP = (
    r"\[([^\[\]\n]++)\](?:\((?>[^()\n]|\([^()\n]*+\))*+\)|\[[^\[\]\n]*+\])",
    rf"(?=\*)(?<!{_WORD}){_NO_OPERATOR}\*(?=\S)([^*]++)(?<=\S)\*",
    rf"(?=\*){_NO_OPERATOR}\*(?=\S)([^*]++)(?<=\S)\*(?!{_WORD}|\()",
    # Underscores inside a word, as in snake_case, are no emphasis.
    rf"(?=_)(?<!{_WORD}|_)_++(?=\S)((?>[^_]|(?<={_WORD})_++(?={_WORD}))++)(?<=\S)_++(?!{_WORD})",
    r"(?<!`)`{1,2}([^`]++)`{1,2}(?!`)",
    r"~~(?=\S)([^~]++)~~",
    r"""</?(?:[abiu]|em|strong|mark|code|span|font|br)(?: [\w-]++=["'][^<>]*+| ?/)?>()""",
    r"^[ \t]*+(?>> ?)++()",
    r"\\([-!.'*_()#+\n])",
)


def holds_claim(text: str, claim: str) -> bool:
    wanted = forms(claim)
    return any(form in said for said in map(fold, readings(text, claim)) for form in wanted)


def fold(text: str) -> str:
    """Blind to case, width, spacing and the shape of quotes and hyphens."""
    for marks, plain in _TYPOGRAPHY:
        text = marks.sub(plain, text)
    return patterns.fold(ZERO_WIDTH.sub("", text))


def forms(claim: str) -> list[str]:
    """Folded. Other marks than bold may be what the claim is about, as in `__proto__`."""
    claim = readable(claim, view_of(claim))
    dashed = (_CLAIMED_DASH.sub(dash, claim) for dash in ("-", _LONG_DASH))
    written = (claim, _set_apart(claim), re.sub(_STRONG, "", claim), *dashed)
    return [form for form in dict.fromkeys(map(fold, written)) if form] or [claim]


def readings(text: str, claim: str) -> Iterator[str]:
    """Each spelling of the text, as it was written and as Markdown shows it."""
    for spelling in patterns.spellings(text):
        yield (written := _set_apart(readable(spelling, view_of(claim))))
        if (shown := _rendered(written)) != written:
            yield shown
        yield from link_addresses(spelling)


def _set_apart(text: str) -> str:
    return _CLAUSE_DASH.sub(_LONG_DASH, _BULLET.sub("\\1\u2022", text))


def _rendered(text: str) -> str:
    text = re.sub(_STRONG, "", text)
    for markup in _MARKUP:
        text = re.sub(markup, r"\1", text, flags=re.MULTILINE)
    if "&" not in text:
        return text
    import html

    return html.unescape(text)
