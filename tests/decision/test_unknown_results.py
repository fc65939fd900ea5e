"""A change passes only if it would pass however the unknown results fell."""

import pytest

DROP = {"pass_rate": {"max_drop": 0}}
NEEDS_FILE = "cat built.db"


def change(quick, before, after, *, cases="abcd", special=None, **keys):
    """Each side is the body of a shell `case` on the id, and says ok where nothing matches.

    Only the candidate's tree has `built.db`."""
    rows = [{"id": name, **(special or {}).get(name, {})} for name in cases]
    suite = {"target": {"command": ["sh", "app.sh", "{{ id }}"]}, "checks": [{"equals": "ok"}]}
    quick.suite(cases=rows, **suite | keys)
    quick.write(".gitignore", "built.db\n")
    quick.write("built.db", "ok")
    quick.write("app.sh", f'case "$1" in {before} *) echo ok;; esac')
    quick.commit()
    quick.write("app.sh", f'# changed\ncase "$1" in {after} *) echo ok;; esac')
    return quick.check()


@pytest.mark.parametrize(
    "keys",
    [
        {"thresholds": DROP},
        {"thresholds": {"score": {"max_drop": 10}}},
        {"thresholds": {"pass_rate": 0.5}, "explain": "regressions"},
        {"thresholds": DROP, "checks": [{"equals": "ok"}, {"at": "exit_code", "equals": 0}]},
        {"thresholds": DROP, "store": "status"},
        {"special": {"a": {"known_miss": "Not yet."}}},
    ],
)
def test_a_crashed_baseline_excuses_no_failure(quick, keys):
    done = change(quick, f"[ab]) {NEEDS_FILE};;", f"a) echo wrong;; b) {NEEDS_FILE};;", **keys)
    assert done.reasons == {"not_comparable"}
    assert "git ignores: built.db" in done.report["reasons"][0]["message"]
    assert [case["baseline_unknown"] for case in done.cases.values()] == ["crashed"] * 2 + [
        None
    ] * 2
    assert "fixed" not in done.suite["changes"]
    assert quick.hardgate("accept", "--reason", "The baseline is broken.").code == 0
    assert quick.check().code == 0


@pytest.mark.parametrize(
    ("before", "after", "keys"),
    [
        ("test -f built.db || exit 1; echo ok", "exit 1", {}),
        ("cat built.db || { echo See the log. >&2; exit 1; }", "echo See the log. >&2; exit 1", {}),
        ("cat built.db | cat", "echo wrong", {}),
        (
            "echo loading; cat built.db",
            "echo wrong",
            {"checks": [{"at": "exit_code", "equals": 0}, {"contains": "ok"}]},
        ),
        ("cat built.db", "echo wrong", {"trials": 2}),
    ],
    ids=["silent", "same last line", "in a pipe", "after some output", "trials"],
)
def test_a_crash_for_a_missing_file_is_seen_however_it_ends(quick, before, after, keys):
    done = change(quick, f"a) {before};;", f"a) {after};;", thresholds=DROP, **keys)
    assert done.reasons == {"not_comparable"}


def test_crashed_trials_of_a_passing_case_hide_no_drop_in_reliability(quick):
    keys = {"trials": 3, "min_passes": 1, "thresholds": {"pass^2": {"max_drop": 0}}}
    keys["target"] = {"command": ["sh", "app.sh", "{{ trial }}"]}
    done = change(quick, f"[12]) {NEEDS_FILE};;", "[12]) echo wrong;;", **keys)
    assert done.reasons == {"not_comparable"}


def test_a_silent_crash_is_known_where_the_code_names_no_missing_file(quick):
    assert change(quick, "[ab]) exit 1;;", "a) exit 1;;", thresholds=DROP).code == 0


def test_an_old_known_miss_may_crash_in_other_words(quick):
    before, after = (f"a) echo {word} >&2; exit 1;;" for word in ("one", "other"))
    assert change(quick, before, after, special={"a": {"known_miss": "It crashes."}}).code == 0


@pytest.mark.parametrize(("answer", "reasons"), [("ok", set()), ("no", {"not_comparable"})])
def test_a_service_that_does_not_start_on_the_baseline_is_a_crash(quick, answer, reasons):
    serve = f"{NEEDS_FILE} && exec python3 -m http.server -b 127.0.0.1 {{{{ port }}}}"
    keys = {"services": {"api": {"command": ["sh", "-c", serve], "cwd": "{{ root }}"}}}
    assert change(quick, "", f"a) echo {answer};;", thresholds=DROP, **keys).reasons == reasons


def test_a_test_that_only_the_baseline_skips_is_not_new(quick):
    test = '<testsuite><testcase name="a"/><testcase name="b">%s</testcase></testsuite>'
    quick.suite(target={"recorded": "out.xml"}, thresholds=DROP)
    quick.write("out.xml", test % "<skipped/>")
    quick.commit()
    quick.write("out.xml", test % "<failure/>")
    assert quick.check().reasons == {"not_comparable"}
    quick.write("out.xml", test % "")
    assert quick.check().code == 0


