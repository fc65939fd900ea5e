"""Turns the reply of a worker, a Python function or a plug-in into an observation."""

from collections.abc import Mapping
from dataclasses import replace

from hardgate.agents.traces import TraceError, read_trace
from hardgate.clients.processes import encode
from hardgate.clients.usage import UsageError, read_usage
from hardgate.messages import Message, verbatim
from hardgate.model.observation import Call, Observation
from hardgate.model.values import Json, as_text, to_json


def observation_of(
    reply: Mapping[str, Json], call: Call, *, duration: float, stderr: str = ""
) -> Observation:
    """`reply` has `output` or `error`, and may have `unavailable`, `trace` and `usage`."""
    output = reply.get("output", "")
    structured = not isinstance(output, str)
    observation = Observation(
        stdout=to_json(output) if structured else output,
        structured=structured,
        stderr=stderr,
        duration=round(duration, 4),
    )
    if has_error(reply):
        return replace(
            observation,
            fault="unavailable" if reply.get("unavailable") is True else "crash",
            error=verbatim(as_text(reply["error"])),
        )
    if reply.get("usage") is not None:
        observation = _with_usage(observation, reply["usage"])
    if reply.get("trace") is not None:
        observation = _with_trace(observation, reply["trace"], call)
    return observation


def has_error(reply: Mapping[str, Json]) -> bool:
    """Some languages cannot leave a field out, and write null, false or "" for no error."""
    return reply.get("error") not in (None, False, "")


def bounded(observation: Observation, limit: int) -> Observation:
    answer = encode(observation.stdout)
    if len(answer) <= limit:
        return observation
    return replace(
        observation,
        stdout=answer[:limit].decode("utf-8", "replace"),
        structured=False,
        fault="overflow",
        error=over_limit(limit),
    )


def over_limit(limit: int) -> Message:
    return Message("targets.overflow", limit=limit)


def _with_usage(observation: Observation, written: Json) -> Observation:
    try:
        usage = read_usage(written)
    except UsageError as error:
        return replace(observation, fault="unavailable", error=error.message)
    return replace(observation, tokens=usage.tokens, cost=usage.cost)


def _with_trace(observation: Observation, written: Json, call: Call) -> Observation:
    try:
        return replace(observation, trace=read_trace(written, call.cwd))
    except TraceError as error:
        message = Message("targets.bad_trace", cause=error.message)
        return replace(observation, fault="unavailable", error=message)
