"""A prompt, put to a chat model."""

import os
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from hardgate.clients.chat import ChatMessage, ask
from hardgate.clients.replies import Reply
from hardgate.clients.tool_calls import spells_call
from hardgate.decision.metrics import LATENCY
from hardgate.messages import Message
from hardgate.model.keys import Text, key
from hardgate.model.observation import Call, Observation, Trace
from hardgate.model.spec import ChatModelSpec, TargetSpec
from hardgate.model.suite import Suite, TargetKind
from hardgate.model.values import Json, as_text, field_at
from hardgate.targets.base import SimpleTarget, bounded, changed_settings

_CUT_SHORT = "a token limit or a filter cut the answer short\n"
"""Checks read stderr, so this is never translated."""


class Prompt(ChatModelSpec, frozen=True, kw_only=True):
    name: Text
    prompt: str | Sequence[Any]
    system: Text = ""


class ModelSpec(TargetSpec, frozen=True, kw_only=True):
    model: Annotated[
        Prompt,
        key("A chat model: `provider`, `name`, `base_url`, `prompt`, `system`, `prices` and more."),
    ]


class ModelTarget(SimpleTarget):
    def respond(self, call: Call) -> Observation:
        settings, env = call.settings["model"], ChainMap(dict(call.env), os.environ)
        reply = ask(
            settings,
            _messages(settings),
            env=env,
            timeout=call.timeout,
            stopped=self.processes.stopped,
        )
        problem = _no_answer(reply)
        is_unread = not reply.tool_calls and spells_call(reply.said.answer)
        observation = Observation(
            stdout=reply.said.answer,
            stderr=_CUT_SHORT if reply.cut_short else "",
            reasoning=reply.said.reasoning or None,
            refused=reply.refused,
            fault="unavailable" if problem else None,
            error=problem,
            duration=reply.duration,
            tokens=reply.tokens,
            cost=reply.cost,
            trace=None if is_unread else Trace(tools=reply.tool_calls),
        )
        return bounded(observation, call.max_output)


def _no_answer(reply: Reply) -> Message | None:
    """An answer that never began would pass every negated check."""
    if reply.refused or reply.tool_calls or reply.said.answer.strip():
        return None
    if reply.cut_short:
        return Message("targets.model.cut_short")
    return Message("clients.only_reasoning") if reply.said.only_reasons else None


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


def _weakenings(old: Suite, new: Suite) -> Iterator[tuple[Message, Json]]:
    """Lower prices would meet a bound on cost with the same calls."""
    before, after = (field_at(suite.target.settings, "model", "name") for suite in (old, new))
    if before == after and any(t.metric.startswith("cost") for t in old.policy.thresholds):
        yield from changed_settings(old, new, "prices")


KIND = TargetKind(
    name="model",
    spec=ModelSpec,
    open=ModelTarget,
    runs_code=False,
    gets_id=False,
    request_key="model",
    metrics=LATENCY,
    label=lambda settings, text_of: text_of(settings["model"]["name"]) or None,
    chat_model=lambda settings: settings["model"],
    weakenings=_weakenings,
)
