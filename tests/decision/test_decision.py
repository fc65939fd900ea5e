import json
import shlex
from xml.etree import ElementTree

import jsonschema
import pytest

import hardgate

TARGET = {"command": ["sh", "tool.sh", "{{ id }}"]}


def breaking(project, *ids, output="bad"):
    pattern = "|".join(map(str, ids)) or "none"
    project.write("tool.sh", f'case "$1" in {pattern}) echo {output};; *) echo ok;; esac\n')


def numbered(project, count, *, failing=(), special=None, **keys):
    cases = [{"id": str(n), "expected": "ok", **(special or {}).get(n, {})} for n in range(count)]
    project.suite(target=TARGET, cases=cases, **keys)
    breaking(project, *failing)


def test_23_of_24_with_a_hard_gate_lost_is_a_block(quick):
    numbered(quick, 24, special={7: {"gate": "freshness"}}, thresholds={"pass_rate": 0.9})
    commit = quick.commit()
    breaking(quick, 7)
    done = quick.check()
    [reason] = done.report["reasons"]
    assert (done.code, reason["code"], reason["case"]) == (1, "regression_detected", "7")
    assert "ok → bad" in reason["message"]
    assert done.report["baseline"]["commit"] == commit
    assert done.suite["metrics"]["pass_rate"]["interval"] == pytest.approx(
        [0.7976, 0.9926], abs=1e-4
    )
    assert quick.hardgate(*shlex.split(reason["rerun"])[1:], "--json").cases.keys() == {"7"}
    jsonschema.validate(done.report, quick.hardgate("schema", "report").report)
    [junit] = sorted(quick.root.glob(".hardgate/runs/*/junit.xml"))[:1]
    assert ElementTree.parse(junit).findall(".//failure")


def test_each_case_is_marked_and_an_ordinary_regression_does_not_block(quick):
    numbered(quick, 4, failing=(1, 2), thresholds={"pass_rate": 0.5})
    quick.commit()
    breaking(quick, 0, 2, output="worse")
    done = quick.check()
    assert [c["change"] for c in done.cases.values()] == [
        "regressed",
        "fixed",
        "output_changed",
        "same",
    ]
    assert [c["classification"] for c in done.cases.values()] == ["regression", "fix", None, None]
    assert done.code == 0


@pytest.mark.parametrize(("failing", "code"), [(9, 0), (10, 1)])
def test_a_drop_is_compared_exactly(quick, failing, code):
    numbered(quick, 30, failing=range(6), thresholds={"pass_rate": {"max_drop": 0.1}})
    quick.commit()
    breaking(quick, *range(failing))
    assert quick.check().code == code


def test_a_near_miss_blocks_and_is_not_shown_as_its_bound(quick):
    quick.write(
        "out.jsonl", "".join(f'{{"id": {n}, "output": {int(n < 3999)}}}\n' for n in range(5000))
    )
    quick.suite(
        target={"recorded": "out.jsonl"}, checks=[{"equals": 1}], thresholds={"pass_rate": "80%"}
    )
    done = quick.run()
    assert done.reasons == {"threshold_breached"}
    assert done.suite["metrics"]["pass_rate"]["shown"] == "79.98%"


def test_a_threshold_of_zero_is_honoured(quick):
    numbered(quick, 2, failing=(0, 1), thresholds={"pass_rate": 0})
    assert quick.run().code == 0


def test_what_could_not_be_judged_counts_and_blocks(quick):
    broken = {"checks": [{"script": ["echo", '{"pass": true, "score": NaN}']}]}
    numbered(quick, 2, special={1: broken}, thresholds={"pass_rate": 0.5})
    done = quick.run()
    assert (done.reasons, done.suite["metrics"]["pass_rate"]["value"]) == ({"needs_review"}, 0.5)


@pytest.mark.parametrize("when", [{}, {"when": {"at": "exit_code", "equals": 0}}])
def test_a_gate_does_not_hold_on_a_crash(quick, when):
    gated = {"checks": [{"not_contains": "bad", "gate": "g", **when}]}
    numbered(quick, 2, special={0: gated}, never_print=["secret"], thresholds={"pass_rate": 0})
    quick.commit()
    breaking(quick, 0, output="; exit 1")
    assert quick.check().cases["0"]["gates"] == {"g": False, "privacy": True}


