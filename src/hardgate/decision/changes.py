"""Marks each case with what is known of its baseline, and with how it changed."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from hardgate.decision import statistics
from hardgate.decision.findings import Evidence
from hardgate.decision.metrics import shared_cases
from hardgate.decision.sequential import FALSE_ALARMS
from hardgate.decision.unknowns import counts_trials, unjudged_gates, why_unknown
from hardgate.model.policy import Policy
from hardgate.model.result import UNSETTLED, CaseReport, Change, Result
from hardgate.model.suite import PRIVACY_GATE

_COLLAPSE = 5


def with_unknowns(
    cases: Sequence[CaseReport], policy: Policy, *, ran: bool, labelled: Collection[str] = ()
) -> list[CaseReport]:
    """`ran`: the baseline should have a result for each. `labelled` cases got their `known_miss`
    in this change. What is marked as unknown already stays so."""
    by_trial = counts_trials(policy)

    def mark(case: CaseReport) -> CaseReport:
        before, now = case.baseline, case.result
        expected = ran and case.edit != "added" and now.status != "skipped"
        if case.baseline_unknown or not (before or expected):
            return case
        # The baseline's own suite says that it fails, and a crash's words may vary.
        is_old_miss = case.known_miss and case.id not in labelled
        if (
            is_old_miss
            and before
            and before.crash
            and now.crash
            and before.crash_cause != "missing"
        ):
            return case
        unknown = why_unknown(before, now, by_trial=by_trial)
        return replace(case, baseline_unknown=unknown) if unknown else case

    return list(map(mark, cases))


def with_changes(evidence: Evidence, cases: Sequence[CaseReport]) -> Evidence:
    """The evidence with these cases, each marked with its change."""
    flips = [case for case in cases if is_flip(case)] if evidence.policy.noisy else []
    if evidence.repeatable:
        settled = {c.id: _with_outcome(c) for c in flips}
    else:
        settled = {c.id: c for c in _judged_together(flips, shared_cases(cases))}
    return evidence._replace(cases=[settled.get(case.id) or marked(case) for case in cases])


def lost_gates(case: CaseReport) -> list[str]:
    before = case.known_baseline.gates if case.known_baseline else {}
    return [gate for gate, held in case.result.gates.items() if not held and before.get(gate)]


def is_flip(case: CaseReport) -> bool:
    """Whether it got worse in a way that chance could explain. A leak is a leak however rare."""
    lost = lost_gates(case)
    return PRIVACY_GATE not in lost and bool(lost or got_worse(case) or unjudged_gates(case))


def got_worse(case: CaseReport) -> bool:
    return fell(case) or fell_further(case)


def fell(case: CaseReport) -> bool:
    before = case.known_baseline
    return before is not None and (before.status, case.result.status) == ("pass", "fail")


def fell_further(case: CaseReport) -> bool:
    """A task that already missed one statement must still guard the others."""
    return bool(lost_checks(case)) and not fell(case)


def lost_checks(case: CaseReport) -> frozenset[str]:
    """The keys of the checks of a skill's case that held on the baseline and fail now."""
    before, now = case.known_baseline, case.result
    if not (case.skill and before and now.status == "fail"):
        return frozenset()
    if before.status != "pass" and (before.crashed or before.crash or not before.unmet):
        return frozenset()
    failed = frozenset(check.key for check in now.unmet if check.status == "fail")
    return failed - {check.key for check in before.unmet}


def marked(case: CaseReport) -> CaseReport:
    change = _change_of(case)
    return case if change == case.change else replace(case, change=change)


def _change_of(case: CaseReport) -> Change | None:
    before, now = case.counted_baseline, case.result
    if before is None or "skipped" in (before.status, now.status):
        return None
    if lost_gates(case) or got_worse(case):
        return "regressed"
    if (before.status, now.status) == ("fail", "pass"):
        return "fixed"
    unchanged = (before.status, before.output_digest) == (now.status, now.output_digest)
    return "same" if unchanged else "output_changed"


def _with_outcome(flip: CaseReport) -> CaseReport:
    confirmation = flip.confirmation or UNSETTLED
    change = "flaky" if confirmation.outcome == "flaky" else _change_of(flip)
    return replace(flip, confirmation=confirmation, change=change)


def _judged_together(flips: Sequence[CaseReport], pairs: Sequence[CaseReport]) -> list[CaseReport]:
    """With no re-runs, the evidence is the whole suite's drop, or one case's own trials."""
    if not flips:
        return []
    sides = [(case.baseline, case.result) for case in pairs if case.baseline]
    before, after = ([_share(side[i]) for side in sides] for i in (0, 1))
    dropped = statistics.chance_of_change(before, after, direction=-1) <= FALSE_ALARMS
    # A small suite has too few cases for the test, however badly it breaks.
    dropped |= sum(not fell_further(flip) for flip in flips) >= _COLLAPSE and not any(after)

    def judge(flip: CaseReport) -> CaseReport:
        assert flip.baseline
        trials = ((r.trial_passes, r.trial_count) for r in (flip.baseline, flip.result))
        alone = statistics.chance_of_fewer_passes(*trials) * len(pairs) <= FALSE_ALARMS / 2
        # Nothing shows that a gate which stopped applying did so by chance.
        is_real = dropped or alone or unjudged_gates(flip)
        return replace(flip, confirmation=None, change=_change_of(flip) if is_real else "flaky")

    return list(map(judge, flips))


def _share(result: Result) -> float:
    return result.trial_passes / (result.trial_count or 1)
