"""Matches paths against a glob, as .gitignore does."""

import re
from collections.abc import Callable

from hardgate.model.lazy_patterns import lazy_pattern

_NOT_GLOB = lazy_pattern(r"\\|\[(?![^/][^/\]]*\])")
"""A backslash, or a bracket that is never closed: pathspec must take it as it stands."""


def matcher(pattern: str) -> Callable[[str], bool]:
    """Whether the pattern matches a path or a folder above it. `a/**` matches `a` too."""
    from pathspec import PathSpec

    escaped = _NOT_GLOB.sub(r"\\\g<0>", pattern.removeprefix("/"))
    try:
        # The slashes keep .gitignore from reading a first `!` or `#`, or dropping a last space.
        spec = PathSpec.from_lines("gitignore", [f"/{escaped}/**"], backend="simple")
    except re.error:
        # A reversed range, such as `[a-Z]`, must not switch the guard off.
        return matcher(re.sub(r"\[[^/][^/\]]*\]", "?", pattern))
    return lambda path: spec.match_file(f"{path}/_")
