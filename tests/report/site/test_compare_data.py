"""What the grid and the picker are given, where no browser is needed to see it."""

import io
import json
from collections import Counter

import pytest
from msgspec.structs import replace

from hardgate.model import codec
from hardgate.model.observation import Observation, Trace
from hardgate.model.policy import Policy
from hardgate.model.report import Report, SuiteReport
from hardgate.model.result import CaseReport, CheckResult, Input, Ranked, Result
from hardgate.model.revisions import Origin, Revision
from hardgate.report.site import evidence
from hardgate.report.site.compare.grids import cautions, grids_of
from hardgate.report.site.compare.page import run_options
from hardgate.report.site.compare.partners import partners_of
from hardgate.report.site.compare.renames import Families
from hardgate.report.site.content import Content
from hardgate.report.site.run_index import RunIndex
from hardgate.report.site.series import all_series
from hardgate.store.runs import Run

VARIES_MODEL = Policy(vary=("model",))


def run(name, results, *, suite=(), **keys):
    cases = [
        CaseReport(suite="s", id=str(n), result=result, digest=f"digest-{n}")
        for n, result in enumerate(results)
    ]
    counts = dict(Counter(result.status for result in results))
    suites = (SuiteReport(**{"name": "s", "counts": counts, **dict(suite)}),)
    lines = b"".join(codec.dump_record(case) + b"\n" for case in cases)
    report = Report(id=name, verdict="pass", suites=suites, **keys)
    return Run(report=report, where=name, open_cases=lambda: io.BytesIO(lines))


def printed(text, *checks):
    given = Input(data={"ask": "?"})
    status = "fail" if checks else "pass"
    return Result(status=status, input=given, output=Observation(stdout=text), checks=checks)


def piece(index, place):
    file, position = divmod(place, evidence.PLACES_A_FILE)
    return index.evidence.files[file][position]


def grid_of(*runs):
    index = RunIndex(results_only=False)
    known = dict.fromkeys(Content._fields) | {
        "runs": [index.add(one) for one in runs],
        "series": all_series(one.report for one in runs),
    }
    [grid] = grids_of(Content(**known))
    return grid


def test_an_old_labelled_run_keeps_its_outputs_when_the_budget_is_spent():
    index = RunIndex(results_only=False, _evidence_room=evidence.Room(1))
    plain = index.add(run("new", [printed("kept")])).columns["s"]
    labelled = index.add(run("old", [printed("kept")], label="x")).columns["s"]
    assert plain.outputs == (evidence.LEFT_OUT,)
    assert piece(index, labelled.outputs[0]) == [("output", "kept", "")]


def test_a_huge_output_keeps_both_ends_and_says_how_much_is_left_out():
    index = RunIndex(results_only=False)
    texts = [f"start{'长' * evidence.LONGEST_TEXT}end", f"```\n{json.dumps({'a': '中文'})}"]
    huge, escaped = index.add(run("a", list(map(printed, texts)))).columns["s"].outputs
    [(_, text, note)] = piece(index, huge)
    assert (text[:5], text[-3:]) == ("start", "end")
    assert "8 characters left out" in note
    [(_, text, note)] = piece(index, escaped)
    assert text == '```\n{"a": "中文"}'
    assert "shown as their characters" in note


def test_checks_that_were_stored_alike_are_each_told_from_their_own_output():
    start = "x" * 1999
    check = CheckResult(
        name="n", status="fail", predicate="not_contains", expected="坏", actual=f"{start}…"
    )
    results = [printed(f"{start} {word} 坏", check) for word in ("first", "second")]
    index = RunIndex(results_only=False)
    one, other = index.add(run("a", results)).columns["s"].failures
    assert "first" in piece(index, one)
    assert "second" in piece(index, other)


def test_an_unjudged_case_is_no_failure_in_the_grid():
    def labelled(label, *statuses):
        return run(label, [Result(status=status) for status in statuses], label=label)

    grid = grid_of(
        labelled("a", "fail", "fail", "error", "fail"), labelled("b", "fail", "error", "error")
    )
    assert [(row.letters, row.filters) for row in grid.rows] == [
        ("fe", ["disagree"]),
        ("ff", ["all_fail"]),
        ("ee", []),
        ("f-", ["lacking"]),
    ]


