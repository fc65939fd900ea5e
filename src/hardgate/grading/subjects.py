"""What a check can look at."""

import json
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

from msgspec import Struct
from msgspec.structs import replace

from hardgate.grading import numbers
from hardgate.grading.jsonpath import compile_path
from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.text import LINE_END, readable
from hardgate.grading.turns import TURNS, is_of_reply, split_turn, turn_of
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import refuse, suggestion
from hardgate.model.limits import NESTING
from hardgate.model.observation import WRAPPER_KEY, Observation, Trace
from hardgate.model.scores import SCORE
from hardgate.model.values import Json, is_number, nests_deeper

Kind = Literal[
    "value",
    "stream",
    "turns",
    "matches",
    "unfounded",
    "commands",
    "tools",
    "skills",
    "requests",
    "paths",
]
FILE = "file:"
LAST_NUMBER = "last_number"
MISSING: Json = object()


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(text)
    return number


_decode = json.JSONDecoder(parse_constant=_finite, parse_float=_finite).decode


def parse_json(text: str) -> Json:
    """The value, or MISSING where the text is not one JSON document."""
    try:
        value = _decode(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return MISSING
    too_deep = text.count("[") + text.count("{") > NESTING and nests_deeper(value, NESTING)
    return MISSING if too_deep else value


class Subject(Struct, frozen=True):
    value: Json
    kind: Kind = "value"
    """A `stream` is text, trimmed or read as JSON as the predicate needs. `matches` is the list
    that a JSONPath gave, and `unfounded` such a list whose parent does not exist."""
    absence: Message | None = None
    """Why the value is MISSING."""
    number: float | None = None
    """What an extracted text such as `$1,000` stands for."""

    @property
    def data(self) -> Json:
        """A stream's JSON, or its trimmed text where it is none. A reader sees a number through
        its colour, but no program can read a coloured document."""
        if self.kind != "stream":
            return self.value
        parsed = parse_json(self.value)
        if parsed is not MISSING:
            return parsed
        if self.number is not None:
            return self.number
        shown = parse_json(readable(self.value)) if "\x1b" in self.value else None
        return shown if is_number(shown) or isinstance(shown, bool) else self.value.strip()

    @property
    def trimmed(self) -> Json:
        return self.value.strip() if self.kind == "stream" else self.value


def _present(value: Json, kind: Kind = "value") -> Subject:
    if value is None:
        return Subject(MISSING, kind)
    return Subject(list(value) if isinstance(value, tuple) else value, kind)


def _last_line(text: str) -> Subject:
    lines = reversed(LINE_END.sub("\n", text).split("\n"))
    line = next((line.strip() for line in lines if readable(line).strip()), "")
    if not line:
        return Subject(MISSING, absence=Message("grading.nothing_printed"))
    return Subject(line, "stream")


def number_in(text: str) -> Subject:
    try:
        number = numbers.last_number(text)
    except numbers.UnreadableError:
        return Subject(MISSING, absence=Message("extracting.unreadable_number"))
    if number is None:
        return Subject(MISSING, absence=Message("extracting.no_number"))
    return Subject(number)


def _output(seen: Observation) -> Subject:
    if seen.structured and seen.answer is None:
        return Subject(parse_json(seen.stdout))
    return Subject(seen.text, "stream")


def _answers(seen: Observation) -> Subject:
    if not seen.conversation:
        return no_turn(seen)
    return Subject([_output(reply).trimmed for reply in seen.replies], "turns")


def no_turn(seen: Observation) -> Subject:
    count = len(seen.conversation)
    why = Message("turns.no_such_turn", n=count) if count else Message("turns.no_conversation")
    return Subject(MISSING, absence=why)


def _first_token(seen: Observation) -> Subject:
    if seen.first_token is None:
        return Subject(MISSING, absence=Message("streams.no_first_token"))
    return Subject(seen.first_token)


def _refused(seen: Observation) -> Subject:
    """Of a conversation that was refused only before its last turn, neither value is true."""
    earlier = next((n for n, reply in enumerate(seen.replies, 1) if reply.refused), None)
    if earlier and not seen.refused:
        return Subject(MISSING, absence=Message("turns.refused_earlier", n=earlier))
    return _present(seen.refused)


def _trace(seen: Observation) -> Trace:
    if seen.trace is None:
        # A model's reply lacks one only where its text holds a call that no server has parsed.
        is_reply = seen.refused is not None
        raise UnjudgedError(Message("grading.call_in_text" if is_reply else "grading.no_trace"))
    return seen.trace


def _tools(trace: Trace | None) -> Subject:
    calls = trace.tools if trace else ()
    return Subject([{"name": call.name, "arguments": call.arguments} for call in calls], "tools")


def _score(name: str, seen: Observation) -> Subject:
    """A score that was not given is no low score, so no check on it can be judged."""
    found = [s.value for s in seen.scores or () if s.name == name and s.value is not None]
    if not found:
        raise UnjudgedError(Message("eval_log.no_score", score=Name(name)))
    return Subject(found[-1])


Reader = Callable[[Observation], Subject]


def _of_verify(name: str) -> Reader:
    return lambda seen: SUBJECTS[name].read(seen.verify) if seen.verify else Subject(MISSING)


def _of_artifact(name: str) -> Reader:
    return lambda seen: _present(seen.artifact and getattr(seen.artifact, name))


class SubjectKind(NamedTuple):
    meaning: str
    """For the reference page, which is in English."""
    read: Reader


SUBJECTS: dict[str, SubjectKind] = {
    "output": SubjectKind(
        "The target's answer, such as a command's stdout, a response body or an agent's "
        "final message.",
        _output,
    ),
    TURNS: SubjectKind(
        "The list of answers in a conversation. `turns[0]` is the first, and "
        "`turns[0].SUBJECT` reads a subject of that turn.",
        _answers,
    ),
    "stdout": SubjectKind("Standard output.", lambda seen: Subject(seen.stdout, "stream")),
    "stderr": SubjectKind("Standard error.", lambda seen: Subject(seen.stderr, "stream")),
    "exit_code": SubjectKind("The exit code.", lambda seen: _present(seen.exit_code)),
    "last_line": SubjectKind("The output's last non-empty line.", lambda s: _last_line(s.text)),
    LAST_NUMBER: SubjectKind(
        "The last number in the output. For example, `$70,000.` is read as 70000.",
        lambda seen: number_in(seen.text),
    ),
    "duration": SubjectKind(
        "The target's running time, in seconds.",
        lambda seen: _present(seen.duration if seen.timed else None),
    ),
    "first_token": SubjectKind(
        "Seconds until the first text of a streamed answer arrived.", _first_token
    ),
    "files": SubjectKind(
        "The paths of all files in the trial's `tmp` directory.",
        lambda seen: _present(seen.files, "paths"),
    ),
    "files.changed": SubjectKind(
        "The paths of files in `tmp` that the target created, changed or deleted.",
        lambda seen: _present(seen.changed_files, "paths"),
    ),
    "status": SubjectKind("The HTTP status.", lambda seen: _present(seen.status)),
    "tokens": SubjectKind("The number of tokens used.", lambda seen: _present(seen.tokens)),
    "cost": SubjectKind(
        "The cost, calculated from `prices` or reported by the target.",
        lambda seen: _present(seen.cost),
    ),
    "requests": SubjectKind(
        "The HTTP requests that the mock services received.",
        lambda seen: _present(seen.requests, "requests"),
    ),
    "refused": SubjectKind("Whether the provider marked the reply as a refusal.", _refused),
    "trace.tools": SubjectKind(
        "Tool calls, each with `name` and `arguments`.", lambda seen: _tools(_trace(seen))
    ),
    "trace.refused": SubjectKind(
        "Tool calls that the agent attempted but was not allowed to run.",
        lambda seen: _tools(_trace(seen).refused),
    ),
    "trace.commands": SubjectKind(
        "The shell commands that the agent ran.",
        lambda seen: _present(_trace(seen).commands, "commands"),
    ),
    "trace.reads": SubjectKind(
        "The paths of the files that the agent read.",
        lambda seen: _present(_trace(seen).reads, "paths"),
    ),
    "trace.skills": SubjectKind(
        "The names of the skills that the agent used.",
        lambda seen: _present(_trace(seen).skills, "skills"),
    ),
    "fired": SubjectKind(
        "Whether the agent used the skill that the case belongs to.",
        lambda seen: _present(seen.fired),
    ),
    "artifact.text": SubjectKind(
        "The answer that the suite's `artifact` saved, untrimmed.", _of_artifact("text")
    ),
    "artifact.name": SubjectKind(
        "The text that the suite's `artifact.name` pattern captured.", _of_artifact("name")
    ),
    "artifact.file": SubjectKind("The name of the saved artifact's file.", _of_artifact("file")),
    **{
        f"verify.{name}": SubjectKind(f"The `verify` command's `{name}`.", _of_verify(name))
        for name in ("stdout", "stderr", "last_line", "exit_code")
    },
}


def validate_subject(at: str) -> None:
    index, inner = split_turn(at)
    if index is not None:
        if not (is_of_reply(inner) and (inner in SUBJECTS or inner.startswith("$"))):
            raise refuse("bad_subject", Message("turns.not_of_turn", at=Name(at)))
        validate_subject(inner)
    elif at.startswith("$"):
        compile_path(at)
    elif at.startswith(FILE):
        path = at.removeprefix(FILE)
        if not path or path.startswith("/") or ".." in path.split("/"):
            raise refuse("bad_subject", Message("grading.file_outside", at=Name(at)))
    elif at.startswith(SCORE) and at != SCORE:
        return
    elif at not in SUBJECTS:
        known = [Keyword(name) for name in SUBJECTS]
        message = Message("grading.unknown_subject", at=Name(at), subjects=known)
        raise refuse("bad_subject", message, suggestion(at, SUBJECTS, message.remedy))


def query(path: str, document: Json) -> Subject:
    if document is MISSING:
        return Subject(MISSING, absence=Message("grading.not_json"))
    compiled = compile_path(path)
    found = compiled.select(document)
    # A key's accents may be written in the other way than the path's.
    for form in ("NFC", "NFD") if not found and not path.isascii() else ():
        found = found or compile_path(normalize(form, path)).select(document)
    if compiled.singular:
        return Subject(found[0] if found else MISSING)
    founded = found or compile_path(compiled.stem).select(document)
    return Subject(found, "matches" if founded else "unfounded")


class Subjects:
    """The subjects of one observation. Its output is parsed once."""

    def __init__(self, observation: Observation) -> None:
        self.observation = observation
        self.searches: dict[object, Any] = {}
        """The results of searches that several checks share."""
        self._turns: dict[int, Subjects] = {}

    @cached_property
    def document(self) -> Json:
        seen = self.observation
        if seen.extracted is None and seen.tool_result and (wraps := seen.tool_result.wraps):
            return {WRAPPER_KEY: seen.text if wraps == "text" else _output(seen).data}
        return parse_json(seen.text if seen.extracted is None else seen.extracted)

    @cached_property
    def with_refused(self) -> "Subjects | None":
        """As if an agent's refused calls had run. None where there were none."""
        seen = self.observation
        if seen.trace is None or seen.trace.refused is None:
            return None
        tried = replace(seen.trace.with_refused, refused=seen.trace.refused)
        return Subjects(replace(seen, trace=tried))

    def of_turn(self, number: int) -> "Subjects":
        return self._turns.setdefault(number, Subjects(self.observation.replies[number - 1]))

    def at(self, name: str) -> Subject:
        if kind := SUBJECTS.get(name):
            return kind.read(self.observation)
        index, inner = split_turn(name)
        if index is not None:
            number = turn_of(name, self.observation)
            return self.of_turn(number).at(inner) if number else no_turn(self.observation)
        if name.startswith("$"):
            return query(name, self.document)
        if name.startswith(SCORE):
            return _score(name.removeprefix(SCORE), self.observation)
        assert name.startswith(FILE), name
        text = (self.observation.file_texts or {}).get(name.removeprefix(FILE))
        if text is None:
            return Subject(MISSING, absence=Message("grading.no_file"))
        return Subject(text, "stream")
