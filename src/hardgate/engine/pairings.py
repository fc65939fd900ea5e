"""The jobs that one suite needs. A further comparison is one more job here."""

from collections.abc import Iterator, Sequence

from hardgate.baseline.reuse import StoredSuite, is_reviewed, is_steady, reads_times
from hardgate.engine.calls import CallBuilder
from hardgate.engine.jobs import BaselineCase, BaselinePlan, Job, Pairing, SuitePlan
from hardgate.model.suite import Case, Suite
from hardgate.store.runs import Run


def jobs_for(plan: SuitePlan, to_regrade: Run | None) -> Iterator[Job]:
    new, cases, baseline = plan.suite, plan.cases, plan.baseline or BaselinePlan()
    candidate = Job(suite=new.name, role="candidate", pairing=Pairing.of(new), cases=cases)
    if to_regrade:
        yield candidate._replace(work="regrade", stored=StoredSuite(to_regrade, new.name))
        return
    old, own_run, selected = baseline.suite, baseline.comparison.own_run, {c.id for c in cases}
    # An earlier case that asks the same of the target is graded on the candidate's observations.
    shared = {
        case.id: BaselineCase(old, case, verifies=bool(baseline.helpers))
        for case in baseline.earlier_cases
        if old and not case.skip and case.id not in own_run
    }
    alone = tuple(c for c in baseline.earlier_cases if c.id in own_run or c.id not in selected)
    if old and baseline.helpers and shared:
        # Its scripts may need what `setup` installs.
        own = Pairing.of(old)
        yield candidate._replace(role="earlier", pairing=own, work="setup")
    on_baseline = Pairing(cases=new, target=old, code=old.root) if old else candidate.pairing
    unaffected = _unaffected(candidate._replace(role="baseline", pairing=on_baseline), baseline)
    if new.spec.control:
        yield from _controls(candidate, baseline)
    yield _carried_over(unaffected, baseline)
    yield candidate._replace(baseline_cases=shared)
    if new.spec.repair.rounds:
        yield candidate._replace(work="repair")
    if old is None:
        return
    pairing = Pairing(cases=old, target=new, code=new.root)
    earlier = Job(suite=new.name, role="earlier", pairing=pairing, cases=())
    # The cases of a skill that is gone could only fail, so they are not paid for.
    alone = tuple(filter(pairing.has_skill_of, alone))
    as_it_was = Job(suite=new.name, role="earlier_baseline", pairing=Pairing.of(old), cases=alone)
    unaffected_earlier = _unaffected(as_it_was, baseline)
    if not new.finds_cases:
        earlier = earlier._replace(cases=_fitting(pairing, alone))
        yield unaffected_earlier._replace(role="earlier", work="carry_over")
        yield earlier
    if not baseline.problem:
        edited = {id_: case for id_, case in shared.items() if id_ in baseline.comparison.edited}
        yield from _on_baseline(plan, baseline, old, edited, unaffected)
        yield unaffected_earlier
        if old.is_eval_log:
            yield _reuse(as_it_was, baseline.earlier_cases, baseline)
        yield as_it_was
    tried = _earlier_suite(baseline, old)
    yield tried
    if new.policy.noisy and not (new.target.kind.is_recorded or old.target.kind.is_recorded):
        if not baseline.problem:
            # A lint has no luck, and the change cannot have broken what it does not affect.
            lints = (case for case in cases if case.skill_layer == "lint")
            stable = baseline.stable - {case.id for case in (*unaffected.cases, *lints)}
            yield candidate._replace(work="confirm", control=on_baseline, stable=stable)
            held = (
                (c for c in cases if c.id in baseline.comparison.edited)
                if new.policy.has_max_drop
                else ()
            )
            yield as_it_was._replace(work="confirm_edits", cases=tuple(held))
        # A failure that an edit seems to hide may be chance too.
        for job in (job for job in (earlier, tried) if job.work == "run"):
            yield job._replace(work="confirm", control=candidate.pairing)


def _unaffected(job: Job, baseline: BaselinePlan) -> Job:
    """Of a job on the baseline's code, the part that the candidate's code would do just as well."""
    impact, tried = baseline.impact, {case.id for case in baseline.tried_cases}
    if impact is None or baseline.problem:
        return job._replace(work="share", cases=())
    cases = tuple(c for c in job.cases if not (c.skip or c.id in tried or impact.affects(c)))
    return job._replace(work="share", cases=cases, stored=impact.stored, impact=impact)


def _carried_over(unaffected: Job, baseline: BaselinePlan) -> Job:
    """A case whose earlier version is graded too needs an observation for that."""
    touched = baseline.comparison.edited | {case.id for case in baseline.earlier_cases}
    cases = tuple(case for case in unaffected.cases if case.id not in touched)
    return unaffected._replace(role="candidate", work="carry_over", cases=cases)


