"""Losing a result never earns a pass that the result, at its worst, would not have earned."""

import random
from collections import Counter

from msgspec.structs import replace

from hardgate.decision.conclusion import conclude
from hardgate.model.policy import KnownMiss, Policy, Threshold
from hardgate.model.report import Report, SuiteBaseline, SuiteReport
from hardgate.model.result import CaseReport, CheckResult, Confirmation, Result
from hardgate.model.revisions import Revision

ERROR = Result(status="error", score=0, checks=(CheckResult(name="judge", status="error"),))
OTHER_CRASH = {"crashed": True, "crash": "other", "crash_cause": "missing"}


def result(passed, gate, score=0, **more):
    failed = CheckResult(name="answer", status="fail", predicate="equals", key="answer", gate=gate)
    return Result(
        status="pass" if passed else "fail",
        score=100 if passed else score,
        checks=() if passed else (failed,),
        gates={gate: passed} if gate else {},
        output_digest=str(passed),
        trial_count=1,
        trial_passes=int(passed),
        **more,
    )


def gate_of(case):
    return next(iter(case.result.gates), None)


def random_case(rng, number):
    gate = "safe" if rng.random() < 0.15 else None
    crash = {"crashed": True, "crash": "own"} if rng.random() < 0.1 else {}
    before, now = (
        result(True, gate)
        if rng.random() < 0.75
        else result(False, gate, rng.choice([0, 50]), **crash)
        for _ in range(2)
    )
    outcome = rng.choice(["regressed", "flaky", "unsettled"])
    return CaseReport(
        suite="s",
        id=str(number),
        result=now,
        baseline=before,
        category=rng.choice("xy"),
        known_miss=KnownMiss(reason="Not yet.") if rng.random() < 0.3 else None,
        confirmation=Confirmation(outcome=outcome, pairs=9, baseline_passes=9, candidate_passes=0),
    )


def random_suite(rng, size):
    thresholds = []
    for _ in range(rng.randrange(3)):
        metric, full = rng.choice([("pass_rate", 1), ("score", 100)])
        bound, share = rng.choice([("min", 0.3), ("min", 0.6), ("max_drop", 0), ("max_drop", 0.3)])
        per = rng.choice([None, None, "category"])
        thresholds.append(Threshold(metric=metric, bound=bound, limit=share * full, per=per))
    explain = rng.choice(["nothing", "nothing", "regressions"])
    policy = Policy(thresholds=tuple(thresholds), explain=explain, noisy=rng.random() < 0.3)
    return SuiteReport(
        name="s",
        kind=rng.choice(["command", "recorded"]),
        policy=policy,
        selected=size,
        baseline=SuiteBaseline(state="ran", policy=policy),
    )


def passes(suite, cases):
    draft = Report(id="r", verdict="pass", command="check", baseline=Revision(), suites=(suite,))
    return conclude(draft, cases).report.verdict == "pass"


def lose_a_result(rng, case):
    """The case with one result unknown, and the case with that result at its worst."""
    gate, case = gate_of(case), replace(case, confirmation=None)
    if rng.random() < 0.75:
        lost = rng.choice([None, ERROR, result(False, gate, **OTHER_CRASH)])
        return replace(case, baseline=lost), replace(case, baseline=result(True, gate))
    worst = replace(case, result=result(False, gate))
    if gate and case.result.status == "pass" and case.baseline.status == "pass":
        return replace(case, result=replace(case.result, gates={}, waived={gate: 1})), worst
    return replace(case, result=ERROR), worst


def test_an_unknown_result_passes_only_where_its_worst_would():
    rng, seen = random.Random(14), Counter()
    for _ in range(1500):
        cases = [random_case(rng, number) for number in range(rng.randint(1, 6))]
        suite, known = random_suite(rng, len(cases)), list(cases)
        if not suite.policy.noisy:
            cases = known = [replace(case, confirmation=None) for case in cases]
        unknown, worst = list(cases), list(cases)
        for index in rng.sample(range(len(cases)), rng.randint(1, len(cases))):
            unknown[index], worst[index] = lose_a_result(rng, cases[index])
        verdicts = tuple(passes(suite, each) for each in (known, unknown, worst))
        assert verdicts[2] or not verdicts[1], (suite.policy, suite.kind, unknown)
        seen[verdicts] += 1
    # The inputs reach both answers: doubt that blocks, and doubt that does no harm.
    assert seen[True, False, False] > 50
    assert seen[True, True, True] > 50
    assert seen[False, False, False] > 50