def test_every_reason_is_given(quick):
    keys = {"thresholds": {"pass_rate": {"min": 0.9, "max_drop": 0}}, "explain": "regressions"}
    numbered(quick, 4, special={0: {"gate": True}}, requires={"scenarios": ["stale"]}, **keys)
    quick.commit()
    breaking(quick, 0, 1)
    codes = [reason["code"] for reason in quick.check().report["reasons"]]
    assert codes == [
        "regression_detected",
        "threshold_breached",
        "threshold_breached",
        "unexplained_difference",
        "needs_scenarios",
    ]


def test_easy_new_cases_cannot_dilute_a_threshold(quick):
    numbered(quick, 4, thresholds={"pass_rate": 0.8})
    quick.commit()
    numbered(quick, 20, failing=(0,), thresholds={"pass_rate": 0.8})
    assert quick.run().code == 0
    assert quick.check().reasons == {"threshold_breached"}


def test_thresholds_per_category(quick):
    rare = {n: {"category": "rare"} for n in (0, 1)}
    numbered(
        quick,
        20,
        failing=(0,),
        special=rare,
        thresholds={"pass_rate": {"min": 0.8, "per": "category"}},
    )
    [reason] = quick.run().report["reasons"]
    assert "category `rare` is 50% (1/2)" in reason["message"]


def test_a_known_miss_excuses_neither_a_gate_nor_a_regression(quick):
    miss = {"known_miss": "Not yet."}
    numbered(quick, 3, failing=(0,), special={0: miss, 1: miss, 2: miss | {"gate": True}})
    quick.commit()
    assert quick.run().code == 0
    assert quick.run("--case", "0").reasons == {"cases_failed"}
    breaking(quick, 0, 1)
    assert [(r["code"], r["case"]) for r in quick.check().report["reasons"]] == [
        ("cases_failed", "1")
    ]
    breaking(quick, 2)
    assert quick.run().reasons == {"hard_gate_failed"}


def test_nothing_judged_never_passes_and_advisory_is_silent(quick):
    numbered(quick, 1, special={0: {"skip": True}}, requires={"min_cases": 1})
    assert quick.run().reasons == {"needs_review", "needs_scenarios"}
    numbered(quick, 1, failing=(0,), special={0: {"gate": True}}, advisory=True)
    done = quick.run()
    assert (done.code, len(done.suite["advisories"])) == (0, 2)


def test_a_baseline_that_cannot_render_the_new_cases_runs_its_own(quick):
    quick.suite(
        target={"command": ["echo", "{{ old }}"]}, cases=[{"id": "a", "old": 1, "expected": 1}]
    )
    quick.commit()
    quick.suite(
        target={"command": ["echo", "{{ new }}"]}, cases=[{"id": "a", "new": 1, "expected": 1}]
    )
    done = quick.check()
    assert (done.reasons, done.cases["a"]["change"]) == (set(), "same")


def test_passing_paths_never_look_like_a_change(quick):
    command = ["sh", "-c", 'pwd; echo "$@"', "-", "{{ tmp }}", "{{ root }}", "{{ fixture('f') }}"]
    quick.write("f", "x")
    quick.suite(
        target={"command": command},
        explain="differences",
        cases=[{"checks": [{"starts_with": "/"}]}],
    )
    quick.commit()
    quick.commit()
    [case] = quick.check().cases.values()
    assert (case["change"], case["output"]["stdout"]) == ("same", "<root>\n<tmp> <root> <root>/f\n")


def test_conditions_must_match_unless_they_vary(quick):
    numbered(quick, 1, conditions={"model": "a"})
    quick.commit()
    numbered(quick, 1, conditions={"model": "b"})
    assert quick.check().reasons == {"not_comparable"}
    assert quick.check("--vary", "model").code == 0


def test_joined_shards_equal_the_whole_run(quick):
    keys = {"thresholds": {"pass_rate": {"min": 0.8, "max_drop": 0.1}}}
    numbered(quick, 10, failing=(3,), **keys)
    quick.commit()
    numbered(
        quick,
        9,
        failing=(1, 2, 3, 9),
        special={3: {"known_miss": "Old."}, 1: {"expected": "bad"}},
        **keys,
    )
    whole = quick.check()
    for number in (1, 2, 3):
        quick.check("--shard", f"{number}/3", "--out", f"s{number}")
    joined = quick.hardgate("join", "s3", "s1", "s2", "--json")
    assert whole.reasons == {"suite_weakened", "threshold_breached"}
    for key in ("verdict", "partial", "reasons", "edits"):
        assert joined.report[key] == whole.report[key]
    assert joined.suite["metrics"] == whole.suite["metrics"]
    assert [(c["id"], c["change"]) for c in joined.suite["cases"]] == [
        (c["id"], c["change"]) for c in whole.suite["cases"]
    ]
    assert "needs_trials" in quick.hardgate("join", "s1", "s2", "--json").reasons
    assert quick.hardgate("join", "s1", "s1", "s2", "--json").errors[0]["code"] == "repeated_shard"
    quick.commit()
    quick.check("--shard", "3/3", "--out", "s3")
    assert quick.hardgate("join", "s1", "s2", "s3", "--json").errors[0]["code"] == "foreign_shard"


