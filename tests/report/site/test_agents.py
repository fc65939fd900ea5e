"""Repairs, trials and re-runs, as the site words them."""

import html
import re

from hardgate.model import codec
from hardgate.model.observation import Observation, ToolCall, Trace
from hardgate.model.report import Metric, Report, SuiteReport
from hardgate.model.result import Attempt, CaseReport, Confirmation, Result
from hardgate.model.revisions import Revision
from hardgate.report.site.build import write_site
from hardgate.store.runs import write_run


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.read_text())).split())


def saw(text, read):
    trace = Trace(tools=(ToolCall(name="Read", arguments={"path": read}),), reads=(read,))
    return Observation(stdout=text, trace=trace)


def stored(folder, cases):
    metrics = {"pass_rate": Metric(value=0)}
    suite = SuiteReport(name="tasks", counts={"fail": len(cases)}, metrics=metrics)
    report = Report(id="small", verdict="pass", baseline=Revision(), suites=(suite,))
    (folder / "run").mkdir()
    return write_run(folder / "run", report, map(codec.dump, cases))


def test_repairs_trials_and_re_runs_are_told_in_words(tmp_path):
    result = Result(
        status="fail",
        output=saw("half a pair: \udc00", "wrong.md"),
        trial_count=3,
        trial_passes=1,
        repair_pass=True,
        repair_count=1,
        repairs=(Attempt(number=1, status="pass", score=100, output=saw("mended", "guide.md")),),
    )
    cases = [
        CaseReport(
            suite="tasks",
            id=outcome,
            result=result,
            baseline=Result(status="pass", output=saw("right", "guide.md")),
            change="flaky" if outcome == "flaky" else "regressed",
            confirmation=Confirmation(
                outcome=outcome, pairs=8, baseline_passes=7, candidate_passes=passes
            ),
        )
        for outcome, passes in (("regressed", 0), ("flaky", 6), ("unsettled", 4))
    ]
    assert write_site([stored(tmp_path, cases)], tmp_path / "out").skipped == ()

    change = words(tmp_path / "out/changes/small.html")
    for told in (
        "this change passed 0. That gap is too large to put down to chance.",
        "this change passed 6. That does not show that this change made it worse",
        "this change passed 4. The re-runs ended before it was clear",
        "Passed 1 of 3 trials.",
        "Passed after 1 repair round. Only the first attempt counts.",
        "Repair 1 ✓ Pass Output First attempt Repair 1 half a pair: \\udc00 mended",
        "Output Baseline This change right half a pair",
    ):
        assert told in change