def _controls(candidate: Job, baseline: BaselinePlan) -> Iterator[Job]:
    """They come first, so that each task's result can take its control with it."""
    tasks = tuple(case for case in candidate.cases if case.skill_layer == "task" and not case.skip)
    job = candidate._replace(role="control", cases=tasks)
    old, impact = baseline.suite, baseline.impact
    if old is None or baseline.problem:
        yield job
        return
    new = candidate.pairing.cases
    before = job._replace(role="baseline_control", pairing=Pairing(new, old, old.root))
    if impact and not impact.shared:
        # No edit of a skill can reach a trial that lacks the skill.
        before = before._replace(stored=impact.stored, impact=impact)
        yield from (before._replace(role="control", work="carry_over"), job)
        yield before._replace(work="share")
        return
    yield job
    if any(
        t.metric in ("lift", "control_pass_rate") and t.bound.startswith("max_")
        for t in new.policy.thresholds
    ):
        yield before._replace(cases=_fitting(before.pairing, tasks))


def _earlier_suite(baseline: BaselinePlan, old: Suite) -> Job:
    """The baseline's cases, `target` and guarded files, on the candidate's code."""
    tree, cases = baseline.mixed.old_suite, baseline.tried_cases
    job = Job(suite=old.name, role="earlier_suite", pairing=Pairing.of(old), cases=cases)
    if tree is None:
        # Where the code is the baseline's, or is not run, so are the results.
        return job._replace(work="carry", cases=() if baseline.mixed.problem else cases)
    listed = (case for case in cases if tree.listed is None or case.own_id in tree.listed)
    return job._replace(pairing=Pairing(old, tree.target, tree.root), cases=tuple(listed))


def _on_baseline(
    plan: SuitePlan,
    baseline: BaselinePlan,
    old: Suite,
    edited: dict[str, BaselineCase],
    unaffected: Job,
) -> Iterator[Job]:
    """The candidate's cases on the baseline's code."""
    new, pairing = plan.suite, unaffected.pairing
    job = Job(suite=new.name, role="baseline", pairing=pairing, cases=(), baseline_cases=edited)
    yield unaffected._replace(baseline_cases=edited)
    reuse = _reuse(job, plan.cases, baseline)
    yield reuse
    known = {case.id: case for case in old.cases}
    if baseline.same_code and reuse.work == "reuse" and not baseline.impact:
        # With no code changed, a new case that passes guards no fix.
        fresh = (case for case in plan.cases if not (case.skill or case.id in known))
        yield job._replace(work="share", cases=tuple(fresh))
    if tree := baseline.mixed.old_code:
        # New tests lie in the candidate's guarded files.
        added = [c for c in plan.cases if not (c.skip or c.id in known)]
        added = [case for case in added if tree.listed is None or case.id in tree.listed]
        mixed = Pairing(cases=new, target=tree.target, code=tree.root)
        yield Job(new.name, "baseline", mixed, _fitting(mixed, added), optional=True)
    cases = [
        case
        for case in plan.cases
        if not case.skip and (case.id in known or not old.target.kind.is_recorded)
        if pairing.has_skill_of(case)
    ]
    same_target = old.target.settings == new.target.settings and "source" not in old.target.names
    fitting = tuple(cases) if same_target else _fitting(pairing, cases)
    yield job._replace(cases=fitting)
    # A case that the baseline's target cannot read is compared with its own earlier version.
    unfit = {case.id for case in cases} - {case.id for case in fitting}
    as_it_was = tuple(case for case in old.cases if case.id in unfit)
    yield Job(suite=new.name, role="baseline", pairing=Pairing.of(old), cases=as_it_was)
    if new.spec.repair.rounds and new.never_print:
        yield job._replace(work="repair", cases=fitting)
    if not old.is_fixed_recording:
        yield reuse._replace(work="recheck")


def _reuse(job: Job, cases: Sequence[Case], baseline: BaselinePlan) -> Job:
    """A suite that carries results over has chosen to trust stored ones, a judge's and a noisy
    target's too. What would block is still run again."""
    (new, old, _), trusted = job.pairing, baseline.impact and baseline.impact.stored
    stored = None if new.policy.noisy and not old.is_fixed_recording else baseline.stored
    if trusted and not new.target.kind.is_recorded:
        stored = trusted
    if not stored or (reads_times(new) and not old.is_fixed_recording):
        return job
    # Each side's log is judged by its own assertions, so an edit of those changes no stored result.
    unedited = (c for c in cases if c.definition or c.id not in baseline.comparison.edited)
    steady = (c for c in unedited if is_steady(c) or (trusted and not is_reviewed(c)))
    # One failure would make the whole recording again, so that waits until it matters.
    stored = stored._replace(passed=stored.passed or new.target.kind.is_recorded)
    return job._replace(work="reuse", cases=tuple(steady), stored=stored)


def _fitting(pairing: Pairing, cases: Sequence[Case]) -> tuple[Case, ...]:
    return tuple(filter(CallBuilder(pairing).can_render, cases)) if cases else ()
