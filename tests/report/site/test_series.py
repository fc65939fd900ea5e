"""Which run is a suite's baseline, and how its trend is drawn."""

import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from hardgate.model.changes import Edit
from hardgate.model.report import Metric, Report, SuiteReport
from hardgate.model.revisions import Origin, Revision
from hardgate.report.site.badges import GREEN, GREY, RED, badge
from hardgate.report.site.charts import FULL, chart
from hardgate.report.site.rendering import interval
from hardgate.report.site.series import all_series
from hardgate.report.site.standing import standing_of
from hardgate.store.runs import open_run


def run(number, commit, *, mainline=True, dirty=False, selected=1, metric=None, **fields):
    return Report(
        id=str(number),
        verdict="pass",
        started_at=f"2026-02-{number:02}T00:00:00Z",
        origin=Origin(mainline=mainline),
        candidate=Revision(commit=str(commit), dirty=dirty, committed_at=f"2026-01-{commit:02}"),
        suites=(SuiteReport(name="s", selected=selected, metrics={"m": metric} if metric else {}),),
        **fields,
    )


@pytest.mark.parametrize(
    ("runs", "trend"),
    [
        ([run(1, 1), run(2, 2, mainline=False)], "1"),
        (
            [run(1, 1), run(2, 2, partial=True), run(3, 3, dirty=True), run(4, 4, selected=0)],
            "1",
        ),
        ([run(1, 1), run(2, 2), run(3, 1)], "32"),
        ([run(1, 1, mainline=False), run(2, 2, mainline=False)], "12"),
        ([run(1, 1, label="v1"), run(2, 2, label="v2")], "12"),
        ([run(1, 1, label="a"), run(2, 1, label="b"), run(3, 2, label="a")], "13"),
        ([run(1, 1), run(2, 1, label="trial")], "1"),
    ],
    ids=["branch", "not whole", "old commit again", "no main", "versions", "agents", "side run"],
)
def test_trend(runs, trend):
    assert [point.report.id for point in all_series(runs)["s"].trend] == list(trend)


def test_a_suite_is_removed_once_main_has_deleted_it():
    edit = Edit(suite="s", kind="suite", message="Removed.", weakening=True)
    proposed, merged = (
        replace(run(2, 2, mainline=mainline), suites=(), edits=(edit,))
        for mainline in (False, True)
    )
    assert not all_series([run(1, 1), proposed])["s"].removed
    assert all_series([run(1, 1), merged])["s"].removed
    assert not all_series([run(1, 1), merged, run(3, 3)])["s"].removed


def test_a_passing_suite_does_not_cover_for_a_blocked_one_of_the_same_name():
    def job(number, file, verdict):
        return replace(
            run(number, 1), suites=(SuiteReport(name="s", file=file, verdict=verdict, selected=1),)
        )

    runs = [job(1, "web", "block"), job(2, "api", "pass")]
    found = all_series(runs)["s"]
    assert (found.latest.suite.file, found.namesakes) == ("web", ["api", "web"])
    assert all_series([*runs, job(3, "web", "pass")])["s"].latest.suite.verdict == "pass"


@pytest.mark.parametrize("job", ["platform", "label"])
@pytest.mark.parametrize("verdicts", [("block", "pass"), ("pass", "block")])
def test_a_passing_job_does_not_cover_for_a_blocked_one_on_the_same_commit(job, verdicts):
    def ran(number, name, verdict):
        suites = (SuiteReport(name="s", verdict=verdict, selected=1),)
        return replace(run(number, 1, **{job: name}), suites=suites)

    runs = [ran(1, "linux", verdicts[0]), ran(2, "windows", verdicts[1])]
    assert all_series(runs)["s"].latest.suite.verdict == "block"
    again = [*runs, ran(3, "linux", "pass"), ran(4, "windows", "pass")]
    assert all_series(again)["s"].latest.report.id == "4"


@pytest.mark.parametrize(
    ("blocked", "selected"),
    [({"baseline": Revision(commit="0")}, 1), ({"vars": {"region": "us"}}, 1), ({}, 2)],
    ids=["with a baseline", "with a var", "with on-demand cases"],
)
def test_a_run_that_checks_less_does_not_erase_a_block(blocked, selected):
    def ran(number, verdict):
        suite = SuiteReport(name="s", verdict=verdict, selected=selected)
        return replace(run(number, 1, **blocked), suites=(suite,))

    runs = [ran(1, "block"), run(2, 1)]
    assert all_series(runs)["s"].latest.report.id == "1"
    assert all_series([*runs, ran(3, "pass")])["s"].latest.report.id == "3"


