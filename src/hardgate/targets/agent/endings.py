"""Tells an agent that could not work from one that did its work badly."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from hardgate.clients.tool_calls import Event
from hardgate.grading.grade import last_words
from hardgate.messages import Keyword, Message
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import Observation
from hardgate.targets.agent.agent import Agent

_NOT_LOGGED_IN = lazy_pattern(
    r"(?:^|status:? )401\b|authentication_failed|not logged in|invalid api key", re.IGNORECASE
)
_RATE_LIMITED = lazy_pattern(
    r"(?:^|status:? )(?:429|529)\b|(?:rate|usage).limit|overloaded|quota", re.IGNORECASE
)


def complaints(agent: Agent, events: Sequence[Event]) -> list[str]:
    return [said for event in events if (said := agent.complaint(event))]


def is_locked_out(agent: Agent, events: Sequence[Event]) -> bool:
    """It would retry for minutes. One retry may renew a token, so it takes a second refusal."""
    said = complaints(agent, events[-2:])
    return len(said) == 2 and all(map(_NOT_LOGGED_IN.search, said))


def with_ending(agent: Agent, seen: Observation, events: Sequence[Event]) -> Observation:
    """Its case fails only where the agent overran a limit with no trouble from its provider."""
    said, title = complaints(agent, events), Keyword(agent.title)
    at_limit = seen.fault == "overflow" or (seen.error and seen.error.id == "agents.trace.limit")
    was_working = seen.fault == "timeout" and not said and any(map(agent.is_reply, events))
    if at_limit or was_working or (seen.trace and not seen.fault):
        return seen
    is_stuck = said and not _recovered(agent, events)
    if is_stuck and _NOT_LOGGED_IN.search(said[-1]):
        error = Message("agent_target.not_logged_in", agent=title, cause=said[-1], how=agent.log_in)
    elif said and (is_stuck or seen.fault == "timeout") and _RATE_LIMITED.search(said[-1]):
        error = Message("agent_target.rate_limited", agent=title, cause=said[-1])
    elif is_stuck:
        error = Message("agent_target.provider_failed", agent=title, cause=said[-1])
    else:
        cause = seen.error or Message("grading.exited", code=seen.exit_code or 0)
        if words := _last_error(seen.stderr):
            cause = Message("grading.with_cause", message=cause, cause=words)
        error = Message("agent_target.crashed", agent=title, cause=cause)
    return replace(seen, fault="unavailable", error=error)


def _recovered(agent: Agent, events: Sequence[Event]) -> bool:
    last = next(e for e in reversed(events) if agent.is_reply(e) or agent.complaint(e))
    return agent.is_reply(last)


def _last_error(stderr: str) -> str:
    """A refusal of its arguments is followed by lines of usage."""
    errors = re.findall(r"^error: .+", stderr, re.IGNORECASE | re.MULTILINE)
    return errors[-1] if errors else last_words(stderr)
