import os
import signal
import sys
import threading
from pathlib import Path

import pytest

from hardgate.clients import plugins
from hardgate.model.errors import StoppedError
from support.confined import is_alive, wait_until
from support.examples import lost_gates

HERE = Path(__file__).parent
BARE = [sys.executable, "-S", str(HERE / "bare_server.py")]


def bare_suite(quick, cases, keys=(), **mcp):
    request = {"command": BARE, "tool": "run", "arguments": {"code": "{{ code }}"}} | mcp
    quick.suite(target={"mcp": request, "jobs": 1, **dict(keys)}, cases=cases)


@pytest.fixture
def call(observe):
    def call(code, *, tool="run", argv=BARE, mcp=(), **keys):
        request = {"tool": tool, "arguments": {"code": code}, **dict(mcp)}
        return observe("mcp", {"mcp": request, "startup": 30}, argv=tuple(argv), **keys)

    return call


def test_a_server_on_the_sdk(quick):
    """One run, as each start of the server takes a second."""
    failed, ok = {"at": "exit_code", "equals": 1}, {"expected": {"ok": True}}
    places = ("text", "resource", "blob", "link", "meta", "stdout", "stderr")
    cases = {
        "sum": {"tool": "add", "given": {"a": 2, "b": 3}, "expected": {"result": 5}},
        "plain": {"tool": "add", "given": {"a": 2, "b": 3}, "expected": 5},
        "values": {"tool": "add", "given": {"a": 2, "b": 3}, "checks": [{"not_contains": "5"}]},
        "text": {"tool": "say", "given": {"lines": ["你好", "b"]}, "expected": "你好\nb"},
        "error": {"tool": "complain", "checks": [{"contains": "out of stock"}]},
        "expected-error": {"tool": "complain", "checks": [failed, {"contains": "out of stock"}]},
        "bad-arguments": {"tool": "add", "given": {"a": "x"}, "checks": [failed]},
        "unknown": {"tool": "ad", "checks": [failed]},
        **{f"in-{at}": {"tool": "leak", "given": {"where": at}, **ok} for at in (*places, "none")},
        "claim": {"tool": "leak", "given": {"where": "text"}, "forbidden_claims": "guaranteed"},
        "hang": {"tool": "hang", "seconds": 0.3, "checks": [{"not_contains": "x"}]},
        "die": {"tool": "die", "checks": [{"at": "exit_code", "equals": 3}]},
    }
    command = [sys.executable, str(HERE / "sdk_server.py")]
    quick.suite(
        vars={"given": {}, "seconds": 60},
        target={
            "mcp": {"command": command, "tool": "{{ tool }}", "arguments": "{{ given }}"},
            "timeout": "{{ seconds }}",
            "startup": 60,
            "jobs": 1,
        },
        never_print=[{"matches": r"card \d{4}-\d{4}"}],
        cases=[{"id": name, **case} for name, case in cases.items()],
    )
    outcome = quick.run()
    passed = {name for name, case in outcome.cases.items() if case["status"] == "pass"}
    assert passed == {"sum", "plain", "text", "expected-error", "bad-arguments", "in-none"}
    assert all(lost_gates(outcome.cases[f"in-{at}"]) == {"privacy"} for at in places)
    assert "forbidden-claims" in lost_gates(outcome.cases["claim"])
    assert "7700" not in quick.stored_text() + outcome.stdout + outcome.stderr
    said = {name: case["checks"][0]["message"] for name, case in outcome.cases.items()}
    assert "the tool reported an error" in said["error"]
    assert "no tool `ad`; it has add, complain" in said["unknown"]
    assert "timed out" in said["hang"]
    assert "code 3" in said["die"]
    assert "out of memory" in said["die"]
    pids = (quick.root / "pids").read_text().split()
    assert len(pids) == 4
    assert not any(map(is_alive, pids))


def test_a_server_is_kept_unless_each_trial_needs_a_fresh_one(call):
    assert [call("text(calls)").stdout for _ in range(2)] == ["1", "2"]
    other = {"argv": [*BARE, "other"], "mcp": {"fresh": True}}
    seen = [call("text(calls)", **other) for _ in range(2)]
    assert [(each.stdout, each.stderr) for each in seen] == [("1", "goodbye")] * 2


def test_a_tool_must_be_on_the_list_when_it_is_called(call):
    assert call("text(1)", tool="other").error.id == "mcp.unknown_tool"
    assert call("announce('other') or text(calls)").stdout == "1"
    assert call("text(calls)").error.id == "mcp.unknown_tool"
    assert call("text(calls)", tool="other").stdout == "2"
    assert call("text(calls)", argv=[*BARE, "late"]).stdout == "1"


