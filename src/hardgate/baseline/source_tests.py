"""Finds the tests in a source file, to say which ones an edit touched.

What an edit hides is always measured by running, so a test that is missed here is still tried.
"""

import ast
import re
import warnings
from collections.abc import Iterator

from hardgate.model.lazy_patterns import lazy_pattern

_DEFINITION = lazy_pattern(
    r"\s*(?:(?:(?:async\s+)?def|func)\s+(?P<name>[Tt]est\w*)"
    r"|(?:await\s+)?(?:(?:t\.)?(?:it|test)(?:\.\w+)*(?:\(.{0,500}\))??|\]\))"
    r"\(\s*(?P<quote>['\"`])(?P<title>.+?)(?<!\\)(?P=quote))"
)
_SKIP = lazy_pattern(
    r"skip|xfail|expectedFailure|todo|\.fail(s|ing)\b|\.only\b|\bxit\b", re.IGNORECASE
)
_LAYOUT = lazy_pattern(r"\s+|,(?=\s*[)\]}])|;$", re.MULTILINE)
"""What a formatter may change."""


def tests_in(source: str, *, is_python: bool) -> Iterator[tuple[str, str]]:
    """The name of each, and all else of its text, however that is laid out."""
    if not is_python:
        return _by_indentation(source)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _defined_in(ast.parse(source.encode("utf-8", "surrogateescape")).body)
    except (SyntaxError, ValueError, RecursionError):
        # The project's Python may be newer than ours.
        return _by_indentation(source)


def _defined_in(body: list[ast.stmt]) -> Iterator[tuple[str, str]]:
    """Of two with one name, only the later is run."""
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    for name, node in {node.name: node for node in body if isinstance(node, kinds)}.items():
        if isinstance(node, ast.ClassDef):
            yield from _defined_in(node.body)
        elif name.startswith("test"):
            node.name = ""
            yield name, ast.dump(node)


def _by_indentation(source: str) -> Iterator[tuple[str, str]]:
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
        text = "\n".join(code).replace(found["name"] or found["title"], "", 1)
        name = found["name"] or re.sub(r"\\(.)", r"\1", found["title"])
        yield name, _LAYOUT.sub("", text).replace("'", '"')


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _continues(line: str, depth: int) -> bool:
    closes = _indent(line) == depth and line.lstrip().startswith((")", "]", "}"))
    return not line.strip() or _indent(line) > depth or closes


def count_skips(source: str) -> int:
    return len(_SKIP.findall(source))
