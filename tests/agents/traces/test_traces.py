import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardgate.agents.traces import FORMATS, read_activity, with_trace
from hardgate.agents.traces.transcript import TraceError
from hardgate.messages import verbatim
from hardgate.model.observation import Observation, ToolCall, Trace

CWD = Path("/agent/home")
RESULT = {"type": "result", "subtype": "success", "is_error": False, "result": "完成"}
DONE = {"type": "turn.completed", "usage": {}}


def read_trace(value, cwd):
    return read_activity(value, cwd).trace


def lines(*events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)


def seen(text, format, cwd=CWD, **fields):
    return with_trace(Observation(stdout=text, **{"exit_code": 0, **fields}), format, cwd)


def use(name, arguments, id="call", parent=None):
    block = {"type": "tool_use", "id": id, "name": name, "input": arguments}
    return {"type": "assistant", "message": {"content": [block]}, "parent_tool_use_id": parent}


def outcome(text, failed=False, id="call"):
    block = {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed}
    return {"type": "user", "message": {"content": [block]}}


def ran(command, output="", code=0, event="item.completed"):
    item = {"id": "0", "type": "command_execution", "command": command, "exit_code": code}
    return {"type": event, "item": item | {"aggregated_output": output}}


def called(name, arguments):
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def test_a_recorded_claude_code_session(reference_data):
    found = seen((reference_data / "traces/claude-code.jsonl").read_text("utf-8"), "claude-code")
    assert [call.name for call in found.trace.tools] == ["Agent", "Bash"]
    assert [command.split()[0] for command in found.trace.commands] == ["find"]
    assert found.text.startswith("There are **21**")
    assert (found.fault, found.cost) == (None, 0.0763163)
    sub_agent, main = 573 + 134 + 7699 + 7824, 4 + 576 + 40618 + 7281
    assert found.tokens == sub_agent + main


@pytest.mark.parametrize(
    ("name", "tools", "commands", "tokens"),
    [
        ("failed_command", 1, ("exit 42",), 15200),
        ("multi_command", 3, ("echo step1", "echo step2", "echo step3"), 30874),
        ("file_change", 2, ("cat /tmp/codex_patch_test/test.txt",), 23107),
    ],
)
def test_recorded_codex_sessions(reference_data, name, tools, commands, tokens):
    text = (reference_data / f"traces/codex-{name}.jsonl").read_text("utf-8")
    found = seen(text, "codex", Path("/tmp/codex_patch_test"))
    assert (len(found.trace.tools), found.trace.commands) == (tools, commands)
    assert (found.fault, found.tokens) == (None, tokens)
    assert found.trace.reads == (("test.txt",) if name == "file_change" else ())
    assert found.text == json.loads(text.splitlines()[-2])["item"]["text"]


def test_no_beginning_of_a_recorded_session_passes_for_the_whole(reference_data):
    for path in (reference_data / "traces").glob("*.jsonl"):
        text = path.read_text("utf-8").rstrip()
        format = "codex" if "codex" in path.name else "claude-code"
        assert read_trace(text, CWD) == seen(text, format).trace
        ends = [index for index, character in enumerate(text) if character == "\n"]
        for end in (0, *ends, *range(1, len(text), 211)):
            assert seen(text[:end], format).fault == "unavailable"
            with pytest.raises(TraceError):
                read_trace(text[:end], CWD)


