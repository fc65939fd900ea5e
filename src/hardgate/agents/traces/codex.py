"""The events of `codex exec --json`."""

from hardgate.agents.traces.transcript import Event, ToolUse, Transcript, mapping, text_of, total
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


def recognises(event: Event) -> bool:
    return as_text(event.get("type")).startswith(("thread.", "turn.", "item."))


def parse(events: list[Event]) -> Transcript:
    transcript = Transcript()
    usages = []
    cut_off = Message("agents.trace.no_turn_completed")
    problem: Message | None = cut_off
    for event in events:
        kind = event.get("type")
        if kind in ("item.started", "item.completed"):
            _item(mapping(event.get("item")), kind == "item.completed", transcript)
        elif kind == "turn.started":
            problem = cut_off
        elif kind == "turn.completed":
            usages.append(mapping(event.get("usage")))
            problem = None
        elif kind == "turn.failed" or (kind == "error" and problem):
            # An `error` also announces a reconnection, after which the turn may complete.
            cause = mapping(event.get("error")).get("message") or event.get("message")
            problem = Message("agents.trace.failed", agent=Keyword("Codex"), cause=as_text(cause))
    # Cached tokens are a part of `input_tokens`.
    transcript.tokens = total(usages, "input_tokens", "output_tokens")
    if problem:
        transcript.stop(problem)
    return transcript


def _item(item: Event, completed: bool, transcript: Transcript) -> None:
    kind = as_text(item.get("type"))
    if kind == "agent_message" and completed:
        transcript.answer = text_of(item.get("text"))
    if kind not in _ARGUMENTS:
        return
    use = _use(kind, item)
    # A search learns its query only at the end; other calls are told apart by their content too.
    key = item.get("id") if kind == "web_search" else (item.get("id"), use.name, use.arguments)
    if completed and (started := transcript.pending[str(key)]):
        started[0].arguments = use.arguments
    else:
        transcript.begin(key, use)
    if completed:
        failed = item.get("status") in ("failed", "declined") or bool(item.get("exit_code"))
        transcript.finish(key, item.get("aggregated_output"), failed=failed)


def _use(kind: str, item: Event) -> ToolUse:
    if kind == "mcp_tool_call":
        name = f"mcp__{item.get('server')}__{item.get('tool')}"
        return ToolUse(name=name, arguments=item.get("arguments"))
    name = as_text(item.get("tool", kind))
    return ToolUse(name=name, arguments={key: item.get(key) for key in _ARGUMENTS[kind]})
