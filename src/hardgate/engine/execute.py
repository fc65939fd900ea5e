"""The third stage: runs each job into the journal."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from hardgate.agents.artifact import changed_artifacts, copy_artifacts
from hardgate.baseline.lacking import Lacking
from hardgate.baseline.own_code import NotOwnCodeError
from hardgate.baseline.reuse import vars_digest
from hardgate.clients.files import safe_name
from hardgate.clients.throttle import throttles_of
from hardgate.engine.carrying import Carrying
from hardgate.engine.job_runner import JobRunner
from hardgate.engine.jobs import ON_BASELINE_CODE, BaselinePlan, Job, Plan, Results, Role
from hardgate.engine.journal import Journal
from hardgate.engine.noisy_jobs import NoisyJobs
from hardgate.engine.regrade import regraded
from hardgate.engine.runtime import Runtime
from hardgate.engine.stored_baseline import StoredBaseline
from hardgate.engine.trial import TrialRunner
from hardgate.messages import Message, Name, verbatim
from hardgate.model.errors import InputError, StoppedError
from hardgate.model.ports import ProgressView
from hardgate.model.result import Result
from hardgate.model.suite import PRIVACY_GATE, Case
from hardgate.redaction.redact import Redaction, redact
from hardgate.store.run_folders import ARTIFACTS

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
        self._untried: dict[str, Message] = {}
        self._reruns, self._carrying = NoisyJobs(self._jobs), Carrying(self._jobs)

    def attempt(self, job: Job) -> None:
        """Only a failure of the candidate's own job ends the run. The others stay unmeasured."""
        confirms = (job.role, job.work) == ("candidate", "confirm")
        needs_baseline = (job.role in ON_BASELINE_CODE or confirms) and not job.optional
        if not job.cases or (needs_baseline and job.suite in self._problems):
            return
        works: dict[str, Callable[[Job], None]] = {
            "run": self._run,
            "reuse": self._stored.reuse,
            "recheck": self._stored.recheck,
            "regrade": self._regrade,
            "repair": self._repair,
            "confirm": self._reruns.confirm if confirms else self._reruns.confirm_hidden,
            "confirm_edits": self._reruns.confirm_edits,
            "carry": self._carry,
            "carry_over": self._carrying.carry_over,
            "share": self._carrying.share,
            "setup": lambda job: self._runtime.set_up(job.pairing),
        }
        try:
            works[job.work](job)
        except (InputError, NotOwnCodeError) as error:
            # Where its first results were stored ones, a re-run is the first to start the baseline.
            if job.role in ("candidate", "control") and not confirms:
                raise
            if job.role == "earlier_suite":
                self._untried[job.suite] = error.message
            elif (
                needs_baseline and (job.role, job.work) == ("baseline", "run") and _is_crash(error)
            ):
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
        fresh = (own for (role, _), own in briefs.items() if role in ("baseline", "earlier_suite"))
        before = (result for own in fresh for result in own.values())
        baselines = filter(None, (plan.baseline for plan in self._plan.suites))
        planned = any(each.problem or each.unlisted or each.mixed.problem for each in baselines)
        broke = planned or self._problems or self._untried or any(r.may_lack_files for r in before)
        return Results(
            briefs=dict(briefs),
            problems=self._problems,
            reused={suite: len(ids) for suite, ids in self._stored.reused.items()},
            confirmations=self._reruns.confirmations,
            untried=self._untried,
            lacks=self._runtime.baseline_lacks() if broke else Lacking(),
            carried=self._carrying.carried,
            shared=self._jobs.shared,
            spent=self._runtime.meter.by_suite,
            interrupted=self._runtime.processes.stopped.is_set(),
            failed_in_crowd=throttles_of(self._runtime.processes.stopped).failed_in_crowd,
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

    def _carry(self, job: Job) -> None:
        edited = (self._jobs.suite_of(job).baseline or BaselinePlan()).comparison.edited
        for case in self._waiting(job):
            result = self._jobs.brief(job, case, "earlier_baseline")
            if result is None and case.id not in edited:
                result = self._jobs.brief(job, case, "baseline")
            if result:
                self._jobs.add(job, case, result)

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
        if job.role == "candidate" and job.pairing.cases.spec.store == "all":
            earlier, own = Path(job.stored.run.where), safe_name(self._masker.name(job.suite))
            mask = self._redaction.shown
            copy_artifacts(earlier, self._journal.folder, f"{ARTIFACTS}/{own}", mask)
        for stored in job.stored._replace(name=self._masker.name(job.suite)).cases():
            self._runtime.processes.raise_if_stopped()
            case = cases.get(stored.id)
            if case is None or stored.call_digest != case.call_digest + ending:
                continue
            if result := regraded(grader, case, stored.result, self._masker):
                self._jobs.add(job, case, result)
