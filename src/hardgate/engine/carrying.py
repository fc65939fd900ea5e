"""The jobs for cases that a change cannot affect: a stored result, or one run for both sides."""

from collections import defaultdict

from msgspec.structs import replace

from hardgate.engine.job_runner import JobRunner
from hardgate.engine.jobs import Job, Role
from hardgate.engine.stored_results import carriable
from hardgate.model.observation import Observation
from hardgate.model.result import Attempt, Result
from hardgate.redaction.redact import Redaction, redact

_ON_CANDIDATE_CODE: dict[Role, Role] = {
    "baseline": "candidate",
    "baseline_control": "control",
    "earlier_baseline": "earlier",
}


class Carrying:
    def __init__(self, jobs: JobRunner) -> None:
        self._jobs, self._redaction = jobs, Redaction(jobs.plan.masker)
        self.carried: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """By suite and case, the commit on which the candidate's result was made."""

    def carry_over(self, job: Job) -> None:
        for case, result, commit in carriable(job, self._jobs.plan.masker):
            if job.role == "control":
                result = replace(result, ran_on=result.ran_on or commit)
            self._jobs.add(job, case, redact(_without_files(result), self._redaction))
            if job.role == "candidate":
                self.carried[job.suite][case.id] = commit

    def share(self, job: Job) -> None:
        """The result on the candidate's code is that on the baseline's too."""
        source, impact = _ON_CANDIDATE_CODE[job.role], job.impact
        for case in (case for case in job.cases if self._jobs.brief(job, case, source)):
            result = self._jobs.journal.whole(self._jobs.key(source, job.suite, case))
            if impact.went_through_change(case, result) if impact else result.status != "pass":
                continue
            self._jobs.add(job, case, result)
            if job.role == "baseline":
                self._jobs.shared[job.suite].add(case.id)
            if case.id in job.baseline_cases and (old := self._jobs.brief(job, case, "earlier")):
                self._jobs.add(job, case, old, "earlier_baseline")


def _without_files(result: Result) -> Result:
    """Its frozen answers lie in the folder of the run that made it."""

    def unsaved(seen: Observation | None) -> Observation | None:
        if seen is None or seen.artifact is None:
            return seen
        return replace(seen, artifact=replace(seen.artifact, path=None))

    def each(attempts: tuple[Attempt, ...]) -> tuple[Attempt, ...]:
        return tuple(replace(attempt, output=unsaved(attempt.output)) for attempt in attempts)

    trials, repairs = each(result.trials), each(result.repairs)
    return replace(result, output=unsaved(result.output), trials=trials, repairs=repairs)
