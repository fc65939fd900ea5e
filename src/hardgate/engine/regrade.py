"""`run --regrade` and `run --failed`: work that starts from a stored run."""

from dataclasses import replace

from hardgate.baseline.reuse import case_digester
from hardgate.engine.execute import Execution
from hardgate.engine.grader import file_subjects
from hardgate.engine.journal import Journal
from hardgate.engine.session import Session
from hardgate.engine.trial import TrialRunner
from hardgate.grading.trials import as_attempt, combine
from hardgate.model.result import Attempt, Result
from hardgate.model.suite import PRIVACY_GATE, Case
from hardgate.redaction.masking import MASK
from hardgate.store.runs import Run


def failed_cases(run: Run) -> set[tuple[str, str]]:
    return {
        (case.suite, case.id) for case in run.cases() if case.result.status in ("fail", "error")
    }


def regrade(run: Run, execution: Execution, session: Session, journal: Journal) -> None:
    """A case that the run lacks, or whose input has changed since, gets no result."""
    suite = execution.plan.suite
    bench, widen = session.idle_bench(suite), case_digester(suite, session.masker)
    cases = {session.masker.name(case.id): case for case in execution.plan.cases}
    execution.record_skips("candidate", execution.plan.cases)
    for stored in run.cases():
        session.processes.raise_if_stopped()
        found = cases.get(stored.id) if stored.suite == execution.name else None
        if found is None or found.skip or stored.call_digest != widen(found.call_digest):
            continue
        attempts = stored.result.trials or (as_attempt(stored.result, 0),)
        trials = [_regraded(bench, found, attempt, stored.result.message) for attempt in attempts]
        if all(trials) and len(trials) >= (suite.trials or 1):
            journal.add(
                execution.key("candidate", found),
                combine([t for t in trials if t], suite.min_passes),
            )


def _regraded(
    bench: TrialRunner, case: Case, attempt: Attempt, message: str | None
) -> Result | None:
    seen = attempt.output
    if seen is None:
        return None
    wanted = file_subjects(bench.calls.suite, case)
    looked_at = {check.at for check in attempt.checks} | {
        f"file:{name}" for name in seen.file_texts or ()
    }
    if wanted - looked_at - ({"files", "files.changed"} if seen.files is not None else set()):
        return None
    result = bench.regrade(case, seen, attempt.input, attempt.number)
    # What leaked is masked by now, so the stored verdict on it must stand.
    leaks = {
        c.key: c
        for c in attempt.checks
        if c.gate == PRIVACY_GATE and c.status == "fail" and c.predicate == "never_print"
    }
    if not leaks and bench.masker.secrets and MASK in seen.stdout + seen.stderr:
        masked = "its stored output is masked, so only a fresh run can judge it"
        return replace(result, status="error", message=masked, score=0, gates={}, trial_passes=0)
    if any(check.key in leaks for check in result.checks):
        checks = tuple(leaks.get(check.key, check) for check in result.checks)
        gates = {**result.gates, PRIVACY_GATE: False}
        result = replace(
            result,
            status="fail",
            score=0,
            checks=checks,
            gates=gates,
            trial_passes=0,
            first_pass=False,
        )
    return (
        replace(result, status="invalid", message=message, trial_passes=0)
        if attempt.status == "invalid"
        else result
    )
