"""RFC 9535 JSONPath. Plain paths such as `$.a[0]` and `$.a[*].b` do not load the library."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from hardgate.grading.patterns import UnjudgedError, refuse_oversized
from hardgate.model.errors import refuse
from hardgate.model.limits import PATTERN_SECONDS
from hardgate.model.values import Json, to_json

_STEP = re.compile(r"\.([A-Za-z_\u4e00-\u9fff][A-Za-z0-9_\u4e00-\u9fff]*)|\[(0|[1-9][0-9]{0,8})\]")
_WILDCARD = "[*]"


class Query(NamedTuple):
    select: Callable[[Json], list[Json]]
    singular: bool
    """It can match one value at most."""
    stem: str
    """The plain steps that it starts with."""


def select(path: str, document: Json) -> list[Json]:
    return compile_path(path).select(document)


@lru_cache(maxsize=4096)
def compile_path(path: str) -> Query:
    steps: list[str | int | None] = []
    position = stem_end = 1
    while path.startswith("$"):
        if position == len(path):
            return Query(lambda root: _walk(steps, root), None not in steps, path[:stem_end])
        if path.startswith(_WILDCARD, position):
            steps.append(None)
            position += len(_WILDCARD)
        elif step := _STEP.match(path, position):
            steps.append(step[1] or int(step[2]))
            position = step.end()
            stem_end = stem_end if None in steps else position
        else:
            break
    # A name that goes on in another script was only partly read, so it is no stem.
    whole = path[stem_end : stem_end + 1] in (".", "[")
    return _compile_in_full(path, path[:stem_end] if whole else "$")


def _walk(steps: list[str | int | None], root: Json) -> list[Json]:
    nodes = [root]
    for step in steps:
        if step is None:
            nodes = [child for node in nodes for child in _children(node)]
        elif isinstance(step, str):
            nodes = [node[step] for node in nodes if isinstance(node, dict) and step in node]
        else:
            nodes = [node[step] for node in nodes if isinstance(node, list) and step < len(node)]
    return nodes


def _children(node: Json) -> Any:
    return node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()


def _compile_in_full(path: str, stem: str) -> Query:
    from jsonpath import JSONPathError

    try:
        query = _environment().compile(path)
    except (JSONPathError, ValueError, OverflowError, RecursionError) as error:
        cause = str(error).splitlines()[0]
        raise refuse(
            "bad_path",
            f"`{path}` is no JSONPath: {cause}.",
            "Write it like `$.items[0].name`, or `$['a key']` for a key with spaces or dashes.",
        ) from None

    def run(root: Json) -> list[Json]:
        try:
            # The library parses a string as JSON, so it is handed the string's JSON.
            return list(query.findall(to_json(root) if isinstance(root, str) else root))
        except (JSONPathError, RecursionError, TimeoutError) as error:
            raise UnjudgedError(f"`{path}` could not be evaluated: {error}") from None

    return Query(run, query.singular_query(), stem)


@cache
def _environment() -> Any:
    from jsonpath import JSONPathEnvironment, Lexer
    from jsonpath.function_extensions import Match

    class UnicodeLexer(Lexer):
        # The library's own range leaves out most of Chinese after the first character.
        strict_key_pattern = (
            r"[\u0080-\uD7FF\uE000-\U0010FFFFa-zA-Z_][\u0080-\uD7FF\uE000-\U0010FFFFa-zA-Z0-9_]*"
        )

    class TimedMatch(Match):
        method = "fullmatch"

        def __call__(self, value: object, pattern: object) -> bool:
            if not isinstance(value, str) or not isinstance(pattern, str):
                return False
            refuse_oversized(pattern)
            compiled = self.check_cache(pattern)
            return bool(compiled and getattr(compiled, self.method)(value, timeout=PATTERN_SECONDS))

    class TimedSearch(TimedMatch):
        method = "search"

    class Environment(JSONPathEnvironment):
        lexer_class = UnicodeLexer

    environment = Environment(strict=True)
    environment.function_extensions["match"] = TimedMatch(thread_safe=True)
    environment.function_extensions["search"] = TimedSearch(thread_safe=True)
    return environment