@pytest.mark.parametrize(
    ("suite", "keys", "warned"),
    [
        ({"conditions": {"model": "b"}, "version": "2"}, {"vars": {"agent": "b"}}, []),
        ({"conditions": {"model": "b"}, "policy": VARIES_MODEL}, {"vars": {"agent": "b"}}, []),
        ({"conditions": {"model": "b", "temp": 1}, "policy": VARIES_MODEL}, {}, ["other_settings"]),
        ({"conditions": {"temp": 1}}, {"vary": ("model",)}, ["other_settings"]),
        ({"judge": {"name": "other"}}, {}, ["other_settings"]),
        ({"judge": {"name": "other"}}, {"vary": ("judge",)}, []),
        ({}, {"platform": "other", "partial": True}, ["other_settings", "partial"]),
    ],
)
def test_a_grid_warns_only_of_what_its_labels_do_not_explain(suite, keys, warned):
    results = [printed("x")]
    grid = grid_of(run("a", results, label="a"), run("b", results, label="b", suite=suite, **keys))
    assert [caution.id.removeprefix("site_compare.") for caution in cautions(grid)] == warned


def test_a_partner_is_the_baseline_else_the_last_whole_run_of_that_suite_and_label():
    def made(name, **keys):
        report = run(name, [printed("x")], **keys).report
        return replace(report, candidate=Revision(commit=name))

    newest_first = [
        made("check", baseline=Revision(commit="first")),
        made("plain"),
        made("proposal", origin=Origin(event="pull_request")),
        made("part", partial=True),
        made("other suite", suite={"name": "t"}),
        made("agent", label="agent"),
        made("second"),
        made("first"),
    ]
    partners = partners_of(newest_first, Families({}, {}))
    found = {name: (other.id, is_related) for name, (other, is_related) in partners.items()}
    assert (found["check"], found["plain"]) == (("first", True), ("second", True))
    assert (found["agent"], found["first"]) == (("second", False), ("second", False))
    assert "other suite" not in found


def test_the_menus_mark_a_partial_run_and_have_no_two_entries_alike():
    made = [run("part", [], label="m", partial=True), *(run(n, [], label="m") for n in "ab")]
    part, one, other = (option.text for option in run_options([r.report for r in made], {}))
    assert "Partial run" in part
    assert "Partial run" not in one
    assert (one[-4:], other[-4:]) == (" · a", " · b")


def test_the_menus_date_a_run_by_its_commit_and_say_when_it_ran_only_to_tell_it_apart():
    def ran(day, hour):
        commit = Revision(commit=f"c{day}", subject="Edit", committed_at=f"2020-01-0{day}T00:00Z")
        return run("r", [], candidate=commit, started_at=f"2021-05-05T0{hour}:00:00Z").report

    assert [option.text for option in run_options([ran(1, 1), ran(1, 2), ran(2, 3)], {})] == [
        "Edit · c1 · 2020-01-01 · run on 2021-05-05 01:00 UTC",
        "Edit · c1 · 2020-01-01 · run on 2021-05-05 02:00 UTC",
        "Edit · c2 · 2020-01-02",
    ]


def test_a_column_without_cases_does_not_hide_that_every_other_fails():
    failed = [Result(status="fail")]
    pruned = replace(run("c", failed, label="c"), open_cases=None)
    [row] = grid_of(run("a", failed, label="a"), run("b", failed, label="b"), pruned).rows
    assert (row.letters, row.filters) == ("ff?", ["all_fail"])


def test_a_cell_has_its_trials_unless_all_passed_or_none_was_judged():
    outcomes = [("fail", 2), ("fail", 0), ("pass", 3), ("error", 0)]
    results = [Result(status=status, trial_passes=n, trial_count=3) for status, n in outcomes]
    [row] = grid_of(*(run(str(n), [one], label=str(n)) for n, one in enumerate(results))).rows
    assert row.trials == {0: (2, 3), 1: (0, 3)}


def test_equal_outputs_each_name_their_own_parts_that_only_a_card_shows():
    plain = printed("x")
    agent = replace(plain, output=Observation(stdout="x", trace=Trace(), verify=Observation()))
    ranked = replace(plain, ranked=(Ranked(),), trial_count=2, repair_count=1)
    index = RunIndex(results_only=False)
    outputs = index.add(run("a", [plain, agent, ranked])).columns["s"].outputs
    assert [[part.name for part in piece(index, at) if part.text is None] for at in outputs] == [
        [],
        ["trace", "verify"],
        ["ranking", "trials", "repairs"],
    ]
