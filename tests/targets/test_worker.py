import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hardgate.model.errors import StoppedError

WORKER = """
    import json, os, signal, subprocess, sys, time

    def say(text):
        os.write(1, text.encode() + b"\\n")

    def wait_for(name):
        while not os.path.exists(name):
            time.sleep(0.005)

    for line in sys.stdin.buffer:
        request = json.loads(line)
        given = request["input"]
        reply = {"output": {"pid": os.getpid(), **request}}
        if isinstance(given, dict) and "reply" in given:
            reply = given["reply"]
        steps = given if isinstance(given, dict) else {}
        exec(steps.get("before", ""))
        sys.stdout.buffer.write(json.dumps(reply).encode() + b"\\n")
        sys.stdout.flush()
        exec(steps.get("after", ""))
    open("said-goodbye", "w").close()
"""


@pytest.fixture
def ask(observe, project):
    project.write("worker.py", WORKER)

    def ask_worker(given=None, **call):
        argv = (sys.executable, "-S", "worker.py")
        return observe("worker", {"input": given}, argv=argv, **call)

    return ask_worker


def pid(observation):
    assert observation.fault is None, observation
    return json.loads(observation.stdout)["pid"]


def is_alive(number):
    try:
        os.kill(number, 0)
    except ProcessLookupError:
        return False
    return True


def wait_for(path):
    while not path.exists():
        time.sleep(0.005)


def test_one_worker_answers_every_case_and_ends_by_itself(ask, observe, project):
    inputs = ["成績\u2028\n", {"a": [1, None]}, "\udc00", "x" * 1_000_000]
    seen = [ask(given, case_id=f"第{n}") for n, given in enumerate(inputs)]
    assert [json.loads(it.stdout)["input"] for it in seen] == inputs
    assert json.loads(seen[1].stdout)["id"] == "第1"
    assert len(set(map(pid, seen))) == 1
    observe.targets["worker"].close()
    assert (project.root / "said-goodbye").exists()


@pytest.mark.parametrize(
    ("output", "text", "structured"),
    [("1", "1", False), (1, "1", True), (None, "null", True), (["是"], '["是"]', True)],
)
def test_text_and_values_are_told_apart(ask, output, text, structured):
    seen = ask({"reply": {"output": output, "error": None}})
    assert (seen.stdout, seen.structured, seen.fault) == (text, structured, None)


@pytest.mark.parametrize(
    ("given", "fault", "words"),
    [
        ({"before": "sys.exit(3)"}, "crash", "exited with code 3"),
        ({"before": "sys.exit(0)"}, "crash", "exited with code 0"),
        ({"before": "os.kill(os.getpid(), signal.SIGKILL)"}, "crash", "SIGKILL"),
        ({"before": "subprocess.Popen(['sleep', '600']); os._exit(4)"}, "crash", "code 4"),
        ({"before": "time.sleep(600)"}, "timeout", "timed out after 0.5 s"),
        ({"before": "say('Loading')"}, "crash", "not JSON"),
        ({"before": "say('[' * 50000)"}, "crash", "not JSON"),
        ({"before": "say('{\"output\": NaN}')"}, "crash", "not JSON"),
        ({"before": 'say(\'{"level": "info"}\')'}, "crash", "neither `output` nor `error`"),
        ({"before": 'say(\'{"output": 1}\\n{"output": 2}\')'}, "crash", "more than one line"),
        ({"reply": {"id": "other", "output": 1}}, "crash", "another case"),
        ({"before": "while 1: os.write(1, b'y' * 999)"}, "overflow", "100,000 bytes"),
        ({"before": "while 1: os.write(2, b'y' * 999)"}, "overflow", "100,000 bytes"),
    ],
)
def test_a_broken_worker_costs_one_case(ask, given, fault, words):
    first = pid(ask())
    broken = ask(given, timeout=0.5 if fault == "timeout" else 60, max_output=100_000)
    assert broken.fault == fault
    assert words in str(broken.error)
    after = ask("next")
    assert json.loads(after.stdout)["input"] == "next"
    assert pid(after) != first
    assert not is_alive(first)


