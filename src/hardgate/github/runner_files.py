"""What a step hands to the Actions runner: outputs and the job summary."""

import os
from collections.abc import Mapping

SUMMARY_BYTES = 1_000_000
"""A summary over 1,048,576 bytes is dropped whole."""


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
