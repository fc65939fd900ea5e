"""The third stage: runs each job into the journal."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from hardgate.agents.artifact import changed_artifacts
from hardgate.baseline.own_code import NotOwnCodeError
from hardgate.baseline.reuse import vars_digest
from hardgate.decision.case_rules import lost_gates
from hardgate.engine.calls import CallBuilder
from hardgate.engine.jobs import ON_BASELINE_CODE, Job, Plan, Results, Role
from hardgate.engine.journal import Journal, ResultKey
from hardgate.engine.noise import confirm
from hardgate.engine.regrade import regraded
from hardgate.engine.runtime import Runtime
from hardgate.engine.trial import TrialRunner
from hardgate.messages import Message, Name, verbatim
from hardgate.model.errors import InputError, StoppedError
from hardgate.model.ports import ProgressView
from hardgate.model.result import UNSETTLED, CaseReport, Confirmation, Result
from hardgate.model.suite import Case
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


class _Executor:
    def __init__(self, plan: Plan, runtime: Runtime, journal: Journal, progress: ProgressView):
        self._plan, self._runtime, self._journal, self._progress = plan, runtime, journal, progress
        self._masker, self._redaction = plan.masker, Redaction(plan.masker)
        self._problems: dict[str, Message] = {}
        self._reused: Counter[str] = Counter()
        self._confirmations: dict[str, dict[str, Confirmation]] = {}

    def attempt(self, job: Job) -> None:
        """Only a failure of the candidate's own job ends the run. The others stay unmeasured."""
        needs_baseline = job.role in ON_BASELINE_CODE or job.work == "confirm"
        if not job.cases or (needs_baseline and job.suite in self._problems):
            return
        works = {
            "run": self._run,
            "reuse": self._reuse,
            "regrade": self._regrade,
            "repair": self._repair,
            "confirm": self._confirm,
        }
        try:
            works[job.work](job)
        except (InputError, NotOwnCodeError) as error:
            if job.role == "candidate":
                raise
            if needs_baseline:
                self._problems[job.suite] = Message("engine.baseline_failed", cause=error.message)

    def results(self) -> Results:
        briefs: defaultdict[tuple[Role, str], dict[str, Result]] = defaultdict(dict)
        for job in self._plan.jobs:
            for role in (job.role, *([_EARLIER[job.role]] if job.baseline_cases else [])):
                for case in job.cases:
                    if brief := self._journal.brief(self._key(role, job.suite, case)):
                        briefs[role, job.suite][case.id] = brief
        return Results(
            briefs=dict(briefs),
            problems=self._problems,
            reused=self._reused,
            confirmations=self._confirmations,
            interrupted=self._runtime.processes.stopped.is_set(),
        )

    def mark_changed_artifacts(self, suite: str, cases: Sequence[Case]) -> None:
        keys = (self._key("candidate", suite, case) for case in cases)
        for key in filter(self._journal.brief, keys):
            result = self._journal.whole(key)
            outputs = [result.output, *(one.output for one in (*result.trials, *result.repairs))]
            artifacts = (output.artifact for output in outputs if output and output.artifact)
            if changed := changed_artifacts(self._journal.folder, artifacts):
                message = Message("engine.artifact_changed", path=Name(changed[0]))
                failed = replace(result, status="error", message=message, score=0, first_pass=False)
                self._journal.add(key, failed)

    def _key(self, role: Role, suite: str, case: Case) -> ResultKey:
        return role, self._masker.name(suite), self._masker.name(case.id)

    def _brief(self, job: Job, case: Case, role: Role | None = None) -> Result | None:
        return self._journal.brief(self._key(role or job.role, job.suite, case))

    def _add(self, job: Job, case: Case, result: Result, role: Role | None = None) -> None:
        self._journal.add(self._key(role or job.role, job.suite, case), result)

    def _waiting(self, job: Job) -> list[Case]:
        """Records the skipped cases, and gives those that still have no result."""
        for case in job.cases:
            if case.skip and not self._brief(job, case):
                why = Message("engine.skipped") if case.skip is True else verbatim(case.skip)
                self._add(job, case, redact(Result(status="skipped", message=why), self._redaction))
        return [case for case in job.cases if not self._brief(job, case)]

    def _each(
        self,
        job: Job,
        label: Message,
        cases: Sequence[Case],
        work: Callable[[TrialRunner, Case], str],
    ) -> None:
        if not cases:
            return
        folder: Path | None = self._journal.folder if job.role == "candidate" else None
        with self._runtime.runner(job.pairing, folder) as runner:
            self._progress.start(label, len(cases))
            try:
                self._runtime.for_each(
                    job.pairing, cases, lambda case: self._progress.advance(work(runner, case))
                )
            finally:
                self._progress.finish()

    def _run(self, job: Job) -> None:
        def run_case(runner: TrialRunner, case: Case) -> str:
            result, earlier = runner.run(case, job.baseline_cases.get(case.id))
            if earlier:
                self._add(job, case, earlier.brief(), _EARLIER[job.role])
            self._add(job, case, result)
            return result.status

        label = Message(f"engine.progress.{job.role}", suite=Name(self._masker.name(job.suite)))
        self._each(job, label, self._waiting(job), run_case)

    def _repair(self, job: Job) -> None:
        def repair_case(runner: TrialRunner, case: Case) -> str:
            repaired = runner.repair(
                case, self._journal.whole(self._key(job.role, job.suite, case))
            )
            self._add(job, case, repaired)
            return repaired.repairs[-1].status

        for number in range(1, job.pairing.cases.spec.repair.rounds + 1):
            failing = [
                case
                for case in job.cases
                if (result := self._brief(job, case)) and result.status == "fail"
                if not result.repair_pass and result.repair_count < number
            ]
            label = Message(
                "engine.repair_round", suite=Name(self._masker.name(job.suite)), n=number
            )
            self._each(job, label, failing, repair_case)

    def _reuse(self, job: Job) -> None:
        assert job.stored
        cases = {self._masker.name(case.id): case for case in job.cases}
        ending = vars_digest(job.pairing.cases, self._masker)
        # What a damaged run still gave is sound, and the rest is run.
        with suppress(InputError):
            for stored in job.stored.cases():
                case = cases.get(stored.id)
                if (
                    case
                    and stored.digest == case.digest + ending
                    and job.stored.is_sound(stored.result)
                ):
                    self._add(job, case, redact(stored.result, self._redaction))
                    self._reused[job.suite] += 1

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
                self._add(job, case, result)

    def _confirm(self, job: Job) -> None:
        flips = [case for case in job.cases if self._flipped(job, case)]
        with ExitStack() as stack:
            sides = {}
            if flips and job.control:
                before = stack.enter_context(self._runtime.runner(job.control))
                now = stack.enter_context(self._runtime.runner(job.pairing))
                sides = {
                    case.id: (
                        partial(_rerun, before, case),
                        partial(self._rerun_gated, job, now, case),
                    )
                    for case in filter(CallBuilder(job.control).can_render, flips)
                }
            noisy_suites = sum(plan.suite.policy.noisy for plan in self._plan.suites)
            for_each = partial(self._runtime.for_each, job.pairing)
            settled = confirm(job.pairing.cases.spec, sides, noisy_suites, for_each)
        self._confirmations[job.suite] = {c.id: settled.get(c.id, UNSETTLED) for c in flips}

    def _flipped(self, job: Job, case: Case) -> bool:
        before, now = self._brief(job, case, "baseline"), self._brief(job, case)
        if not (before and now) or (before.status, now.status) != ("pass", "fail"):
            return False
        return not lost_gates(CaseReport(suite="", id="", result=now, baseline=before))

    def _rerun_gated(self, job: Job, runner: TrialRunner, case: Case, number: int) -> Result:
        """A hard gate that fails in any trial has failed, in a re-run too."""
        tried = _rerun(runner, case, number)
        if lost := {gate: False for gate, held in tried.gates.items() if not held}:
            first = self._journal.whole(self._key(job.role, job.suite, case))
            leaks = {check.key: check for check in tried.unmet if check.gate in lost}
            checks = tuple({**{check.key: check for check in first.checks}, **leaks}.values())
            self._add(job, case, replace(first, gates={**first.gates, **lost}, checks=checks))
        return tried


def _rerun(runner: TrialRunner, case: Case, number: int) -> Result:
    return runner.trial(case, number).result
