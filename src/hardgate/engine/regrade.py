"""`run --regrade`: grades stored observations with today's checks. No target is called."""

from msgspec.structs import replace

from hardgate.engine.grader import Grader, Trial, file_subjects
from hardgate.grading.emissions import emitted
from hardgate.grading.trials import as_attempt, combine
from hardgate.messages import Message
from hardgate.model.result import Attempt, Result
from hardgate.model.suite import PRIVACY_GATE, Case
from hardgate.redaction.masking import MASK, Masker
from hardgate.redaction.redact import Redaction
from hardgate.templates.context import ROOT, CaseData


def regraded(grader: Grader, case: Case, stored: Result, masker: Masker) -> Result | None:
    """None where the stored run lacks something that the checks read."""
    attempts, spec = stored.trials or (as_attempt(stored, 0),), grader.suite.spec
    trials = [_trial(grader, case, attempt, stored.message, masker) for attempt in attempts]
    if not all(trials) or len(trials) < spec.trials:
        return None
    result = combine([trial for trial in trials if trial], spec.min_passes)
    return replace(
        result, control=stored.control and regraded(grader, case, stored.control, masker)
    )


def _trial(
    grader: Grader, case: Case, attempt: Attempt, message: Message | None, masker: Masker
) -> Result | None:
    suite, seen = grader.suite, attempt.output
    if seen is None:
        return None
    kept = {check.at for check in attempt.checks} | {
        f"file:{name}" for name in seen.file_texts or ()
    }
    kept |= {"files", "files.changed"} if seen.files is not None else set()
    if file_subjects(suite, case) - kept:
        return None
    context = grader.contexts.fresh(trial=attempt.number)._replace(root=ROOT)
    context = CaseData(case, suite.vars, suite.hidden).with_args(context)
    redaction = Redaction(masker, keep=suite.spec.store)
    result = grader.grade(case, Trial(context, seen, redaction, suite.folder, attempt.input))
    # What leaked is masked by now, so the stored verdict on it must stand.
    leaks = {
        check.key: check
        for check in attempt.checks
        if (check.gate, check.status, check.predicate) == (PRIVACY_GATE, "fail", "never_print")
    }
    texts = (text or "" for reply in seen.replies for text, _ in emitted(reply))
    if not leaks and masker.secrets and any(MASK in text for text in texts):
        masked = Message("engine.masked_output")
        return replace(result, status="error", message=masked, score=0, gates={}, trial_passes=0)
    if any(check.key in leaks for check in result.checks):
        checks = tuple(leaks.get(check.key, check) for check in result.checks)
        result = replace(result, checks=checks, gates={**result.gates, PRIVACY_GATE: False})
        result = replace(result, status="fail", score=0, trial_passes=0, first_pass=False)
    if attempt.status == "invalid":
        return replace(result, status="invalid", message=message, trial_passes=0)
    return result
