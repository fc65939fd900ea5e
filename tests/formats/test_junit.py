"""Reports in the shapes that pytest 9, jest-junit 17, Vitest 3 to 5 and Node 20 to 26 write."""

from itertools import permutations
from xml.sax.saxutils import escape, quoteattr

import pytest

from hardgate.formats.junit import read_junit
from hardgate.formats.junit.ids import by_id
from hardgate.formats.source import Source
from support.junit import FAILURE, case, suite, suites


@pytest.fixture
def read(tmp_path):
    def read_it(report):
        (tmp_path / "r.xml").write_text(report, "utf-8")
        return by_id(read_junit(Source(tmp_path / "r.xml", "r.xml")))

    return read_it


def results(tests):
    return {name: test.result for name, test in tests.items()}


def stand_ins(tests):
    return {name: test.role for name, test in tests.items() if test.role != "test"}


def node(*children, fail, cancelled=0):
    totals = {"tests": 9, "pass": 1, "fail": fail, "cancelled": cancelled, "duration_ms": 659.7}
    return suites(*children, *(f"<!-- {name} {n} -->" for name, n in totals.items()))


def test_ids_depend_on_no_order_and_no_result(read):
    for hosts in permutations(["chromium", "webkit", "iPhone 12"]):
        marks = zip(hosts, ("", FAILURE, "<skipped/>"), strict=True)
        tests = read(suites(*(suite("a", case("t", m), hostname=host) for host, m in marks)))
        assert {name: test.scope.host for name, test in tests.items()} == {
            "c::t": "chromium",
            "c::t [in iPhone 12 > a]": "iPhone 12",
            "c::t [in webkit > a]": "webkit",
        }


@pytest.mark.parametrize("hosts", [("laptop", "laptop"), ("fv-az9-1", "3f909e363d82")])
def test_a_machine_is_no_part_of_an_id(read, hosts):
    both = (suite(name, case("t"), hostname=host) for name, host in zip("ab", hosts, strict=True))
    assert list(read(suites(*both))) == ["c::t", "c::t [in b]"]


def test_merged_pytest_runs_keep_their_namesakes(read):
    both = (suite("pytest", case("t"), hostname=host) for host in ("one", "another"))
    assert list(read(suites(*both))) == ["c::t", "c::t #2"]


def test_jest_files_without_a_name_are_ordered_by_their_first_test(read):
    files = [suite("undefined", case("a"), case("t")), suite("undefined", case("t", FAILURE))]
    for order in permutations(files):
        assert read(suites(*order, name="jest tests"))["c::t #2"].result == "failed"


def test_nameless_tests_have_ids(read):
    tests = read(suite("s", case(" ", classname=" "), case("", classname=""), case("")))
    assert list(tests) == ["(nameless)", "(nameless) #2", "c"]


@pytest.mark.parametrize("code", ["\x1b", "&#27;", "&#x1B;", "#x1B", "&amp;amp#27;", "\\u001b"])
def test_colour_codes_are_dropped(read, code):
    mark = f'<failure message="{code}[1;32mwanted{code}[0m 2">{code}[31mgot 3</failure>'
    assert read(suite("s", case("t", mark)))["c::t"].message == "wanted 2\ngot 3"


def test_a_todo_is_skipped(read):
    todo = case("t", '<skipped type="todo" message="true"/>' + FAILURE)
    assert results(read(node(todo, fail=0))) == {"c::t": "skipped"}
    jest = suite("s", case("a", time="0.002"), case("t", time="0"), tests=1)
    assert results(read(suites(jest, name="jest tests"))) == {"c::a": "passed", "c::t": "skipped"}
    marked = '<properties><property name="hardgate.status" value="todo"/></properties>'
    jest = suite("s", case("a", time="0"), case("t", marked, time="0"), tests=1)
    assert results(read(suites(jest, name="jest tests"))) == {"c::a": "passed", "c::t": "skipped"}


NODE_CAUSE = "[Error [ERR_TEST_FAILURE]: x] {{\n  code: 'ERR_TEST_FAILURE',\n  cause: {}: x\n}}"