def test_a_record_covers_only_the_failures_that_it_saw(quick):
    change(quick, "?) exit 1;;", "a) echo wrong;;", thresholds=DROP)
    quick.hardgate("accept", "--reason", "Main is broken.")
    quick.write("app.sh", 'case "$1" in [ab]) echo wrong;; *) echo ok;; esac')
    assert quick.check().reasons == {"not_comparable"}


def test_no_record_accepts_a_program_that_is_not_there(quick):
    change(quick, "", "", thresholds=DROP)
    (quick.root / "app.sh").unlink()
    quick.hardgate("accept", "--reason", "It is gone.")
    assert "needs_review" in quick.check().reasons


def test_a_failure_is_not_inherited_from_a_crash(quick):
    done = change(quick, f"a) {NEEDS_FILE};;", "a) echo wrong;;", special={"a": {"gate": True}})
    assert done.reasons == {"hard_gate_failed", "cases_failed"}
    assert [reason["item"] for reason in done.report["reasons"]] == [None, None]
    assert "No such file" in done.report["notes"][0]


def test_a_new_known_miss_is_not_free_on_a_crashed_baseline(quick):
    change(quick, f"a) {NEEDS_FILE};;", "a) echo wrong;;", thresholds={"pass_rate": 0.5})
    suite = quick.root / "a.eval.yml"
    suite.write_text(suite.read_text().replace("id: a", "id: a\n  known_miss: Not yet."))
    assert quick.check().reasons == {"suite_weakened", "not_comparable"}


@pytest.mark.parametrize(
    ("before", "after", "keys"),
    [
        ("?) exit 1;;", "", {"thresholds": DROP, "explain": "differences"}),
        ("?) exit 1;;", "a) echo wrong;;", {"thresholds": {"pass_rate": 0.75}}),
        ("[ab]) exit 1;;", "a) echo wrong;;", {"thresholds": {"pass_rate": {"max_drop": 0.25}}}),
        ("a) exit 1;;", "", {"thresholds": {"latency_p50": {"max_rise": 30}}}),
        ("[bcd]) exit 1;;", "a) echo wrong;;", {"thresholds": {"pass_rate": {"max_drop": 0.25}}}),
    ],
    ids=["all pass", "above the floor", "within the drop", "one crash fixed", "diluted"],
)
def test_what_passes_on_both_bounds_passes(quick, before, after, keys):
    done = change(quick, before, after, **keys)
    assert done.code == 0
    assert "the baseline's result is not known" in done.report["notes"][0]


@pytest.mark.parametrize(
    ("said", "reasons"),
    [
        ('echo "line $$: no key in $PWD $(mktemp -u)" >&2; exit 1', set()),
        ('echo "no key in $(mktemp -u)" >&2; exit 1', {"not_comparable"}),
        ('echo "line $$: no key in $PWD $(mktemp -u)" >&2; exit 2', {"not_comparable"}),
    ],
)
def test_a_crash_is_known_where_both_sides_crash_alike(quick, said, reasons):
    before = 'a) echo "line $$: no key in $PWD $(mktemp -u)" >&2; exit 1;;'
    assert change(quick, before, f"a) {said};;", thresholds=DROP).reasons == reasons


def test_a_drop_that_is_certain_is_told_with_known_figures_alone(quick):
    done = change(quick, "a) exit 1;;", "[abc]) echo wrong;;", thresholds=DROP)
    breach, unknown = done.report["reasons"]
    assert "from 100% to 33.3% on the 3 cases" in breach["message"]
    assert unknown["code"] == "not_comparable"


def test_a_rank_cannot_fall_unseen_behind_a_baseline_that_mostly_crashed(quick):
    keys = {
        "checks": [],
        "ranking": {"results": "$[*]", "relevant": "relevant", "k": 3},
        "special": {name: {"relevant": ["x"]} for name in "abcd"},
        "thresholds": {"mrr": {"max_drop": 0.1}},
    }
    first, second = """echo '["x"]'""", """echo '["y", "x"]'"""
    done = change(quick, f"a) {first};; ?) exit 1;;", f"a) {first};; ?) {second};;", **keys)
    assert done.reasons == {"not_comparable"}


MASKED = {"starts_with": "*", "when": {"contains": "card"}, "gate": "masked"}
PLAIN = {"length": {"min": 1}}


@pytest.mark.parametrize(
    ("checks", "reasons"),
    [
        ([PLAIN, MASKED], {"needs_review"}),
        ([PLAIN | {"gate": "masked"}, MASKED], {"needs_review"}),
        ([MASKED, PLAIN | {"when": {"not_contains": "card"}, "gate": "masked"}], set()),
        ([PLAIN, MASKED | {"gate": False}], set()),
    ],
    ids=["the whole gate", "one of its checks", "another check took over", "no gate"],
)
def test_a_gate_that_stops_applying_needs_review(quick, checks, reasons):
    done = change(quick, "a) echo '* card';;", "a) echo 4111;;", cases="a", checks=checks)
    assert done.reasons == reasons
    quick.hardgate("accept", "--reason", "It no longer shows cards.")
    assert quick.check().code == 0