def test_compare_decides_between_like_runs_only(quick):
    keys = {
        "vars": {"model": "a"},
        "conditions": {"model": "{{ model }}"},
        "special": {0: {"gate": True}},
    }
    numbered(quick, 3, **keys)
    quick.run("--out", "a", "--label", "first")
    quick.run("--out", "other-model", "--var", "model=b")
    quick.run("--out", "part", "--case", "1")
    breaking(quick, 0)
    quick.run("--out", "worse")
    numbered(quick, 2, **keys)
    quick.run("--out", "other-suite")

    def compare(*arguments):
        return quick.hardgate("compare", "--json", "a", *arguments)

    assert "regression_detected" in compare("worse").reasons
    assert compare("part").reasons == {"needs_trials"}
    for run, field in (("other-model", "model"), ("other-suite", "suite")):
        [reason] = compare(run).report["reasons"]
        assert reason["code"] == "not_comparable" and f"`{field}`" in reason["message"]
        assert compare(run, "--vary", field).code == 0
    rows = compare("other-model", "worse", "--vary", "model").report["runs"]
    assert [(r["label"], r["suites"][0]["valid"], r["suites"][0]["pass"]) for r in rows] == [
        ("first", 3, 3),
        (None, 3, 3),
        (None, 3, 2),
    ]
    assert "66.7%" in quick.hardgate("compare", "a", "other-model", "worse").stdout


def test_a_hard_gate_that_fails_in_a_noisy_rerun_has_failed(quick):
    target = {"command": ["sh", "tool.sh", "{{ trial }}"]}
    quick.suite(
        target=target,
        noisy=True,
        never_print=["leak"],
        thresholds={"pass_rate": 0},
        cases=[{"expected": "ok"}],
    )
    breaking(quick)
    quick.commit()
    quick.write("tool.sh", 'case "$1" in 0) echo bad;; 1) echo leak;; *) echo ok;; esac')
    assert quick.check().reasons == {"regression_detected"}


def test_a_duration_that_was_not_recorded_never_passes(quick):
    quick.write("out.csv", "id,output\na,ok\n")
    quick.suite(
        target={"recorded": "out.csv"},
        checks=[{"at": "duration", "max": 1}],
        thresholds={"latency_p95": {"max": 1}},
    )
    assert quick.run().reasons == {"cases_failed", "threshold_breached"}


def test_plan_runs_nothing(quick):
    cases = [
        {"id": "a", "expected": "", "scenario": "valid"},
        {"id": "b", "skip": True, "scenario": "stale"},
    ]
    quick.suite(
        target={"command": ["touch", "ran"]},
        trials=3,
        cases=cases,
        requires={"scenarios": ["valid", "stale"]},
    )
    done = quick.hardgate("plan", "--json")
    assert (done.code, done.reasons, done.report["calls"]) == (1, {"needs_scenarios"}, 3)
    assert not (quick.root / "ran").exists()


def test_written_plans_through_the_command_and_the_function(quick, reference_data):
    for row in map(json.loads, (reference_data / "plans/vectors.jsonl").read_text().splitlines()):
        quick.write("plan.json", json.dumps(row["input"]))
        done = quick.hardgate("plan", "--file", "plan.json", "--json")
        assert done.report == hardgate.assess_plan(row["input"])
        assert row["expected"].items() <= done.report.items()
        assert (done.code == 0) == (row["expected"]["status"] == "ready_for_benchmark")
    quick.write("plan.json", "{")
    assert quick.hardgate("plan", "--file", "plan.json", "--json").report["status"] == "blocked"


def test_the_python_api(quick, monkeypatch):
    numbered(quick, 2, special={0: {"gate": True}})
    quick.commit()
    monkeypatch.chdir(quick.root)
    before = hardgate.run()
    breaking(quick, 0)
    after = hardgate.check("a.eval.yml", base="main")
    assert before and not after
    assert hardgate.load_report(after.folder) == after
    assert hardgate.compare(before, after)["reasons"][0]["code"] == "regression_detected"
    with pytest.raises(hardgate.InputError, match="No case matches"):
        hardgate.run(case="absent")
