import pytest

IDS = ["broken", "unlucky", *"abcdefgh"]
FLOOR = {"pass_rate": {"min": 0.5}}


def change(quick, failing, *, gated=(), **keys):
    """`failing` is a shell pattern for the candidate's failures, matched against ID:TRIAL."""
    log = quick.root.parent / "calls"
    script = 'echo "{side} $1" >> {log}; case "$1" in {failing}) echo no ;; *) echo ok ;; esac'
    suite = {
        "target": {"command": ["sh", "agent.sh", "{{ id }}:{{ trial }}"]},
        "noisy": True,
        "thresholds": FLOOR,
        "cases": [{"id": name, "expected": "ok", "gate": name in gated} for name in IDS],
    }
    quick.write("a.eval.yml", suite | keys)
    quick.write("agent.sh", script.format(side="old", log=log, failing="none"))
    quick.commit()
    quick.write("agent.sh", script.format(side="new", log=log, failing=failing))
    return quick.check(), log.read_text().splitlines()


def test_only_flips_run_again_and_only_a_confirmed_one_blocks(quick):
    outcome, calls = change(quick, "broken:*|unlucky:0", explain="regressions")
    cases = outcome.cases
    assert [(r["code"], r["case"]) for r in outcome.report["reasons"]] == [
        ("unexplained_difference", "broken")
    ]
    assert (cases["broken"]["change"], cases["unlucky"]["change"]) == ("regressed", "flaky")
    assert cases["unlucky"]["status"] == "fail"
    rate = outcome.suite["metrics"]["pass_rate"]
    assert (rate["value"], rate["difference"]["value"]) == (0.8, -0.2)
    assert rate["difference"]["interval"][0] < -0.2 < 0 < rate["difference"]["interval"][1]
    pairs = sum(cases[name]["confirmation"]["pairs"] for name in ("broken", "unlucky"))
    assert len(set(calls)) == len(calls) == 2 * (len(IDS) + pairs)


@pytest.mark.parametrize(
    ("failing", "reasons"),
    [("[abc]:0", set()), ("[abc]:*", {"threshold_breached"}), ("[a-h]:0", {"threshold_breached"})],
    ids=["luck", "confirmed", "widespread"],
)
def test_max_drop_needs_evidence(quick, failing, reasons):
    outcome, _ = change(quick, failing, thresholds={"pass_rate": {"max_drop": 0.1}})
    assert outcome.reasons == reasons


@pytest.mark.parametrize(("explain", "reasons"), [("regressions", {"needs_review"}), (None, set())])
def test_a_spent_budget_blocks_only_where_a_regression_would(quick, explain, reasons):
    keys = {"explain": explain} if explain else {}
    outcome, calls = change(quick, "broken:*", budget={"calls": 7}, **keys)
    assert outcome.cases["broken"]["confirmation"]["outcome"] == "unsettled"
    assert (outcome.reasons, len(calls)) == (reasons, 2 * len(IDS) + 6)


def test_a_budget_of_cost(quick):
    worker = """while read _; do echo '{"output": "%s", "usage": {"cost": 0.25}}'; done"""
    suite = {
        "target": {"worker": ["sh", "agent.sh"], "input": "{{ id }}"},
        "noisy": True,
        "explain": "regressions",
        "thresholds": {"pass_rate": 0},
        "budget": {"cost": 1},
        "cases": [{"id": "a", "expected": "ok"}],
    }
    quick.write("a.eval.yml", suite)
    quick.write("agent.sh", worker % "ok")
    quick.commit()
    quick.write("agent.sh", worker % "no")
    outcome = quick.check()
    assert (outcome.reasons, outcome.cases["a"]["confirmation"]["pairs"]) == ({"needs_review"}, 2)


@pytest.mark.parametrize(
    ("failing", "code", "after_accepting"),
    [("unlucky:0", "hard_gate_failed", 0), ("unlucky:*", "regression_detected", 1)],
)
def test_a_lost_gate_blocks_and_only_a_confirmed_one_is_past_accepting(
    quick, failing, code, after_accepting
):
    outcome, _ = change(quick, failing, gated=["unlucky"])
    assert outcome.reasons == {code}
    quick.hardgate("accept", "--reason", "Bad luck.")
    assert quick.check().code == after_accepting


def scripted(quick, before, after, *, runs=0, **keys):
    """Each side is the body of a shell `case` on ID:TRIAL, and says ok where nothing matches."""
    suite = {
        "target": {"command": ["sh", "agent.sh", "{{ id }}:{{ trial }}"]},
        "noisy": True,
        "explain": "regressions",
        "thresholds": FLOOR,
        "cases": [{"id": name, "expected": "ok"} for name in "abcd"],
    }
    quick.write("a.eval.yml", suite | keys)
    quick.write("agent.sh", f'case "$1" in {before} *) echo ok;; esac')
    quick.commit()
    for _ in range(runs):
        quick.run("--out", "../stored")
        assert quick.hardgate("publish", "../stored").code == 0
    quick.write("agent.sh", f'case "$1" in {after} *) echo ok;; esac # changed')
    return quick.check()


