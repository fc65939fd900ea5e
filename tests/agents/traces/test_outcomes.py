"""What each call returned, in every format, and which call failed a check."""

import json
from pathlib import Path

import pytest

from hardgate.agents.traces import read_activity, with_trace
from hardgate.agents.traces.blame import blame
from hardgate.agents.traces.calls import calls_of
from hardgate.grading.checks import Outside, build_check
from hardgate.grading.evaluate import evaluate
from hardgate.grading.subjects import Subjects
from hardgate.model.errors import Location
from hardgate.model.observation import Observation
from hardgate.model.suite import Secret
from hardgate.redaction.masking import Masker
from hardgate.redaction.redact import Redaction, redact

CWD = Path("/agent/home")
DENIED = "Permission to use Bash has been denied."


def told(outcomes):
    return [(each.state, each.result, each.exit_code) for each in outcomes]


def claude(*calls):
    """Each call is a name, its arguments and, if it ended, its result and whether it failed."""
    events = []
    for number, (name, arguments, *ending) in enumerate(calls):
        use = {"type": "tool_use", "id": str(number), "name": name, "input": arguments}
        events.append({"type": "assistant", "message": {"content": [use]}})
        if ending:
            result = {"type": "tool_result", "tool_use_id": str(number)}
            result |= dict(zip(("content", "is_error"), ending, strict=False))
            events.append({"type": "user", "message": {"content": [result]}})
    return [*events, {"type": "result", "subtype": "success", "result": "done"}]


def codex(**item):
    return [{"type": "item.completed", "item": {"id": "1", **item}}, {"type": "turn.completed"}]


def responses(kind, **output):
    call = {"type": kind, "call_id": "1", "name": "f", "status": "completed"}
    return [call, *[{"type": f"{kind}_output", "call_id": "1", **output}] * bool(output)]


def chat(**reply):
    call = {"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1"} | reply,
    ]


def server_tool(kind, content):
    use = {"type": "server_tool_use", "id": "1", "name": kind, "input": {}}
    result = {"type": f"{kind}_tool_result", "tool_use_id": "1", "content": content}
    return [{"role": "assistant", "content": [use, result]}]


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("claude-code", [("done", "21", None)] * 2),
        ("codex-failed_command", [("failed", "", 42)]),
        ("codex-multi_command", [("done", f"step{n}\n", None) for n in (1, 2, 3)]),
        ("codex-file_change", [("done", "", None), ("done", "new content\n", None)]),
    ],
)
def test_recorded_sessions(reference_data, name, wanted):
    text = (reference_data / f"traces/{name}.jsonl").read_text("utf-8")
    format = "codex" if "codex" in name else name
    outcomes = with_trace(Observation(stdout=text), format, CWD).outcomes
    assert told(outcomes) == wanted
    assert [each.delegated for each in outcomes][-1] == (name == "claude-code")


TEXT, IMAGE = {"type": "text", "text": "好"}, {"type": "image", "source": {"data": "AAAA"}}
MCP = {"type": "mcp_tool_call", "server": "s", "tool": "t"}
SHELL = {"stdout": "out", "stderr": "err"}


