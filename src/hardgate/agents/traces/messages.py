"""OpenAI-style conversations: Chat Completions messages, and items of the Responses API."""

import json
from collections.abc import Iterator

from hardgate.agents.traces.transcript import (
    Event,
    Transcript,
    Use,
    mapping,
    mappings,
    text_of,
    total,
)
from hardgate.messages import Message
from hardgate.model.values import Json, as_text

_ENVELOPES = ("messages", "choices", "output")


def recognises(event: Event) -> bool:
    return "role" in event or _is_call(event) or any(mappings(event.get(k)) for k in _ENVELOPES)


def parse(events: list[Event]) -> Transcript:
    transcript = Transcript()
    answered = False
    for message in _messages(events):
        calls = list(_calls(message))
        for call in calls:
            transcript.begin(call.get("call_id", call.get("id")), _use(call))
        if message.get("role") == "assistant" and not calls:
            transcript.answer = text_of(message.get("content") or message.get("refusal"))
            answered = message.get("status") not in ("incomplete", "in_progress")
        elif calls or message.get("role") in ("user", "tool", "function"):
            answered = False
        _results(message, transcript)
    usages = [mapping(event.get("usage")) for event in events]
    parts = ("input_tokens", "output_tokens", "prompt_tokens", "completion_tokens")
    transcript.tokens = total(usages, "total_tokens") or total(usages, *parts)
    if not answered:
        transcript.stop(Message("agents.trace.no_answer"))
    return transcript


def _messages(events: list[Event]) -> Iterator[Event]:
    for event in events:
        if (
            "role" in event
            or _is_call(event)
            or not any(mappings(event.get(k)) for k in _ENVELOPES)
        ):
            yield event
            continue
        yield from mappings(event.get("messages"))
        yield from mappings(event.get("output"))
        for choice in mappings(event.get("choices"))[:1]:
            cut = {"status": "incomplete"} if choice.get("finish_reason") == "length" else {}
            yield mapping(choice.get("message")) | cut


def _is_call(event: Event) -> bool:
    if "type" in event:
        return as_text(event["type"]).endswith(("_call", "tool_use"))
    return "name" in event and "role" not in event


def _calls(message: Event) -> Iterator[Event]:
    if _is_call(message):
        yield message
    yield from (block for block in mappings(message.get("content")) if _is_call(block))
    yield from mappings(message.get("tool_calls"))
    yield from mappings([message.get("function_call")])


def _use(call: Event) -> Use:
    inner = mapping(call.get("function") or call.get("custom")) or call
    name = as_text(inner.get("name") or as_text(call.get("type")).removesuffix("_call"))
    if "server_label" in call:
        name = f"mcp__{call['server_label']}__{name}"
    given = (inner[key] for key in ("arguments", "args", "input", "action") if key in inner)
    return Use(name=name, arguments=_decoded(next(given, None)))


def _decoded(arguments: Json) -> Json:
    """Arguments come as JSON text, which a model may get wrong: then the text stands."""
    try:
        return (
            json.loads(arguments, parse_constant=str) if isinstance(arguments, str) else arguments
        )
    except (ValueError, RecursionError):
        return arguments


def _results(message: Event, transcript: Transcript) -> None:
    if message.get("role") == "tool":
        transcript.finish(message.get("tool_call_id"), message.get("content"))
    elif as_text(message.get("type")).endswith("_call_output"):
        transcript.finish(message.get("call_id"), message.get("output"))
    for block in mappings(message.get("content")):
        if block.get("type") == "tool_result":
            failed = block.get("is_error") is True
            transcript.finish(block.get("tool_use_id"), block.get("content"), failed=failed)