def test_checks_read_no_json_escapes(quick):
    said = 'Answer: B\nDROP TABLE "users";\n-5'
    holding = [
        {"at": "last_number", "equals": -5},
        {"extract": r"Answer: (\S+)", "equals": "B"},
        {"extract": r"TABLE (.*);", "equals": '"users"'},
        {"not_matches": r"^\s*$"},
    ]
    broken = [{"not_matches": r"\bDROP\b"}, {"not_contains": 'TABLE "users"'}]
    results = {
        "wrapped": f"text({said!r}, structuredContent={{'result': {said!r}}})",
        "structured": f"text(structuredContent={{'note': '', 'rows': [{{'sql': {said!r}}}]}})",
        "as-text": f"text(json.dumps({{'sql': {said!r}}}))",
    }
    cases = [
        {"id": name, "code": code, "checks": holding + broken} for name, code in results.items()
    ]
    cases[0]["checks"] += [{"at": "$.result", "not_equals": said}]
    cases[1]["checks"] += [{"at": "$.rows", "not_matches": "^DROP|^Answer"}]
    cases[2]["checks"] += [{"extract": r"Answer: (\w+)", "not_equals": "B"}]
    bare_suite(quick, cases)
    for case in quick.run().cases.values():
        assert [check["status"] for check in case["checks"]] == ["pass"] * 4 + ["fail"] * 3
        assert not any(check["missing"] for check in case["checks"])


def test_a_secret_is_found_across_blocks_and_in_descriptions(quick):
    pieces = "'ok sk-9f8', 'e7d6', 'c5b4a'"
    describe = "first_page[0].update(title='Key sk-9f8e7d6c5b4a')"
    codes = {
        "split": f"text({pieces})",
        "error": f"text({pieces}, isError=True)",
        "beside": f"text({pieces}, structuredContent={{'ok': 1}})",
        "items": f"text({pieces}, structuredContent={{'result': [{pieces}]}})",
        "pattern": "text('ok 1380', '0138000')",
        "by-chance": "text(1380, 1380000)",
        "describing": f"{describe} or announce('run') or text(1)",
        "described": "text(1)",
    }
    quick.write("codes.txt", "\n".join(codes.values()))
    code = "eval(open('codes.txt').readlines()[{{ n }}])"
    request = {"command": BARE, "tool": "run", "arguments": {"code": code}}
    quick.suite(
        target={"mcp": request, "jobs": 1},
        never_print=["sk-9f8e7d6c5b4a", {"matches": r"\b1\d{10}\b"}],
        checks=[{"contains": "1"}],
        cases=[{"id": name, "n": n} for n, name in enumerate(codes)],
    )
    outcome = quick.run()
    held = {name for name, case in outcome.cases.items() if "privacy" not in lost_gates(case)}
    assert held == {"by-chance", "describing"}
    assert not any(part in quick.stored_text() for part in ("c5b4a", "0138000", "Finds an"))


def test_a_server_that_died_between_calls_fails_no_case(call):
    pid = int(call("text(os.getpid())").stdout)
    os.kill(pid, signal.SIGKILL)
    # Until the signal arrives, it could still take the next request and die during that call.
    wait_until(lambda: not is_alive(pid))
    assert call("text(calls)").stdout == "1"


def test_a_server_without_the_old_handshake(call):
    assert call("text('new')", argv=[*BARE, "modern"]).stdout == "new"


def test_junk_and_notifications_join_stderr(call):
    note = "send(method='notifications/message', params={'level': 'info', 'data': 'noted'})"
    seen = call(f"print('banner\\n{{\"level\": 30}}') or {note} or text('fine')")
    assert (seen.stdout, seen.fault) == ("fine", None)
    assert all(word in seen.stderr for word in ("banner", '"level": 30', "noted"))
    seen = call("print('no line end', end='') or text('lost')", timeout=0.5)
    assert seen.fault == "timeout"
    assert "not an MCP message" in seen.error.english


def test_a_rejected_call_has_its_own_code(call):
    seen = call("{'error': {'code': -32602, 'message': 'bad date', 'data': {'at': 'from'}}}")
    assert (seen.exit_code, seen.stdout, seen.fault) == (2, "bad date", None)
    assert seen.other_content == '{"at": "from"}'


def test_the_text_can_be_the_output(call):
    code = "{'result': text(5)['result'] | {'structuredContent': {'result': 5}}}"
    seen = call(code, mcp={"output": "text"})
    assert (seen.stdout, seen.other_content) == ("5", '{"result": 5}')


