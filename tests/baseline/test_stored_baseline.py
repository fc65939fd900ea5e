"""What is taken from a stored run of the baseline, and what is run again."""

import json

import pytest

FLOOR = {"pass_rate": 0.25}
SCRIPT = 'echo "$SIDE $1" >> "$LOG"; case "$1" in $FAILING) echo no;; *) echo ok;; esac'


@pytest.fixture
def check(quick):
    """Stores a run of the baseline in which `stored` cases failed, and checks a change in which
    `failing` ones do. It gives the outcome, and the cases that were run on the baseline."""

    def check(stored, failing, *, edit=lambda run: None, **keys):
        log, run = quick.root.with_name("log"), quick.root.with_name("stored")
        target = {"command": ["sh", "app.sh", "{{ id }}"], "pass_env": ["LOG", "FAILING"]}
        cases = [{"id": name, "expected": "ok"} for name in "abcd"]
        quick.suite(target=target, **{"cases": cases} | keys)
        quick.write("app.sh", f"SIDE=old; {SCRIPT}")
        quick.commit()
        quick.run("--out", run, env={"LOG": str(log), "FAILING": stored})
        edit(run)
        assert quick.hardgate("publish", run).code == 0
        log.write_text("")
        quick.write("app.sh", f"SIDE=new; FAILING='{failing}'; {SCRIPT}")
        done = quick.check(env={"LOG": str(log), "FAILING": "none"})
        calls = (line.split() for line in log.read_text().splitlines())
        return done, sorted(name for side, name in calls if side == "old")

    return check


def under_older_rules(run):
    report = json.loads((run / "report.json").read_text())
    del report["grading"]
    (run / "report.json").write_text(json.dumps(report))


@pytest.mark.parametrize(
    ("failing", "keys", "reasons", "again"),
    [
        ("a", {"explain": "regressions"}, {"unexplained_difference"}, ["a"]),
        (
            "b",
            {"thresholds": {"pass_rate": {"min": 0, "max_drop": 0}}},
            {"threshold_breached"},
            ["a"],
        ),
        ("none", {"explain": "differences"}, set(), ["a"]),
        ("a", {}, set(), []),
        ("none", {"explain": "regressions"}, set(), []),
    ],
)
def test_a_stored_failure_is_run_again_only_where_it_matters(check, failing, keys, reasons, again):
    done, calls = check("a", failing, **{"thresholds": FLOOR} | keys)
    assert (done.reasons, calls) == (reasons, again)
    assert done.suite["baseline"]["reused_cases"] == 4 - len(again)


def test_a_threshold_on_time_takes_no_stored_result(check):
    done, calls = check("none", "none", thresholds={"latency_p50": {"max_rise": 30}})
    assert (done.suite["baseline"]["state"], calls) == ("ran", list("abcd"))


def test_stored_times_are_not_shown_beside_fresh_ones(check):
    done, calls = check("none", "none", metrics=["latency_p50"])
    assert (done.suite["metrics"]["latency_p50"]["baseline"], calls) == (None, [])


def test_a_case_that_checks_its_time_is_run_again_before_it_regresses(check):
    _, calls = check("none", "a", checks=[{"at": "duration", "max": 30}])
    assert calls == ["a"]


def test_older_rules_are_trusted_only_where_todays_agree(check):
    done, calls = check("a", "b", edit=under_older_rules, thresholds=FLOOR)
    assert calls == ["a", "b"]
    assert [case["change"] for case in done.cases.values()] == ["same", "regressed", "same", "same"]


def test_a_recording_stored_under_older_rules_is_graded_again(quick):
    quick.write(".gitignore", "out.jsonl\n")
    quick.write("out.jsonl", json.dumps({"id": "a", "output": "You can\u2019t lose."}))
    cases = [{"id": "a", "forbidden_claims": ["can't lose"]}]
    quick.suite(target={"recorded": "out.jsonl"}, cases=cases)
    quick.commit()
    run = quick.root.with_name("stored")
    quick.run("--out", run)
    report = json.loads((run / "report.json").read_text())
    report["suites"][0]["counts"] |= {"pass": 1, "fail": 0}
    (run / "report.json").write_text(json.dumps(report))
    under_older_rules(run)
    case = json.loads((run / "cases.jsonl").read_text())
    held = {"status": "pass", "checks": [], "gates": dict.fromkeys(case["gates"], True)}
    (run / "cases.jsonl").write_text(json.dumps(case | held) + "\n")
    assert quick.hardgate("publish", run).code == 0
    quick.commit()
    done = quick.check()
    assert (done.cases["a"]["change"], done.suite["baseline"]["state"]) == ("same", "reused")
    assert "regression_detected" not in done.reasons


@pytest.mark.parametrize("ignored", ["", "r.xml"])
def test_a_namesakes_failure_under_older_rules_excuses_no_other(quick, ignored):
    def write_report(first, second):
        suite = '<testsuite name="{}"><testcase name="same">{}</testcase></testsuite>'
        suites = suite.format("a", first) + suite.format("b", second)
        quick.write("r.xml", f"<testsuites>{suites}<testcase name='ok'/></testsuites>")

    quick.write(".gitignore", ignored)
    quick.suite(target={"recorded": "r.xml"}, thresholds={"pass_rate": {"min": 0, "max_drop": 0}})
    write_report("", "<failure/>")
    quick.commit()
    # Older rules gave the plain id to the namesake that failed.
    write_report("<failure/>", "")
    run = quick.root.with_name("stored")
    quick.run("--out", run)
    under_older_rules(run)
    report = json.loads((run / "report.json").read_text())
    report["candidate"]["dirty"] = False
    (run / "report.json").write_text(json.dumps(report))
    assert quick.hardgate("publish", run).code == 0
    write_report("<failure/>", "<failure/>")
    quick.commit()
    done = quick.check()
    assert done.cases["same"]["change"] != "same"
    assert done.code == 1


@pytest.mark.parametrize(("say", "reasons"), [("ok", set()), ("no", {"not_comparable"})])
def test_compare_holds_no_result_against_other_rules(quick, say, reasons):
    keys = {"target": {"command": ["cat", "answer"]}, "explain": "regressions"}
    quick.suite(cases=[{"id": "a", "expected": "ok"}], thresholds={"pass_rate": 0}, **keys)
    for name, answer in (("old", "ok"), ("new", say)):
        quick.write("answer", answer)
        quick.run("--out", f"../{name}")
    under_older_rules(quick.root.with_name("old"))
    assert quick.hardgate("compare", "../old", "../new", "--json").reasons == reasons
