"""A tile does not hide what other runs found, nor show a gain between unlike runs."""

import io
from collections import Counter

import pytest
from msgspec.structs import replace

from hardgate.messages import Message
from hardgate.model import codec
from hardgate.model.report import Metric, OnDemand, Reason, Report, Selection, SuiteReport
from hardgate.model.result import CaseReport, Result
from hardgate.model.revisions import Origin, Revision
from hardgate.report.site.badges import GREEN, badge
from hardgate.report.site.build import _read
from hardgate.report.site.charts import FULL, chart
from hardgate.report.site.pages.overview import tiles
from hardgate.report.site.points import Point
from hardgate.report.site.run_index import RunIndex
from hardgate.store.runs import Run, open_run

WORDS = Message("site.reason.cases_failed")
BLOCKED = "A partial run blocked on a, with no pass since."
LIVE = "The on-demand case z blocked when last run."


def run(commit, results, *, blocks=True, pruned=False, on_demand="", suite=(), **fields):
    """A capital letter is a case that fails."""
    statuses = {one.lower(): "fail" if one.isupper() else "pass" for one in results}
    reasons = tuple(
        Reason(code="cases_failed", suite="s", case=case, message=WORDS, next=WORDS)
        for case, status in statuses.items()
        if blocks and status == "fail"
    )
    verdict, counts = "block" if reasons else "pass", dict(Counter(statuses.values()))
    own = SuiteReport(
        name="s",
        version="1",
        verdict=verdict,
        selected=len(results),
        counts=counts,
        metrics={"pass_rate": Metric(value=counts.get("pass", 0) / len(results))},
        on_demand={case: OnDemand(status=statuses.get(case)) for case in on_demand},
    )
    report = Report(
        id="",
        verdict=verdict,
        reasons=reasons,
        origin=Origin(mainline=True),
        candidate=Revision(commit=str(commit), committed_at=f"2026-01-0{commit}"),
        suites=(replace(own, **dict(suite)),),
    )
    cases = (CaseReport(suite="s", id=id_, result=Result(status=s)) for id_, s in statuses.items())
    lines = b"".join(codec.dump_record(case) + b"\n" for case in cases)
    opener = None if pruned else lambda: io.BytesIO(lines)
    return Run(report=replace(report, **fields), where="", open_cases=opener)


def part(commit, results, **keys):
    filtered = {"partial": True, "selection": Selection(cases=tuple(results.lower()))}
    return run(commit, results, **filtered | keys)


def shown(runs, *, results_only=False):
    timed = [
        replace(one, report=replace(one.report, id=f"r{n}", started_at=f"2026-02-0{n + 1}"))
        for n, one in enumerate(runs)
    ]
    content = _read(RunIndex(results_only), timed, {}, ())
    [tile] = tiles(content)
    return tile, GREEN in badge(content.series[tile.name]).decode()


REGRADED = Selection(cases=("a",), regraded="r0")
SHARD = Selection(shard=(1, 2))
LATER = {
    "on a newer commit": ([part(2, "A")], True),
    "on the same commit": ([part(1, "A")], True),
    "without its cases": ([part(2, "A", pruned=True)], True),
    "another case passes": ([part(2, "A"), part(3, "b")], True),
    "a stub passes": ([part(2, "A"), part(3, "a", vars={"m": "stub"})], True),
    "another platform passes": ([part(2, "A"), part(2, "a", platform="other")], True),
    "an old output passes": ([part(2, "A"), part(3, "a", selection=REGRADED)], True),
    "an older commit passes": ([part(2, "A"), part(1, "a"), run(1, "ab")], True),
    "a lone shard": ([part(2, "A", selection=SHARD)], True),
    "it passes": ([part(2, "A"), part(2, "a")], False),
    "it passes, without its cases": ([part(2, "A"), part(3, "a", pruned=True)], False),
    "a whole run passes": ([part(2, "A"), run(2, "ab")], False),
    "the case is gone": ([part(2, "A"), run(3, "b", suite={"version": "2"})], False),
    "on an older commit": ([run(2, "ab"), part(1, "A")], False),
    "on a branch": ([part(2, "A", origin=Origin())], False),
    "it does not block": ([part(2, "A", blocks=False)], False),
}


