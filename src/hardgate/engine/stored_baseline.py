"""Takes the baseline's results from a stored run, and runs again those that must not be trusted."""

from collections import defaultdict
from collections.abc import Collection

from msgspec.structs import replace

from hardgate.baseline.own_code import NotOwnCodeError
from hardgate.baseline.reuse import agrees, is_timed, vars_digest
from hardgate.decision.conclusion import moves_too_far, rests_on_failures
from hardgate.decision.unknowns import why_unknown
from hardgate.engine.job_runner import JobRunner
from hardgate.engine.jobs import Job
from hardgate.engine.regrade import regraded
from hardgate.engine.stored_results import stored_versions
from hardgate.engine.trial import TrialRunner
from hardgate.formats.junit.ids import shared_name
from hardgate.model.changes import newly_labelled
from hardgate.model.errors import InputError
from hardgate.model.report import SuiteBaseline, SuiteReport
from hardgate.model.result import Result
from hardgate.model.suite import Case
from hardgate.redaction.redact import Redaction, redact


def _namesakes(job: Job) -> set[str]:
    """The names that several tests share. Older rules gave such a name to the worst result."""
    suites = (job.pairing.cases, job.pairing.target)
    ids = (case.id for suite in suites if suite.is_test_report for case in suite.cases)
    return {name for id_ in ids if (name := shared_name(id_)) != id_}


class StoredBaseline:
    def __init__(self, jobs: JobRunner) -> None:
        self._jobs, self._masker = jobs, jobs.plan.masker
        self._redaction = Redaction(self._masker)
        self.reused: defaultdict[str, set[str]] = defaultdict(set)
        """The ids by suite."""

    def reuse(self, job: Job) -> None:
        assert job.stored
        unsure = _namesakes(job) if job.stored.has_older_rules else ()
        cases = tuple(case for case in job.cases if case.id not in self._jobs.shared[job.suite])
        job, old = job._replace(cases=cases), job.pairing.target
        # Such a log is seldom in git, so the history may hold the baseline's only copy.
        regrades = old.is_eval_log and old.is_fixed_recording
        ending = vars_digest(job.pairing.cases, self._masker)
        for case, stored in stored_versions(job, self._masker, any_checks=regrades):
            if stored.result.status != "pass" and shared_name(case.id) in unsure:
                continue
            # A gate that took its case's new id is stored under the old one.
            is_renamed = old.is_eval_log and (case.former_id or job.pairing.cases.renamed_gates)
            if stored.digest == case.digest + ending and not is_renamed:
                result = self._usable(job, case, stored.result)
            else:
                grader = self._jobs.runtime.grader(job.pairing.cases)
                result = regraded(grader, case, stored.result, self._masker)
            if result:
                self._jobs.add(job, case, redact(result, self._redaction))
                self.reused[job.suite].add(case.id)

    def _usable(self, job: Job, case: Case, stored: Result) -> Result | None:
        """What older rules or another machine's speed decided is never held against the
        candidate. Older rules also read outputs differently, so running again beats regrading."""
        assert job.stored
        fresh = self._jobs.brief(job, case, "candidate")
        agreed = replace(stored, waived=fresh.waived) if fresh and agrees(stored, fresh) else None
        result: Result | None = agreed if job.stored.has_older_rules else stored
        if job.pairing.target.is_fixed_recording:
            grader = self._jobs.runtime.grader(job.pairing.cases)
            result = result or regraded(grader, case, stored, self._masker)
            # An error in a log is an unknown result, and the file would give no other.
            is_final = job.pairing.target.is_eval_log
            return result if result and (is_final or result.status in ("pass", "fail")) else None
        if is_timed(case):
            result = agreed
        return replace(result, durations=()) if result and job.stored.is_sound(result) else None

    def recheck(self, job: Job) -> None:
        """Runs the stored failures again where they could excuse a regression."""
        reused = [case for case in job.cases if case.id in self.reused[job.suite]]
        failed = {c.id: c for c in reused if (r := self._jobs.brief(job, c)) and r.status == "fail"}
        if reused and self._moved_from_stored(job):
            failed = {case.id: case for case in reused}
        elif not self._matter(job, failed):
            return

        def stands(case: Case) -> bool:
            """With no fresh answer, it is trusted only where the candidate fails just as it did."""
            stored, now = self._jobs.brief(job, case), self._jobs.brief(job, case, "candidate")
            return bool(stored and now and agrees(stored, now))

        def run_case(runner: TrialRunner, case: Case) -> str:
            fresh, now = runner.run(case).result, self._jobs.brief(job, case, "candidate")
            if not (now and why_unknown(fresh, now) and stands(case)):
                self._jobs.add(job, case, fresh)
                self.reused[job.suite].remove(case.id)
            return fresh.status

        try:
            self._jobs.each(job, self._jobs.label(job), list(failed.values()), run_case)
        except (InputError, NotOwnCodeError):
            if self._matter(job, [id_ for id_, case in failed.items() if not stands(case)]):
                raise

    def _matter(self, job: Job, failed: Collection[str]) -> bool:
        baseline = self._jobs.suite_of(job).baseline
        if not (failed and baseline):
            return False
        if not newly_labelled(baseline.comparison.edits).isdisjoint(failed):
            return True
        return rests_on_failures(self._jobs.plan.draft, _draft(job), self._jobs.paired(job), failed)

    def _moved_from_stored(self, job: Job) -> bool:
        """A noisy suite's model may have changed since. So no fall from stored results blocks
        until fresh ones show it too."""
        if not job.pairing.cases.policy.noisy:
            return False
        return moves_too_far(self._jobs.plan.draft, _draft(job), self._jobs.paired(job))


def _draft(job: Job) -> SuiteReport:
    side = SuiteBaseline(state="reused", policy=job.pairing.target.policy)
    return SuiteReport(name=job.suite, policy=job.pairing.cases.policy, baseline=side)
