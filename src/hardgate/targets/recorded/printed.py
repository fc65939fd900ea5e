"""Finds the secrets that a recording command printed, and that its recording does not hold."""

import re
from collections.abc import Iterable, Sequence

from hardgate.grading.leaks import holds_secret, secret_spans
from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.text import ESCAPE_CODE
from hardgate.model.suite import Secret

_SOURCE_LINE = re.compile(r"\s*>?\s*\d+ ?\|")
"""Jest and Vitest quote a test's source around a failure or a warning."""
_NAME_CONTEXT = 4


def unrecorded_leaks(
    printed: str, secrets: Sequence[Secret], recorded: Iterable[str], names: Iterable[str] = ()
) -> str:
    """The lines of `printed` to hold every case to, as any of them may have printed those.

    A secret that the `recorded` texts hold is found in its own case. A test runner also prints the
    tests' `names`, which is no leak of the code under test.
    """
    try:
        found = [secret for secret in secrets if holds_secret(printed, secret)]
        held = "\n".join(recorded) if found else ""
        if not (found := [secret for secret in found if not holds_secret(held, secret)]):
            return ""
        return _lines_with(found, printed, list(names))
    except UnjudgedError:
        return printed  # Grading meets the same slow pattern, and reports it.


def _lines_with(secrets: Sequence[Secret], printed: str, names: Sequence[str]) -> str:
    quoted = {part for name in names for part in _telling_parts(name, secrets)}

    def is_runners(line: str) -> bool:
        plain = ESCAPE_CODE.sub("", line)
        return bool(_SOURCE_LINE.match(plain)) or any(part in plain for part in quoted)

    text = "\n".join(line for line in printed.split("\n") if not (names and is_runners(line)))
    # Each case stores a copy, so one place is kept for each secret.
    firsts = (span for secret in secrets for span in secret_spans([secret], text)[:1])
    return "\n".join(
        text[:start].rpartition("\n")[2] + text[start:end] + text[end:].partition("\n")[0]
        for start, end in firsts
    )


def _telling_parts(name: str, secrets: Sequence[Secret]) -> Iterable[str]:
    """A runner may print only the start or the end of a name."""
    for start, end in secret_spans(secrets, name):
        if start:
            yield name[max(0, start - _NAME_CONTEXT) : end]
        if name[end:] or not start:
            yield name[start : end + _NAME_CONTEXT]
