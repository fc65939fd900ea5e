"""The jobs that run a noisy suite's cases again, where two of its results disagree."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from msgspec.structs import replace
from msgspec.structs import replace as with_keys

from hardgate.decision.changes import is_flip
from hardgate.decision.followed_edits import fell_across
from hardgate.engine.calls import CallBuilder
from hardgate.engine.job_runner import JobRunner
from hardgate.engine.jobs import Job, Pairing, Role
from hardgate.engine.noise import Settled, Sides, needs_reruns, settle
from hardgate.grading.trials import with_leak
from hardgate.model.result import CaseReport, Confirmation
from hardgate.model.spec import Budget
from hardgate.model.suite import Case


class NoisyJobs:
    def __init__(self, jobs: JobRunner) -> None:
        self._jobs = jobs
        self._budgets: dict[str, Budget] = {}
        """What each suite has left."""
        self.confirmations: dict[tuple[Role, str], dict[str, Confirmation]] = {}

    def confirm(self, job: Job) -> None:
        """The candidate against the baseline."""
        assert job.control
        jobs, journal = self._jobs, self._jobs.journal
        cases, renders = {c.id: c for c in job.cases}, CallBuilder(job.control).can_render
        stable = {id_ for id_ in cases if jobs.plan.masker.name(id_) in job.stable}
        paired = [c for c in jobs.paired(job) if needs_reruns(c, stable) and renders(cases[c.id])]
        settled = self._settle(job, paired, cases, stable)
        for id_, result in settled.answered.items():
            if id_ in settled.intermittent:
                first = journal.whole(jobs.key("baseline", job.suite, cases[id_]))
                result = replace(first, intermittent=True)
            jobs.add(job, cases[id_], result, "baseline")
        for id_, result in settled.failures.items():
            jobs.add(job, cases[id_], result)
        self._keep_leaks(job, settled)

    def confirm_edits(self, job: Job) -> None:
        """Where an edit follows the code, the candidate against the old version on the baseline."""
        jobs, old, new = self._jobs, job.pairing.cases, self._jobs.suite_of(job).suite
        now, was = {case.id: case for case in jobs.paired(job)}, dict[str, CaseReport]()
        for case in job.cases:
            if case.id in now and (result := jobs.brief(job, case, "earlier")):
                before = jobs.brief(job, case)
                was[case.id] = CaseReport(
                    suite=job.suite, id=case.id, result=result, baseline=before
                )
        ids = [id_ for id_ in was if fell_across(was[id_], now[id_])]
        cases = {case.id: case for case in old.cases}
        job = job._replace(pairing=Pairing.of(new), control=job.pairing)
        first = self._settle(job, [replace(was[i], result=now[i].result) for i in ids], cases)
        self._keep_leaks(job, first)
        # A case that was only tightened keeps failing too, but its old version does not.
        found = first.confirmations
        failing = [was[id_] for id_ in found if found[id_].outcome == "regressed"]
        job = job._replace(pairing=Pairing(old, new, new.root), cases=old.cases)
        second = self._settle(job, list(filter(is_flip, failing)), cases).confirmations
        chance = {id_: each for id_, each in second.items() if each.outcome == "flaky"}
        self.confirmations[job.role, job.suite] = found | chance

    def confirm_hidden(self, job: Job) -> None:
        """The baseline's version of a case against the candidate's, both on the new code."""
        now = {case.id: case for case in self._jobs.suite_of(job).cases}
        paired = (
            CaseReport(suite=job.suite, id=case.id, result=earlier, baseline=result)
            for case in job.cases
            if (earlier := self._jobs.brief(job, case))
            if (result := self._jobs.brief(job, case, "candidate"))
        )
        self._settle(job, list(filter(is_flip, paired)), now)

    def _keep_leaks(self, job: Job, settled: Settled) -> None:
        for case in (case for case in job.cases if case.id in settled.leaks):
            first = self._jobs.journal.whole(self._jobs.key("candidate", job.suite, case))
            self._jobs.add(job, case, with_leak(first, settled.leaks[case.id]), "candidate")

    def _settle(
        self,
        job: Job,
        paired: Sequence[CaseReport],
        of_control: Mapping[str, Case],
        stable: Collection[str] = (),
    ) -> Settled:
        assert job.control
        if not paired:
            return Settled()
        runtime, cases = self._jobs.runtime, {case.id: case for case in job.cases}
        spec = self._jobs.suite_of(job).suite.spec
        spec = with_keys(spec, budget=self._budgets.get(job.suite, spec.budget))
        with runtime.runner(job.control) as control, runtime.runner(job.pairing) as other:
            sides = Sides(
                lambda id_, number: control.trial(of_control[id_], number).result,
                lambda id_, number: other.trial(cases[id_], number).result,
                partial(runtime.for_each, job.pairing, beside=job.control),
                lambda id_: job.pairing.target.target.calls_for(cases[id_]),
            )
            noisy_suites = sum(plan.suite.policy.noisy for plan in self._jobs.plan.suites)
            settled = settle(spec, paired, sides, stable=stable, noisy_suites=noisy_suites)
        self._budgets[job.suite] = settled.left
        self.confirmations[job.role, job.suite] = settled.confirmations
        return settled
