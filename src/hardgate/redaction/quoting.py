"""Decides what an error may quote of a user's program."""

from hardgate.messages import Message, sentences
from hardgate.model.errors import InputError, ProgramError
from hardgate.model.values import clip
from hardgate.redaction.redact import Redaction

_LAST_LINES, _LINE_CHARACTERS = 15, 500


def with_last_lines(error: ProgramError, redaction: Redaction) -> InputError:
    """The output is masked whole, and only then cut."""
    [found] = error.diagnostics
    if not error.printed.strip():
        return InputError([found])
    if redaction.keep == "all":
        masked = redaction.masker.thorough.cut_text(error.printed)
        lines = [
            clip(line, _LINE_CHARACTERS) for line in masked.strip().splitlines()[-_LAST_LINES:]
        ]
        said = Message("redaction.last_lines", lines=lines)
    else:
        said = Message("redaction.output_withheld")
    return InputError([found._replace(remedy=sentences(found.remedy, said))])
