import json
from pathlib import Path

import pytest

from hardgate.agents.traces import read_activity, with_trace
from hardgate.agents.traces.transcript import TraceError
from hardgate.model.observation import Observation

CWD = Path("/agent")
ANSWER = {"role": "assistant", "content": "done"}
ENDS = {
    "openai": ANSWER,
    "claude-code": {"type": "result", "subtype": "success", "result": "done"},
    "codex": {"type": "turn.completed"},
}


def read_trace(value, cwd):
    return read_activity(value, cwd).trace


def said(**fields):
    return {"role": "assistant", "content": None, **fields}


def block(**fields):
    return {"type": "assistant", "message": said(content=[fields])}


def item(**fields):
    return {"type": "item.completed", "item": {"id": "item_1", **fields}}


def seen(format, *events):
    return with_trace(Observation(stdout="\n".join(map(json.dumps, events))), format, CWD)


@pytest.mark.parametrize(
    ("format", "event"),
    [
        ("openai", said(tool_calls=[{"id": "1", "tool": "drop"}])),
        ("openai", said(tool_calls=["drop"])),
        ("openai", said(tool_calls='[{"name": "drop"}]')),
        ("openai", said(toolCalls=[{"toolName": "drop"}])),
        ("openai", said(action="drop")),
        ("openai", said(content='<tool_call>{"name": "drop"}</tool_call>')),
        ("openai", said(additional_kwargs={"tool_calls": [{"function": {"name": "drop"}}]})),
        ("openai", said(content=[{"type": "tool-call", "toolName": "drop"}])),
        ("openai", said(content=[{"toolUse": {"name": "drop"}}])),
        ("openai", said(content=[{"type": "step", "what": "drop"}])),
        ("openai", {"role": "model", "parts": [{"functionCall": {"name": "drop"}}]}),
        ("openai", {"role": "tool_call", "content": "drop"}),
        ("openai", {"role": "tool", "tool_call_id": "1", "content": "dropped"}),
        ("openai", {"type": "tool_call", "tool": "drop"}),
        ("openai", {"step": 1, "did": "drop"}),
        ("openai", {"name": "agent", "spans": [{"attributes": {"tool.name": "drop"}}]}),
        ("openai", {"messages": [ANSWER], "steps": [{"tool": "drop"}]}),
        ("openai", {"messages": ["drop()", ANSWER]}),
        ("openai", {"choices": [{"delta": {"tool_calls": [{"function": {"name": "drop"}}]}}]}),
        ("claude-code", block(type="tool_invocation", name="drop")),
        ("claude-code", block(type="browse", address="drop")),
        ("claude-code", block(type="tool_use", id="1")),
        ("claude-code", {"type": "tool_use", "name": "drop", "input": {}}),
        ("claude-code", {"type": "assistant", "content": [{"type": "tool_use", "name": "drop"}]}),
        ("claude-code", said(tool_calls=[{"function": {"name": "drop"}}])),
        ("codex", item(type="dynamic_tool_call", tool="drop")),
        ("codex", item(type="image_view", path="answers.png")),
        ("codex", item(item_type="command_execution", command="drop")),
        ("codex", item(type="command_execution", argv=["drop"])),
        ("codex", {"msg": {"type": "exec_command_begin", "command": ["drop"]}}),
    ],
)
def test_what_may_be_a_call_is_never_read_as_none(format, event):
    events = [event, ENDS[format], ENDS[format]]
    assert seen(format, *events).fault == "unavailable"
    with pytest.raises(TraceError):
        read_trace(events, CWD)


@pytest.mark.parametrize("format", ENDS)
def test_harmless_events_are_skipped(format):
    events = [
        {"type": "status", "state": "working"},
        {"type": "rate_limit_event", "rate_limit_info": {"status": "allowed"}},
        {"type": "thinking", "thinking": "I could call a tool."},
        {"type": "usage", "tool_calls": 0, "server_tool_use": {"web_search_requests": 0}},
        {"type": "invented", "id": "1", "text": "hello", "count": 3},
        {"level": "info", "logger": "agent", "msg": "started"},
    ]
    events += {
        "openai": [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]},
            {"type": "mcp_list_tools", "tools": [{"name": "drop"}]},
            {"messages": [{"role": "user", "content": "Go"}], "tools": [{"type": "function"}]},
            said(content=[{"type": "thinking", "thinking": "Hm."}], tool_calls=[], name="helper"),
        ],
        "claude-code": [
            {"type": "tool_progress", "tool_name": "Bash"},
            {"type": "system", "subtype": "init", "tools": ["Bash"]},
            block(type="redacted_thinking", data="abc"),
        ],
        "codex": [item(type="todo_list", items=[{"text": "a"}]), item(type="context_compaction")],
    }[format]
    found = seen(format, *events, ENDS[format])
    assert (found.fault, found.trace.tools) == (None, ())


@pytest.mark.parametrize(
    ("event", "name"),
    [
        (said(function_call={"name": "drop", "arguments": "{}"}), "drop"),
        (said(tool_calls=[{"type": "custom", "custom": {"name": "drop", "input": ""}}]), "drop"),
        (said(tool_calls=[{"function": "drop", "arguments": {}}]), "drop"),
        (said(tool_calls={"name": "drop", "args": {}}), "drop"),
        (said(content=[{"type": "server_tool_use", "name": "web_search"}]), "web_search"),
        (said(content=[{"type": "mcp_tool_use", "server_name": "db", "name": "x"}]), "mcp__db__x"),
        ({"type": "mcp_call", "server_label": "db", "name": "x"}, "mcp__db__x"),
        ({"type": "web_search_call", "action": {"type": "search"}}, "web_search"),
        ({"type": "function", "function": {"name": "drop"}}, "drop"),
    ],
)
def test_each_known_kind_of_call_is_read(event, name):
    assert [call.name for call in read_trace([event, ANSWER], CWD).tools] == [name]


@pytest.mark.parametrize(
    ("format", "event"),
    [
        ("openai", {"choices": [{"message": ANSWER, "finish_reason": "abort"}]}),
        ("openai", {"choices": [{"message": ANSWER, "finish_reason": "tool_calls"}]}),
        ("openai", {"object": "response", "status": "failed", "output": [ANSWER]}),
        ("claude-code", ENDS["claude-code"] | {"subtype": "interrupted"}),
        ("claude-code", ENDS["claude-code"] | {"stop_reason": "tool_deferred"}),
    ],
)
def test_an_unknown_end_is_no_answer(format, event):
    assert seen(format, event).fault == "unavailable"
    with pytest.raises(TraceError):
        read_trace([event], CWD)


def test_a_final_message_without_its_reasoning():
    found = seen("openai", said(content="<think>fraud?</think>billing"))
    assert (found.text, found.reasoning, found.refused) == ("billing", "fraud?", False)
    assert seen("openai", said(content="<think>fraud?")).fault == "unavailable"
    assert seen("openai", said(refusal="No.")).refused
