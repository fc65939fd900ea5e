"""Puts any text into GitHub's Markdown so that it shows as written and does nothing."""

import re
from collections.abc import Iterator
from itertools import groupby
from urllib.parse import quote

from hardgate.report.plain import visible

# GitHub finds mentions, references, addresses, emoji and formulas after it has undone backslash
# escapes. It leaves them alone only inside code.
_ACTIVE = re.compile(r"@|#\d|\bGH-\d|://|www\.|:[\w+-]+:|\$", re.IGNORECASE)
_PIECES = re.compile(r"`(?P<quoted>[^`]+)`|[!-_a-~]+|.")
_MARKUP = re.compile(r"[\\`*\[\]<>&~|!#]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d*)([-+=.):])")


def code(text: str) -> str:
    text = visible(text)
    if not text.strip():
        return text
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    margin = " " if text[0] in "` " or text[-1] in "` " else ""
    return f"{fence}{margin}{text}{margin}{fence}"


def prose(text: str) -> str:
    """What stands between backticks, and each word that GitHub would act on, becomes code."""
    written = []
    for is_code, group in groupby(_pieces(visible(text).strip()), key=lambda piece: piece[0]):
        run = "".join(piece for _, piece in group)
        written.append(code(run) if is_code else _MARKUP.sub(r"\\\g<0>", run))
    return "".join(written).strip()


def _pieces(text: str) -> Iterator[tuple[bool, str]]:
    """Each with whether it must be code."""
    for found in _PIECES.finditer(text):
        if found["quoted"]:
            yield True, found["quoted"]
        elif _ACTIVE.search(found[0]):
            word = found[0].rstrip(".,:;")
            yield True, word
            if punctuation := found[0][len(word) :]:
                yield False, punctuation
        else:
            yield False, found[0]


def paragraph(text: str) -> str:
    """Prose that starts a line, where it could otherwise open a list or underline a heading."""
    return _BLOCK_START.sub(r"\1\\\2", prose(text))


def cell(text: str) -> str:
    # A table is cut at bars before code is looked for, and takes one backslash from each.
    return prose(text).replace("|", "\\|")


def link(label: str, url: str) -> str:
    """`label` is Markdown already."""
    return f"[{label}]({quote(url, safe=':/?#=&%@+,;', errors='replace')})"
