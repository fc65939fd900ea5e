"""What real test runners leave out of their reports must not hide behind a tolerated failure."""

import json

import pytest

from support.runners import JEST, NODE, NODE_TEST, PYTEST, VITEST

SECRET = "made-up-5150"
TOLERANT = {"thresholds": {"pass_rate": 0.1}}
NO_DROP = {"thresholds": {"pass_rate": {"min": 0.1, "max_drop": 0}}}


def leaking(done):
    return {name for name, case in done.cases.items() if case["gates"].get("privacy") is False}


@pytest.mark.parametrize("script", [NODE, "node --test --test-reporter junit > r.xml"])
def test_node_tells_of_parents_hooks_and_files(quick, runner, script):
    tests = """
        const assert = require("node:assert");
        describe("tolerated", () => { test("old", () => assert.fail()); });
        test("parent", async (t) => { await t.test("child", () => {}); assert.equal(1, 2); });
        describe("hooked", () => { after(() => assert.fail()); test("fine", () => {}); });
        describe("throws", () => { require("./absent"); });
        """
    files = {"a.test.js": NODE_TEST + tests, "b.test.js": 'require("./generated");'}
    runner(script, files, **TOLERANT)
    done = quick.run()
    names = ("parent::(suite)", "hooked::(suite)", "test::throws", "test::b.test.js")
    assert [done.statuses[name] for name in names] == ["fail", "fail", "error", "error"]
    assert "Cannot find module './generated'" in str(done.report["reasons"])


def test_a_runner_that_a_test_starts_is_left_alone(quick, runner):
    inner = 'test("p", async (t) => { await t.test("c", () => {}); throw new Error("meant"); });'
    outer = """test("outer", () => {
        const { NODE_TEST_CONTEXT, ...env } = process.env;
        const words = ["--test", "--test-reporter=junit", "inner.js"];
        const { status } = require("child_process").spawnSync("node", words, { env });
        require("assert").equal(status, 1);
    });"""
    runner(NODE, {"a.test.js": NODE_TEST + outer, "inner.js": NODE_TEST + inner})
    assert quick.run().statuses == {"test::outer": "pass"}


def test_an_unhandled_error_in_vitest_is_a_regression(quick, runner):
    tests = """
        test("old", () => expect(1).toBe(2));
        test("sends", async () => { %s; await new Promise((done) => setTimeout(done, 20)); });
        """
    runner(VITEST, {"a.test.js": tests % ""}, **NO_DROP)
    quick.commit()
    quick.write("a.test.js", tests % 'Promise.reject(new Error("lost"))')
    done = quick.check()
    assert done.reasons == {"threshold_breached"}
    assert done.cases["vitest unhandled errors::Unhandled Rejection: lost"]["change"] == "regressed"


@pytest.mark.parametrize(
    ("script", "config"),
    [(f"{JEST} -i", {"jest": {"bail": 1}}), (f"{VITEST} --bail 1 --no-file-parallelism", {})],
    ids=["jest", "vitest"],
)
def test_a_javascript_runner_does_not_stop_at_a_failure(quick, runner, script, config):
    files = {f"{name}.test.js": f'test("{name}", () => expect(1).toBe(2));' for name in "ab"}
    runner(script, {**files, "package.json": json.dumps(config)}, **TOLERANT)
    assert list(quick.run().statuses.values()) == ["fail", "fail"]


TWO_FAILURES = {"test_a.py": "def test_a(): assert 0\ndef test_b(): assert 0\n"}


OWN_PATH = f"PYTHONPATH=. {PYTEST}"
"""This pytest does not find Hardgate's plug-in."""


@pytest.mark.parametrize("script", [f"{PYTEST} -x", OWN_PATH], ids=["flag", "setting"])
def test_pytest_does_not_stop_at_a_failure(quick, runner, script):
    runner(script, {**TWO_FAILURES, "pytest.ini": "[pytest]\naddopts = -x\n"}, **TOLERANT)
    assert list(quick.run().statuses.values()) == ["fail", "fail"]


