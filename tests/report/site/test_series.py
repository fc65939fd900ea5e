"""Which run is a suite's baseline, and how its trend is drawn."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardgate.model.changes import Edit
from hardgate.model.report import Metric, Origin, Report, Revision, SuiteReport
from hardgate.report.site.charts import FULL, chart
from hardgate.report.site.series import all_series


def run(number, commit, *, mainline=True, dirty=False, store="all", metric=None, **fields):
    return Report(
        id=str(number),
        verdict="pass",
        started_at=f"2026-02-{number:02}T00:00:00Z",
        origin=Origin(mainline=mainline),
        candidate=Revision(commit=str(commit), dirty=dirty, committed_at=f"2026-01-{commit:02}"),
        suites=(SuiteReport(name="s", store=store, metrics={"m": metric} if metric else {}),),
        **fields,
    )


@pytest.mark.parametrize(
    ("runs", "trend"),
    [
        ([run(1, 1), run(2, 2, mainline=False)], "1"),
        (
            [run(1, 1), run(2, 2, partial=True), run(3, 3, dirty=True), run(4, 4, store="status")],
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
        return replace(run(number, 1), suites=(SuiteReport(name="s", file=file, verdict=verdict),))

    runs = [job(1, "web", "block"), job(2, "api", "pass")]
    found = all_series(runs)["s"]
    assert (found.latest.suite.file, found.namesakes) == ("web", ["api", "web"])
    assert all_series([*runs, job(3, "web", "pass")])["s"].latest.suite.verdict == "pass"


@given(st.lists(st.floats(-1e9, 1e9).map(lambda x: round(x, 6)), min_size=1, max_size=4))
def test_every_point_lies_inside_the_chart(values):
    runs = [run(n, n, metric=Metric(value=v, unit="number")) for n, v in enumerate(values, 1)]
    drawn = chart(all_series(runs)["s"].trend, "m", FULL)
    assert all(FULL.top <= dot.y <= FULL.bottom for dot in drawn.dots)
    assert 2 <= len(drawn.ticks) <= 7
