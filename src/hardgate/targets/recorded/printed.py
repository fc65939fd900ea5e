"""Finds the secrets that a recording command printed, and that its recording does not hold."""

import os
import re
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from pathlib import Path

from hardgate.grading.leaks import SecretFinder, finder_of
from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.text import ESCAPE_CODE
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.suite import Secret
from hardgate.redaction.masking import Masker

_SOURCE_LINE = lazy_pattern(r"\s*>?\s*\d+ ?\|")
"""Jest and Vitest quote a test's source around a failure or a warning."""
_PYTHON_FILE = lazy_pattern(r"^ *+(\S[^\n:]*\.py):\d+:", re.MULTILINE)
_NAME_CONTEXT = 4


def unrecorded_leaks(
    printed: str, secrets: Sequence[Secret], recorded: Iterable[str], names: Iterable[str] = ()
) -> str:
    """The lines of `printed` to hold every case to, as any of them may have printed those.

    A secret that the `recorded` texts hold is found in its own case. A test runner also prints the
    tests' `names`, which is no leak of the code under test.
    """
    try:
        found = {secret for secret, _ in finder_of(tuple(secrets)).places(printed)}
        finder = SecretFinder(list(found))
        for text in recorded if found else ():
            found.difference_update(secret for secret, _ in finder.places(text))
            if not found:
                break
        left = [secret for secret in secrets if secret in found]
        return _lines_with(left, printed, list(names)) if left else ""
    except UnjudgedError:
        return printed  # Grading meets the same slow pattern, and reports it.


def without_quoted_source(text: str, secrets: Sequence[Secret], folder: Path) -> str:
    """Masks the secrets in the lines that pytest quotes from the files that it names, in a
    traceback or a warning. The code under test has not printed those."""
    with suppress(UnjudgedError):
        if finder_of(tuple(secrets)).spans(text):
            files = set(_PYTHON_FILE.findall(ESCAPE_CODE.sub("", text)))
            source = {line.strip() for file in files for line in _lines_of(folder / file)}
            masker = Masker(secrets)
            return "\n".join(_masked(line, source, masker) for line in text.split("\n"))
    return text


def _lines_of(file: Path) -> list[str]:
    return file.read_text("utf-8", "replace").split("\n") if os.path.isfile(file) else []


def _masked(line: str, source: Set[str], masker: Masker) -> str:
    plain = ESCAPE_CODE.sub("", line)
    if not plain.startswith((" ", ">")) or plain.removeprefix(">").strip() not in source:
        return line
    plain = masker.text(plain)
    # A line with the secret alone may be in a file, and be printed too.
    return plain if re.search(r"\w", plain) else line


def _lines_with(secrets: Sequence[Secret], printed: str, names: Sequence[str]) -> str:
    finder = SecretFinder(secrets)
    quoted = {part for name in names for part in _telling_parts(name, finder)}

    def is_runners(line: str) -> bool:
        plain = ESCAPE_CODE.sub("", line)
        return bool(_SOURCE_LINE.match(plain)) or any(part in plain for part in quoted)

    text = "\n".join(line for line in printed.split("\n") if not (names and is_runners(line)))
    # Each case stores a copy, so one place is kept for each secret.
    firsts = dict(reversed(finder.places(text)))
    return "\n".join(
        text[:start].rpartition("\n")[2] + text[start:end] + text[end:].partition("\n")[0]
        for start, end in filter(None, map(firsts.get, secrets))
    )


def _telling_parts(name: str, finder: SecretFinder) -> Iterable[str]:
    """A runner may print only the start or the end of a name."""
    for start, end in finder.spans(name):
        if start:
            yield name[max(0, start - _NAME_CONTEXT) : end]
        if name[end:] or not start:
            yield name[start : end + _NAME_CONTEXT]
