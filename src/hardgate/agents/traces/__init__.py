"""Turns the logs of Claude Code, Codex and OpenAI-style agents into one `Trace`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.agents.traces import claude_code, codex, messages
from hardgate.agents.traces.activity import Activity, activity_of
from hardgate.agents.traces.transcript import TraceError, Transcript
from hardgate.clients.tool_calls import Event
from hardgate.messages import Keyword, Message
from hardgate.model import codec
from hardgate.model.observation import Observation, Trace
from hardgate.model.values import Json


class TraceFormat(NamedTuple):
    recognises: Callable[[Event], bool]
    parse: Callable[[list[Event]], Transcript]
    remedy: str
    """The id of the message that says how to get such a trace."""


FORMATS = {
    "claude-code": TraceFormat(
        claude_code.recognises, claude_code.parse, "agents.trace.run_claude"
    ),
    "codex": TraceFormat(codex.recognises, codex.parse, "agents.trace.run_codex"),
    "openai": TraceFormat(messages.recognises, messages.parse, "agents.trace.print_messages"),
}
_LISTS = frozenset({"tools", "commands", "reads", "skills", "refused"})


def with_trace(observation: Observation, format: str, cwd: Path) -> Observation:
    """Reads a command's stdout as a trace, whose final message becomes the answer."""
    if observation.fault not in (None, "timeout", "crash"):
        return observation
    chosen, died = FORMATS[format], bool(observation.fault or observation.exit_code)
    events, damage = _events(observation.stdout)
    if not any(map(chosen.recognises, events)):
        # An agent that died before its first event has failed like any program.
        if observation.fault or (died and "{" not in observation.stdout):
            return observation
        return replace(observation, fault="unavailable", error=damage or _missing(format, events))
    transcript = chosen.parse(events)
    if observation.fault:
        transcript.fault, transcript.problem = observation.fault, observation.error
    elif died and transcript.is_cut_off and transcript.problem:
        code, problem = observation.exit_code or 0, transcript.problem
        transcript.stop(Message("agents.trace.died", code=code, problem=problem), "crash")
    elif unread := damage or transcript.unread:
        transcript.stop(unread)
    trace, outcomes = activity_of(transcript, cwd)
    return replace(
        observation,
        trace=trace,
        outcomes=outcomes,
        answer=transcript.answer,
        reasoning=transcript.reasoning or None,
        refused=transcript.refused,
        tokens=transcript.tokens,
        cost=transcript.cost,
        agent=transcript.agent,
        fault=transcript.fault,
        error=transcript.problem,
    )


def events_of(text: str) -> list[Event]:
    """Those that can be read."""
    return _events(text)[0]


def _missing(format: str, events: list[Event]) -> Message:
    remedy = Message(FORMATS[format].remedy)
    if other := _detect(events):
        remedy = Message("agents.trace.looks_like", format=Keyword(other))
    return Message("agents.trace.missing", format=Keyword(format), remedy=remedy)


def read_activity(value: Json, cwd: Path) -> Activity:
    """A trace that came beside the answer: text, events, messages, or the four lists themselves."""
    if value in ([], "[]"):
        return Activity(Trace())
    events, damage = _events(value) if isinstance(value, str) else _listed(value)
    if damage:
        raise TraceError(damage)
    if len(events) == 1 and events[0] and events[0].keys() <= _LISTS:
        return _given_lists(events[0], cwd)
    format = _detect(events)
    if format is None:
        raise TraceError(Message("agents.trace.unknown", known=[Keyword(f) for f in FORMATS]))
    transcript = FORMATS[format].parse(events)
    if transcript.unread:
        raise TraceError(transcript.unread)
    # Messages have no closing event, and here the answer is given apart from them.
    if transcript.problem and transcript.fault == "unavailable" and format != "openai":
        raise TraceError(transcript.problem)
    return activity_of(transcript, cwd)


def _given_lists(lists: Event, cwd: Path) -> Activity:
    if isinstance(calls := lists.get("tools"), list):
        lists = lists | {"tools": [{"name": c} if isinstance(c, str) else c for c in calls]}
    try:
        given = codec.load(Trace, lists)
    except codec.ShapeError as error:
        raise TraceError(Message("agents.trace.malformed", cause=str(error))) from None
    transcript = messages.parse(lists.get("tools", []))
    if transcript.unread:
        raise TraceError(transcript.unread)
    implied, outcomes = activity_of(transcript, cwd)
    trace = replace(implied, **{name: getattr(given, name) for name in lists})
    # Nothing says which call an item of a given list came from, or when a refused one was made.
    unlisted: dict[str, Json] = dict.fromkeys(lists.keys() & {"reads", "skills"}, 0)
    if trace.refused or len(outcomes) != len(trace.tools):
        return Activity(trace)
    return Activity(trace, tuple(replace(outcome, **unlisted) for outcome in outcomes))


def _detect(events: list[Event]) -> str | None:
    counts = {name: sum(map(format.recognises, events)) for name, format in FORMATS.items()}
    likeliest = max(counts, key=counts.__getitem__)
    return likeliest if counts[likeliest] else None


def _listed(value: Json) -> tuple[list[Event], Message | None]:
    notes = Transcript()
    return notes.entries([value] if isinstance(value, dict) else value), notes.unread


def _events(text: str) -> tuple[list[Event], Message | None]:
    """One JSON document, or one a line, and the first loss. Other lines are chatter."""
    text = text.removeprefix("\ufeff")
    try:
        return _listed(json.loads(text, parse_constant=str))
    except (ValueError, RecursionError):
        events, damage = list[Event](), None
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if line in ("{", "[") or line.startswith(('{"', '{ "', "[{")):
            try:
                found, loss = _listed(json.loads(line, parse_constant=str))
            except (ValueError, RecursionError):
                found, loss = [], Message("agents.trace.damaged", line=number)
            events += found
            damage = damage or loss
    return events, damage
