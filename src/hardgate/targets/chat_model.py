"""A prompt, put to a chat model."""

import os
from collections import ChainMap
from collections.abc import Mapping

from hardgate.clients.chat import ChatMessage, ProviderUnavailableError, ask
from hardgate.clients.processes import Processes
from hardgate.messages import Message
from hardgate.model.observation import Call, Observation, Trace
from hardgate.model.values import Json, as_text
from hardgate.targets.replies import bounded

_CUT_SHORT = "a token limit or a filter cut the answer short\n"
"""Checks read stderr, so this is never translated."""


class ModelTarget:
    def __init__(self, processes: Processes) -> None:
        self._stopped = processes.stopped

    def observe(self, call: Call) -> Observation:
        settings = call.settings["model"]
        try:
            reply = ask(
                settings,
                _messages(settings),
                env=ChainMap(dict(call.env), os.environ),
                timeout=call.timeout,
                stopped=self._stopped,
            )
        except ProviderUnavailableError as error:
            return Observation(fault="unavailable", error=error.message)
        # An answer that never began would pass every negated check.
        unanswered = reply.cut_short and not reply.text.strip() and not reply.tool_calls
        observation = Observation(
            stdout=reply.text,
            stderr=_CUT_SHORT if reply.cut_short else "",
            fault="unavailable" if unanswered else None,
            error=Message("targets.model.cut_short") if unanswered else None,
            duration=reply.duration,
            tokens=reply.tokens,
            cost=reply.cost,
            trace=Trace(tools=reply.tool_calls),
        )
        return bounded(observation, call.max_output)

    def close(self) -> None:
        """Clients are shared with the judge, and last as long as the program."""


def _messages(settings: Mapping[str, Json]) -> list[ChatMessage]:
    prompt, system = settings["prompt"], settings.get("system")
    turns = prompt if _is_conversation(prompt) else [{"role": "user", "content": as_text(prompt)}]
    return [{"role": "system", "content": as_text(system)}, *turns] if system else list(turns)


def _is_conversation(prompt: Json) -> bool:
    return (
        isinstance(prompt, list)
        and bool(prompt)
        and all(isinstance(turn, dict) and turn.keys() >= {"role", "content"} for turn in prompt)
    )
