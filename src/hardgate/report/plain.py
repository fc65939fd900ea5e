"""Makes users' text harmless in a terminal or a CI log, and measures how wide it is."""

import re
import unicodedata

# Controls, line separators, overrides of the writing direction, and lone surrogates.
_HIDDEN = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# Actions obeys `::name::` at the start of a line, and `##[name]` anywhere in one.
_LEADING_COMMAND = re.compile(r"^(\s*):(?=:)")
_INLINE_COMMAND = re.compile(r"##(?=(?:vso)?\[)")
_WORDS = re.compile(r" *[^ ]+")


def visible(text: str) -> str:
    """On one line, with every control character spelled out."""
    return _HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def plain(text: str) -> str:
    """One line that can neither move the cursor nor command a CI runner."""
    return _LEADING_COMMAND.sub(r"\1:\\", _INLINE_COMMAND.sub(r"##\\", visible(text)))


def tagless(text: str) -> str:
    """For XML and HTML. XML cannot hold control characters, even as references."""
    text = visible(text).replace("&", "&amp;").replace('"', "&quot;")
    return text.replace("<", "&lt;").replace(">", "&gt;")


def columns(text: str) -> int:
    """How many cells of a terminal it fills."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def pad(text: str, width: int, *, right: bool = False) -> str:
    gap = " " * (width - columns(text))
    return gap + text if right else text + gap


def shorten(text: str, width: int) -> str:
    return text if columns(text) <= width else _split(text, width - 1)[0] + "…"


def wrap(text: str, width: int) -> list[str]:
    """Harmless lines. Chinese breaks anywhere; a long path or address stays whole."""
    lines = [""]
    for word in _WORDS.findall(plain(text)):
        while lines[-1] and columns(lines[-1] + word) > width:
            if not word.isascii() and columns(word) > width // 3:
                head, word = _split(word, width - columns(lines[-1]))
                lines[-1] += head.rstrip()
            lines.append("")
            word = word.lstrip(" ")
        while not word.isascii() and columns(word) > width:
            lines[-1], word = _split(word, width)
            lines.append("")
        lines[-1] += word
    # A break may have brought `::` to the start of a line.
    return [plain(line) for line in lines]


def _split(text: str, width: int) -> tuple[str, str]:
    used = 0
    for index, character in enumerate(text):
        used += _cells(character)
        if used > width:
            return text[:index], text[index:]
    return text, ""


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
