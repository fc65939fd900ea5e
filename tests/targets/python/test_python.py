import json
import os
import sys

import pytest

ASCII = {"LC_ALL": "C", "PATH": os.defpath}
APP = """
    import asyncio, dataclasses, datetime, os, subprocess, sys

    print("loading")
    with open("loads", "a") as loads:
        loads.write("x")

    @dataclasses.dataclass
    class Hit:
        day: datetime.date

    class Throttled(Exception):
        unavailable = True

    def throw(error):
        raise error

    def evaluate(code):
        return eval(code)

    async def loop(_):
        await asyncio.sleep(0)
        running = asyncio.get_running_loop()
        running.calls = getattr(running, "calls", 0) + 1
        return running.calls
"""


@pytest.fixture
def call(observe, project):
    project.write("app.py", APP)

    def call_function(given, function="app:evaluate", startup=60, **call):
        settings = {"python": function, "input": given, "startup": startup}
        return observe("python", settings, argv=(sys.executable,), **call)

    return call_function


def test_prints_and_reads_cannot_break_the_protocol(call, project):
    noisy = "[print('{\"output\": 1}', end=''), os.write(1, b'C'), os.system('echo child; cat')]"
    first, second = call(f"{noisy} and sys.stdin.read() + '好'", env=ASCII), call("2")
    assert (first.stdout, first.structured, second.stdout) == ("好", False, "2")
    assert all(text in first.stderr for text in ("loading", '{"output": 1}', "C", "child"))
    assert not list(project.root.rglob("__pycache__"))


def test_exceptions_fail_a_case_and_the_module_loads_once(call, project):
    expected = {
        "1 / 0": ("crash", "ZeroDivisionError: division by zero"),
        "sys.exit(0)": ("crash", "SystemExit: 0"),
        "throw(Throttled())": ("unavailable", "Throttled"),
        "{1}": ("crash", "TypeError: the function returned a set, which is not JSON"),
        "1": (None, None),
    }
    seen = {code: call(code) for code in expected}
    assert {code: (it.fault, it.error and str(it.error)) for code, it in seen.items()} == expected
    assert 'app.py", line' in seen["1 / 0"].stderr
    assert "host.py" not in seen["1 / 0"].stderr
    assert call("float('nan')").fault == "crash"
    assert (project.root / "loads").read_text() == "x"


def test_returned_values(call):
    assert call("[Hit(datetime.date(2026, 9, 30))]").stdout == '[{"day": "2026-09-30"}]'
    assert json.loads(call("{'output': 'a'}").stdout) == {"output": "a"}
    seen = call("{'output': 'a', 'usage': {'tokens': 5}}")
    assert (seen.stdout, seen.tokens) == ("a", 5)


def test_a_hard_exit_costs_one_case(call):
    assert [call(code).fault for code in ("os._exit(1)", "1")] == ["crash", None]


def test_async_functions_share_one_loop(call):
    assert [call(None, "app:loop").stdout for _ in range(2)] == ["1", "2"]


@pytest.mark.parametrize(
    ("reference", "found"),
    [
        ("both:name", "evals"),
        ("top:name", "top"),
        ("package.deep:Class.name", "src"),
        ("../tools/script.py:name", "file"),
        ("host:name", "not ours"),
    ],
)
def test_where_modules_are_found(call, project, reference, found):
    for path, name in {
        "evals/both.py": "evals",
        "both.py": "root",
        "top.py": "top",
        "src/package/deep.py": "src",
        "tools/script.py": "file",
        "host.py": "not ours",
    }.items():
        project.write(path, f"name = lambda _: {name!r}\nclass Class: name = name")
    assert call(None, reference, cwd=project.root / "evals").stdout == found


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("nothing:f", "No module named 'nothing'"),
        ("app:evalute", "has no attribute 'evalute'"),
        ("app:os", "`os` is not a function"),
        ("app", "`module:function`"),
    ],
)
def test_a_function_that_does_not_load_is_tried_once(call, project, reference, words):
    for seen in (call(None, reference), call(None, reference)):
        assert seen.fault == "not_started"
        assert words in str(seen.error)
    loads = project.root / "loads"
    assert not loads.exists() or loads.read_text() == "x"


def test_loading_has_its_own_limit(call, project):
    project.write("slow.py", "import time; time.sleep(1.2); f = str")
    assert "timed out" in str(call(1, "slow:f", startup=0.2, env={"PATH": os.defpath}).error)
    assert call(1, "slow:f", timeout=1).stdout == "1"
