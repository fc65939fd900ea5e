"""The YAML between two `---` lines at the top of a Markdown file."""

import re
from typing import NamedTuple

from hardgate.model.lazy_patterns import lazy_pattern

_FRONT_MATTER = lazy_pattern(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


class Parts(NamedTuple):
    """Each is padded with empty lines, so that its lines keep their numbers."""

    front_matter: str | None
    body: str


def split_front_matter(text: str) -> Parts:
    """Of text whose lines end with LF."""
    if found := _FRONT_MATTER.match(text):
        return Parts(f"\n{found[1]}", "\n" * found[0].count("\n") + text[found.end() :])
    return Parts(None, text)
