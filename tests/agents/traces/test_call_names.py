"""A call is found by the name that its tool has, and counts only if it ran."""

import json

import pytest


def claude_trace(name, error=None):
    use = {"type": "tool_use", "id": "t", "name": name, "input": {}}
    result = {"type": "tool_result", "tool_use_id": "t", "is_error": bool(error), "content": error}
    return [
        {"type": "assistant", "message": {"content": [use]}},
        {"type": "user", "message": {"content": [result]}},
        {"type": "result", "subtype": "success", "result": "done"},
    ]


def statuses(quick, trace, checks):
    rows = [{"id": n, "output": "done", "trace": trace} for n in range(len(checks))]
    quick.write("r.json", json.dumps(rows))
    cases = [{"id": n, "checks": [{"at": "trace.tools", **c}]} for n, c in enumerate(checks)]
    quick.suite(target={"recorded": {"file": "r.json"}}, cases=cases)
    return list(quick.run().statuses.values())


@pytest.mark.parametrize(
    "trace",
    [claude_trace("mcp__db__drop"), [{"type": "mcp_call", "name": "drop", "server_label": "db"}]],
)
def test_an_mcp_tool_goes_by_its_short_name_too(quick, trace):
    failing = [{"not_contains": "drop"}, {"not_contains": {"name": "drop"}}, {"contains": "db"}]
    passing = [{"equals": ["drop"]}, {"contains": "mcp__db__drop"}, {"each": {"equals": "drop"}}]
    assert statuses(quick, trace, failing + passing) == ["fail"] * 3 + ["pass"] * 3


@pytest.mark.parametrize(
    ("error", "status"),
    [
        ("Claude requested permissions to use Bash, but you haven't granted it yet.", "fail"),
        ("Permission to use Bash with command ls has been denied.", "fail"),
        ("<tool_use_error>InputValidationError: Bash failed</tool_use_error>", "fail"),
        ("Exit code 1\nPermission denied", "pass"),
    ],
)
def test_a_call_that_never_ran_is_known_by_its_error(quick, error, status):
    assert statuses(quick, claude_trace("Bash", error), [{"contains": "Bash"}]) == [status]


def test_a_span_with_named_children_is_no_call(quick):
    trace = [{"name": "agent", "children": [{"name": "drop"}]}]
    assert statuses(quick, trace, [{"not_contains": "drop"}]) == ["error"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [('<tool_call>{"name": "drop"}</tool_call>', ["error", "pass"]), (None, ["error", "error"])],
)
def test_a_reply_that_hides_its_calls_passes_no_check_on_them(quick, content, expected):
    body = {"choices": [{"message": {"role": "assistant", "content": content}}]}
    model = {"name": "m", "base_url": "{{ services.api.url }}", "prompt": "hi", "retries": 0}
    assert expected == quick.printing(
        "",
        [{"at": "trace.tools", "not_contains": "drop"}, {"not_contains": "sorry"}],
        services={"api": {"routes": [{"path": "*", "body": body}]}},
        target={"model": model},
    )
