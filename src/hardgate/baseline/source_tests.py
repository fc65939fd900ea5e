"""Finds the tests in a source file by its indentation, to say which ones an edit touched.

What an edit hides is always measured by running, so a test that is missed here is still tried.
"""

import re
from collections.abc import Iterator

_DEFINITION = re.compile(
    r"\s*(?:(?:async\s+)?def\s+(?P<python>test\w*)|func\s+(?P<go>Test\w+)"
    r"|(?:await\s+)?(?:(?:t\.)?(?:it|test)(?:\.\w+)*(?:\(.{0,500}\))??|\]\))"
    r"\(\s*(?P<quote>['\"`])(?P<title>.+?)(?<!\\)(?P=quote))"
)
_SKIP = re.compile(
    r"skip|xfail|expectedFailure|todo|\.fail(s|ing)\b|\.only\b|\bxit\b", re.IGNORECASE
)
_LAYOUT = re.compile(r"\s+|,(?=\s*[)\]}])|;$", re.MULTILINE)
"""What a formatter may change."""


def tests_in(source: str) -> Iterator[tuple[str, str]]:
    """The name of each, and its text with its decorators."""
    lines, end = source.splitlines(), 0
    for number, line in enumerate(lines):
        if not (found := _DEFINITION.match(line)):
            continue
        depth, start = _indent(line), number
        while start > end and lines[start - 1].strip() and _indent(lines[start - 1]) >= depth:
            start -= 1
        end = number + 1
        while end < len(lines) and _continues(lines[end], depth):
            end += 1
        code = (each for each in lines[start:end] if not each.lstrip().startswith(("#", "//")))
        name = found["python"] or found["go"] or re.sub(r"\\(.)", r"\1", found["title"])
        yield name, _LAYOUT.sub("", "\n".join(code)).replace("'", '"')


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _continues(line: str, depth: int) -> bool:
    closes = _indent(line) == depth and line.lstrip().startswith((")", "]", "}"))
    return not line.strip() or _indent(line) > depth or closes


def count_skips(source: str) -> int:
    return len(_SKIP.findall(source))
