"""Finds the results of a stored run that can stand for a job's cases."""

from collections.abc import Iterator
from contextlib import suppress

from hardgate.baseline.reuse import is_reviewed, vars_digest
from hardgate.engine.jobs import Job
from hardgate.model.errors import InputError
from hardgate.model.result import CaseReport, Result
from hardgate.model.suite import Case
from hardgate.redaction.masking import Masker


def stored_versions(
    job: Job, masker: Masker, *, any_checks: bool = False
) -> Iterator[tuple[Case, CaseReport]]:
    """Each case that the job's stored run holds just as it is now, or with `any_checks`."""
    own_ids = {case.id: case.own_id for case in job.pairing.target.cases}
    wanted = {masker.name(own_ids[case.id]): case for case in job.cases if case.id in own_ids}
    ending = vars_digest(job.pairing.cases, masker)
    # What a damaged run still gave is sound, and the rest is run.
    with suppress(InputError):
        for stored in job.stored.cases() if job.stored and wanted else ():
            if (case := wanted.get(stored.id)) and (
                stored.digest == case.digest + ending
                or (any_checks and stored.call_digest == case.call_digest + ending)
            ):
                yield case, stored


def carriable(job: Job, masker: Masker) -> Iterator[tuple[Case, Result, str]]:
    """Each with the commit on which it was run."""
    if job.stored is None or job.impact is None or job.stored.has_older_rules:
        return
    # An outage must not outlive its day, and nor must the bad luck that blocked a noisy suite.
    may_be_chance = job.pairing.cases.policy.noisy and not job.stored.passed
    commit = job.stored.run.report.candidate.commit or ""
    for case, stored in stored_versions(job, masker):
        result = stored.result.control if job.role == "control" else stored.result
        if result is None or is_reviewed(case) or job.impact.went_through_change(case, result):
            continue
        # The bad luck of a control is to pass.
        is_lucky = may_be_chance and (job.role == "control") == (result.status == "pass")
        is_usual = result.status == "fail" and not (result.crashed or result.crash)
        if (result.status == "pass" or is_usual) and not is_lucky:
            yield case, result, stored.carried_from or commit
