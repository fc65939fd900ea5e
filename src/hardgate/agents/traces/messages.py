"""OpenAI-style conversations: Chat Completions messages, and items of the Responses API."""

from collections.abc import Iterator

from hardgate.agents.traces.transcript import (
    Event,
    ToolUse,
    Transcript,
    mapping,
    mappings,
    text_of,
    total,
)
from hardgate.clients.chat import tool_arguments
from hardgate.messages import Message
from hardgate.model.values import as_text


def recognises(event: Event) -> bool:
    return _is_message(event) or _is_envelope(event)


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
        if _is_message(event) or not _is_envelope(event):
            yield event
            continue
        yield from mappings(event.get("messages"))
        yield from mappings(event.get("output"))
        for choice in mappings(event.get("choices"))[:1]:
            cut = {"status": "incomplete"} if choice.get("finish_reason") == "length" else {}
            yield mapping(choice.get("message")) | cut


def _is_message(event: Event) -> bool:
    return "role" in event or _is_call(event)


def _is_envelope(event: Event) -> bool:
    return any(mappings(event.get(key)) for key in ("messages", "choices", "output"))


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


def _use(call: Event) -> ToolUse:
    inner = mapping(call.get("function") or call.get("custom")) or call
    name = as_text(inner.get("name") or as_text(call.get("type")).removesuffix("_call"))
    if "server_label" in call:
        name = f"mcp__{call['server_label']}__{name}"
    given = (inner[key] for key in ("arguments", "args", "input", "action") if key in inner)
    return ToolUse(name=name, arguments=tool_arguments(next(given, None)))


def _results(message: Event, transcript: Transcript) -> None:
    if message.get("role") == "tool":
        transcript.finish(message.get("tool_call_id"), message.get("content"))
    elif as_text(message.get("type")).endswith("_call_output"):
        transcript.finish(message.get("call_id"), message.get("output"))
    transcript.finish_blocks(message.get("content"))
