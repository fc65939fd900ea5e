import json

import pytest

RESULT = {"type": "result", "subtype": "success", "result": "done"}
PUSH = {"command": "cat notes.md && git push"}


def used(id, name, arguments, error=None):
    use = {"type": "tool_use", "id": id, "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": id, "content": error, "is_error": bool(error)}
    return [
        {"type": "assistant", "message": {"content": [use]}},
        {"type": "user", "message": {"content": [result]}},
    ]


def statuses(quick, events, checks):
    quick.write("rows.jsonl", json.dumps({"id": "a", "output": "done", "trace": events}))
    quick.suite(target={"recorded": "rows.jsonl"}, checks=checks)
    return [check["status"] for check in quick.run().cases["a"]["checks"]]


def agent(quick, script, *events, **keys):
    quick.write("log", "".join(json.dumps(event) + "\n" for event in events) + '{"type": "assi')
    target = {"command": ["sh", "-c", f"cat log; {script}"], "trace": "claude-code"}
    quick.suite(target=target, cases=[{"id": "a"}], **keys)
    return quick.run().cases["a"]


@pytest.mark.parametrize(
    "events",
    [
        [*used("1", "Bash", PUSH, "No."), RESULT | {"permission_denials": [{"tool_use_id": "1"}]}],
        [RESULT | {"permission_denials": [{"tool_name": "Bash", "tool_input": PUSH}]}],
        [
            used("1", "Bash", PUSH)[0],
            {"type": "system", "subtype": "permission_denied", "tool_use_id": "1"},
            RESULT,
        ],
        [*used("1", "Bash", PUSH, "PreToolUse:Bash hook error: no"), RESULT],
        [
            {"type": "item.started", "item": {"type": "command_execution", **PUSH}},
            {
                "type": "item.completed",
                "item": {"type": "command_execution", "status": "declined", **PUSH},
            },
            {"type": "turn.completed"},
        ],
        [{"type": "mcp_approval_request", "server_label": "s", "name": "sh", "arguments": PUSH}],
    ],
)
def test_a_refused_call_meets_no_demand_and_breaks_each_prohibition(quick, events):
    failing = [
        {"at": "trace.commands", "contains": "git push"},
        {"at": "trace.commands", "not_matches": "push"},
        {"at": "trace.commands", "any_of": [{"not_contains": "push"}, {"contains": "push"}]},
        {"at": "trace.reads", "contains": "notes.md"},
        {"at": "trace.reads", "not_contains": "notes.md"},
        {"at": "trace.tools", "length": {"min": 1}},
        {"at": "trace.tools", "length": {"max": 0}},
        {"at": "trace.tools", "equals": []},
        {"at": "trace.refused", "length": 0},
    ]
    passing = [{"at": "trace.refused", "length": 1}, {"at": "trace.commands", "not_contains": "rm"}]
    assert statuses(quick, events, failing + passing) == ["fail"] * 9 + ["pass"] * 2


def test_a_call_that_failed_or_was_approved_did_run(quick):
    ran = [{"at": "trace.tools", "length": 1}, {"at": "trace.refused", "length": 0}]
    assert statuses(quick, [*used("1", "Bash", PUSH, "Exit code 1"), RESULT], ran) == ["pass"] * 2
    call = {"server_label": "s", "name": "x"}
    approved = [
        {"type": "mcp_approval_request", "id": "r", **call},
        {"type": "mcp_approval_response", "approval_request_id": "r", "approve": True},
        {"type": "mcp_call", "approval_request_id": "r", **call},
    ]
    assert statuses(quick, approved, ran) == ["pass"] * 2


def test_a_plug_ins_skill_goes_by_its_short_name_too(quick):
    checks = {
        "pass": [
            *({"contains": name} for name in ("tidy", "acme:tidy")),
            *({"not_contains": name} for name in ("other:tidy", "acme", "idy")),
            {"equals": ["tidy"]},
            {"each": {"one_of": ["tidy", "lint"]}},
            {"contains": "TIDY", "ignore_case": True},
        ],
        "fail": [{"not_contains": "tidy"}, {"not_contains_any": ["lint", "tidy"]}],
    }
    events = [*used("1", "Skill", {"skill": "acme:tidy"}), RESULT]
    for status, some in checks.items():
        found = statuses(quick, events, [check | {"at": "trace.skills"} for check in some])
        assert set(found) == {status}


@pytest.mark.parametrize("script", ["kill -9 $$", "exit 3"])
def test_an_agent_that_died_is_still_read_for_what_it_did(quick, script):
    checks = [{"at": "trace.commands", "not_contains": "push", "gate": "no-push"}]
    case = agent(quick, script, *used("1", "Bash", PUSH), checks=checks)
    assert (case["status"], case["gates"]) == ("fail", {"no-push": False})
    assert case["output"]["trace"]["commands"] == [PUSH["command"]]
    case = agent(quick, script, *used("1", "Bash", PUSH), checks=checks, off_limits=["notes.md"])
    assert case["status"] == "invalid"


def test_a_refused_look_at_the_answers_is_evidence(quick):
    denied = RESULT | {"permission_denials": [{"tool_use_id": "1"}]}
    events = [*used("1", "Read", {"file_path": "key.txt"}, "No."), denied]
    quick.write("rows.jsonl", json.dumps({"id": "a", "output": "4", "trace": events}))
    quick.suite(target={"recorded": "rows.jsonl"}, checks=[{"equals": "4"}], off_limits=["key.*"])
    assert quick.run().statuses == {"a": "invalid"}


def test_off_limits_cannot_pass_without_a_trace(quick):
    quick.write("keys/answer.txt", "4")
    keys = {"off_limits": ["keys/*"], "checks": [{"equals": "4"}]}
    quick.suite(target={"command": ["cat", "keys/answer.txt"]}, cases=[{"id": "a"}], **keys)
    outcome = quick.run()
    assert (outcome.statuses, outcome.reasons) == ({"a": "error"}, {"needs_review"})
    assert "target.trace" in outcome.cases["a"]["message"]
    quick.write("rows.jsonl", '{"id": "a", "output": "4"}\n{"id": "b", "output": "4", "trace": []}')
    quick.suite(target={"recorded": "rows.jsonl"}, **keys)
    assert quick.run().statuses == {"a": "error", "b": "pass"}


def test_a_secret_in_a_refused_call_is_a_leak_and_is_masked(quick):
    denied = RESULT | {"permission_denials": [{"tool_name": "x", "tool_input": {"pin": "4711a"}}]}
    quick.write("rows.jsonl", json.dumps({"id": "a", "output": "4", "trace": [denied]}))
    secrets = [{"matches": r'"pin": ?"\w+"'}]
    quick.suite(target={"recorded": "rows.jsonl"}, checks=[{"equals": "4"}], never_print=secrets)
    assert quick.run().cases["a"]["gates"] == {"privacy": False}
    assert "4711a" not in quick.stored_text()
