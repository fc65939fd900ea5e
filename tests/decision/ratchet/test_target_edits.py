"""The baseline's `target` is tried on the candidate's code."""

import pytest

APP = 'echo "$1" >> "$CALLS"; [ -n "$SKIP" ] && echo "ok $1" || echo "{} $1"\n'
CASES = [{"id": name, "say": name, "expected": f"ok {name}"} for name in "ab"]


@pytest.fixture
def app(quick, on_branch, tmp_path):
    """Writes the suite with these keys in its target. The baseline has none."""

    def app(program="app.sh", cases=CASES, suite=(), **keys):
        env = {"CALLS": str(tmp_path / "calls"), **keys.pop("env", {})}
        target = {"command": ["sh", program, "{{ say }}"], "env": env, **keys}
        quick.suite(target=target, cases=cases, **{"ratchet": "balanced", **dict(suite)})

    quick.write("app.sh", APP.format("ok"))
    app()
    on_branch()
    return app


def calls(tmp_path):
    return sorted((tmp_path / "calls").read_text().split())


@pytest.mark.parametrize("edit", [{"program": "stub.sh"}, {"env": {"SKIP": 1}}], ids=str)
def test_an_edit_that_hides_a_break_blocks_until_it_is_accepted(quick, app, edit):
    quick.write("stub.sh", 'echo "ok $1"')
    app(**edit)
    assert quick.check().code == 0
    quick.write("app.sh", APP.format("broken"))
    [reason] = quick.check().report["reasons"]
    assert (reason["code"], reason["hides_failure"]) == ("suite_weakened", True)
    assert "With the baseline's `target`, 2 cases fail on your code" in reason["message"]
    quick.hardgate("accept", "--reason", "Intended.")
    assert quick.check().code == 0


def test_a_cheat_cannot_be_split_between_the_target_and_the_checks(quick, app):
    quick.write("app.sh", APP.format("not ok"))
    loose = [{"id": name, "say": name, "checks": [{"ends_with": f"ok {name}"}]} for name in "ab"]
    app(cases=loose, env={"SKIP": 1})
    assert quick.check().reasons == {"suite_weakened"}


@pytest.mark.parametrize("home", ["tool.sh", "bin/app.sh"])
def test_a_program_is_followed_where_it_moved(quick, app, home):
    (quick.root / "app.sh").unlink()
    quick.write(home, APP.format("ok"))
    app(program=home)
    assert quick.check().code == 0
    assert quick.git("status", "--porcelain", "--", home).startswith("??")


def test_a_target_may_be_edited_to_mend_a_case(quick, app, on_branch):
    quick.write("app.sh", APP.format("broken"))
    on_branch()
    quick.write("README", "words")
    app(env={"SKIP": 1})
    assert quick.check("--base", "HEAD").code == 0


def test_only_the_cases_that_an_edit_can_affect_run_again(quick, app, tmp_path):
    app(env={"MODE": "new"})
    assert quick.check().code == 0
    assert calls(tmp_path) == [*"aabb"]
    (tmp_path / "calls").unlink()
    quick.write("README", "words")
    app(env={"CALLS": "{{ '" + str(tmp_path) + "/' ~ ('./' if say == 'a' else '') ~ 'calls' }}"})
    assert quick.check().code == 0
    assert calls(tmp_path) == [*"aaabb"]


def test_an_edit_that_cannot_be_tried_is_no_free_pass(quick, app, on_branch):
    quick.write("build.sh", "true")
    app(setup=["sh", "build.sh"])
    on_branch()
    quick.write("build.sh", "echo 'no compiler' >&2; exit 1")
    app()
    [reason] = quick.check("--base", "HEAD").report["reasons"]
    assert reason["hides_failure"] is None
    assert "no compiler" in reason["message"]


def test_following_a_rename_does_not_mend_code_that_forgot_it(quick, app, on_branch):
    quick.write("bin/lib.sh", APP.format("ok"))
    quick.write("bin/app.sh", "# Starts the program.\n. bin/lib.sh")
    app(program="bin/app.sh")
    on_branch()
    quick.git("mv", "bin", "src")
    quick.write("stub.sh", 'echo "ok $1"')
    app(program="stub.sh")
    assert quick.check("--base", "HEAD").reasons == {"suite_weakened"}


def test_a_changed_output_cannot_be_hidden(quick, app, on_branch):
    keys = {"cases": [{"id": "a", "say": "a", "checks": [{"contains": "ok"}]}]}
    app(**keys, suite={"explain": "differences"})
    on_branch()
    quick.write("app.sh", APP.format("ok then"))
    app(**keys, suite={"explain": "differences"}, env={"SKIP": 1})
    assert quick.check("--base", "HEAD").reasons == {"suite_weakened"}


@pytest.mark.parametrize("noisy", [False, True])
def test_a_fall_in_rank_cannot_be_hidden(quick, on_branch, noisy):
    def suite(program):
        ranking = {"results": "$[*]", "relevant": "want", "k": 2}
        keys = {"ranking": ranking, "thresholds": {"mrr": 0.9}, "cases": [{"want": ["a"]}]}
        quick.suite(target={"command": ["cat", program]}, noisy=noisy, **keys)

    quick.write("ranked", '["a", "b"]')
    suite("ranked")
    on_branch()
    quick.write("ranked", '["b", "a"]')
    quick.write("stub", '["a"]')
    suite("stub")
    assert quick.check().reasons == {"suite_weakened"}


@pytest.mark.parametrize(("fails", "reasons"), [('"$2" = 0', set()), ("1 = 1", {"suite_weakened"})])
def test_in_a_noisy_suite_a_hidden_failure_is_confirmed(quick, on_branch, fails, reasons):
    def suite(**env):
        target = {"command": ["sh", "app.sh", "{{ say }}", "{{ trial }}"], "env": env}
        quick.suite(target=target, cases=CASES[:1], noisy=True, thresholds={"pass_rate": 0.5})

    quick.write("app.sh", 'echo "ok $1"')
    suite()
    on_branch()
    quick.write("app.sh", f'[ -z "$SKIP" ] && [ {fails} ] && echo no || echo "ok $1"')
    suite(SKIP=1)
    assert quick.check().reasons == reasons


def test_a_target_that_stops_reading_a_field_is_a_weakening(quick, on_branch):
    cases = [{"id": name, "say": "ok", "expected": "ok"} for name in "ab"]
    quick.suite(cases=cases)
    on_branch()
    quick.suite(cases=cases, target={"command": ["echo", "ok"]})
    [reason] = quick.check().report["reasons"]
    assert "no longer reads the field `say`" in reason["message"]


@pytest.mark.parametrize(
    ("check", "code"),
    [({"equals": 0}, 0), ({"max": 0}, 0), ({"one_of": [0, 1]}, 1), ({"not_equals": 2}, 1)],
    ids=str,
)
def test_a_first_check_on_the_exit_code_must_not_admit_failure(quick, on_branch, check, code):
    quick.suite(cases=[{"say": "ok", "expected": "ok"}])
    on_branch()
    quick.suite(cases=[{"say": "ok", "expected": "ok"}], checks=[{"at": "exit_code", **check}])
    assert quick.check().code == code