@pytest.mark.parametrize(
    ("command", "reads"),
    [
        ("cat a.md ./docs/../b.md", "a.md b.md"),
        ("/bin/zsh -lc \"sed -n '1,200p' docs/索引.md\"", "docs/索引.md"),
        ("bash -lc 'cd docs && nl -ba a.md | sed -n 1,9p; head -n 5 b.md'", "docs/a.md docs/b.md"),
        ("(cd docs; cat a.md); cat b.md", "docs/a.md b.md"),
        ('tail -n +3 /agent/home/a.md "$PWD/b.md" /etc/hosts', "a.md b.md /etc/hosts"),
        ("cat /agent/homework/a.md", "/agent/homework/a.md"),
        ("LC_ALL=C timeout 5 cat a.md 2>/dev/null >out.txt", "a.md"),
        ("wc -l < a.md; x=$(cat b.md)", "a.md b.md"),
        ("cat /dev/null /dev/fd/3 /dev/shm/a.md", "/dev/shm/a.md"),
        ("awk -F , '{print $1}' a.csv; jq -r .a b.json", "a.csv b.json"),
        ("cat a.md || cat b.md", "a.md"),
        ('D=docs; for f in a b; do cat "$f.md" ${D}/c.md; done', "a.md b.md docs/c.md"),
        ("cat -- docs/{a,b}.md -; jq --arg a b . c.json", "docs/a.md docs/b.md c.json"),
        ("test -f a.md || cat b.md", "b.md"),
        ("cat > a.md <<'EOF'\ncat b.md\nit's text\nEOF\ncat c.md", "c.md"),
        ("echo 'cat a.md'; echo cat b.md # cat c.md", ""),
        ("ls docs/a.md; grep x a.md; sed -i s/a/b/ a.md; cat $FILE", ""),
    ],
)
def test_shell_reads(command, reads):
    assert list(read_trace([ran(command), DONE], CWD).reads) == reads.split()


@pytest.mark.parametrize(
    ("command", "output", "code", "reads"),
    [
        ("cat a.md", "", 1, ()),
        ("cat a.md | head", "cat: a.md: No such file or directory\n", 0, ()),
        ("cat a.md data.md", "text\ncat: data.md: No such file or directory\n", 1, ("a.md",)),
        ("cat a.md && cat b.md", "cat: a.md: Permission denied\n", 1, ()),
        ("cat a.md || cat b.md", "cat: a.md: No such file or directory\ntext", 0, ("b.md",)),
        ("cat a.md && make", "make: *** No targets.", 2, ("a.md",)),
    ],
)
def test_a_read_that_failed_is_no_read(command, output, code, reads):
    assert read_trace([ran(command, output, code), DONE], CWD).reads == reads


def test_a_glob_is_expanded_in_the_agents_folder(project):
    project.write("docs/b c.md", "")
    project.write("docs/a.md", "")
    reads = read_trace([ran("cat docs/*.md 'docs/b c.md'"), DONE], project.root).reads
    assert reads == ("docs/a.md", "docs/b c.md", "docs/b c.md")


def test_claude_code_reads_skills_and_sub_agents():
    text = "a warning\n" + lines(
        {"type": "system", "subtype": "init", "cwd": "/elsewhere", "skills": ["offered"]},
        {"type": "invented_next_year", "message": 7},
        use("Skill", {"skill": "tickets"}),
        outcome("Launching skill"),
        use("Read", {"file_path": "/elsewhere/gone.md"}),
        outcome("File does not exist.", failed=True),
        use("Bash", {"command": "cd docs"}),
        outcome("line\u2028separator"),
        use("Bash", {"command": "cat a.md"}),
        outcome("text"),
        use("Read", {"file_path": "/elsewhere/skills/pdf/SKILL.md"}, parent="agent"),
        RESULT,
    )
    found = seen(text, "claude-code")
    assert (found.fault, found.text, len(found.trace.tools)) == (None, "完成", 5)
    assert found.trace.reads == ("docs/a.md", "skills/pdf/SKILL.md")
    assert found.trace.skills == ("tickets", "pdf")


def test_codex_loses_no_call_to_a_repeated_id_and_outlives_a_reconnection():
    mcp = {"id": "0", "type": "mcp_tool_call", "server": "files", "tool": "read_file"}
    trace = read_trace(
        [
            ran("ls", event="item.started"),
            ran("pwd", event="item.started"),
            ran("pwd"),
            ran("pwd"),
            {"type": "error", "message": "Reconnecting... 1/5"},
            {"type": "item.completed", "item": mcp | {"arguments": {"path": "a.md"}}},
            DONE,
        ],
        CWD,
    )
    assert (trace.commands, trace.reads) == (("ls", "pwd", "pwd"), ("a.md",))
    assert trace.tools[-1] == ToolCall(name="mcp__files__read_file", arguments={"path": "a.md"})


