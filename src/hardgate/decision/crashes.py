"""Describes a crash, so that two can be told apart once their outputs are gone."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from hardgate.grading.grade import RAN, last_words
from hardgate.messages import Argument, Figure, Message
from hardgate.model.observation import Observation
from hardgate.model.result import Result
from hardgate.model.values import digest

_LAST_CHARACTERS = 2000
_WORD = re.compile(r"/(?:tmp|var/folders)/[^\s'\"]+|[\w-]+", re.ASCII)
_VARYING = re.compile(r"^/|^tmp|\d")
"""A temporary path, a line number, a time, a port or an id."""
_SERVER_ERROR = 500
_SHELL_CANNOT_RUN = (126, 127)
_NO_PROGRAM = re.compile(r"can(?:'t|not) open|Cannot find module|No module named|Missing script")
"""What interpreters say of a script that is not there."""


def with_crash(result: Result, seen: Observation, mask: Callable[[str], str]) -> Result:
    """`mask` gives the paths of both trees one name."""
    if not (result.crashed or (result.status == "fail" and _gave_no_answer(seen))):
        return result
    ending = next((check.message for check in result.checks if check.key == RAN), None)
    said = [*_leaves(ending)] or [last_words(seen.stderr)]
    if not (seen.fault or seen.stderr.strip()):
        said.append(seen.stdout.rstrip().rpartition("\n")[2])
    steady = [_WORD.sub(_steady, mask(text)[-_LAST_CHARACTERS:]) for text in said]
    absent = seen.exit_code in _SHELL_CANNOT_RUN or any(map(_NO_PROGRAM.search, said))
    return replace(
        result,
        # It is short because it is stored even where outputs are not.
        crash=digest([seen.fault, seen.exit_code, seen.status, steady])[:4],
        started=seen.fault != "not_started" and not (absent and not seen.stdout.strip()),
    )


def _gave_no_answer(seen: Observation) -> bool:
    """A case that checks the exit code or the status never counts as crashed, but it may have."""
    return (seen.status or 0) >= _SERVER_ERROR or bool(seen.exit_code and not seen.stdout.strip())


def _steady(word: re.Match[str]) -> str:
    return "#" if _VARYING.search(word[0]) else word[0]


def _leaves(argument: "Argument | None") -> Iterator[str]:
    """What users' programs said in a message."""
    if isinstance(argument, Message):
        yield from _leaves(tuple(argument.arguments.values()))
    elif isinstance(argument, tuple):
        for item in argument:
            yield from _leaves(item)
    elif isinstance(argument, str) and not isinstance(argument, Figure):
        yield argument