@pytest.mark.parametrize(
    ("tool", "code", "fault"),
    [
        ("typed", "{'result': {'content': [], 'structuredContent': {'word': 1}}}", "crash"),
        ("run", "{'result': {'content': 'word'}}", "crash"),
        ("run", "text('word' * 30)", "overflow"),
        ("run", "os.write(2, b'word' * 30) and text(1)", "overflow"),
        ("run", "[print('word' * 9999) for _ in iter(int, 1)]", "overflow"),
    ],
)
def test_an_unfit_reply_is_a_fault_and_is_kept_for_never_print(call, tool, code, fault):
    seen = call(code, tool=tool, max_output=100)
    assert seen.fault == fault
    assert "word" in seen.stdout + seen.stderr
    assert "word" not in seen.error.english


def test_a_server_that_never_starts_is_tried_once(observe, project):
    argv = ("sh", "-c", "echo $$ >> pids; exec sleep 600")
    for _ in range(2):
        seen = observe("mcp", {"mcp": {"tool": "run"}, "startup": 0.3}, argv=argv)
        assert seen.fault == "not_started"
    pids = (project.root / "pids").read_text().split()
    assert len(pids) <= 1
    assert not any(map(is_alive, pids))


def test_ctrl_c_ends_a_call_with_its_server_and_its_thread(call, processes, project):
    threads, pid = threading.active_count(), call("text(os.getpid())").stdout
    os.mkfifo(fifo := project.root / "called")
    stopper = threading.Thread(target=lambda: (fifo.read_text(), processes.stop()))
    stopper.start()
    with pytest.raises(StoppedError):
        call("open('called', 'w').close() or input()", timeout=600)
    stopper.join()
    assert not is_alive(pid)
    assert threading.active_count() <= threads


def test_each_side_runs_its_own_server(quick, on_branch):
    quick.write("app/server.py", (HERE / "bare_server.py").read_text() + "\n")
    quick.write("app/word.txt", "old")
    code = "text(open(os.path.dirname(__file__) + '/word.txt').read() + os.environ['END'])"
    command = [sys.executable, "-S", str(quick.root / "app/server.py")]
    cases = [{"id": "a", "code": code, "expected": "old!", "gate": True}]
    bare_suite(quick, cases, {"env": {"END": "!"}}, command=command)
    on_branch()
    quick.write("app/word.txt", "new")
    outcome = quick.check()
    assert "regression_detected" in outcome.reasons
    assert outcome.cases["a"]["baseline"]["output"]["stdout"] == "old!"


@pytest.mark.parametrize(
    ("mcp", "checks", "code"),
    [
        ({"fresh": True}, [], 0),
        ({"output": "structured"}, [], 0),
        ({"output": "text"}, [], 1),
        ({}, [{"at": "exit_code", "max": 1}], 1),
    ],
)
def test_the_ratchet(quick, on_branch, mcp, checks, code):
    case = {"id": "a", "code": "text(1)", "expected": 1}
    bare_suite(quick, [case])
    on_branch()
    bare_suite(quick, [case | {"checks": checks}], **mcp)
    assert quick.check().code == code


@pytest.mark.parametrize("arguments", ["words", "{{ code }}", [1]])
def test_arguments_must_be_a_mapping(quick, arguments):
    bare_suite(quick, [{"code": "1", "expected": 1}], arguments=arguments)
    outcome = quick.hardgate("run")
    assert outcome.code == 2
    assert "mcp.arguments" in outcome.stderr


def test_a_missing_sdk_ends_the_run(quick, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    monkeypatch.delitem(sys.modules, "hardgate.targets.mcp.server", raising=False)
    bare_suite(quick, [{"code": "1", "expected": 1}])
    outcome = quick.hardgate("run")
    assert outcome.code == 2
    assert "its `mcp` extra" in outcome.stderr


def test_an_older_plugin_keeps_the_name(quick, monkeypatch, request):
    quick.write("site/older_mcp.py", "def echo(request, call):\n    return request\n")
    quick.write("site/older-1.dist-info/METADATA", "Name: older\nVersion: 1\n")
    quick.write(
        "site/older-1.dist-info/entry_points.txt", "[hardgate.targets]\nmcp = older_mcp:echo"
    )
    monkeypatch.syspath_prepend(quick.root / "site")
    for cached in (plugins._entry_points, plugins.load_plugin):
        cached.cache_clear()
        request.addfinalizer(cached.cache_clear)
    quick.suite(target={"mcp": {"url": "x"}}, cases=[{"id": "a", "expected": {"url": "x"}}])
    assert quick.run().statuses == {"a": "pass"}