def test_a_gate_that_fails_only_in_a_rerun_is_reported(quick):
    gate = [{"starts_with": "ok", "gate": "format"}]
    done = scripted(quick, "", "a:0) echo ok?;; a:1) echo junk;;", checks=gate)
    assert done.code == 0
    assert done.cases["a"]["confirmation"]["gate_failures"] == {"format": 1}
    assert "failed in 1 re-run" in done.report["notes"][0]


def test_a_leak_in_a_rerun_blocks(quick):
    done = scripted(quick, "", "a:0) echo no;; a:1) echo hunter2;;", never_print=["hunter2"])
    assert done.reasons == {"regression_detected"}


@pytest.mark.parametrize(("crashing", "reasons"), [("a:0", set()), ("a:*", {"not_comparable"})])
def test_a_baseline_crash_is_noise_only_if_it_goes_away(quick, crashing, reasons):
    assert scripted(quick, f"{crashing}) exit 1;;", "a:0) echo no;;").reasons == reasons


def test_one_baseline_crash_hides_no_break(quick):
    assert scripted(quick, "a:0) exit 1;;", "a:*) echo no;;").reasons == {"unexplained_difference"}


def test_a_gate_that_slips_once_hides_no_break(quick):
    gate = [{"starts_with": "ok", "gate": "format"}]
    done = scripted(quick, "", "a:0) echo junk;; a:*) echo ok?;;", checks=gate)
    assert done.reasons == {"hard_gate_failed", "unexplained_difference"}


@pytest.mark.parametrize(("absent", "reasons"), [("a:0", set()), ("a:*", {"needs_review"})])
def test_a_gate_that_stops_applying_is_confirmed_like_a_flip(quick, absent, reasons):
    checks = [{"length": {"min": 1}}, {"equals": "ok", "when": {"contains": "o"}, "gate": "g"}]
    done = scripted(quick, "", f"{absent}) echo x;;", checks=checks, cases=[{"id": "a"}])
    assert done.reasons == reasons


@pytest.mark.parametrize(
    ("runs", "failing", "keys", "reasons"),
    [
        (1, "a:[1-9]*", {}, {"unexplained_difference"}),
        (1, "a:1", {}, set()),
        (0, "a:[1-9]*", {}, set()),
        (1, "a:[1-9]*", {"budget": {"calls": 10}}, set()),
    ],
    ids=["broken", "unlucky", "no history", "no budget"],
)
def test_a_case_that_always_passed_gets_a_second_look(quick, runs, failing, keys, reasons):
    done = scripted(quick, "", f"{failing}) echo no;;", runs=runs, **keys)
    assert done.reasons == reasons
    assert done.statuses["a"] == ("fail" if reasons else "pass")


def recorded(quick, before, after, **keys):
    """Each side has a word for each case, with a 1 for each trial that passes."""

    def write(side):
        rows = (f"{n},{result}\n" for n, word in enumerate(side.split()) for result in word)
        quick.write("out.csv", "id,output\n" + "".join(rows))

    rules = {"noisy": True, "explain": "regressions", "thresholds": {"pass_rate": 0}}
    quick.suite(target={"recorded": "out.csv"}, **{"checks": [{"equals": 1}]} | rules | keys)
    write(before)
    quick.commit()
    write(after)
    return quick.check()


@pytest.mark.parametrize(
    ("before", "after", "blocked"),
    [
        ("1 1 1 0 0 1", "0 0 0 1 1 1", 0),
        ("1 " * 9, "0 " * 7 + "1 1", 0),
        ("1 " * 9, "0 " * 8 + "1", 8),
        ("1 " * 5, "0 " * 5, 5),
        ("11111111 11111111", "00000000 11111110", 1),
    ],
    ids=["luck", "seven", "eight", "all of a few", "many trials"],
)
def test_flips_in_a_recording_are_judged_together(quick, before, after, blocked):
    done = recorded(quick, before, after)
    assert [r["code"] for r in done.report["reasons"]] == ["unexplained_difference"] * blocked
    assert any("fewer than 8 cases" in note for note in done.report["notes"]) == (blocked < 5)


def test_a_gate_lost_in_a_recording_blocks_and_can_be_accepted(quick):
    done = recorded(quick, "1 1", "0 1", checks=[{"equals": 1, "gate": "g"}])
    [reason] = done.report["reasons"]
    assert (reason["code"], bool(reason["item"])) == ("hard_gate_failed", True)