@pytest.mark.parametrize("flags", ["-x", "-x -qq --color=yes"])
def test_pytest_that_stopped_early_cannot_pass(quick, runner, flags):
    runner(f"{OWN_PATH} {flags}", TWO_FAILURES, overrides={"*test_a": {"known_miss": "Later."}})
    (reason,) = quick.run().report["reasons"]
    assert (reason["code"], "stopping after 1 fail" in reason["message"]) == ("needs_review", True)


def test_a_stop_that_a_test_printed_is_not_the_runners(quick, runner):
    ending = r"!!!! stopping after 1 failures !!!!\n1 failed in 0.01s"
    test = f'def test_a():\n    print("{ending}")\n    assert 0\n'
    runner(PYTEST, {"test_a.py": test}, overrides={"*test_a": {"known_miss": "Later."}})
    assert quick.run().code == 0


PRINTS_IN_PYTHON = {"test_a.py": f"def test_a(): print('{SECRET}')\ndef test_b(): pass\n"}
IN_A_SUBTEST = f"def test_a(subtests):\n  with subtests.test(): print('{SECRET}')"
PRINTS = f'test("a", () => console.log("{SECRET}")); test("b", () => {{}});'


@pytest.mark.parametrize(
    ("script", "files", "blamed"),
    [
        (PYTEST, PRINTS_IN_PYTHON, 1),
        (f"{PYTEST} -s", PRINTS_IN_PYTHON, 2),
        (NODE, {"a.test.js": NODE_TEST + PRINTS}, 2),
        (JEST.replace("--reporters=default", "--verbose=false"), {"a.test.js": PRINTS}, 2),
        (PYTEST, {"test_a.py": f"print('{SECRET}')\ndef test_a(): pass"}, 1),
        (PYTEST, {"test_a.py": IN_A_SUBTEST}, 1),
        (VITEST, {"a.test.js": f'console.log("{SECRET}"); test("a", () => {{}});'}, 1),
    ],
    ids=["pytest", "pytest -s", "node", "jest", "import", "subtest", "vitest"],
)
def test_never_print_sees_what_a_test_prints(quick, runner, script, files, blamed):
    runner(script, files, never_print=[SECRET])
    assert len(leaking(quick.run())) == blamed
    assert SECRET not in quick.stored_text()


def test_a_secret_in_a_tests_name_or_source_is_no_leak(quick, runner):
    tests = f"""
        describe("cards", () => test("masks {SECRET}", () => {{}}));
        test("old", () => {{ const card = "{SECRET}";
          expect(card.length).toBe(0); }});
        """
    runner(f"{JEST} --verbose", {"a.test.js": tests}, never_print=[SECRET], **TOLERANT)
    assert quick.run().code == 0


@pytest.mark.parametrize(("flags", "code"), [("", 1), ("-o junit_logging=all", 0)])
def test_never_print_needs_pytests_output_behind_a_clean_environment(quick, runner, flags, code):
    runner(f"env -i {PYTEST} {flags}", {"test_a.py": "def test_a(): pass"}, never_print=[SECRET])
    done = quick.run()
    assert (done.code, "junit_logging=all" in str(done.report["reasons"])) == (code, bool(code))


def test_source_that_pytest_quotes_is_no_leak(quick, runner):
    tests = f"""import warnings
def log_in(key): warnings.warn("old", stacklevel=2)
def test_warns():
    log_in("{SECRET}")
def test_old():
    size = len("{SECRET}")
    assert size == 0
def test_shows():
    assert "{SECRET}".lower() == "x"
"""
    runner(PYTEST, {"test_a.py": tests}, never_print=[SECRET], **TOLERANT)
    assert leaking(quick.run()) == {"test_a::test_shows"}
    assert SECRET not in quick.stored_text()


@pytest.mark.parametrize(("second", "blamed"), [("fine", {"a", "b"}), (SECRET, {"b"})])
def test_never_print_sees_what_a_recording_command_prints(quick, second, blamed):
    quick.write("rows.csv", f"id,output\na,fine\nb,{second}\n")
    script = f"cp rows.csv out.csv; echo 'using {SECRET}' >&2"
    recorded = {"file": "out.csv", "command": ["sh", "-c", script]}
    quick.suite(
        target={"recorded": recorded}, never_print=[SECRET], checks=[{"length": {"min": 1}}]
    )
    assert leaking(quick.run()) == blamed
    assert SECRET not in quick.stored_text()
