"""Grades an observation with one suite's checks, rendered for its trial."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.agents.off_limits import evidence, within_reach
from hardgate.decision.crashes import with_crash
from hardgate.engine.conversation import up_to_turn
from hardgate.engine.masked_classes import masked_label
from hardgate.grading.checks import parts
from hardgate.grading.grade import grade
from hardgate.grading.predicates import RUBRICS
from hardgate.grading.subjects import FILE, LAST_NUMBER
from hardgate.grading.turns import turn_of, within_turn
from hardgate.messages import Message, Name
from hardgate.model.observation import Observation
from hardgate.model.ports import Answer, Judge, Question
from hardgate.model.result import Input, Result
from hardgate.model.suite import Case, Check, Suite
from hardgate.model.values import Json
from hardgate.redaction.extracts import masked_part
from hardgate.redaction.redact import Redaction
from hardgate.redaction.trials import redact_trial
from hardgate.templates.compiler import Scope
from hardgate.templates.context import TMP, CaseData, ContextBuilder, TrialContext


class Trial(NamedTuple):
    """One call of a target, with all that grading needs of it."""

    context: TrialContext
    seen: Observation
    redaction: Redaction
    cwd: Path
    given: Input | None = None


class Grader:
    def __init__(self, suite: Suite, judge: Judge) -> None:
        self.suite, self._judge = suite, judge
        self.contexts = ContextBuilder(suite, suite.folder, suite.root)
        self._outside = self.contexts.files.for_checks

    def scope(self, case: Case, context: TrialContext, artifact: Json) -> Scope:
        """What checks, `artifact` and `verify` can read. The data files are this suite's own."""
        data = CaseData(case, self.suite.vars, self.suite.hidden)
        return data.for_checks(self.contexts.with_own_files(context), artifact)

    def grade(self, case: Case, trial: Trial) -> Result:
        """The result is redacted, and fit to keep."""
        suite, (context, seen, redaction, cwd, given) = self.suite, trial

        def ask(check: Check, subject: Json) -> Answer:
            tmp = None if context.tmp == TMP else context.tmp
            at, number = within_turn(check.at or ""), turn_of(check.at or "", seen)
            if check.predicate in RUBRICS and (check.extract or at == LAST_NUMBER):
                reply = seen.replies[number - 1] if number else seen
                subject = masked_part(subject, at, check.extract, reply, redaction.masker)
            # What was said later must not sway the verdict on one turn.
            so_far = seen if check.predicate == "script" else up_to_turn(seen, number)
            asked = (check.predicate, check.argument, subject, case, so_far)
            return self._judge(Question(*asked, redaction.judged, tmp, check.ignore_case))

        if seen.verify and not (suite.spec.verify or "verify" in case.given):
            seen = replace(seen, verify=None)
        if seen.asked is not None:
            given, seen = Input(request=seen.asked), replace(seen, asked=None)
        checks = case.checks
        if any(check.source for check in checks):
            checks = tuple(self._rendered(case, self.scope(case, context, artifact_of(seen)), seen))
        seen = _with_silent_refusal(seen, checks)
        graded = grade(suite, case, checks, seen, ask, lambda text: masked_label(text, redaction))
        result = with_crash(graded, seen, redaction.judged)
        if patterns := suite.spec.off_limits:
            roots = (suite.folder, suite.root, Path(context.root))
            signs = (
                evidence(r, patterns, cwd=cwd, roots=roots) for r in (seen, *seen.replies[:-1])
            )
            if found := next(filter(None, signs), None):
                result = replace(
                    result, status="invalid", message=found, trial_passes=0, first_pass=False
                )
            elif (
                seen.trace is None
                and result.status == "pass"
                and (pattern := within_reach(patterns, cwd=cwd, roots=roots))
            ):
                result = _unknown(
                    result, Message("agents.off_limits.no_trace", pattern=Name(pattern))
                )
        diff_on = suite.policy.diff_on if case.has_answer else ("fired",)
        return redact_trial(result, given, seen, diff_on, redaction)

    def _rendered(self, case: Case, scope: Scope, seen: Observation) -> Iterator[Check]:
        for check in case.checks:
            # After a fault there may be no artifact to render from; the preview then stands in.
            if check.source is None or (seen.fault and "artifact" in check.source.names):
                yield check
            elif check.source.applies(scope) and (
                built := check.source.build(scope, self._outside)
            ):
                yield replace(built, key=check.key, gate=check.gate)


def _with_silent_refusal(seen: Observation, checks: tuple[Check, ...]) -> Observation:
    """A refusal without a word would pass every negated check. So, like a non-zero exit, it fails
    a case that has no check on it."""
    silent = [
        n for n, reply in enumerate(seen.replies, 1) if reply.refused and not reply.text.strip()
    ]
    if seen.fault or not silent:
        return seen
    subjects = {part.at or "" for check in checks for part in parts(check)}
    checked = {turn_of(at, seen) for at in subjects if within_turn(at) == "refused"}
    if "refused" in subjects or not (silent := [n for n in silent if n not in checked]):
        return seen
    error = Message("targets.refused")
    if seen.conversation:
        error = Message("turns.in_turn", n=silent[0], message=error)
    return replace(seen, fault="crash", error=error)


def _unknown(result: Result, why: Message) -> Result:
    return replace(
        result, status="error", message=why, score=0, gates={}, trial_passes=0, first_pass=False
    )


def artifact_of(seen: Observation) -> dict[str, Json] | None:
    """As templates read it."""
    if (artifact := seen.artifact) is None:
        return None
    return {"text": artifact.text, "name": artifact.name, "file": artifact.file}


def file_subjects(suite: Suite, case: Case) -> set[str]:
    """The subjects of a case that lie in its `tmp` folder."""
    used = {part.at for check in case.checks for part in parts(check)}
    used.update(["files.changed"] * (case.skill_layer == "task"))
    used.update(suite.policy.diff_on, suite.spec.measures.values(), suite.answer_subjects)
    return {at for at in used if at and at.startswith((FILE, "files"))}
