"""Makes JSON's escapes of Chinese and other scripts readable, however deeply they are quoted."""

import json
import re

_ESCAPE = re.compile(
    r"(?<!\\)(\\+)u(?:(d[89ab][0-9a-f]{2})\1u(d[c-f][0-9a-f]{2})|([0-9a-f]{4}))", re.IGNORECASE
)


def decoded(text: str) -> str:
    """What cannot be seen stays escaped, and so does ASCII, so that JSON stays valid."""
    return _ESCAPE.sub(_character, text) if "\\u" in text else text


def _character(found: re.Match[str]) -> str:
    slashes, *codes = found.groups()
    character: str = json.loads('"' + "".join(f"\\u{code}" for code in codes if code) + '"')
    if character.isascii() or not character.isprintable():
        return found[0]
    # Each quoting doubles a backslash. Any beyond the escape's own belong to the text.
    own = len(slashes) & -len(slashes)
    return f"{slashes[own:]}{character}"
