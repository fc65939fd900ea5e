"""What `run` and `check` make of JUnit reports."""

import pytest

from support.junit import FAILURE, case, suite, suites

TOLERANT = {"thresholds": {"pass_rate": 0.1}}
NO_DROP = {"thresholds": {"pass_rate": {"min": 0.1, "max_drop": 0}}}
UNLOADED = case("test_b", '<error message="collection failure">E   No module gen</error>', "")


@pytest.fixture
def change(quick):
    """Commits a report, and checks another against it."""

    def check(before, after, *, stored=False, **keys):
        quick.suite(target={"recorded": "r.xml"}, **keys)
        quick.write("r.xml", before)
        quick.write(".gitignore", "first")
        quick.commit()
        if stored:
            quick.run("--out", "first")
            assert quick.hardgate("publish", "first").code == 0
        quick.write("r.xml", after)
        return quick.check()

    return check


def browsers(**marks):
    return suites(*(suite("s", case("t", mark), hostname=host) for host, mark in marks.items()))


def changes(done):
    return {name: each["change"] for name, each in done.cases.items()}


@pytest.mark.parametrize("stored", [False, True])
def test_a_new_namesake_removes_nothing_and_hides_no_regression(change, stored):
    done = change(browsers(webkit=""), browsers(webkit=FAILURE, edge=""), stored=stored, **NO_DROP)
    assert done.reasons == {"threshold_breached"}
    assert changes(done) == {"c::t": None, "c::t [in webkit > s]": "regressed"}


def test_the_namesake_that_was_removed_is_named(change):
    done = change(browsers(edge="", webkit=""), browsers(webkit="", opera=""))
    assert [(r["code"], r["case"]) for r in done.report["reasons"]] == [
        ("suite_weakened", "c::t [in edge > s]")
    ]


def test_other_machines_and_another_order_change_nothing(change):
    def report(*pairs):
        return suites(*(suite(n, case("t", FAILURE * (n == "b")), hostname=h) for n, h in pairs))

    before, after = report(("a", "ci-1"), ("b", "ci-2")), report(("b", "ci-0"), ("a", "ci-9"))
    assert changes(change(before, after, **NO_DROP)) == {"c::t": "same", "c::t [in b]": "same"}


@pytest.mark.parametrize(
    ("override", "code"), [("gate", "hard_gate_failed"), ("known_miss", "cases_failed")]
)
def test_a_gate_reaches_namesakes_and_an_excuse_does_not(quick, override, code):
    quick.write("r.xml", browsers(edge="", webkit=FAILURE))
    quick.suite(target={"recorded": "r.xml"}, overrides={"c::t": {override: "why"}})
    assert code in quick.run().reasons


@pytest.mark.parametrize("stored", [False, True])
def test_a_file_that_did_not_load_on_the_baseline(change, stored):
    before = suite("pytest", UNLOADED, case("kept"), case("gone"))
    done = change(before, suite("pytest", case("loaded"), case("kept")), stored=stored)
    reasons = {reason["code"]: reason for reason in done.report["reasons"]}
    assert len(done.report["reasons"]) == 2
    assert reasons["suite_weakened"]["case"] == "c::gone"
    assert "No module gen" in reasons["not_comparable"]["message"]


def test_accepting_an_unloaded_file_leaves_the_other_tests_compared(quick, change):
    before = suite("pytest", UNLOADED, case("kept"), case("other"))
    change(before, suite("pytest", case("loaded"), case("kept"), case("other")), **NO_DROP)
    assert quick.hardgate("accept", "--reason", "It mends an import.").code == 0
    done = quick.check()
    assert (done.code, changes(done)["c::kept"]) == (0, "same")
    assert done.cases["c::loaded"]["baseline_unknown"] == "missing"
    quick.write("r.xml", suite("pytest", case("loaded"), case("kept", FAILURE), case("other")))
    assert quick.check().code == 1
    assert quick.hardgate("accept", "--reason", "One may fail.").code == 0
    for name in ("loaded", "other"):
        tests = (case(n, FAILURE * (n == name)) for n in ("loaded", "kept", "other"))
        quick.write("r.xml", suite("pytest", *tests))
        assert quick.check().code == 1


def test_only_the_history_knows_that_a_file_did_not_load(quick, change):
    quick.commit()
    quick.write(".git/info/exclude", "r.xml")
    change(suite("pytest", UNLOADED), suite("pytest", case("t")), stored=True)
    quick.git("switch", "-qc", "change")
    quick.commit()
    (reason,) = quick.check().report["reasons"]
    assert (reason["code"], "No module gen" in reason["message"]) == ("not_comparable", True)


def test_a_file_that_does_not_load_blocks_and_removes_nothing(quick, change):
    overrides = {"c::a": {"gate": True}, "test_*": {"known_miss": "Later."}}
    before = suite("pytest", case("a"), case("b"), case("test_c", classname=""))
    done = change(before, suite("pytest", UNLOADED, case("b")), overrides=overrides, **TOLERANT)
    assert done.reasons == quick.run().reasons == {"needs_review"}