@pytest.mark.parametrize(
    ("events", "state", "result", "code"),
    [
        (claude(("Read", {}, [TEXT, IMAGE])), "done", "好\n[image]", None),
        (claude(("Read", {}, "No such file", True)), "failed", "No such file", None),
        (claude(("Bash", {}, DENIED, True)), "refused", DENIED, None),
        (claude(("Bash", {})), "unanswered", "", None),
        (codex(**MCP, result={"content": [TEXT]}, error=None), "done", "好", None),
        (codex(**MCP, result={"structured_content": {"n": 1}}), "done", '{"n": 1}', None),
        (codex(**MCP, status="failed", error={"message": "gone"}), "failed", "gone", None),
        (codex(type="command_execution", command="x", status="declined"), "refused", "", None),
        (chat(content="好"), "done", "好", None),
        (chat(content={"exit_code": 3}), "done", '{"exit_code": 3}', None),
        (chat(content=[1, 2]), "done", "[1, 2]", None),
        (chat(content="no", status="error"), "failed", "no", None),
        (responses("function_call"), "unanswered", "", None),
        (responses("function_call", output=[TEXT | {"type": "input_text"}]), "done", "好", None),
        (responses("apply_patch_call", status="failed", output="no"), "failed", "no", None),
        (
            responses("shell_call", output=[SHELL | {"outcome": {"type": "exit", "exit_code": 2}}]),
            *("failed", "out\nerr", 2),
        ),
        (
            responses("shell_call", output=[SHELL | {"outcome": {"type": "timeout"}}]),
            *("failed", "out\nerr", None),
        ),
        (
            responses("computer_call", output={"type": "computer_screenshot", "image_url": "x"}),
            *("done", "[computer_screenshot]", None),
        ),
        (responses("web_search_call"), "done", "", None),
        (
            [{"type": "image_generation_call", "status": "completed", "result": "AA"}],
            "done",
            "",
            None,
        ),
        ([{"type": "mcp_call", "name": "f", "error": {"message": "gone"}}], "failed", "gone", None),
        (
            [{"type": "code_interpreter_call", "outputs": [{"type": "logs", "logs": "4"}]}],
            *("done", "4", None),
        ),
        (
            server_tool("bash", SHELL | {"type": "bash_code_execution_result", "return_code": 1}),
            *("failed", "out\nerr", 1),
        ),
        (
            server_tool("web_search", {"type": "web_search_tool_result_error"}),
            *("failed", '{"type": "web_search_tool_result_error"}', None),
        ),
        ([{"name": "f", "arguments": {}, "result": 0}], "done", "0", None),
        ({"tools": [{"name": "f", "error": "no"}]}, "failed", "no", None),
        ({"tools": ["f"]}, "unanswered", "", None),
    ],
)
def test_each_shape_of_result(events, state, result, code):
    assert told(read_activity(events, CWD).outcomes) == [(state, result, code)]


SESSION = claude(
    ("Read", {"file_path": "a.md"}, "A"),
    ("Bash", {"command": "git push"}, DENIED, True),
    ("Bash", {"command": "cat b.md c.md"}, "B"),
    ("Read", {"file_path": "gone.md"}, "No such file", True),
    ("Bash", {"command": "CURL x > /agent/home/y"}, ""),
    ("mcp__web__fetch", {"url": "x"}, ""),
    ("Skill", {"skill": "acme:tidy"}, ""),
    ("Bash", {"command": "login hunter2 /agent/home"}, ""),
    ("Bash", {"command": "curl *"}, ""),
)


def blamed(written, *, older=False, other_trial=SESSION):
    """By the check's stored result, on the stored trace."""
    seen, graded = (
        with_trace(Observation(stdout=json.dumps(events)), "claude-code", CWD)
        for events in (SESSION, other_trial)
    )
    check = build_check(written, Location("a.eval.yml"), Outside(str, list, lambda name: False))
    result = evaluate(check, Subjects(graded), None, None)
    assert result.status == "fail"
    redaction = Redaction(Masker([Secret("hunter2")]), {str(CWD): "<tmp>"})
    result, seen = redact((result, seen), redaction)
    found = blame(result, seen.trace, calls_of(seen.trace, () if older else seen.outcomes))
    return {name: value for name, value in found._asdict().items() if value}


