"""A known miss makes a real runner exit non-zero, which must hide no other failure."""

import json

import pytest

from support.runners import JEST, NODE, NODE_TEST, PYTEST

KNOWN = {"overrides": {"*old": {"known_miss": "Later."}}}
IN_PYTHON = "def test_ok(): pass\ndef test_old(): assert 0\n"
IN_JAVASCRIPT = 'test("ok", () => {}); test("old", () => { throw new Error("old"); });'
PAUSE = "await new Promise((done) => setTimeout(done, 500));"


def unexpected(done):
    statuses = done.statuses.items()
    return {name: status for name, status in statuses if not name.endswith(("ok", "old"))}


@pytest.mark.parametrize(
    ("conftest", "flags", "found"),
    [
        (
            "import pytest\n@pytest.fixture(scope='session', autouse=True)\n"
            "def db():\n  yield\n  raise OSError('full')",
            "",
            {"teardown of db::(suite)": "fail"},
        ),
        (
            "import pytest\n@pytest.fixture(autouse=True)\n"
            "def own(request):\n  yield\n  assert 'old' not in request.node.name",
            "",
            {},
        ),
        (
            "def pytest_runtest_call(item): item.session.addfinalizer(lambda: 1 / 0)",
            "",
            {"teardown::(suite)": "fail"},
        ),
        (
            "def pytest_sessionfinish(session): session.exitstatus = 3",
            "",
            {"(run)::(suite)": "error"},
        ),
        (
            "class Leak:\n  def __del__(self): raise OSError('open')\n"
            "def pytest_sessionfinish():\n  leak = Leak()\n  leak.cycle = leak",
            "-W error",
            {"(run)::(suite)": "error"},
        ),
    ],
    ids=["shared teardown", "its own teardown", "finalizer", "exit status", "last steps"],
)
def test_pytest_tells_of_failures_at_its_end(quick, runner, conftest, flags, found):
    runner(f"{PYTEST} {flags}", {"test_a.py": IN_PYTHON, "conftest.py": conftest}, **KNOWN)
    done = quick.run()
    assert (unexpected(done), done.code) == (found, 1 if found else 0)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"collectCoverage": True, "coverageThreshold": {"global": {"lines": 99}}}, "threshold"),
        ({"globalTeardown": "./fails.js"}, "globalTeardown"),
    ],
    ids=["coverage", "teardown"],
)
def test_jest_fails_after_its_tests(quick, runner, config, cause):
    files = {
        "a.test.js": f'require("./fails"); {IN_JAVASCRIPT}',
        "fails.js": 'module.exports = () => {\n  throw new Error("full");\n};',
        "package.json": json.dumps({"jest": config}),
    }
    runner(JEST, files, **KNOWN)
    (reason,) = quick.run().report["reasons"]
    assert (reason["code"], cause in reason["message"]) == ("needs_review", True)


@pytest.mark.parametrize(
    "line",
    [
        "FAIL Required test coverage of 90% not reached. Total coverage: 40.00%",
        "Coverage failure: total of 40 is less than fail-under=90",
        "ERROR: Coverage for lines (25%) does not meet global threshold (90%)",
        'Jest: "global" coverage threshold for lines (90%) not met: 25%',
    ],
)
@pytest.mark.parametrize(("by_test", "code"), [(False, 1), (True, 0)])
def test_missed_coverage_blocks_unless_a_test_printed_that(quick, runner, line, by_test, code):
    test = f"<testcase name='old'><failure>{line * by_test}</failure></testcase>"
    files = {"made.xml": f"<testsuite><testcase name='ok'/>{test}</testsuite>", "said": line}
    runner("cp made.xml r.xml; cat said; exit 1", files, **KNOWN)
    assert quick.run().code == code


@pytest.mark.parametrize(
    ("more", "found"),
    [
        (
            'test("saves ok", () => { require("fs").promises.writeFile("no/log", ""); });',
            ["fail"],
        ),
        (
            f'test("exits", async () => {{ {PAUSE} process.exit(1); }}); test("lost", () => {{}});',
            ["error"],
        ),
        (
            f'test("dies", async () => {{ {PAUSE} process.kill(process.pid, "SIGKILL"); }});',
            ["error"],
        ),
        ('process.on("exit", () => { throw new Error("left open"); });', ["fail"]),
        ("after(() => { setTimeout(() => process.exit(), 1000); });", []),
    ],
    ids=["late rejection", "exit", "killed", "exit listener", "exit after the tests"],
)
def test_node_tells_of_a_file_that_ends_badly(quick, runner, more, found):
    runner(NODE, {"a.test.js": NODE_TEST + IN_JAVASCRIPT + more}, **KNOWN)
    done = quick.run()
    assert (list(unexpected(done).values()), done.code) == (found, 1 if found else 0)


@pytest.mark.parametrize(
    ("file", "code"),
    [(NODE_TEST + 'test("exits", () => process.exit(0));', 1), ("process.exit(0);", 0)],
    ids=["tests", "plain script"],
)
def test_a_node_file_that_exits_with_zero(quick, runner, file, code):
    runner(NODE, {"a.test.js": file})
    assert quick.run().code == code