@pytest.mark.parametrize(("later", "is_open"), LATER.values(), ids=list(LATER))
def test_a_filtered_run_that_blocks_is_named_until_its_cases_pass(later, is_open):
    tile, is_green = shown([run(1, "ab"), *later])
    said = [(str(one.text), one.run.address) for one in tile.standing.elsewhere]
    assert said == [(BLOCKED, "changes/r1.html")] * is_open
    assert (tile.standing.tag.name, is_green) == (("passed", True), ("unresolved", False))[is_open]


def live(make, commit, results, **keys):
    return make(commit, results, on_demand="z", **keys)


EARLIER = {
    "named": ([live(run, 1, "aZ")], [LIVE], False),
    "filtered": ([live(part, 1, "Z")], [LIVE], False),
    "without its cases": ([live(run, 1, "aZ", pruned=True)], [LIVE], False),
    "twice": ([live(run, 1, "aZ"), live(part, 2, "Z")], [LIVE], False),
    "passed since": ([live(run, 1, "aZ"), live(part, 2, "z", pruned=True)], [], True),
    "never run": ([], [], True),
    "tolerated": (
        [live(run, 1, "aZ", blocks=False)],
        ["The on-demand case z did not pass when last run."],
        True,
    ),
}


@pytest.mark.parametrize(("earlier", "said", "is_green"), EARLIER.values(), ids=list(EARLIER))
def test_an_on_demand_case_keeps_its_last_result(earlier, said, is_green):
    tile, green = shown([*earlier, live(run, 3, "a")])
    assert ([str(one.text) for one in tile.standing.elsewhere], green) == (said, is_green)
    assert str(tile.headline.caveats[0]) == "1 on-demand case did not run."
    assert (tile.headline.change, tile.headline.sparkline) == (None, None)


def test_a_known_miss_that_is_run_by_name_is_no_new_failure(quick):
    miss = {"id": "miss", "say": "y", "expected": "x", "known_miss": "Not yet."}
    quick.suite(cases=[{"id": "fine", "say": "x", "expected": "x"}, miss])
    quick.commit("Start")
    assert quick.run("--out", "../whole").code == 0
    assert quick.run("--case", "miss", "--out", "../named").code == 1
    tile, is_green = shown([open_run(quick.root.parent / name) for name in ("whole", "named")])
    assert (tile.standing.elsewhere, is_green) == ([], True)


def test_the_trend_line_breaks_where_other_cases_ran():
    runs = [live(run, 1, "aZ"), live(run, 2, "a"), live(run, 3, "a")]
    trend = [Point(one.report, one.report.suites[0]) for one in runs]
    assert [len(line.split()) for line in chart(trend, "pass_rate", FULL).lines] == [1, 2]


def test_runs_that_do_not_list_their_on_demand_cases_are_read_alike():
    tile, is_green = shown([run(1, "aZ"), run(2, "a")])
    assert [str(one.text) for one in tile.standing.elsewhere] == [LIVE]
    assert (tile.headline.change, is_green) == (None, False)


def test_two_runs_that_leave_the_same_cases_out_are_compared():
    tile, _ = shown([live(run, 1, "A"), live(run, 2, "a")])
    assert tile.headline.change.text == "↑ +100 pts"


@pytest.mark.parametrize(("results_only", "var"), [(False, "m=stub"), (True, "m")])
@pytest.mark.parametrize("before", [{}, {"m": "real"}])
def test_no_gain_is_shown_across_vars(before, results_only, var):
    runs = [run(1, "A", vars=before), run(2, "a", vars={"m": "stub"})]
    headline = shown(runs, results_only=results_only)[0].headline
    assert (headline.change, headline.sparkline) == (None, None)
    assert list(map(str, headline.caveats)) == [
        f"It ran with --var {var}.",
        "It is not compared with the run before, because their vars or conditions differ: m.",
    ]