def test_a_commit_with_a_wrong_date_still_follows_its_ancestors():
    child, pushed = run(2, 5), run(3, 3, baseline=Revision(commit="5"))
    child = replace(child, candidate=dataclasses.replace(child.candidate, parent="9"))
    pushed = replace(pushed, origin=Origin(event="push", mainline=True))
    found = all_series([run(1, 9), child, pushed])["s"]
    assert ([point.report.id for point in found.trend], found.is_behind) == (list("123"), False)


@pytest.mark.parametrize(
    ("runs", "state", "colour"),
    [
        ([run(1, 1)], "passed", GREEN),
        ([run(1, 1, dirty=True)], "passed", GREY),
        ([run(1, 1, mainline=False)], "passed", GREY),
        ([run(1, 1, partial=True)], "partial", GREY),
        ([run(1, 1), run(2, 2, selected=0)], "passed_earlier", GREY),
        (
            [run(1, 1), replace(run(2, 2), suites=(SuiteReport(name="s", verdict="block"),))],
            "blocked",
            RED,
        ),
    ],
    ids=["main", "dirty", "branch", "partial", "no longer run", "switched off"],
)
def test_a_badge_is_green_only_for_main_as_it_is(runs, state, colour):
    found = all_series(runs)["s"]
    assert (standing_of(found).tag.name, colour in badge(found).decode()) == (state, True)


def test_a_suite_is_removed_once_its_file_is_gone_or_holds_another():
    def ran(number, name, file, **fields):
        suites = (SuiteReport(name=name, file=file, selected=1),)
        return replace(run(number, number, **fields), suites=suites)

    first, elsewhere = ran(1, "s", "a"), ran(2, "t", "b")
    assert all_series([first, ran(2, "t", "a")])["s"].removed
    assert not all_series([first, ran(2, "t", "a", mainline=False)])["s"].removed
    assert not all_series([first, ran(2, "s", "b"), ran(3, "t", "a")])["s"].removed
    assert all_series([first, elsewhere], deleted={"a"})["s"].removed
    assert not all_series([ran(1, "s", "a", mainline=False), elsewhere], {"a"})["s"].removed
    waiting = all_series([first, elsewhere])["s"]
    assert (waiting.removed, waiting.is_behind) == (False, True)


@given(st.lists(st.floats(-1e9, 1e9).map(lambda x: round(x, 6)), min_size=1, max_size=4))
def test_every_point_lies_inside_the_chart(values):
    runs = [run(n, n, metric=Metric(value=v, unit="number")) for n, v in enumerate(values, 1)]
    drawn = chart(all_series(runs)["s"].trend, "m", FULL)
    assert all(FULL.top <= dot.y <= FULL.bottom and 0 < dot.x < 100 for dot in drawn.dots)
    assert 2 <= len(drawn.ticks) <= 7


def test_a_range_with_a_negative_bound_has_no_dash():
    ranges = (Metric(value=50, unit="number", interval=(low, 304.1)) for low in (-204.1, 2.5))
    assert list(map(interval, ranges)) == ["-204.1 to 304.1", "2.5–304.1"]


def test_a_far_bound_does_not_flatten_the_chart():
    runs = [run(n, n, metric=Metric(value=n * 1e4, unit="number", max=1e6)) for n in (1, 2)]
    drawn = chart(all_series(runs)["s"].trend, "m", FULL)
    assert (drawn.first.y, drawn.last.y, drawn.bounds) == (FULL.bottom, FULL.top, [])


def test_a_date_in_the_future_does_not_stay_the_newest():
    first = replace(run(1, 1), candidate=Revision(commit="1", committed_at="2099-01-01"))
    later = replace(run(9, 2), candidate=Revision(commit="2", committed_at="2026-02-08"))
    assert all_series([first, later])["s"].latest.report.id == "9"


def test_a_real_commit_with_an_early_date_is_still_the_newest(quick):
    quick.git("init", "-q", "-b", "main")
    for month, answer in ((3, "x"), (1, None), (2, "y")):
        quick.suite(cases=[{"id": "a", "say": answer, "expected": "x"}])
        quick.git("add", "-A")
        date = {"GIT_COMMITTER_DATE": f"2024-0{month}-01T00:00:00Z"}
        quick._start(["git", "commit", "-q", "--allow-empty-message", "-m", ""], date, None)
        if answer:
            quick.run("--out", f"../run{month}")
    reports = [open_run(folder).report for folder in quick.root.parent.glob("run*")]
    trend = all_series(reports)["a"].trend
    assert [(p.is_mainline, p.suite.verdict) for p in trend] == [(True, "pass"), (True, "block")]
