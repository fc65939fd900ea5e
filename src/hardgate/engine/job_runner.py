"""What every kind of job needs: running its cases, and its results in the journal."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from hardgate.clients.partial_trees import on_disk
from hardgate.decision.changes import with_unknowns
from hardgate.engine.jobs import (
    CONTROLS,
    ON_BASELINE_CODE,
    BaselinePlan,
    Job,
    Plan,
    Role,
    SuitePlan,
)
from hardgate.engine.journal import Journal, ResultKey
from hardgate.engine.runtime import Runtime
from hardgate.engine.trial import TrialRunner
from hardgate.messages import Message, Name
from hardgate.model.changes import newly_labelled
from hardgate.model.ports import ProgressView
from hardgate.model.result import CaseReport, Result
from hardgate.model.suite import Case


class JobRunner:
    def __init__(self, plan: Plan, runtime: Runtime, journal: Journal, progress: ProgressView):
        self.plan, self.runtime, self.journal, self._progress = plan, runtime, journal, progress
        self.shared: defaultdict[str, set[str]] = defaultdict(set)
        """By suite, the cases that have one result for both sides."""

    def suite_of(self, job: Job) -> SuitePlan:
        return next(plan for plan in self.plan.suites if plan.suite.name == job.suite)

    def key(self, role: Role, suite: str, case: Case) -> ResultKey:
        return role, self.plan.masker.name(suite), self.plan.masker.name(case.id)

    def brief(self, job: Job, case: Case, role: Role | None = None) -> Result | None:
        return self.journal.brief(self.key(role or job.role, job.suite, case))

    def add(self, job: Job, case: Case, result: Result, role: Role | None = None) -> None:
        """A task's result takes its control with it."""
        role = role or job.role
        has_own = result.control and role not in ("candidate", "baseline")
        if case.skill and not (has_own or role in CONTROLS):
            key = self.key(CONTROLS[role in ON_BASELINE_CODE], job.suite, case)
            if self.journal.brief(key):
                result = replace(result, control=self.journal.whole(key))
        self.journal.add(self.key(role, job.suite, case), result)

    def paired(self, job: Job) -> list[CaseReport]:
        """The suite's results so far, with what the rules read of each case."""
        plan = self.suite_of(job)
        edits, added, _, _ = (plan.baseline or BaselinePlan()).comparison
        cases = [
            CaseReport(
                suite=job.suite,
                id=case.id,
                result=result,
                baseline=self.brief(job, case, "baseline"),
                edit="added" if case.id in added else None,
                known_miss=case.known_miss,
                gate=case.gate,
                category=case.category,
                layer=case.layer,
                skill=case.skill.skill.name if case.skill else None,
            )
            for case in plan.cases
            if (result := self.brief(job, case, "candidate"))
        ]
        return with_unknowns(cases, plan.suite.policy, ran=True, labelled=newly_labelled(edits))

    def label(self, job: Job) -> Message:
        return Message(f"engine.progress.{job.role}", suite=Name(self.plan.masker.name(job.suite)))

    def each(
        self,
        job: Job,
        label: Message,
        cases: Sequence[Case],
        work: Callable[[TrialRunner, Case], str],
    ) -> None:
        if not cases:
            return
        for root in {earlier.suite.root for earlier in job.baseline_cases.values()}:
            on_disk(root)
        folder: Path | None = self.journal.folder if job.role == "candidate" else None
        with self.runtime.runner(job.pairing, folder, control=job.role in CONTROLS) as runner:
            self._progress.start(label, len(cases))
            try:
                self.runtime.for_each(
                    job.pairing, cases, lambda case: self._progress.advance(work(runner, case))
                )
            finally:
                self._progress.finish()
