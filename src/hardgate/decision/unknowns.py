"""Which results are not known, and the best and worst that each could be.

A result that the candidate could not have judged needs no bound: it counts as a failure in every
rate, and blocks by itself.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from hardgate.decision import classes
from hardgate.decision.metrics import parse_name, resolve_in
from hardgate.grading.skills import TRIGGERS
from hardgate.model.policy import Policy
from hardgate.model.result import CaseReport, Ranked, Result, Unknown

_UNBOUNDED = 1e200


def why_unknown(before: Result | None, now: Result, *, by_trial: bool = False) -> Unknown | None:
    """Why the baseline's result says nothing of the baseline's code.

    `by_trial`: a rule counts trials, so a case that passed in spite of crashes is not known."""
    if before is None:
        return "missing"
    if before.status in ("error", "invalid"):
        return "unjudged"
    excused = before.intermittent or (before.status == "pass" and not by_trial)
    if excused or not (before.crash or before.crashed):
        return None
    if before.crash and now.crash:
        return None if before.crash == now.crash else "crashed"
    # A run that was stored with no digest of its crashes.
    return None if now.crashed and before.output_digest == now.output_digest else "crashed"


def counts_trials(policy: Policy) -> bool:
    kinds = {parse_name(t.metric).kind for t in policy.thresholds if t.bound == "max_drop"}
    return not policy.noisy and bool(kinds & {"pass@", "pass^"})


def unjudged_gates(case: CaseReport) -> list[str]:
    """Hard gates that the baseline was held to, and the candidate is not, or only in part."""
    before, now = case.known_baseline, case.result
    if before is None or now.status not in ("pass", "fail"):
        return []
    waiting = {gate for c in now.unmet if c.status == "pending" for gate in (c.gate, case.gate)}
    return [gate for gate in before.gates if gate not in waiting and not judges(now, before, gate)]


def judges(result: Result, like: Result, gate: str) -> bool:
    """Whether the gate failed, or as many of its checks applied as in the other result."""
    held = result.gates.get(gate)
    return held is False or (
        held is not None and result.waived.get(gate, 0) <= like.waived.get(gate, 0)
    )


def escapes(case: CaseReport) -> bool:
    """`max_invalid` lets an invalid case leave the rates, but not one that fails or failed."""
    failed_before = case.baseline is not None and case.baseline.status == "fail"
    return case.result.status == "invalid" and (
        failed_before or any(check.status == "fail" for check in case.result.unmet)
    )


def candidate_at_worst(case: CaseReport) -> CaseReport:
    if escapes(case):
        return replace(case, result=_failing(case.result))
    if case.change != "flaky" and (gates := unjudged_gates(case)):
        lost = {**case.result.gates, **dict.fromkeys(gates, False)}
        return replace(case, result=replace(case.result, gates=lost))
    return case


def is_open(case: CaseReport) -> bool:
    """Whether the unknown baseline could matter. A new case had nothing to lose."""
    measured = case.result.status in ("pass", "fail")
    return measured and case.baseline_unknown is not None and case.edit != "added"


def baseline_failing(case: CaseReport) -> CaseReport:
    """The bound that is best for the candidate."""
    return _with_baseline(case, _failing(case.result)) if is_open(case) else case


def baselines_passing(cases: Sequence[CaseReport], policy: Policy) -> list[CaseReport]:
    """The bound that is worst for the candidate.

    A case that passes now is taken to have been as good, so that fixing a crash is free. But where
    half of the baseline is unknown, a rank or a cost could have got worse unseen.
    """
    shared = [case for case in cases if case.edit != "added" and case.result.status != "skipped"]
    unknown = sum(map(is_open, shared))
    mostly_unknown = unknown == len(shared) or (unknown > 1 and 2 * unknown >= len(shared))

    def bound(case: CaseReport) -> CaseReport:
        before = case.result
        if before.status == "fail" or mostly_unknown:
            before = _perfect(before, policy)
        return _with_baseline(case, _cheapest(before, policy) if mostly_unknown else before)

    return [bound(case) if is_open(case) else case for case in cases]


def _with_baseline(case: CaseReport, before: Result) -> CaseReport:
    return replace(case, baseline=before, baseline_unknown=None)


def _failing(like: Result) -> Result:
    return replace(
        _answered(like, passed=False),
        gates={},
        ranked=tuple(replace(ranked, hits=()) for ranked in like.ranked),
    )


def _perfect(like: Result, policy: Policy) -> Result:
    depth = max((parse_name(t.metric).k or 1 for t in policy.thresholds), default=1)

    def best_order(ranked: Ranked) -> Ranked:
        # Where results are matched by keyword, any number of them can be relevant.
        by_id = any(parse_name(t.metric).about.needs_ids for t in policy.thresholds)
        grades = ranked.grades if by_id else (1,) * depth
        return replace(ranked, hits=tuple(enumerate(grades, 1)))

    return replace(
        _answered(like, passed=True),
        gates=dict.fromkeys(like.gates, True),
        ranked=tuple(map(best_order, like.ranked)),
    )


def _answered(like: Result, *, passed: bool) -> Result:
    should_fire = like.trigger in ("hit", "missed")
    return Result(
        status="pass" if passed else "fail",
        score=100 * passed,
        waived=like.waived,
        dimensions=dict.fromkeys(like.dimensions, 100 * passed),
        layers=dict.fromkeys(like.layers, passed),
        values=like.values,
        classified=classes.answered(like, rightly=passed),
        durations=like.durations,
        output_digest=like.output_digest,
        trial_count=like.trial_count,
        trial_passes=like.trial_count * passed,
        trigger=TRIGGERS[should_fire, should_fire == passed] if like.trigger else None,
        control=like.control,
        called=like.called,
    )


def _cheapest(result: Result, policy: Policy) -> Result:
    """It took no time and cost nothing, and each measure was beyond any limit."""
    measures = {
        t.metric: _UNBOUNDED if t.bound == "max_drop" else -_UNBOUNDED
        for t in policy.thresholds
        if t.bound in ("max_drop", "max_rise") and not resolve_in(t.metric, [result]).kind
    }
    values = dict.fromkeys(result.values, 0.0) | measures
    return replace(result, values=values, durations=(0,) * len(result.durations))
