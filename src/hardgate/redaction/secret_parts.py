"""The parts of a secret that must be masked too: its lines, its values, and its cut-off start."""

import json
import os
import re
from collections.abc import Iterable, Iterator

from hardgate.grading.patterns import ESCAPE, unescape_one
from hardgate.model.suite import Secret

_SHORTEST_LINE, _SHORTEST_CLIPPED, _SHORTEST_CODE, _SHORTEST_FRAGMENT = 8, 6, 4, 3
_LETTERS_AND_DIGITS = re.compile(r"(?=.*\d)(?=.*[A-Za-z])")
_ASSIGNMENT = re.compile(r"""(?:export )?[\w.-]+\s*(?:=|: )\s*["']?(.+?)["']?""")
_JSON_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"(\s*:)?')
_MOST_LINES = 200
_FRAME = re.compile(
    r"""-----(BEGIN|END) [A-Z0-9 ]+-----|\[[A-Za-z_ .-]+\]"""
    r"""|[A-Za-z_"' .-]+:\s*[{\[|]?|[-=#{}\[\](),;\s]*"""
)
"""Lines that any file of the same format has: PEM armour, a section, a bare key, punctuation."""


def parts_of(secret: Secret) -> Iterator[Secret]:
    """Each line or value that tells something by itself, and the whole however its lines are
    joined."""
    if secret.is_pattern:
        return
    lines = _lines(secret.text)
    if 1 < len(lines) <= _MOST_LINES and len(_telling(lines, _SHORTEST_LINE)) < len(lines):
        yield Secret(r"\s++".join(map(re.escape, lines)), is_pattern=True)
    # A key is often stored on one line, with its line breaks escaped or inside JSON.
    texts = [secret.text.replace("\\n", "\n"), *_json_strings(secret.text)]
    parts = [*lines, *(line.strip() for text in texts for line in text.splitlines())]
    parts += [found[1] for line in lines if (found := _ASSIGNMENT.fullmatch(line))]
    for part in _telling(list(dict.fromkeys(parts)), _SHORTEST_CODE):
        if len(part) >= _SHORTEST_LINE and part != secret.text:
            yield Secret(part)
        elif len(part) < _SHORTEST_LINE and _LETTERS_AND_DIGITS.match(part):
            yield _as_word(part)


def of_match(match: str) -> Iterator[Secret]:
    """The ends of a secret that was printed whole, which a first or last line would show."""
    lines = _lines(match)
    for line in _telling(lines[:1] + lines[-1:], _SHORTEST_FRAGMENT):
        yield _as_word(line) if len(line) < _SHORTEST_LINE else Secret(line)


def at_end(literals: Iterable[str], text: str) -> Iterator[tuple[int, int]]:
    """Where the text ends in the start of a secret, plain or as JSON writes it."""
    for literal in literals:
        for form in {literal, literal.replace("\n", "\r\n"), json.dumps(literal)[1:-1]}:
            sizes = range(min(len(form), len(text)), _SHORTEST_FRAGMENT - 1, -1)
            if size := next((size for size in sizes if text.endswith(form[:size])), 0):
                yield len(text) - size, len(text)


def before_ellipses(literals: Iterable[str], text: str) -> Iterator[tuple[int, int]]:
    """Where a message clipped a value in the middle of a secret."""
    for literal in (literal for literal in literals if len(literal) > _SHORTEST_CLIPPED):
        start = -1
        while (start := text.find(literal[:_SHORTEST_CLIPPED], start + 1)) >= 0:
            found = text[start : start + len(literal)]
            shared = os.path.commonprefix([literal, found])  # noqa: RUF071 (these are not paths)
            if text.startswith("…", start + len(shared)):
                yield start, start + len(shared)


def _as_word(text: str) -> Secret:
    return Secret(rf"(?<!\w){re.escape(text)}(?!\w)", is_pattern=True)


def _json_strings(text: str) -> list[str]:
    """The values, and not the keys, of a secret that is a JSON document."""
    found = _JSON_STRING.finditer(text) if text.lstrip().startswith(("{", "[")) else ()
    return [ESCAPE.sub(unescape_one, each[1]) for each in found if not each[2]]


def _lines(text: str) -> list[str]:
    """Empty where the text is one line with nothing to trim."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return [] if lines == [text] else lines


def _telling(lines: list[str], shortest: int) -> list[str]:
    return [line for line in lines if len(line) >= shortest and not _FRAME.fullmatch(line)]
