"""Describes a crash, so that two can be told apart once their outputs are gone."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from hardgate.decision.failure_messages import parts_of
from hardgate.grading.grade import RAN, last_words
from hardgate.grading.implied import TEST_PASSED
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import Observation
from hardgate.model.result import Result
from hardgate.model.values import digest

_LAST_CHARACTERS, _SEARCHED_CHARACTERS = 2000, 20_000
_VARYING = lazy_pattern(
    r"/(?:tmp|var/folders)/[^\s'\"]+|\btmp\w+"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?=\w{0,200}\d)\w{8,}|\d+",
    re.ASCII,
)
"""A temporary path, an id or a number."""
_SYSTEM_LACKS = (
    r"No such file|\bENOENT\b|(?:File|Module)NotFound|kind: NotFound|No module named"
    r"|Cannot find (?:module|package)"
)
_LACKS_ON_STDOUT = lazy_pattern(_SYSTEM_LACKS)
_LACKS_ON_STDERR = lazy_pattern(
    rf"{_SYSTEM_LACKS}|: (?:command )?not found$|Missing script|No rule to make target"
    r"|is not a \w+ command"
)
"""How systems, interpreters and shells say that a file or a program is not there."""
_SERVER_ERROR = 500
_SHELL_CANNOT_RUN = (126, 127)


def with_crash(result: Result, seen: Observation, mask: Callable[[str], str]) -> Result:
    """`mask` gives the paths of both trees one name.

    A failure need not count as `crashed` to be one here: a check on the exit code, a pipe or a
    test's assertion can each swallow a crash."""
    if result.status != "fail":
        return result
    complaints = _lines(_LACKS_ON_STDERR, seen.stderr) + _lines(_LACKS_ON_STDOUT, seen.stdout)
    if not (result.crashed or complaints or _gave_no_answer(result, seen)):
        return result
    ending = next((check.message for check in result.checks if check.key == RAN), None)
    said = [part for part in parts_of(ending) if isinstance(part, str)]
    said = said or [last_words(seen.stderr)]
    if not (seen.fault or seen.stderr.strip()):
        said.append(seen.stdout.rstrip().rpartition("\n")[2])
    steady = {_VARYING.sub("#", mask(text)[-_LAST_CHARACTERS:]) for text in (*said, *complaints)}
    is_silent = not seen.fault and (seen.status is not None or not any(said))
    lacks_program = bool(complaints) and not seen.stdout.strip()
    return replace(
        result,
        # It is short because it is stored even where outputs are not.
        crash=digest([seen.fault, seen.exit_code, seen.status, sorted(steady)])[:4],
        crash_cause="missing" if complaints else "unsaid" if is_silent else None,
        started=not (
            seen.fault == "not_started" or seen.exit_code in _SHELL_CANNOT_RUN or lacks_program
        ),
    )


def _lines(pattern: re.Pattern[str], text: str) -> list[str]:
    return list(filter(pattern.search, text[-_SEARCHED_CHARACTERS:].splitlines()))


def _gave_no_answer(result: Result, seen: Observation) -> bool:
    if seen.stdout == "skipped" and any(check.key == TEST_PASSED for check in result.checks):
        return True
    ended_badly = seen.exit_code and (not seen.stdout.strip() or "Traceback" in seen.stderr)
    return bool(ended_badly) or (seen.status or 0) >= _SERVER_ERROR
