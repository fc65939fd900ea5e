"""The logs of other eval tools. Each module has `read`, which gives one file's samples."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import msgspec

from hardgate.formats.source import Source, too_deep
from hardgate.messages import Keyword, Message, Name
from hardgate.model import limits
from hardgate.model.errors import InputError, refuse
from hardgate.model.observation import Observation
from hardgate.model.scores import Definition, Score
from hardgate.model.values import Json, as_text, is_number, nests_deeper, to_json

T = TypeVar("T")
_LONGEST_ANSWER = 200


class Sample(NamedTuple):
    """One trial of one case. Two with the same names and trial are parts of one."""

    task: str
    name: str
    """In its task."""
    variant: tuple[str, ...]
    """What answered, such as a model and a prompt. An id has the parts that vary in its task."""
    definition: Definition
    seen: Observation
    position: tuple[int, ...] = ()
    """A log lists samples as they finish, so this puts them in order."""
    trial: int = 0
    identity: tuple[str, ...] = ()
    """Digests that tell namesakes apart, from the steadiest on."""
    category: str | None = None


def converted(value: Json, shape: type[T], tool: str, source: Source, line: int | None = None) -> T:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        message = Message("eval_log.unknown_shape", tool=Keyword(tool), cause=Name(str(error)))
        raise source.refuse(message, line=line) from None


def shallow(value: T, source: Source, line: int | None = None) -> T:
    """For what a log holds of users' data, which later steps walk by recursion."""
    if nests_deeper(value, limits.NESTING):
        raise too_deep(source.place(line))
    return value


def require_version(found: Json, known: Iterable[int], tool: str, source: Source) -> None:
    if found is None:
        raise source.refuse(Message("eval_log.other_file", tool=Keyword(tool)))
    if isinstance(found, bool) or found not in known:
        version, name = Name(to_json(found)), Keyword(tool)
        message = Message("eval_log.unknown_version", tool=name, version=version, known=[*known])
        raise refuse("unknown_version", message, place=source.place())


def incomplete(found: int, counted: int, source: Source) -> InputError:
    return source.refuse(Message("eval_log.incomplete", found=found, counted=counted))


def failed_sample(tool: str, cause: str) -> Message:
    return Message("eval_log.sample_error", tool=Keyword(tool), cause=cause)


def share_score(
    name: str, value: Json, key: str, *, expected: str, answer: str, reason: str = ""
) -> Score:
    """A score from 0 to 1 passes at 1. Of any other value nothing says what passes."""
    if not (is_number(value) and 0 <= value <= 1):
        said = "eval_log.no_score" if value is None else "eval_log.no_share"
        why = Message(
            said, score=Name(name), **({} if value is None else {"value": as_text(value)})
        )
        return Score(name=name, value=value, why=why, key=key)
    if value == 1:
        return Score(name=name, value=value, passed=True, key=key)
    why = Message("eval_log.scored", score=Name(name), value=f"{value:.3g}")
    # The whole output is stored anyway, and a failure's message stays in memory.
    if expected and len(answer) <= _LONGEST_ANSWER:
        why = Message("eval_log.with_answer", failure=why, expected=expected, answer=answer or '""')
    elif expected:
        why = Message("eval_log.with_target", failure=why, expected=expected)
    if reason:
        why = Message("decision.failure.with_note", failure=why, note=reason)
    return Score(name=name, value=value, passed=False, why=why, key=key)
