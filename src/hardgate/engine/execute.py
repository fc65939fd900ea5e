"""The third stage: runs each job into the journal."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from hardgate.agents.artifact import changed_artifacts
from hardgate.baseline.lacking import Lacking
from hardgate.baseline.own_code import NotOwnCodeError
from hardgate.baseline.reuse import vars_digest
from hardgate.engine.calls import CallBuilder
from hardgate.engine.job_runner import JobRunner
from hardgate.engine.jobs import ON_BASELINE_CODE, Job, Plan, Results, Role
from hardgate.engine.journal import Journal
from hardgate.engine.noise import Sides, needs_reruns, settle
from hardgate.engine.regrade import regraded
from hardgate.engine.runtime import Runtime
from hardgate.engine.stored_baseline import StoredBaseline
from hardgate.engine.trial import TrialRunner
from hardgate.grading.trials import with_leak
from hardgate.messages import Message, Name, verbatim
from hardgate.model.errors import InputError, StoppedError
from hardgate.model.ports import ProgressView
from hardgate.model.result import Confirmation, Result
from hardgate.model.suite import PRIVACY_GATE, Case
from hardgate.redaction.redact import Redaction, redact

_EARLIER: dict[Role, Role] = {"candidate": "earlier", "baseline": "earlier_baseline"}


def execute(plan: Plan, runtime: Runtime, journal: Journal, progress: ProgressView) -> Results:
    """After an interruption it gives the results so far."""
    executor = _Executor(plan, runtime, journal, progress)
    with suppress(StoppedError):
        for job in plan.jobs:
            executor.attempt(job)
    for suite, cases, _ in plan.suites:
        if suite.spec.artifact:
            executor.mark_changed_artifacts(suite.name, cases)
    return executor.results()


def _is_crash(error: Exception) -> bool:
    """A service that does not start is the baseline's own code crashing."""
    return isinstance(error, InputError) and error.diagnostics[0].code == "service_failed"