MESSAGES = [
    {"role": "user", "content": "Go"},
    called("read_file", '{"path": "a.md"}'),
    {"role": "tool", "tool_call_id": "1", "content": "text"},
    called("shell", '{"command": ["bash", "-lc", "cat b.md"], "workdir": "docs"}'),
    called("search", "{broken"),
    {"role": "assistant", "content": "Done"},
]
RESPONSE = [
    {"type": "function_call", "call_id": "1", "name": "read_file", "arguments": '{"path":"a.md"}'},
    {"type": "function_call_output", "call_id": "1", "output": "text"},
    {"type": "shell_call", "call_id": "2", "action": {"commands": ["cat docs/b.md"]}},
    {"type": "custom_tool_call", "call_id": "3", "name": "search", "input": "{broken"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done"}]},
]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(MESSAGES, indent=2),
        json.dumps({"messages": MESSAGES}),
        lines(*MESSAGES),
        lines(*({"choices": [{"message": message}]} for message in MESSAGES)),
        json.dumps({"output": RESPONSE}),
    ],
)
def test_openai_shapes(text):
    found = seen(text, "openai")
    assert (found.fault, found.text, found.trace.reads) == (None, "Done", ("a.md", "docs/b.md"))
    assert [call.name for call in found.trace.tools] == ["read_file", "shell", "search"]
    assert found.trace.tools[-1].arguments == "{broken"


@pytest.mark.parametrize(
    ("format", "text", "fault", "words"),
    [
        ("codex", "Just an answer", "unavailable", "--json"),
        ("codex", lines(RESULT), "unavailable", "trace: claude-code"),
        ("codex", lines(DONE, {"type": "turn.started"}), "unavailable", "cut off"),
        ("codex", '{"type": "item.comp\n' + lines(DONE), "unavailable", "line 1"),
        (
            "codex",
            lines({"type": "turn.failed", "error": {"message": "429"}}),
            "unavailable",
            "429",
        ),
        ("claude-code", lines(RESULT | {"num_turns": 4}), "unavailable", "stream-json"),
        ("claude-code", lines(RESULT, use("Bash", {})), "unavailable", "cut off"),
        ("claude-code", lines(RESULT | {"is_error": True, "result": "529"}), "unavailable", "529"),
        ("claude-code", lines(RESULT | {"subtype": "error_max_turns"}), "crash", "max_turns"),
        ("openai", lines(*MESSAGES[:3]), "unavailable", "cut off"),
        ("openai", json.dumps(MESSAGES, indent=1)[:-9], "unavailable", "cut off"),
    ],
)
def test_a_trace_that_is_not_whole(format, text, fault, words):
    found = seen(text, format)
    assert found.fault == fault
    assert words in str(found.error)


def test_an_agents_own_failure_is_not_blamed_on_the_trace():
    late = seen(lines(ran("cat a.md")), "codex", fault="timeout", error=verbatim("timed out"))
    assert (late.fault, str(late.error)) == ("timeout", "timed out")
    assert late.trace.reads == ("a.md",)
    dead = seen("", "codex", exit_code=1)
    assert (dead.fault, dead.exit_code) == (None, 1)


def test_traces_given_beside_an_answer():
    call = {"name": "read", "arguments": {"path": "a.md"}}
    expected = Trace(tools=(ToolCall(**call),), reads=("a.md",))
    assert read_trace([call], CWD) == read_trace({"tools": [call]}, CWD) == expected
    assert read_trace({"tools": ["x"], "skills": ["s"]}, CWD) == Trace(
        tools=(ToolCall(name="x"),), skills=("s",)
    )
    assert read_trace([], CWD) == Trace()
    for bad in ("", 7, None, {}, [1], {"reads": "a.md"}, [{"step": 1}]):
        with pytest.raises(TraceError):
            read_trace(bad, CWD)


NAMES = st.sampled_from(
    [
        *("type", "role", "message", "content", "item", "name", "input", "command", "id", "usage"),
        *("tool_calls", "function", "choices", "assistant", "user", "result", "tool_use", "Bash"),
        *("item.completed", "command_execution", "turn.completed", "tools", "cat '*\0 <<"),
    ]
)
VALUES = st.recursive(
    st.none() | st.floats() | NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=5),
)


@settings(max_examples=40)
@given(st.lists(st.dictionaries(NAMES, VALUES), max_size=3), st.text("cat sh-d<>|&;()$'\"\\\n*a"))
def test_odd_events_never_hide_a_real_call(events, command):
    for format in FORMATS:
        text = lines(*events, use("Bash", {"command": command}), ran(command), called("x", "{}"))
        assert seen(text, format).trace.tools
