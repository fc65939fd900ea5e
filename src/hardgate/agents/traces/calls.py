"""A stored trace as one list of its calls, each with all that is known of it."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from hardgate.agents.traces.activity import commands_of
from hardgate.model.observation import CallOutcome, ToolCall, Trace


class TracedCall(NamedTuple):
    tool: ToolCall
    outcome: CallOutcome
    share: Trace
    """The items of the trace's lists that are known to come from this call."""

    @property
    def is_refused(self) -> bool:
        return self.outcome.state == "refused"


def calls_of(trace: Trace, outcomes: Sequence[CallOutcome]) -> list[TracedCall]:
    """In the order in which they were made. Without `outcomes`, the refused ones come last."""
    refused = trace.refused or Trace()
    ran = [outcome for outcome in outcomes if outcome.state != "refused"]
    tried = [outcome for outcome in outcomes if outcome.state == "refused"]
    if (len(ran), len(tried)) != (len(trace.tools), len(refused.tools)):
        ran = [CallOutcome()] * len(trace.tools)
        tried = [CallOutcome(state="refused")] * len(refused.tools)
        outcomes = ran + tried
    calls = {False: _with_shares(trace, ran), True: _with_shares(refused, tried)}
    return [next(calls[outcome.state == "refused"]) for outcome in outcomes]


def _with_shares(trace: Trace, outcomes: Sequence[CallOutcome]) -> Iterator[TracedCall]:
    commands = [tuple(commands_of(tool.name, tool.arguments)) for tool in trace.tools]
    if tuple(command for own in commands for command in own) != trace.commands:
        commands = [()] * len(commands)
    reads = _dealt(trace.reads, [outcome.reads for outcome in outcomes])
    skills = _dealt(trace.skills, [outcome.skills for outcome in outcomes])
    for at, (tool, outcome) in enumerate(zip(trace.tools, outcomes, strict=True)):
        share = Trace(tools=(tool,), commands=commands[at], reads=reads[at], skills=skills[at])
        yield TracedCall(tool, outcome, share)


def _dealt(items: Sequence[str], counts: Sequence[int]) -> list[tuple[str, ...]]:
    """Nothing to any call, unless the counts account for every item."""
    rest = iter(items if sum(counts) == len(items) else ())
    return [tuple(islice(rest, max(count, 0))) for count in counts]
