"""Decides what an error may quote of a user's program."""

from hardgate.model.errors import Diagnostic, InputError, ProgramError
from hardgate.model.values import clip
from hardgate.redaction.masking import Masker

_LAST_LINES, _LINE_CHARACTERS = 15, 500
_WITHHELD = "`store: status` withholds"
_QUOTE_NOTHING = ("not_recorded", "missing_file", "empty_file", "unreadable_file", "over_limit")


def with_last_lines(error: ProgramError, masker: Masker, *, private: bool) -> InputError:
    """The output is masked whole, and only then cut."""
    [mistake] = error.diagnostics
    if not error.printed.strip():
        return InputError([mistake])
    if private:
        said = f"{_WITHHELD} what it printed: run it yourself to see that."
    else:
        lines = masker.thorough.cut_text(error.printed).strip().splitlines()[-_LAST_LINES:]
        said = "\n".join(["Its last lines:", *(clip(line, _LINE_CHARACTERS) for line in lines)])
    return InputError([mistake._replace(remedy=f"{mistake.remedy} {said}")])


def without_content(mistake: Diagnostic) -> Diagnostic:
    """For a mistake in a recorded file, whose message may quote the file."""
    if mistake.code in _QUOTE_NOTHING:
        return mistake
    remedy = f"{_WITHHELD} the details, which may quote it: see them with `store: all`."
    return mistake._replace(message="The recorded file cannot be read.", remedy=remedy)
