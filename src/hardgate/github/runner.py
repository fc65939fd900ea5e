"""What a step hands to the Actions runner: annotations, outputs and the job summary."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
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
SUMMARY_BYTES = 1_000_000
"""A summary over 1,048,576 bytes is dropped whole."""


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


def set_outputs(environment: Mapping[str, str], outputs: Mapping[str, object]) -> None:
    for name, value in outputs.items():
        end = os.urandom(16).hex()
        _append(environment.get("GITHUB_OUTPUT"), f"{name}<<{end}\n{value}\n{end}\n")


def add_summary(environment: Mapping[str, str], markdown: str) -> None:
    _append(environment.get("GITHUB_STEP_SUMMARY"), markdown)


def _append(path: str | None, text: str) -> None:
    if path:
        with open(path, "a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
