"""The events of `claude -p --output-format stream-json --verbose`."""

from hardgate.agents.traces.transcript import (
    ToolUse,
    Transcript,
    amount,
    mapping,
    mappings,
    text_of,
    total,
)
from hardgate.clients.replies import ending_of
from hardgate.clients.tool_calls import Event, UnknownShapeError, hints_at_call, requests_in
from hardgate.messages import Keyword, Message
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import AgentVersion
from hardgate.model.values import as_text, to_json

_USAGE = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_MODEL_USAGE = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_REPEATS = (
    *("system", "stream_event", "tool_progress", "tool_use_summary", "command_lifecycle"),
    *("control_request", "control_response"),
)
"""Events that speak of tools, but of no call that the `assistant` events lack."""
_NEVER_RAN = lazy_pattern(
    r"<tool_use_error>(?:Error: No such tool available|Cancelled: parallel|InputValidation)"
    r"|PreToolUse:\S+ hook |The user doesn't want to proceed with this tool use"
    r"|Claude requested permissions to |Permission to use (?s:.*) has been denied"
)
"""The errors of calls that did not run, which `permission_denials` need not list."""


def recognises(event: Event) -> bool:
    return "role" not in event and event.get("type") in ("system", "assistant", "user", "result")


def parse(events: list[Event]) -> Transcript:
    transcript = Transcript()
    result: Event | None = None
    has_turns = False
    denials: list[Event] = []
    for event in events:
        kind = event.get("type")
        if kind == "system" and event.get("subtype") == "permission_denied":
            denials.append(event)
        elif kind == "system" and isinstance(event.get("cwd"), str):
            transcript.cwd = transcript.cwd or event["cwd"]
        elif kind in ("assistant", "user"):
            with transcript.reading():
                _message(event, transcript)
            if kind == "assistant" and not event.get("parent_tool_use_id"):
                result, has_turns = None, True
        elif kind == "result":
            result = event
            denials += mappings(event.get("permission_denials"))
        elif kind not in _REPEATS and hints_at_call(event):
            transcript.unread = transcript.unread or UnknownShapeError(event).message
    _mark_refused(denials, transcript)
    transcript.agent = _version(events)
    if result is None:
        transcript.tokens = _tokens_so_far(events)
        transcript.cut_off(Message("agents.trace.no_result"))
    elif not has_turns and (amount(result.get("num_turns")) or 0) > 1:
        transcript.stop(Message("agents.trace.no_turns"))
    else:
        _result(result, transcript)
    return transcript


def _version(events: list[Event]) -> AgentVersion | None:
    start = next((event for event in events if event.get("subtype") == "init"), {})
    model, cli = (text_of(start.get(key)) or None for key in ("model", "claude_code_version"))
    return AgentVersion(model=model, cli=cli) if model or cli else None


def _tokens_so_far(events: list[Event]) -> int | None:
    """Each block of a message is an event of its own, which repeats the message's usage."""
    replies = (mapping(e.get("message")) for e in events if e.get("type") == "assistant")
    usages = {as_text(reply.get("id")): mapping(reply.get("usage")) for reply in replies}
    return total([*usages.values()], *_USAGE)


def _message(event: Event, transcript: Transcript) -> None:
    message = mapping(event.get("message"))
    content, main = message.get("content"), not event.get("parent_tool_use_id")
    if not message and hints_at_call(event):
        raise UnknownShapeError(event)
    if main and event["type"] == "assistant":
        transcript.answer = text_of(content) or transcript.answer
    for call in requests_in({"role": event["type"]} | message):
        use = ToolUse(name=call.name, arguments=call.arguments, keeps_folder=main)
        use.delegated = not main
        transcript.begin(call.id, use)
    transcript.finish_blocks(content)


def _mark_refused(denials: list[Event], transcript: Transcript) -> None:
    for use in transcript.uses:
        use.refused = use.failed and bool(_NEVER_RAN.match(use.output))
    for denial in denials:
        name, arguments = denial.get("tool_name"), denial.get("tool_input")
        call_id = denial.get("tool_use_id")
        same = [
            use
            for use in transcript.uses
            if (use.id == call_id if call_id else (use.name, use.arguments) == (name, arguments))
        ]
        # Of several that look alike, it is the one that ended in an error.
        for use in [use for use in same if use.failed] or same:
            use.refused = True
        if name and not same:
            use = ToolUse(name=as_text(name), arguments=arguments, refused=True)
            transcript.begin(call_id, use)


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
    with transcript.reading():
        transcript.refused = ending_of(result.get("stop_reason")) == "refused"
    failed = result.get("is_error") is True and not transcript.refused
    if subtype.startswith("error_max_"):
        transcript.stop(Message("agents.trace.limit", subtype=subtype), "crash")
    elif failed or subtype not in ("success", ""):
        cause = as_text(result.get("result") or result.get("errors") or subtype)
        transcript.stop(Message("agents.trace.failed", agent=Keyword("Claude Code"), cause=cause))
