"""Each threshold's state agrees with the decision, in a new run and in an older one."""

import pytest
from msgspec.structs import replace

from hardgate.report.limits import limits_of
from hardgate.report.site.pages.limit_marks import LimitMarks
from hardgate.store.runs import open_run

APP = {"recorded": {"file": "out.jsonl", "fields": {"id": "id", "output": "output"}}}


def write(quick, passing, thresholds, *, cases=10, **keys):
    rows = (f'{{"id": "c{n}", "output": "{"ok" if n < passing else "no"}"}}' for n in range(cases))
    quick.write("out.jsonl", "\n".join(rows))
    listed = [{"id": f"c{n}", "expected": "ok", "category": "ab"[n // 5 % 2]} for n in range(cases)]
    quick.suite(target=APP, thresholds=thresholds, cases=listed, **keys)


def states(quick):
    report = open_run(quick.root.parent / "run").report

    def of(report):
        return {
            x.threshold.bound: x.groups.get("", x.groups) for x in limits_of(report, *report.suites)
        }

    def unnamed(reasons):
        return tuple(replace(reason, threshold=None, group=None) for reason in reasons)

    older = replace(report, reasons=unnamed(report.reasons), accepted=unnamed(report.accepted))
    assert of(older) == of(report)
    return of(report)


@pytest.mark.parametrize(
    ("bounds", "passing", "wanted", "printed"),
    [
        ({"min": 0.5, "max_drop": 0.05}, 6, ("met", "missed"), "min 50%, MISSED max drop 5 pts"),
        ({"min": 0.1, "max": 0.4}, 5, ("met", "missed"), "min 10%, MISSED max 40%"),
        ({"min": 0.7, "max_drop": 0.3}, 6, ("missed", "met"), "MISSED min 70%, max drop 30 pts"),
        ({"min": 0.6, "max_rise": 0.05}, 10, ("met", "missed"), "min 60%, MISSED max rise 5 pts"),
        (
            {"max_drop": 0.1, "per": "category"},
            6,
            ({"a": "met", "b": "missed"},),
            "MISSED max drop 10 pts per category",
        ),
    ],
)
def test_each_bound_is_judged_by_itself(quick, bounds, passing, wanted, printed):
    write(quick, 9, {"pass_rate": bounds})
    quick.commit()
    write(quick, passing, {"pass_rate": bounds})
    done = quick.hardgate("check", "--out", "../run")
    assert (done.code, tuple(states(quick).values())) == (1, wanted)
    assert printed in " ".join(done.stdout.split())


def test_a_bound_that_was_not_checked_is_not_met(quick):
    write(quick, 9, {"pass_rate": {"min": 0.95, "max_drop": 0.05}})
    quick.run("--out", "../run")
    assert states(quick) == {"min": "missed", "max_drop": "no_baseline"}
    quick.run("--out", "../run", "--case", "c0")
    assert set(states(quick).values()) == {"not_applied"}


def test_an_accepted_drop_is_still_a_miss(quick):
    write(quick, 9, {"pass_rate": {"max_drop": 0.05}})
    quick.commit()
    write(quick, 6, {"pass_rate": {"max_drop": 0.05}})
    quick.hardgate("accept", "--reason", "It is meant.")
    assert quick.check("--out", "../run").code == 0
    assert states(quick) == {"max_drop": "accepted"}


def test_new_cases_do_not_make_a_floor_look_met(quick):
    write(quick, 8, {"pass_rate": 0.8})
    quick.commit()
    write(quick, 20, {"pass_rate": 0.8}, cases=20)
    outputs = quick.root / "out.jsonl"
    outputs.write_text(outputs.read_text().replace('"ok"', '"no"', 3))
    assert quick.check("--out", "../run").suite["metrics"]["pass_rate"]["met"]
    report = open_run(quick.root.parent / "run").report
    assert [limit.state for limit in limits_of(report, *report.suites)] == ["missed"]


@pytest.mark.parametrize(
    ("cases", "mark"),
    [
        ([{"id": "a", "say": "x", "expected": "x"}], "✓"),
        ([{"id": "a", "say": "x", "expected": "y"}], "✕"),
        ([{"id": "a", "say": "x", "expected": "x", "skip": True}], "?"),
    ],
)
def test_the_rule_that_every_case_passes_is_met_only_where_they_do(quick, cases, mark):
    quick.suite(cases=cases)
    quick.run("--out", "../run")
    report = open_run(quick.root.parent / "run").report
    [found] = LimitMarks(report, *report.suites).of_metric("pass_rate")
    assert found.text[0] == mark