class _Executor:
    def __init__(self, plan: Plan, runtime: Runtime, journal: Journal, progress: ProgressView):
        self._plan, self._runtime, self._journal = plan, runtime, journal
        self._jobs = JobRunner(plan, runtime, journal, progress)
        self._stored = StoredBaseline(self._jobs)
        self._masker, self._redaction = plan.masker, Redaction(plan.masker)
        self._problems: dict[str, Message] = {}
        self._confirmations: dict[str, dict[str, Confirmation]] = {}

    def attempt(self, job: Job) -> None:
        """Only a failure of the candidate's own job ends the run. The others stay unmeasured."""
        needs_baseline = job.role in ON_BASELINE_CODE or job.work == "confirm"
        if not job.cases or (needs_baseline and job.suite in self._problems):
            return
        works = {
            "run": self._run,
            "reuse": self._stored.reuse,
            "recheck": self._stored.recheck,
            "regrade": self._regrade,
            "repair": self._repair,
            "confirm": self._confirm,
        }
        try:
            works[job.work](job)
        except (InputError, NotOwnCodeError) as error:
            if job.role == "candidate":
                raise
            if job.role == "baseline" and job.work == "run" and _is_crash(error):
                crashed = Result(status="fail", score=0, message=error.message, crashed=True)
                for case in self._waiting(job):
                    self._jobs.add(job, case, redact(crashed, self._redaction))
            elif needs_baseline:
                self._problems[job.suite] = Message("engine.baseline_failed", cause=error.message)

    def results(self) -> Results:
        briefs: defaultdict[tuple[Role, str], dict[str, Result]] = defaultdict(dict)
        for job in self._plan.jobs:
            for role in (job.role, *([_EARLIER[job.role]] if job.baseline_cases else [])):
                for case in job.cases:
                    if brief := self._journal.brief(self._jobs.key(role, job.suite, case)):
                        briefs[role, job.suite][case.id] = brief
        before = (
            r for (role, _), own in briefs.items() if role == "baseline" for r in own.values()
        )
        baselines = filter(None, (plan.baseline for plan in self._plan.suites))
        planned = any(baseline.problem or baseline.unlisted for baseline in baselines)
        broke = planned or self._problems or any(r.may_lack_files for r in before)
        return Results(
            briefs=dict(briefs),
            problems=self._problems,
            reused={suite: len(ids) for suite, ids in self._stored.reused.items()},
            confirmations=self._confirmations,
            lacks=self._runtime.baseline_lacks() if broke else Lacking(),
            interrupted=self._runtime.processes.stopped.is_set(),
        )

    def mark_changed_artifacts(self, suite: str, cases: Sequence[Case]) -> None:
        keys = (self._jobs.key("candidate", suite, case) for case in cases)
        for key in filter(self._journal.brief, keys):
            result = self._journal.whole(key)
            outputs = [result.output, *(one.output for one in (*result.trials, *result.repairs))]
            artifacts = (output.artifact for output in outputs if output and output.artifact)
            if changed := changed_artifacts(self._journal.folder, artifacts):
                message = Message("engine.artifact_changed", path=Name(changed[0]))
                failed = replace(result, status="error", message=message, score=0, first_pass=False)
                self._journal.add(key, failed)

    def _waiting(self, job: Job) -> list[Case]:
        """Records the skipped cases, and gives those that still have no result."""
        for case in job.cases:
            if case.skip and not self._jobs.brief(job, case):
                why = Message("engine.skipped") if case.skip is True else verbatim(case.skip)
                skipped = Result(status="skipped", message=why)
                self._jobs.add(job, case, redact(skipped, self._redaction))
        return [case for case in job.cases if not self._jobs.brief(job, case)]

    def _run(self, job: Job) -> None:
        def run_case(runner: TrialRunner, case: Case) -> str:
            result, earlier = runner.run(case, job.baseline_cases.get(case.id))
            if earlier:
                self._jobs.add(job, case, earlier.brief(), _EARLIER[job.role])
            self._jobs.add(job, case, result)
            return result.status

        self._jobs.each(job, self._jobs.label(job), self._waiting(job), run_case)

    def _repair(self, job: Job) -> None:
        def repair_case(runner: TrialRunner, case: Case) -> str:
            repaired = runner.repair(
                case, self._journal.whole(self._jobs.key(job.role, job.suite, case))
            )
            self._jobs.add(job, case, repaired)
            return repaired.repairs[-1].status

        for number in range(1, job.pairing.cases.spec.repair.rounds + 1):
            failing = [
                case
                for case in job.cases
                if (result := self._jobs.brief(job, case)) and result.status == "fail"
                if not result.repair_pass and result.repair_count < number
                if job.role == "candidate" or self._leaked_in_repair(job, case)
            ]
            label = Message(
                "engine.repair_round", suite=Name(self._masker.name(job.suite)), n=number
            )
            self._jobs.each(job, label, failing, repair_case)

    def _leaked_in_repair(self, job: Job, case: Case) -> bool:
        """Only then is the baseline repaired too, to see whether the leak is new."""
        now = self._jobs.brief(job, case, "candidate")
        return bool(now and now.repair_count and not now.gates.get(PRIVACY_GATE, True))

    def _regrade(self, job: Job) -> None:
        """A case that the run lacks, or whose input has changed since, gets no result."""
        assert job.stored
        cases = {self._masker.name(case.id): case for case in self._waiting(job)}
        ending = vars_digest(job.pairing.cases, self._masker)
        grader = self._runtime.grader(job.pairing.cases)
        for stored in job.stored._replace(name=self._masker.name(job.suite)).cases():
            self._runtime.processes.raise_if_stopped()
            case = cases.get(stored.id)
            if case is None or stored.call_digest != case.call_digest + ending:
                continue
            if result := regraded(grader, case, stored.result, self._masker):
                self._jobs.add(job, case, result)

    def _confirm(self, job: Job) -> None:
        assert job.control
        cases, renders = {c.id: c for c in job.cases}, CallBuilder(job.control).can_render
        stable = {id_ for id_ in cases if self._masker.name(id_) in job.stable}
        paired = [
            c for c in self._jobs.paired(job) if needs_reruns(c, stable) and renders(cases[c.id])
        ]
        if not paired:
            return
        with self._runtime.runner(job.control) as before, self._runtime.runner(job.pairing) as now:
            sides = Sides(
                lambda id_, number: before.trial(cases[id_], number).result,
                lambda id_, number: now.trial(cases[id_], number).result,
                partial(self._runtime.for_each, job.pairing),
            )
            noisy_suites = sum(plan.suite.policy.noisy for plan in self._plan.suites)
            spec = job.pairing.cases.spec
            settled = settle(spec, paired, sides, stable=stable, noisy_suites=noisy_suites)
        self._confirmations[job.suite] = settled.confirmations
        for id_, result in settled.answered.items():
            if id_ in settled.intermittent:
                first = self._journal.whole(self._jobs.key("baseline", job.suite, cases[id_]))
                result = replace(first, intermittent=True)
            self._jobs.add(job, cases[id_], result, "baseline")
        for id_, result in settled.failures.items():
            self._jobs.add(job, cases[id_], result)
        for id_, result in settled.leaks.items():
            first = self._journal.whole(self._jobs.key(job.role, job.suite, cases[id_]))
            self._jobs.add(job, cases[id_], with_leak(first, result))
