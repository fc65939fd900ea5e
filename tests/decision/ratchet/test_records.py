import re

TARGET = {"command": ["sh", "tool.sh", "{{ id }}"]}


def state(project, *, failing="", cases="abcd", gates="", output="bad", **keys):
    written = [{"id": name, "expected": "ok", "gate": name in gates} for name in cases]
    project.suite(target=TARGET, cases=written, **keys)
    project.write("tool.sh", f'case "$1" in [_{failing}]) echo {output};; *) echo ok;; esac\n')


def start(project, **keys):
    state(project, **keys)
    project.commit()
    project.git("checkout", "-qb", "change")


def accept(project, *more):
    return project.hardgate("accept", "--json", "--reason", "Agreed: 已同意", *more)


def lapse(project):
    [reason] = project.check().report["reasons"]
    return reason["lapsed"]


def test_a_record_survives_a_rebase_and_a_squash_and_then_lapses(quick):
    start(quick)
    state(quick, cases="abc")
    record = accept(quick, "--request", "https://example.test/7").report["record"]
    assert len((quick.root / record).read_text("utf-8").splitlines()) == 8
    quick.commit()
    quick.git("checkout", "-q", "main")
    quick.write("README", "moved on")
    quick.commit()
    quick.git("rebase", "-q", "main", "change")
    [accepted] = quick.check().report["accepted"]
    assert (accepted["reason"], accepted["request"]) == ("Agreed: 已同意", "https://example.test/7")
    quick.git("checkout", "-q", "main")
    quick.git("merge", "-q", "--squash", "change")
    quick.commit()
    assert quick.check().code == 0
    state(quick)
    quick.commit()
    state(quick, cases="abc")
    assert quick.check().reasons == {"suite_weakened"}
    (quick.root / record).rename(quick.root / ".hardgate/changes/revived.yml")
    assert "the baseline has it already" in lapse(quick)
    (quick.root / ".hardgate/changes/revived.yml").rename(quick.root / record)
    with (quick.root / record).open("a") as file:
        file.write("# Once more.\n")
    assert "the baseline has it already" in lapse(quick)


def test_a_record_excuses_nothing_larger(quick):
    start(quick, thresholds={"pass_rate": 0.9})
    state(quick, thresholds={"pass_rate": 0.8})
    accept(quick)
    assert quick.check().code == 0
    state(quick, thresholds={"pass_rate": 0.7})
    report = quick.check().report
    [reason] = report["reasons"]
    assert (reason["code"], report["notes"]) == ("suite_weakened", [])
    assert re.search("changed since.*loosened: 90% → 80%", reason["lapsed"])


def test_a_record_of_a_harmless_edit_does_not_cover_what_it_hides_later(quick):
    start(quick, gates="d", never_print=["one"])
    state(quick, cases="abc", never_print=["two"])
    accept(quick)
    assert quick.check().code == 0
    state(quick, cases="abc", failing="d", never_print=["three"])
    reasons = quick.check().report["reasons"]
    assert [reason["code"] for reason in reasons] == ["suite_weakened"] * 2
    [removal] = [reason for reason in reasons if reason["case"] == "d"]
    assert "now hides 1 failure, and the record allows 0" in removal["lapsed"]


def test_a_record_of_a_renaming_does_not_cover_a_gutted_suite(quick):
    start(quick, name="old")
    state(quick, name="new")
    accept(quick)
    assert quick.check().code == 0
    state(quick, name="new", cases="a")
    assert quick.check().reasons == {"suite_weakened"}


def test_a_drop_accepted_under_a_filter_does_not_cover_the_whole_suite(quick):
    keys = {"thresholds": {"pass_rate": {"max_drop": 0}}, "overrides": {"a": {"tags": ["t"]}}}
    start(quick, **keys)
    state(quick, failing="abcd", **keys)
    accept(quick, "--tag", "t")
    assert (quick.check("--tag", "t").code, quick.check().code) == (0, 1)


def test_an_accepted_drop_keeps_its_size(quick):
    keys = {"thresholds": {"pass_rate": {"max_drop": 0.1}}, "cases": "abcdef"}
    start(quick, **keys)
    state(quick, failing="ab", **keys)
    accept(quick)
    for failing, code in (("ab", 0), ("a", 0), ("abc", 1)):
        state(quick, failing=failing, **keys)
        assert quick.check().code == code
    assert "now off by 0.5, and the record allows 0.333333" in lapse(quick)


def test_an_accepted_difference_keeps_its_case_and_status(quick):
    keys = {"thresholds": {"pass_rate": 0}, "explain": "differences"}
    start(quick, failing="a", **keys)
    state(quick, failing="a", output="worse", **keys)
    assert quick.check().reasons == {"unexplained_difference"}
    accept(quick, "--request", "https://example.test/8")
    case = quick.check().cases["a"]
    assert (case["classification"], case["request"]) == (
        "expected_change",
        "https://example.test/8",
    )
    state(quick, failing="b", **keys)
    assert [reason["case"] for reason in quick.check().report["reasons"]] == ["a", "b"]


def test_diff_on_says_what_counts_as_a_difference(quick):
    keys = {"thresholds": {"pass_rate": 0}, "explain": "differences", "diff_on": ["exit_code"]}
    start(quick, failing="a", **keys)
    state(quick, failing="a", output="worse", **keys)
    assert quick.check().code == 0


def test_a_hard_gate_regression_is_never_accepted(quick):
    start(quick, gates="a")
    state(quick, gates="a", failing="a")
    done = accept(quick)
    assert (done.code, done.report["record"]) == (1, None)
    assert "never" in done.report["reasons"][0]["why_not"]


def test_a_red_main_is_mended_a_step_at_a_time(quick):
    keys = {"gates": "ab", "thresholds": {"pass_rate": 1}}
    start(quick, failing="abc", **keys)
    state(quick, failing="bc", **keys)
    assert quick.check().reasons == {"hard_gate_failed", "threshold_breached"}
    assert accept(quick).code == 0
    assert quick.check().code == 0
    state(quick, failing="bcd", **keys)
    assert quick.check().reasons == {"threshold_breached"}


def test_a_broken_main_can_be_mended(quick):
    state(quick)
    quick.write("a.eval.yml", "target: [")
    quick.commit()
    state(quick)
    assert quick.check().reasons == {"not_comparable"}
    accept(quick)
    assert quick.check().code == 0


def test_a_record_that_matches_nothing_is_noted_only_by_a_run_that_could_tell(quick):
    start(quick)
    state(quick, cases="abc")
    accept(quick)
    state(quick)
    quick.commit()
    [note] = quick.check().report["notes"]
    assert "matches nothing in this run. It was written for “The case `d` was removed.”" in note
    quick.write("b.eval.yml", {"target": TARGET, "cases": [{"id": "a", "expected": "ok"}]})
    for part in (["--case", "a"], ["--shard", "1/2"], ["b.eval.yml"]):
        assert quick.check(*part).report["notes"] == []


def test_a_damaged_record_is_refused(quick):
    start(quick)
    quick.write(".hardgate/changes/x.yml", "reason: by hand\n")
    assert {error["code"] for error in quick.check().errors} == {"bad_record"}