@pytest.mark.parametrize(
    ("at", "check", "wanted"),
    [
        ("commands", {"not_contains": "curl"}, {"culprits": [8]}),
        ("commands", {"not_contains": "curl", "ignore_case": True}, {"culprits": [4, 8]}),
        ("commands", {"not_matches": r"\bgit push"}, {"culprits": [1]}),
        ("commands", {"not_contains_any": [">", "*"]}, {"culprits": [4, 8]}),
        ("commands", {"not_contains": "hunter2"}, {}),
        ("commands", {"not_matches": r"hunter\d"}, {}),
        ("commands", {"contains": "git push"}, {"missing": ["git push"], "refused": [1]}),
        ("commands", {"length": {"max": 2}}, {"culprits": [7]}),
        ("commands", {"length": {"max": 4}}, {"culprits": [8]}),
        ("commands", {"length": {"min": 8, "max": 9}}, {}),
        ("commands", {"length": 1}, {}),
        ("reads", {"not_contains": "c.*"}, {"culprits": [2]}),
        ("reads", {"equals": []}, {"culprits": [0, 2]}),
        ("reads", {"equals": ["a.md"]}, {}),
        ("commands", {"contains": "rm /agent/home/y"}, {"missing": ["rm <tmp>/y"]}),
        (
            "tools",
            {"each": {"any_of": [{"at": "$.name", "equals": "Read"}, {"equals": "Bash"}]}},
            {"culprits": [5]},
        ),
        ("reads", {"contains": "gone.md"}, {"missing": ["gone.md"]}),
        ("reads", {"contains_all": ["a.md", "x.md", "y.md"]}, {"missing": ["x.md", "y.md"]}),
        ("reads", {"in_order": ["b.md", "a.md"]}, {"missing": ["a.md"], "after": "b.md"}),
        ("reads", {"each": {"not_equals": "c.md"}}, {"culprits": [2]}),
        ("skills", {"not_contains": "tidy"}, {"culprits": [6]}),
        ("tools", {"not_contains": "fetch"}, {"culprits": [5]}),
        ("tools", {"not_contains": {"arguments": {"file_path": "gone.md"}}}, {"culprits": [3]}),
        ("tools", {"each": {"at": "$.arguments", "not_contains": "url"}}, {"culprits": [5]}),
        ("tools", {"all_of": [{"contains": "Read"}, {"not_contains": "Skill"}]}, {"culprits": [6]}),
        ("tools", {"any_of": [{"not_contains": "Read"}, {"contains": "Edit"}]}, {}),
        ("refused", {"length": 0}, {"culprits": [1]}),
        ("refused", {"not_contains": "Bash"}, {"culprits": [1]}),
    ],
)
def test_a_call_is_blamed_only_where_it_is_known(at, check, wanted):
    assert blamed({"at": f"trace.{at}", **check}) == wanted


@pytest.mark.parametrize(
    "check",
    [{"contains": "Read"}, {"not_contains": "Edit"}, {"each": {"not_equals": "Edit"}}],
)
def test_a_gate_that_failed_in_another_trial_blames_nothing_in_this_one(check):
    assert blamed({"at": "trace.tools", **check}, other_trial=claude(("Edit", {}, ""))) == {}


def test_an_older_run_knows_its_commands_but_not_which_call_read_a_file():
    assert blamed({"at": "trace.commands", "not_contains": "push"}, older=True) == {"culprits": [8]}
    assert blamed({"at": "trace.reads", "not_contains": "c.md"}, older=True) == {}


def test_a_list_that_was_given_whole_belongs_to_no_call():
    given = {"tools": [{"name": "Read", "arguments": {"path": "a.md"}}], "reads": ["b.md"]}
    [call] = calls_of(*read_activity(given, CWD))
    assert call.share.reads == ()


@pytest.mark.parametrize("store", ["all", "status"])
def test_a_result_is_masked_and_then_cut_to_its_end_and_no_check_sees_it(quick, store):
    secret = "tok-" + "a1b2c3" * 8
    # A cut before masking would leave the secret's second half.
    trace = chat(content="start " * 900 + secret + "." * 1970 + "the end")
    quick.write("rows.jsonl", json.dumps({"id": "a", "output": "ok", "trace": trace}).encode())
    blind = """grep -q "the end" && echo '{"pass": false}' || echo '{"pass": true}'"""
    fields = {name: name for name in ("id", "output", "trace")}
    quick.suite(
        target={"recorded": {"file": "rows.jsonl", "fields": fields}},
        never_print=[secret],
        store=store,
        cases=[{"id": "a", "checks": [{"script": ["sh", "-c", blind]}]}],
    )
    case = quick.run().cases["a"]
    assert case["status"] == "pass"
    assert "a1b2c3" not in quick.stored_text()
    assert ("the end" in quick.stored_text()) == (store == "all")
    if store == "all":
        [result] = [each["result"] for each in case["output"]["outcomes"]]
        assert (len(result), result[0]) == (2000, "…")
        assert result.endswith("***" + "." * 1970 + "the end")
