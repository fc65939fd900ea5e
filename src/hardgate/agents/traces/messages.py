"""OpenAI-style conversations: Chat Completions messages, and items of the Responses API."""

from collections.abc import Iterator

from hardgate.agents.traces.results import Returned, carried, is_failure, returned
from hardgate.agents.traces.transcript import (
    ToolUse,
    Transcript,
    mapping,
    mappings,
    text_of,
    total,
)
from hardgate.clients.replies import ending_of, read_message
from hardgate.clients.tool_calls import (
    Event,
    UnknownShapeError,
    hints_at_call,
    is_call,
    is_harmless,
    requests_in,
    spells_call,
    without,
)
from hardgate.messages import Message
from hardgate.model.values import Json, as_text

_ENVELOPES = ("messages", "output", "choices")
_OFFERED = ("tools", "functions", "tool_choice", "function_call", "text", "prompt")
"""What a request or a response says of the tools and the formats that the model could use."""
_NO_CALLS = ("reasoning", "mcp_list_tools", "mcp_approval_response", "additional_tools")
_REFUSED = ("declined", "denied", "rejected")
_RUN_BY_VENDOR = (
    *("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call"),
    "mcp_call",
)


def recognises(event: Event) -> bool:
    return _is_message(event) or _is_envelope(event)


def parse(events: list[Event]) -> Transcript:
    transcript = Transcript()
    last: Event | None = None
    reason = None
    for message in _messages(events, transcript):
        known = len(transcript.uses)
        with transcript.reading():
            _message(message, transcript)
        if message.get("role") == "assistant":
            reason = _finish_reason(message)
        if len(transcript.uses) > known or message.get("role") in ("user", "tool", "function"):
            last = None
        elif message.get("role") == "assistant":
            last = message
    usages = [mapping(event.get("usage")) for event in events]
    parts = ("input_tokens", "output_tokens", "prompt_tokens", "completion_tokens")
    transcript.tokens = total(usages, "total_tokens") or total(usages, *parts)
    transcript.cut_off(Message("agents.trace.no_answer"))
    with transcript.reading():
        ending_of(reason)
        if last is not None:
            _answer(last, transcript)
    return transcript


def _finish_reason(message: Event) -> Json:
    return message.get("finish_reason") or message.get("stop_reason")


def _answer(message: Event, transcript: Transcript) -> None:
    reply = read_message(message, _finish_reason(message))
    transcript.answer, transcript.reasoning = reply.said
    transcript.refused = reply.refused
    unfinished = message.get("status") in ("incomplete", "in_progress")
    if reply.refused or not (unfinished or reply.cut_short or reply.said.only_reasons):
        transcript.problem = transcript.fault = None


def _messages(events: list[Event], transcript: Transcript) -> Iterator[Event]:
    for event in events:
        if "role" in event or not _is_envelope(event) or ("type" in event and is_call(event)):
            yield event
            continue
        with transcript.reading():
            if hints_at_call(others := without(event, *_ENVELOPES, *_OFFERED)):
                raise UnknownShapeError(others)
        yield from transcript.entries(event.get("messages"))
        ending = _response_ending(event)
        yield from (item | ending for item in transcript.entries(event.get("output")))
        for choice in mappings(event.get("choices"))[:1]:
            ending = {"finish_reason": choice.get("finish_reason")}
            # A streamed piece has a `delta` and no `message`, and is then an unknown shape.
            yield mapping(choice.get("message")) | ending if "message" in choice else choice


def _response_ending(response: Event) -> Event:
    """The Responses API has a status where Chat Completions has a finish reason."""
    if response.get("object") != "response" and "incomplete_details" not in response:
        return {}
    reason = mapping(response.get("incomplete_details")).get("reason") or response.get("status")
    return {"finish_reason": "length" if reason == "max_output_tokens" else reason}


def _is_message(event: Event) -> bool:
    return "role" in event or is_call(event)


def _is_envelope(event: Event) -> bool:
    return any(mappings(event.get(key)) for key in _ENVELOPES) and not _is_result(event)


def _is_result(event: Event) -> bool:
    return as_text(event.get("type")).endswith("_output") and "role" not in event


def _message(message: Event, transcript: Transcript) -> None:
    kind = message.get("type")
    if _is_result(message):
        call_id = message.get("call_id", message.get("id"))
        transcript.finish(call_id, message.get("output"), whole=carried(message))
    elif message.get("role") in ("tool", "function"):
        whole = returned(message.get("content"), failed=is_failure(message))
        transcript.finish(message.get("tool_call_id"), message.get("content"), whole=whole)
    elif _is_message(message):
        _calls(message, transcript)
        transcript.finish_blocks(message.get("content"))
    elif kind not in _NO_CALLS and not is_harmless(without(message, "finish_reason")):
        raise UnknownShapeError(message)


def _calls(message: Event, transcript: Transcript) -> None:
    status = message.get("status") if is_call(message) else None
    # A call that awaits approval has not run. Once approved, it is listed again.
    refused = status in _REFUSED or message.get("type") == "mcp_approval_request"
    approval = message.get("approval_request_id")
    if approval and (asked := transcript.pending[str(approval)]):
        transcript.uses.remove(asked.popleft())
    calls, text = requests_in(message), text_of(message.get("content"))
    if not calls and message.get("role") == "assistant" and spells_call(text):
        raise UnknownShapeError(text)
    for call in calls:
        use = ToolUse(name=call.name, arguments=call.arguments, refused=refused)
        use.failed = status == "failed"
        use.returned = _own_result(message) if is_call(message) else None
        transcript.begin(call.id, use)


def _own_result(call: Event) -> Returned | None:
    """Any other call is `completed` once it is written, before it runs."""
    ran = call.get("type") in _RUN_BY_VENDOR and call.get("status") == "completed"
    return carried(call) or (Returned() if ran else None)
