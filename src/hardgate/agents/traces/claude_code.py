"""The events of `claude -p --output-format stream-json --verbose`."""

from hardgate.agents.traces.transcript import (
    Event,
    ToolUse,
    Transcript,
    amount,
    mapping,
    mappings,
    text_of,
    total,
)
from hardgate.messages import Keyword, Message
from hardgate.model.values import as_text, to_json

_USAGE = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_MODEL_USAGE = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def recognises(event: Event) -> bool:
    return "role" not in event and event.get("type") in ("system", "assistant", "user", "result")


def parse(events: list[Event]) -> Transcript:
    transcript = Transcript()
    result: Event | None = None
    has_turns = False
    for event in events:
        kind = event.get("type")
        if kind == "system" and isinstance(event.get("cwd"), str):
            transcript.cwd = transcript.cwd or event["cwd"]
        elif kind in ("assistant", "user"):
            _message(event, transcript)
            if kind == "assistant" and not event.get("parent_tool_use_id"):
                result, has_turns = None, True
        elif kind == "result":
            result = event
    if result is None:
        transcript.stop(Message("agents.trace.no_result"))
    elif not has_turns and (amount(result.get("num_turns")) or 0) > 1:
        transcript.stop(Message("agents.trace.no_turns"))
    else:
        _result(result, transcript)
    return transcript


def _message(event: Event, transcript: Transcript) -> None:
    content = mapping(event.get("message")).get("content")
    main = not event.get("parent_tool_use_id")
    if main and event["type"] == "assistant":
        transcript.answer = text_of(content) or transcript.answer
    for block in mappings(content):
        if block.get("type") in ("tool_use", "server_tool_use", "mcp_tool_use"):
            name = as_text(block.get("name"))
            use = ToolUse(name=name, arguments=block.get("input"), keeps_folder=main)
            transcript.begin(block.get("id"), use)
    transcript.finish_blocks(content)


def _result(result: Event, transcript: Transcript) -> None:
    # `usage` leaves out what sub-agents spent; `modelUsage` and the cost include it.
    by_model = mappings(list(mapping(result.get("modelUsage")).values()))
    usage = [mapping(result.get("usage"))]
    transcript.tokens = total(by_model, *_MODEL_USAGE) or total(usage, *_USAGE)
    transcript.cost = amount(result.get("total_cost_usd"))
    if result.get("structured_output") is not None:
        transcript.answer = to_json(result["structured_output"])
    elif isinstance(result.get("result"), str):
        transcript.answer = result["result"]
    subtype = as_text(result.get("subtype", ""))
    if subtype.startswith("error_max_"):
        transcript.stop(Message("agents.trace.limit", subtype=subtype), "crash")
    elif result.get("is_error") is True or subtype.startswith("error"):
        cause = as_text(result.get("result") or result.get("errors") or subtype)
        transcript.stop(Message("agents.trace.failed", agent=Keyword("Claude Code"), cause=cause))
