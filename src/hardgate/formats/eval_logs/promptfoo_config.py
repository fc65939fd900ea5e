"""The functions in a promptfoo config that is written in JavaScript. Its log leaves them out."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from hardgate.formats.eval_logs.project import Project
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import digest

SUFFIXES = (".js", ".cjs", ".mjs", ".ts", ".cts", ".mts")
_TOKEN = lazy_pattern(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`|\w+|\S""",
    re.DOTALL,
)
_UNDER_TEST = ("prompts", "providers")
_GRADING = ("transform", "assertScoringFunction")
_QUOTES = "\"'`"


class ConfigCode(NamedTuple):
    digest: str
    """Of all but its prompts, providers, comments and layout, with the files that it imports."""
    grades_unseen: bool
    """It has a function that grades, of which the log has no trace at all."""


def config_code(files: Iterable[Path], project: Project) -> ConfigCode | None:
    waiting, tokens = [file for file in files if file.suffix in SUFFIXES], []
    for file in waiting:
        own = list(_outside_prompts(tokens_of(file.read_text("utf-8", "replace"))))
        paths = (token[1:-1] for token in own if token[1:].startswith(("./", "../")))
        names = (f"{file.parent / path}{end}" for path in paths for end in ("", *SUFFIXES))
        waiting += sorted({found for found in map(project.find, names) if found} - set(waiting))
        tokens += own
    is_function = (
        name in _GRADING and (mark == "(" or (mark == ":" and value[0] not in _QUOTES))
        for name, mark, value in zip(tokens, tokens[1:], tokens[2:], strict=False)
    )
    return ConfigCode(digest(tokens)[:8], any(is_function)) if tokens else None


def tokens_of(source: str) -> list[str]:
    return [token for token in _TOKEN.findall(source) if not token.startswith(("//", "/*"))]


def _outside_prompts(tokens: list[str]) -> Iterator[str]:
    depth = 0
    for at, token in enumerate(tokens):
        if depth or (token == "[" and at > 1 and tokens[at - 2].strip(_QUOTES) in _UNDER_TEST):
            depth += (token == "[") - (token == "]")
        else:
            yield token
