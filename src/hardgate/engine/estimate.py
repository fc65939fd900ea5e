"""Counts the calls that a plan's jobs would make, without making one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import UNSET

from hardgate.baseline.reuse import is_timed
from hardgate.decision.sequential import MAX_PAIRS
from hardgate.engine.jobs import ON_BASELINE_CODE, Job
from hardgate.engine.stored_results import carriable, stored_versions
from hardgate.grading.checks import parts
from hardgate.grading.predicates import RUBRICS
from hardgate.model.suite import Case
from hardgate.redaction.masking import Masker


class Estimate(NamedTuple):
    calls: int = 0
    """Of the target, on both sides and in controls."""
    baseline_calls: int = 0
    """Those of them that run the baseline's code."""
    second_looks: int = 0
    """Those of them that run a noisy suite's stable cases once more."""
    judge_calls: int = 0
    """Roughly: an answer that the judge has seen is not put to it again."""
    repair_calls: int = 0
    carried: int = 0
    may_rerun: bool = False
    """A result that would block is run again, which adds calls."""


def estimate(jobs: Iterable[Job], masker: Masker) -> Mapping[str, Estimate]:
    """By suite."""
    counts = defaultdict[str, Counter[str]](Counter)
    done, reruns = set[tuple[str, str, str]](), set[str]()
    for job in jobs:
        count = counts[job.suite]
        cases = [c for c in job.cases if not (c.skip or (job.role, job.suite, c.id) in done)]
        if job.work == "run":
            trials = job.pairing.cases.spec.trials or 1
            called = [case for case in cases if _calls(job, case)]
            calls = _sent(job, called) * trials
            count.update(calls=calls, baseline_calls=calls * (job.role in ON_BASELINE_CODE))
            count["judge_calls"] += sum(_questions(job, case) for case in called) * trials
        elif job.work == "carry_over":
            cases = [case for case, _, _ in carriable(job, masker)]
            count["carried"] += len(cases) * (job.role == "candidate")
        elif job.work == "reuse":
            cases = _reusable(job, masker)
        elif job.work == "share":
            cases = _shared(job, masker)
        elif job.work == "repair" and job.role == "candidate":
            count["repair_calls"] += _sent(job, cases) * job.pairing.cases.spec.repair.rounds
        elif job.work == "confirm" and job.cases:
            reruns.add(job.suite)
            looks = _second_looks(job, masker)
            count.update(calls=_sent(job, looks), second_looks=_sent(job, looks))
            count["judge_calls"] += sum(_questions(job, case) for case in looks)
        if job.work in ("run", "carry_over", "reuse", "share", "carry"):
            done.update((job.role, job.suite, case.id) for case in cases)
    return {
        suite: Estimate(**count, may_rerun=suite in reruns and bool(count["calls"]))
        for suite, count in counts.items()
    }


def _calls(job: Job, case: Case) -> bool:
    return case.skill is None or (case.skill.layer != "lint" and job.pairing.has_skill_of(case))


def _sent(job: Job, cases: Iterable[Case]) -> int:
    return sum(map(job.pairing.target.target.calls_for, cases))


def _questions(job: Job, case: Case) -> int:
    earlier = job.baseline_cases.get(case.id)
    checks = (*case.checks, *(earlier.case.checks if earlier else ()))
    return len({part.key for check in checks for part in parts(check) if part.predicate in RUBRICS})


def _second_looks(job: Job, masker: Masker) -> list[Case]:
    """A noisy suite runs each stable case once more, while its budget allows."""
    looks = [case for case in job.cases if masker.name(case.id) in job.stable and _calls(job, case)]
    budget = job.pairing.cases.spec.budget.calls
    if budget is UNSET:
        return looks
    allowed = []
    for case in looks:
        if budget >= (calls := _sent(job, [case])) * (1 + 2 * MAX_PAIRS):
            allowed.append(case)
            budget -= calls
    return allowed


def _reusable(job: Job, masker: Masker) -> list[Case]:
    if job.stored is None or job.stored.has_older_rules:
        return []
    stored = stored_versions(job, masker)
    return [case for case, was in stored if job.stored.is_sound(was.result) and not is_timed(case)]


def _shared(job: Job, masker: Masker) -> list[Case]:
    """A query that a changed skill answered will most likely go to that skill again."""
    impact, stored = job.impact, stored_versions(job, masker)
    apart = {
        case.id for case, was in stored if impact and impact.went_through_change(case, was.result)
    }
    return [case for case in job.cases if case.id not in apart]
