"""What Hardgate asks of real runners must not change, or block, a sound project."""

import pytest

from support.runners import JEST, NODE, NODE_TEST, PYTEST, VITEST


@pytest.mark.parametrize(("script", "head"), [(NODE, NODE_TEST), (JEST, "")], ids=["node", "jest"])
def test_programs_that_javascript_tests_start_get_no_options(quick, runner, script, head):
    test = """test("a", () => {
        require("child_process").execSync('[ -z "$NODE_OPTIONS$PYTEST_ADDOPTS" ]');
    });"""
    runner(script, {"a.test.js": head + test})
    assert list(quick.run().statuses.values()) == ["pass"]


def test_a_pytest_that_a_test_starts_keeps_its_settings(quick, runner):
    outer = """import subprocess, sys
def test_stops():
    done = subprocess.run([sys.executable, "-m", "pytest", "two.py"], capture_output=True)
    assert b" 1 failed in" in done.stdout
"""
    inner = "def test_a(): assert 0\ndef test_b(): assert 0\n"
    runner(PYTEST, {"test_a.py": outer, "two.py": inner, "pytest.ini": "[pytest]\naddopts = -x"})
    assert quick.run().statuses == {"test_a::test_stops": "pass"}


def test_so_does_each_pytest_that_runs_inside_a_test(quick, runner, tmp_path):
    outer = """def test_stops(pytester):
    pytester.makepyfile("def test_a(): assert 0\\ndef test_b(): assert 0")
    for _ in range(2):
        pytester.runpytest("-x").assert_outcomes(failed=1)
"""
    # With the default folder, it would first delete all that earlier runs of our tests left there.
    runner(f"{PYTEST} -p pytester --basetemp={tmp_path / 'inner'}", {"test_a.py": outer})
    assert quick.run().statuses == {"test_a::test_stops": "pass"}


def test_a_node_test_may_leave_the_file_system_mocked(quick, runner):
    test = """test("a", () => {
        const fail = () => { throw new Error("mocked"); };
        require("fs").lstatSync = process.binding("fs").unlink = fail;
    });"""
    runner(NODE, {"a.test.js": NODE_TEST + test})
    assert quick.run().statuses == {"test::a": "pass"}


def test_a_skipped_subtest_does_not_skip_its_test(quick, runner):
    tests = """import pytest, unittest
class Test(unittest.TestCase):
    def test_some(self):
        for n in range(2):
            with self.subTest(n):
                if n: self.skipTest("not here")
def test_all(subtests):
    with subtests.test(): pytest.skip()
def test_rest(subtests):
    with subtests.test(): pass
    pytest.skip()
"""
    runner(PYTEST, {"test_a.py": tests})
    assert list(quick.run().statuses.values()) == ["pass", "skipped", "skipped"]


def test_names_may_hold_the_trees_path_and_rows_may_be_added(quick, runner):
    tests = """import os, pytest
@pytest.mark.parametrize("file", [os.path.abspath("数据.json")], ids=str)
def test_file(file): pass
@pytest.mark.parametrize("row", %s)
def test_rows(row): pass
"""
    runner(PYTEST, {"test_a.py": tests % []})
    quick.commit()
    quick.write("test_a.py", tests % [1])
    done = quick.check()
    assert (done.code, next(iter(done.cases.values()))["change"]) == (0, "same")


@pytest.mark.parametrize(
    ("script", "mark"), [(JEST, "failing"), (VITEST, "fails")], ids=["jest", "vitest"]
)
def test_an_expected_failure_is_no_pass(quick, runner, script, mark):
    tests = f'test("a", () => {{}}); test.{mark}("b", () => expect(1).toBe(2));'
    runner(script, {"a.test.js": tests})
    assert list(quick.run().statuses.values()) == ["pass", "skipped"]
