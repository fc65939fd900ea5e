"""A prompt, put to a chat model."""

import os
from collections import ChainMap
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from hardgate.clients.chat import ChatMessage, ask
from hardgate.clients.replies import Reply
from hardgate.clients.tool_calls import spells_call
from hardgate.decision.metrics import LATENCY
from hardgate.messages import Message
from hardgate.model.errors import NOWHERE, refuse
from hardgate.model.keys import Text, key
from hardgate.model.observation import Call, Observation, Trace
from hardgate.model.spec import ChatModelSpec, HistoryAt, TargetSpec, Turns
from hardgate.model.suite import Settings, Suite, TargetKind
from hardgate.model.values import Json, as_text, field_at
from hardgate.targets.base import SimpleTarget, bounded, changed_settings
from hardgate.templates.compiler import compile_value
from hardgate.templates.turns import HISTORY, TURN

_CUT_SHORT = "a token limit or a filter cut the answer short\n"
"""Checks read stderr, so this is never translated."""


class Prompt(ChatModelSpec, frozen=True, kw_only=True):
    name: Text
    prompt: str | Sequence[Any] = ""
    system: Text = ""


class ModelSpec(TargetSpec, frozen=True, kw_only=True):
    model: Annotated[
        Prompt,
        key("A chat model: `provider`, `name`, `base_url`, `prompt`, `system`, `prices` and more."),
    ]
    turns: Turns = ()
    history_at: HistoryAt = ""


class ModelTarget(SimpleTarget):
    def respond(self, call: Call) -> Observation:
        settings, env = call.settings["model"], ChainMap(dict(call.env), os.environ)
        reply = ask(
            settings,
            _messages(call),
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


def _messages(call: Call) -> list[ChatMessage]:
    messages, latest = _prompt(call.settings)
    unanswered: list[ChatMessage] = []
    for settings, answer in call.earlier:
        unanswered.append(_prompt(settings)[1][0])
        # A reply that only called a tool has no text, and Anthropic refuses an empty message.
        if answer.strip():
            messages += [_as_one(unanswered), {"role": "assistant", "content": answer}]
            unanswered = []
    if system := call.settings["model"].get("system"):
        messages.insert(0, {"role": "system", "content": as_text(system)})
    return [*messages, _as_one([*unanswered, latest[0]]), *latest[1:]]


def _as_one(messages: list[ChatMessage]) -> ChatMessage:
    """Some servers refuse two user messages in a row."""
    if len(messages) == 1:
        return messages[0]
    contents = [message["content"] for message in messages]
    if not any(isinstance(content, list) for content in contents):
        return {**messages[-1], "content": "\n\n".join(map(as_text, contents))}
    listed = (c if isinstance(c, list) else [{"type": "text", "text": c}] for c in contents)
    return {**messages[-1], "content": [block for blocks in listed for block in blocks]}


def _prompt(settings: Settings) -> tuple[list[ChatMessage], list[ChatMessage]]:
    """Split before its last user message, which is where earlier turns belong."""
    prompt = settings["model"]["prompt"]
    if not _is_conversation(prompt):
        return [], [{"role": "user", "content": as_text(prompt)}]
    last = max((n for n, message in enumerate(prompt) if message["role"] == "user"), default=0)
    return prompt[:last], prompt[last:]


def _is_conversation(prompt: Json) -> bool:
    return (
        isinstance(prompt, list)
        and bool(prompt)
        and all(isinstance(turn, dict) and turn.keys() >= {"role", "content"} for turn in prompt)
    )


def _prepare(settings: Settings) -> Settings:
    model = settings["model"]
    prompt = model.get("prompt", [])
    if "turns" not in settings and "prompt" not in model:
        raise refuse("bad_target", Message("turns.no_prompt"))
    if "turns" in settings and isinstance(prompt, list) and not _reads(settings) & {TURN, HISTORY}:
        # A list of messages opens the conversation.
        opened = [*prompt, {"role": "user", "content": "{{ turn }}"}]
        return {**settings, "model": {**model, "prompt": opened}}
    return settings


def _reads(settings: Settings) -> frozenset[str]:
    return compile_value(settings["model"].get("prompt"), NOWHERE).names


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
    is_remote=lambda settings: settings["model"].get("retries") != 0,
    gets_id=False,
    prepare=_prepare,
    keeps_history=lambda settings: HISTORY not in _reads(settings),
    request_key="model",
    metrics=LATENCY,
    label=lambda settings, text_of: text_of(settings["model"]["name"]) or None,
    chat_model=lambda settings: settings["model"],
    weakenings=_weakenings,
)
