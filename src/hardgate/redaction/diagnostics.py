"""Keeps a suite's `never_print` entries out of the errors that stop it from loading."""

from collections.abc import Iterator

from hardgate.grading.patterns import compile_pattern
from hardgate.model.errors import Diagnostics, InputError
from hardgate.model.suite import Secret
from hardgate.model.values import Json, as_text, is_number
from hardgate.redaction.masking import Masker
from hardgate.redaction.redact import Redaction, redact


class MaskedDiagnostics(Diagnostics):
    """Takes `never_print` as it was written, since the mistake may lie in that very key."""

    def __init__(self, never_print: Json) -> None:
        super().__init__()
        self._never_print = never_print

    def raise_any(self) -> None:
        try:
            super().raise_any()
        except InputError as error:
            masking = Redaction(Masker(_secrets_in(self._never_print)))
            raise InputError(redact(error.diagnostics, masking)) from None


def _secrets_in(written: Json) -> Iterator[Secret]:
    if isinstance(written, list):
        for entry in written:
            yield from _secrets_in(entry)
    elif isinstance(written, dict):
        for key, value in written.items():
            is_pattern = key == "matches" and isinstance(value, str) and _compiles(value)
            yield from [Secret(value, is_pattern=True)] if is_pattern else _secrets_in(value)
    elif (isinstance(written, str) or is_number(written)) and as_text(written).strip():
        yield Secret(as_text(written))


def _compiles(pattern: str) -> bool:
    try:
        compile_pattern(pattern)
    except InputError:
        return False
    return True