@pytest.mark.parametrize(
    ("message", "kind", "detail", "crash"),
    [
        ("assert 1 == 2", "", "t.py:3: AssertionError", None),
        ("AssertionError: FileNotFoundError: x", "", "", None),
        ("Failed: DID NOT RAISE OSError", "", "t.py:3: Failed", None),
        ("FileNotFoundError: 'x'", "", "t.py:3: FileNotFoundError", "FileNotFoundError: 'x'"),
        ("app.DoesNotExist: no", "", "t.py:3: DoesNotExist", "app.DoesNotExist: no"),
        ("", "", "Error: expect(received).not.toThrow()\nError: ENOENT", None),
        ("", "", "Error: wanted 1\n    at x", None),
        ("", "", "TestingLibraryElementError: Unable to find", None),
        ("", "", "Error: ENOENT: no such file\n    at x", "Error: ENOENT: no such file"),
        ("", "", "Error: Cannot find module './x'", "Error: Cannot find module './x'"),
        ("expected 'ENOENT' to be 1", "AssertionError", "", None),
        ("x is null", "TypeError", "", "TypeError: x is null"),
        ("x", "testCodeFailure", NODE_CAUSE.format("AssertionError [ERR_ASSERTION]"), None),
        ("x", "testCodeFailure", NODE_CAUSE.format("TypeError [Error]"), "TypeError: x"),
        ("ENOENT: no file", "testCodeFailure", NODE_CAUSE.format("Error"), "ENOENT: no file"),
        ("was cancelled", "cancelledByParent", "", "was cancelled"),
        ("expected: <1>", "org.opentest4j.AssertionFailedError", "", None),
        ("", "", "", None),
    ],
)
def test_a_crash_is_told_from_an_assertion(read, message, kind, detail, crash):
    mark = f'<failure message={quoteattr(message)} type="{kind}">{escape(detail)}</failure>'
    test = read(suite("s", case("t", mark)))["c::t"]
    assert (test.result, test.crash) == ("failed", crash)


def test_an_assertion_that_failed_stays_known_beside_a_teardown_error(read):
    error = case("t", '<error message="failed on teardown"/>')
    assert read(suite("pytest", error))["c::t"].crash == "failed on teardown"
    test = read(suite("pytest", case("t", FAILURE), error))["c::t"]
    assert (test.result, test.crash) == ("error", None)


def jest_file(mark):
    return case("b.test.js", mark, classname="Test suite failed to run")


@pytest.mark.parametrize(
    "report",
    [
        suite(
            "mine", case("t", '<error message="collection failure">import x\nE   No x</error>'),
            errors=2,
        ),
        suite(
            "b.test.js",
            jest_file("<error>  ● Test suite failed to run\n\n    No x\n</error>"),
            jest_file('<failure>{"code":"MODULE_NOT_FOUND"}</failure>'),
        ),
        suite("b.test.ts", case("b.test.ts", '<failure message="No x" type="Error"/>')),
        node(case("b.js", '<failure message="No x">{ exitCode: 1 }</failure>'), fail=1),
        suite("s", '<error message="No x"/>'),
    ],
    ids=["pytest", "jest", "vitest", "node", "suite"],
)  # fmt: skip
def test_a_file_that_did_not_load_is_one_entry_with_its_cause(read, report):
    assert [(test.role, test.crash) for test in read(report).values()] == [("unloaded", "No x")]


def test_a_run_that_pytest_left_is_no_nameless_pass(read):
    assert stand_ins(read(suite("pytest", '<testcase time="0"/>'))) == {"(nameless)": "unloaded"}


def test_vitest_lists_as_skipped_the_tests_that_a_hook_stopped(read):
    tests = [case("d > t", "<skipped/>"), case("u", "<skipped/>"), case("d", FAILURE)]
    found = read(suites(suite("a.test.js", *tests), name="vitest tests"))
    assert results(found) == {"c::d > t": "error", "c::u": "skipped", "c::d": "failed"}
    assert stand_ins(found) == {"c::d": "hook"}


PARENT, OLD = suite("parent", case("child")), case("old", FAILURE)


@pytest.mark.parametrize(
    ("report", "found"),
    [
        (suite("s", OLD, case("t"), failures=2), ["unshown"]),
        (suites(suite("s", OLD, failures=1), failures=1, errors=1), ["unshown"]),
        (suite("s", OLD, tests=3), ["unloaded"]),
        (node(PARENT, OLD, fail=2), ["unshown"]),
        (node(PARENT, OLD, fail=1, cancelled=1), ["unshown"]),
        (node(PARENT, OLD, fail=1), []),
        (node(suite("parent", OLD, failures=1), fail=2), []),
        (node(suite("describe", OLD, failures=1), fail=1), []),
        (suite("s", case("t", FAILURE * 2), failures=2), []),
        (suite("s", case("t", status="failed"), failures=1), []),
        (suite("s", case("t"), tests=3, skipped=2), []),
        (suite("pytest", case("with subtests"), tests=4), []),
        (suites(suite("mine", case("with subtests"), tests=4), name="pytest tests"), []),
        (suites(suite("a", case("matched"), tests=3), name="Mocha Tests", tests=3), []),
    ],
    ids=range(14),
)
def test_totals_are_held_against_the_tests(read, report, found):
    assert list(stand_ins(read(report)).values()) == found


def test_all_that_was_captured_reaches_a_test_that_ran(read):
    def out(text, stream="out"):
        return f"<system-{stream}>{text}</system-{stream}>"

    tests = [case("a", "<skipped/>" + out("1")), case("b", out("2", "err")), out("3")]
    report = node(suite("s", *tests), suite("empty", case("z", "<skipped/>"), out("4")), fail=0)
    found = read(report.replace("<!--", "<!-- said 5 times --><!--", 1))
    assert found["c::b"].captured.split("\n") == ["2", "3", "1", "said 5 times", "4"]
