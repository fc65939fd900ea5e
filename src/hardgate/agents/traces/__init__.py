"""Turns the logs of Claude Code, Codex and OpenAI-style agents into one `Trace`."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hardgate.agents.traces import claude_code, codex, messages
from hardgate.agents.traces.activity import trace_of
from hardgate.agents.traces.transcript import Event, TraceError, Transcript, mappings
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
_LISTS = frozenset({"tools", "commands", "reads", "skills"})


def with_trace(observation: Observation, format: str, cwd: Path) -> Observation:
    """Reads a command's stdout as a trace, whose final message becomes the answer."""
    if observation.fault:
        return observation
    chosen = FORMATS[format]
    try:
        events = _events(observation.stdout)
        if not any(map(chosen.recognises, events)):
            remedy = Message(chosen.remedy)
            if other := _detect(events):
                remedy = Message("agents.trace.looks_like", format=Keyword(other))
            raise TraceError(Message("agents.trace.missing", format=Keyword(format), remedy=remedy))
    except TraceError as error:
        # An agent that died before its first event has failed like any program.
        if observation.exit_code and "{" not in observation.stdout:
            return observation
        return replace(observation, fault="unavailable", error=error.message)
    transcript = chosen.parse(events)
    return replace(
        observation,
        trace=trace_of(transcript, cwd),
        answer=transcript.answer,
        tokens=transcript.tokens,
        cost=transcript.cost,
        fault=transcript.fault,
        error=transcript.problem,
    )


def read_trace(value: Json, cwd: Path) -> Trace:
    """A trace that came beside the answer: text, events, messages, or the four lists themselves."""
    if value in ([], "[]"):
        return Trace()
    events = _events(value) if isinstance(value, str) else _listed(value)
    if len(events) == 1 and events[0] and events[0].keys() <= _LISTS:
        return _given_lists(events[0], cwd)
    format = _detect(events)
    if format is None:
        raise TraceError(Message("agents.trace.unknown", known=[Keyword(f) for f in FORMATS]))
    transcript = FORMATS[format].parse(events)
    # Messages have no closing event, and here the answer is given apart from them.
    if transcript.problem and transcript.fault == "unavailable" and format != "openai":
        raise TraceError(transcript.problem)
    return trace_of(transcript, cwd)


def _given_lists(lists: Event, cwd: Path) -> Trace:
    if isinstance(calls := lists.get("tools"), list):
        lists = lists | {"tools": [{"name": c} if isinstance(c, str) else c for c in calls]}
    try:
        given = codec.load(Trace, lists)
    except codec.ShapeError as error:
        raise TraceError(Message("agents.trace.malformed", cause=str(error))) from None
    implied = trace_of(messages.parse(lists.get("tools", [])), cwd)
    return replace(implied, **{name: getattr(given, name) for name in lists})


def _detect(events: list[Event]) -> str | None:
    counts = {name: sum(map(format.recognises, events)) for name, format in FORMATS.items()}
    likeliest = max(counts, key=counts.__getitem__)
    return likeliest if counts[likeliest] else None


def _listed(value: Json) -> list[Event]:
    return mappings(value if isinstance(value, list) else [value])


def _events(text: str) -> list[Event]:
    """One JSON document, or one a line. Other lines are chatter, but a broken event is a loss."""
    text = text.removeprefix("\ufeff")
    try:
        return _listed(json.loads(text, parse_constant=str))
    except (ValueError, RecursionError):
        events = []
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if line in ("{", "[") or line.startswith(('{"', '{ "', "[{")):
            try:
                events += _listed(json.loads(line, parse_constant=str))
            except (ValueError, RecursionError):
                raise TraceError(Message("agents.trace.damaged", line=number)) from None
    return events
