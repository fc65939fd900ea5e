"""The events of `codex exec --json`."""

from hardgate.agents.traces.results import Returned, error_of, returned
from hardgate.agents.traces.transcript import ToolUse, Transcript, mapping, text_of, total
from hardgate.clients.tool_calls import Event, UnknownShapeError, hints_at_call, is_harmless
from hardgate.messages import Keyword, Message
from hardgate.model.values import as_text

_ARGUMENTS = {
    "command_execution": ("command",),
    "file_change": ("changes",),
    "web_search": ("query",),
    "collab_tool_call": ("prompt",),
    "mcp_tool_call": (),
}
"""The items that are calls of a tool, and their fields that are its arguments."""
_NAMED_BY = {"command_execution": "command", "mcp_tool_call": "tool"}
_STAGES = ("item.started", "item.updated", "item.completed")
_NO_CALLS = ("agent_message", "reasoning", "todo_list", "plan", "error")


def recognises(event: Event) -> bool:
    return as_text(event.get("type")).startswith(("thread.", "turn.", "item."))


def parse(events: list[Event]) -> Transcript:
    transcript = Transcript()
    usages = []
    cut_off = Message("agents.trace.no_turn_completed")
    problem: Message | None = cut_off
    for event in events:
        kind = event.get("type")
        if kind in _STAGES and mapping(event.get("item")):
            with transcript.reading():
                _item(event["item"], kind, transcript)
        elif kind == "turn.started":
            problem = cut_off
        elif kind == "turn.completed":
            usages.append(mapping(event.get("usage")))
            problem = None
        elif kind == "turn.failed" or (kind == "error" and problem):
            # An `error` also announces a reconnection, after which the turn may complete.
            cause = mapping(event.get("error")).get("message") or event.get("message")
            problem = Message("agents.trace.failed", agent=Keyword("Codex"), cause=as_text(cause))
        elif hints_at_call(event):
            transcript.unread = transcript.unread or UnknownShapeError(event).message
    # Cached tokens are a part of `input_tokens`.
    transcript.tokens = total(usages, "input_tokens", "output_tokens")
    if problem is cut_off:
        transcript.cut_off(cut_off)
    elif problem:
        transcript.stop(problem)
    return transcript


def _item(item: Event, stage: str, transcript: Transcript) -> None:
    kind, completed = as_text(item.get("type")), stage == "item.completed"
    if kind == "agent_message" and completed:
        transcript.answer = text_of(item.get("text"))
    if kind not in _ARGUMENTS:
        if kind in _NO_CALLS or is_harmless(item):
            return
        raise UnknownShapeError(item)
    use = _use(kind, item)
    use.refused = item.get("status") == "declined"
    # A search learns its query only at the end; other calls are told apart by their content too.
    key = item.get("id") if kind == "web_search" else (item.get("id"), use.name, use.arguments)
    if stage == "item.updated" and any(each.name == use.name for each in transcript.uses):
        return
    if completed and (started := transcript.pending[str(key)]):
        started[0].arguments, started[0].refused = use.arguments, use.refused
    else:
        transcript.begin(key, use)
    if completed:
        failed = item.get("status") in ("failed", "declined") or bool(item.get("exit_code"))
        output = item.get("aggregated_output")
        transcript.finish(key, output, failed=failed, whole=_returned(item, failed=failed))


def _returned(item: Event, *, failed: bool) -> Returned:
    result = mapping(item.get("result"))
    return returned(
        item.get("aggregated_output"),
        result.get("content") or result.get("structured_content"),
        item.get("agents_states") or None,
        error_of(item),
        failed=failed or bool(item.get("error")),
        exit_code=item.get("exit_code"),
    )


def _use(kind: str, item: Event) -> ToolUse:
    if kind in _NAMED_BY and item.get(_NAMED_BY[kind]) is None:
        raise UnknownShapeError(item)
    if kind == "mcp_tool_call":
        name = f"mcp__{item.get('server')}__{item.get('tool')}"
        return ToolUse(name=name, arguments=item.get("arguments"))
    name = as_text(item.get("tool", kind))
    return ToolUse(name=name, arguments={key: item.get(key) for key in _ARGUMENTS[kind]})