def test_a_late_extra_line_is_not_the_next_answer_and_is_not_lost(ask, project):
    late = "wait_for('go'); say('{\"output\": \"stale\"}'); open('said', 'w').close()"
    ask({"after": late})
    project.write("go", "")
    wait_for(project.root / "said")
    seen = ask("next")
    assert json.loads(seen.stdout)["input"] == "next"
    assert "stale" in seen.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="asks a pipe what is unread")
def test_a_worker_that_ends_after_answering_costs_no_case(ask):
    assert len({pid(ask({"after": "time.sleep(0.02); os._exit(0)"})) for _ in range(3)}) == 3


def test_stderr_belongs_to_its_case_and_blank_lines_are_free(ask):
    first = ask({"before": "os.write(2, b'x' * 200000); say('')"})
    second = ask()
    assert (len(first.stderr), second.stderr) == (200_000, "")
    assert pid(first) == pid(second)


@pytest.mark.parametrize(
    ("reply", "fault", "error"),
    [
        ({"error": "壞了", "output": "fine"}, "crash", "壞了"),
        ({"error": "rate limit", "unavailable": True}, "unavailable", "rate limit"),
        ({"output": "", "usage": {"cost": -1}}, "unavailable", "`usage.cost` is not a number"),
        ({"output": "", "trace": 7}, "unavailable", "`trace` is unreadable"),
    ],
)
def test_a_reported_error_keeps_the_worker(ask, reply, fault, error):
    first, seen = pid(ask()), ask({"reply": reply})
    assert seen.fault == fault
    assert str(seen.error).startswith(error)
    assert pid(ask()) == first


@pytest.mark.parametrize(
    ("usage", "tokens", "cost"),
    [
        ({"input_tokens": 3, "output_tokens": 4, "cost": 0.5}, 7, 0.5),
        ({"prompt_tokens": 3, "completion_tokens": 4, "total_tokens": 20}, 20, None),
        ({"tokens": 0}, 0, None),
        ({"input_tokens": 3}, None, None),
    ],
)
def test_usage(ask, usage, tokens, cost):
    seen = ask({"reply": {"output": "", "usage": usage}})
    assert (seen.tokens, seen.cost) == (tokens, cost)


def test_a_trace_is_read(ask):
    trace = [{"name": "search", "arguments": {"q": "票"}}]
    [tool] = ask({"reply": {"output": "", "trace": trace}}).trace.tools
    assert (tool.name, tool.arguments) == ("search", {"q": "票"})


def test_another_environment_replaces_the_worker(ask):
    first, second = pid(ask(env={"A": "1"})), pid(ask(env={"A": "2"}))
    assert (is_alive(first), is_alive(second)) == (False, True)


def test_parallel_cases_keep_their_own_answers(ask):
    with ThreadPoolExecutor(3) as pool:
        seen = list(pool.map(ask, range(600)))
    assert [json.loads(it.stdout)["input"] for it in seen] == list(range(600))
    assert len(set(map(pid, seen))) <= 3


def test_startup_is_allowed_to_the_first_case_alone(observe):
    argv = ("sh", "-c", "sleep 0.3; read line; echo '{\"output\": 1}'; read line; sleep 5")
    seen = [observe("worker", {"startup": 60}, argv=argv, timeout=0.1) for _ in range(2)]
    assert [it.fault for it in seen] == [None, "timeout"]


def test_a_worker_that_never_reads_a_long_request_times_out(observe):
    seen = observe("worker", {"input": "x" * 1_000_000}, argv=("sleep", "600"), timeout=0.1)
    assert seen.fault == "timeout"


def test_a_missing_worker_is_named(observe):
    seen = observe("worker", {}, argv=("./nothing",))
    assert (seen.fault, str(seen.error)) == ("not_started", "`./nothing` was not found")


def test_an_interrupted_case_has_no_result(ask, processes):
    ask()
    threading.Timer(0.1, processes.stop).start()
    with pytest.raises(StoppedError):
        ask({"before": "time.sleep(600)"})
