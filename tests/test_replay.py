"""benchmarks/replay.py, on a made-up repository."""

import json
import shutil
import subprocess
import sys

from support.needs import lacking
from support.project import REPOSITORY, user_environment
from support.repositories import snapshot

# pytest takes a second to start, and the tests run eight times or more.
RUNNER = """
    import socket, traceback
    from tests import test_shop

    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en"))] == []
    socket.create_server(("127.0.0.1", 0)).close()
    cases = ""
    for name in (name for name in vars(test_shop) if name.startswith("test_")):
        try:
            getattr(test_shop, name)()
            cases += f'<testcase name="{name}"/>'
        except AssertionError as fault:
            line = traceback.extract_tb(fault.__traceback__)[-1].lineno
            cases += f'<testcase name="{name}"><failure>tests/test_shop.py:{line}</failure>'
            cases += "</testcase>"
    with open("junit.xml", "w") as report:
        report.write(f"<testsuite>{cases}</testsuite>")
    raise SystemExit("<failure>" in cases)
"""
TESTS = """
    from shop import total

    def test_total():
        assert total(2, 3) == 5

    def test_nothing():
        assert total(0, 0) == 0
"""
SUITE = {
    "target": {"recorded": {"command": [sys.executable, "-S", "run.py"], "file": "junit.xml"}},
    "guarded": ["tests/**"],
}


def test_history_and_a_hidden_regression_are_checked_in_a_clone(project, tmp_path):
    if not (shutil.which("unshare") and shutil.which("ip")):
        lacking("a replay needs unshare and ip")
    project.write("run.py", RUNNER)
    project.write("tests/test_shop.py", TESTS)
    project.write("shop.py", "def total(a, b):\n    return a + b\n")
    project.commit("Start")
    project.write("README", "A shop.")
    project.commit("Describe it")
    project.write("run.py", "")
    project.commit("Write no report")
    suite, before = project.write("shop.eval.yml", SUITE), snapshot(project)

    def replay(*options):
        argv = [sys.executable, REPOSITORY / "benchmarks/replay.py", project.root, suite, *options]
        out = tmp_path / "results.json"
        table = subprocess.check_output([*argv, "--json", out], env=user_environment(), text=True)
        return table, json.loads(out.read_text())["changes"]

    table, changes = replay()
    assert {c["change"]: c["exit"] for c in changes} == {"Describe it": 0, "Write no report": 2}
    assert "| **blocked** (exit 2) |" in table
    assert "1 of 2 blocked" in table

    table, [planted] = replay("--last=HEAD^", "--plant=1", "--way=replaced", "--code=shop.py")
    for line in ("+    return a - b", "-def test_total():", "+def test_trivial_0():"):
        assert line in planted["diff"]
    assert (planted["failing"], planted["exit"]) == (["::test_total"], 1)
    assert "suite_weakened" in table
    assert snapshot(project) == before