def test_a_skipped_stand_in_does_not_excuse_the_missing_tests(quick, change):
    change(suite("s", case("a"), case("b")), suite("s", UNLOADED, case("b")))
    quick.suite(target={"recorded": "r.xml"}, overrides={"test_b": {"skip": True}})
    assert quick.check().reasons == {"suite_weakened"}


def test_a_hook_that_breaks_is_a_regression_and_mending_it_is_free(change):
    sound, broken = suite("s", case("t")), suite("s", case("t"), '<error message="boom"/>')
    assert change(sound, broken, **NO_DROP).reasons == {"threshold_breached"}
    assert change(broken, sound, **NO_DROP).reasons == set()


def test_a_failure_that_was_only_counted_is_never_tolerated(change):
    before, after = (suite("s", case("a"), case("b", FAILURE), failures=n) for n in (1, 2))
    assert change(before, after, **TOLERANT).reasons == {"needs_review"}


def test_a_todo_that_only_the_candidate_tells_apart_is_no_new_skip(change):
    def report(time):
        tests = suite("s", case("a", time=time), case("todo", time=0), tests=1)
        return suites(tests, name="jest tests")

    assert change(report(0), report(0.001)).reasons == set()


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ({"overrides": {"c::t": {"gate": True}}}, "error"),
        ({"overrides": {"c::t": {"checks": [{"equals": "passed", "gate": "g"}]}}}, "error"),
        ({"cases": [{"id": "c::a"}, {"id": "c::t", "gate": True}]}, "error"),
        ({"overrides": {"c::t": {"gate": True, "skip": "Needs a GPU."}}}, "skipped"),
        ({"never_print": ["made-up-5150"]}, "skipped"),
    ],
)
def test_a_gated_test_that_its_runner_skipped(quick, change, keys, status):
    report = suite("s", case("a"), case("t", "<skipped/>"))
    for done in (change(report, report + "\n", **keys, **TOLERANT), quick.run()):
        assert done.statuses["c::t"] == status
        assert done.reasons == ({"needs_review"} if status == "error" else set())


def test_allowing_a_skip_that_the_baseline_had_is_free(quick, change):
    report = suite("s", case("a"), case("t", "<skipped/>"))
    change(report, report, stored=True, overrides={"c::t": {"gate": True}})
    quick.suite(target={"recorded": "r.xml"}, overrides={"c::t": {"gate": True, "skip": True}})
    assert quick.check().reasons == set()


@pytest.mark.parametrize(("now", "code"), [("assert 1 == 2", 1), ("FileNotFoundError: .env", 0)])
def test_a_crash_on_the_baseline_excuses_only_the_same_crash(quick, change, now, code):
    def report(message):
        return suite("s", case("a"), case("t", f'<failure message="{message}"/>'))

    change(report("FileNotFoundError: .env"), report(now))
    quick.suite(target={"recorded": "r.xml"}, overrides={"c::t": {"known_miss": "Later."}})
    assert quick.check().code == code


def test_a_crash_keeps_its_output_and_a_retry_is_told(quick):
    broken = case("a", '<failure message="FileNotFoundError: .env"/>')
    quick.write("r.xml", suite("pytest", broken, case("b"), case("b")))
    quick.suite(target={"recorded": "r.xml"})
    done = quick.run()
    assert (done.cases["c::a"]["crashed"], done.cases["c::a"]["output"]["stdout"]) == (
        True,
        "failed",
    )
    assert "FileNotFoundError: .env" in done.report["reasons"][0]["message"]
    assert done.statuses["c::b"] == "pass"
    assert done.report["notes"] == ["r.xml: These tests passed only on a retry: c::b."]


def test_what_a_suite_captured_is_held_to_never_print(quick):
    quick.write("r.xml", suite("s", case("t"), "<system-err>made-up-5150</system-err>"))
    quick.suite(target={"recorded": "r.xml"}, never_print=["made-up-5150"])
    assert "hard_gate_failed" in quick.run().reasons
    assert "made-up-5150" not in quick.stored_text()


def test_a_glob_reads_only_what_the_command_wrote(record, tmp_path):
    for name in ("stale", "again"):
        (tmp_path / f"{name}.xml").write_text(suite("s", case(name)))
    (tmp_path / "made").write_text(suite("s", case("new")))
    assert list(record("*.xml")[0]) == ["c::again", "c::stale"]
    script = "mkdir -p a; cp made a/new.xml; cp made again.xml; echo '<testsuite/>' > a/empty.xml"
    assert list(record("**/*.xml", script=script)[0]) == ["c::new", "c::new #2"]
    assert (tmp_path / "stale.xml").exists()


@pytest.mark.parametrize(("script", "code"), [(None, "missing_file"), ("true", "not_recorded")])
def test_a_glob_with_no_file_is_refused(quick, script, code):
    quick.write("old.xml" if script else "old.txt", suite("s", case("t")))
    quick.suite(target={"recorded": {"file": "*.xml", "command": [script]} if script else "*.xml"})
    assert [error["code"] for error in quick.run().errors] == [code]