@pytest.mark.parametrize(
    ("after", "keys"),
    [("a?) echo 4111; exit 1;;", {}), ("a1) echo 4111;; a?) echo '* card';;", {"trials": 3})],
    ids=["with a crash", "in one trial"],
)
def test_a_gate_cannot_stop_applying_unseen(quick, after, keys):
    keys |= {"checks": [PLAIN, MASKED], "thresholds": {"pass_rate": 0}}
    keys["target"] = {"command": ["sh", "app.sh", "{{ id }}{{ trial }}"]}
    assert change(quick, "a?) echo '* card';;", after, **keys).reasons == {"needs_review"}


@pytest.mark.parametrize(
    ("target", "code"),
    [
        ({"command": ["no-such-program"]}, 1),
        ({"command": ["sh", "absent.sh"]}, 1),
        ({"command": ["sh", "-c", "no-such-program"]}, 1),
        ({"command": ["python3", "absent.py"]}, 1),
        ({"command": ["python3", "-m", "absent"]}, 1),
        ({"worker": ["python3", "absent.py"], "input": "x"}, 1),
        ({"python": "absent:answer", "input": "x"}, 1),
        ({"command": ["sh", "-c", "no-such-program | cat"]}, 1),
        ({"command": ["git", "absent"]}, 1),
        ({"command": ["sh", "-c", "echo cannot open an encrypted file >&2; exit 1"]}, 0),
        ({"command": ["echo", "wrong"]}, 0),
        ({"command": ["sh", "-c", "echo Not built yet. >&2; exit 1"]}, 0),
    ],
)
def test_known_misses_do_not_excuse_a_program_that_is_not_there(quick, target, code):
    quick.suite(target=target, cases=[{"id": "a", "expected": "ok", "known_miss": "Not yet."}])
    assert min(quick.run().code, 1) == code


@pytest.mark.parametrize(
    ("per", "idle", "reasons"),
    [
        ("category", {"category": "rare", "skip": True}, {"threshold_breached"}),
        ("category", {"category": "usual", "skip": True}, set()),
        ("category", {"skip": True}, set()),
        ("layer", {"checks": [{"manual": "Kind?", "layer": "tone"}]}, {"threshold_breached"}),
        ("layer", {"checks": [PLAIN | {"layer": "tone"}], "skip": True}, {"threshold_breached"}),
        ("layer", {"checks": [MASKED | {"layer": "tone"}]}, {"threshold_breached"}),
    ],
)
def test_a_group_with_nothing_judged_breaches_its_threshold(quick, per, idle, reasons):
    usual = {"say": "ok", "expected": "ok"}
    cases = [usual | {"id": "a", "category": "usual", "layer": "form"}, usual | {"id": "b"} | idle]
    quick.suite(cases=cases, thresholds={"pass_rate": {"min": 0.5, "per": per}})
    assert quick.run().reasons == reasons


def test_a_leak_in_a_repair_round_blocks(quick):
    script = 'if [ "$1" = 0 ]; then echo no; else echo ok; echo hunter2 >&2; fi'
    quick.suite(
        target={"command": ["sh", "-c", script, "-", "{{ attempt }}"], "stdin": "{{ feedback }}"},
        repair={"rounds": 1},
        never_print=["hunter2"],
        thresholds={"pass_rate": 0},
        cases=[{"id": "a", "expected": "ok"}],
    )
    assert quick.run().reasons == {"hard_gate_failed"}
    assert "hunter2" not in quick.stored_text()
    quick.commit()
    quick.commit()
    [inherited] = quick.check().report["reasons"]
    assert (inherited["code"], bool(inherited["item"])) == ("hard_gate_failed", True)


def test_a_failing_case_cannot_stop_blocking_by_becoming_invalid(quick):
    keys = {"off_limits": ["key/**"], "max_invalid": 1, "checks": [{"contains": "ok"}]}
    done = change(quick, "a) echo no;;", "a) echo ok, says key/answers.json;;", **keys)
    assert (done.statuses["a"], done.reasons) == ("invalid", {"needs_review"})


def test_comparing_shards_applies_the_thresholds(quick):
    cases = [{"id": name, "say": "no", "expected": "ok"} for name in "ab"]
    quick.suite(cases=cases, thresholds={"pass_rate": 0.9})
    for name in ("one", "two"):
        assert quick.run("--shard", "1/2", "--out", f"../{name}").code == 0
    assert quick.hardgate("compare", "../one", "../two", "--json").reasons == {"threshold_breached"}
