"""Log commands that put a message on a line of the pull request's files."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from hardgate.messages import Message
from hardgate.model.errors import NOWHERE, Diagnostic, Location
from hardgate.model.values import clip

Level = Literal["error", "warning", "notice"]

# The runner keeps ten of each level for the whole action. Some are left for its other steps.
MOST_ERRORS = 9
_CHARACTERS = 4000
_CONTROLS = re.compile("[\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotation(level: Level, title: Message, message: Message, place: Location = NOWHERE) -> str:
    heading = clip(str(title), 200)
    properties = {"file": place.file, "line": place.file and place.line, "title": heading}
    listed = ",".join(f"{k}={str(v).translate(_IN_PROPERTY)}" for k, v in properties.items() if v)
    line = f"::{level} {listed}::{clip(str(message), _CHARACTERS).translate(_IN_MESSAGE)}"
    return _CONTROLS.sub("\ufffd", line).replace("##[", "##\\[")


def diagnostic_annotations(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    # The log shows an annotation without its file, so the text names the place too.
    for each in diagnostics[:MOST_ERRORS]:
        yield annotation(
            "error", Message("github.annotation.could_not_run"), each.whole, each.place
        )
