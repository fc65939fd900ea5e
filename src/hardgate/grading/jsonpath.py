"""RFC 9535 JSONPath."""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from hardgate.grading.patterns import UnjudgedError, refuse_oversized
from hardgate.messages import Message, Name
from hardgate.model.errors import refuse
from hardgate.model.limits import PATTERN_SECONDS
from hardgate.model.values import Json, to_json


class Query(NamedTuple):
    select: Callable[[Json], list[Json]]
    singular: bool
    """It can match one value at most."""
    stem: str
    """The longest start of it that can match one value at most."""
    spelling: str
    """The same for `$.a` and `$['a']`."""


def select(path: str, document: Json) -> list[Json]:
    return compile_path(path).select(document)


@lru_cache(maxsize=4096)
def compile_path(path: str) -> Query:
    from jsonpath import JSONPath, JSONPathError

    try:
        query = _environment().compile(path)
    except (JSONPathError, ValueError, OverflowError, RecursionError) as error:
        message = Message("jsonpath.invalid", path=Name(path), cause=str(error).splitlines()[0])
        raise refuse("bad_path", message) from None

    def run(root: Json) -> list[Json]:
        try:
            # The library parses a string as JSON, so it is handed the string's JSON.
            return list(query.findall(to_json(root) if isinstance(root, str) else root))
        except (JSONPathError, RecursionError, TimeoutError) as error:
            message = Message("jsonpath.failed", path=Name(path), cause=str(error))
            raise UnjudgedError(message) from None

    def is_singular(segment: Any) -> bool:
        return JSONPath(env=query.env, segments=[segment]).singular_query()

    stem = JSONPath(env=query.env, segments=takewhile(is_singular, query.segments))
    return Query(run, query.singular_query(), str(stem), str(query))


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
