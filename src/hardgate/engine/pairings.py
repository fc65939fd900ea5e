"""The jobs that one suite needs. A further comparison is one more job here."""

from collections.abc import Iterator, Sequence

from hardgate.baseline.reuse import StoredSuite, is_steady, reads_times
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
    yield candidate._replace(baseline_cases=shared)
    if new.spec.repair.rounds:
        yield candidate._replace(work="repair")
    if old is None:
        return
    pairing = Pairing(cases=old, target=new, code=new.root)
    earlier = Job(suite=new.name, role="earlier", pairing=pairing, cases=())
    if not new.finds_cases:
        earlier = earlier._replace(cases=_fitting(pairing, alone))
        yield earlier
    if not baseline.problem:
        edited = {id_: case for id_, case in shared.items() if id_ in baseline.comparison.edited}
        yield from _on_baseline(plan, baseline, old, edited)
        yield Job(suite=new.name, role="earlier_baseline", pairing=Pairing.of(old), cases=alone)
    tried = _earlier_suite(baseline, old)
    yield tried
    if new.policy.noisy and not (new.target.kind.is_recorded or old.target.kind.is_recorded):
        if not baseline.problem:
            control = Pairing(cases=new, target=old, code=old.root)
            yield candidate._replace(work="confirm", control=control, stable=baseline.stable)
        # A failure that an edit seems to hide may be chance too.
        for job in (job for job in (earlier, tried) if job.work == "run"):
            yield job._replace(work="confirm", control=candidate.pairing)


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
    plan: SuitePlan, baseline: BaselinePlan, old: Suite, edited: dict[str, BaselineCase]
) -> Iterator[Job]:
    """The candidate's cases on the baseline's code."""
    new, pairing = plan.suite, Pairing(cases=plan.suite, target=old, code=old.root)
    job = Job(suite=new.name, role="baseline", pairing=pairing, cases=(), baseline_cases=edited)
    reuse = _reuse(job, plan, baseline, old)
    yield reuse
    known = {case.id: case for case in old.cases}
    if tree := baseline.mixed.old_code:
        # New tests lie in the candidate's guarded files.
        added = [c for c in plan.cases if not (c.skip or c.id in known)]
        added = [case for case in added if tree.listed is None or case.id in tree.listed]
        mixed = Pairing(cases=new, target=tree.target, code=tree.root)
        yield Job(new.name, "baseline", mixed, _fitting(mixed, added), optional=True)
    cases = [
        c for c in plan.cases if not c.skip and (c.id in known or not old.target.kind.is_recorded)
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


def _reuse(job: Job, plan: SuitePlan, baseline: BaselinePlan, old: Suite) -> Job:
    stored, new = baseline.stored, plan.suite
    if not stored or new.policy.noisy or (reads_times(new) and not old.is_fixed_recording):
        return job
    steady = (c for c in plan.cases if c.id not in baseline.comparison.edited and is_steady(c))
    # One failure would make the whole recording again, so that waits until it matters.
    stored = stored._replace(passed=stored.passed or new.target.kind.is_recorded)
    return job._replace(work="reuse", cases=tuple(steady), stored=stored)


def _fitting(pairing: Pairing, cases: Sequence[Case]) -> tuple[Case, ...]:
    return tuple(filter(CallBuilder(pairing).can_render, cases)) if cases else ()
