"""Grades an observation with one suite's checks, rendered for its trial."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hardgate.engine.calls import Fixtures
from hardgate.grading.checks import parts
from hardgate.grading.grade import grade
from hardgate.grading.subjects import FILE
from hardgate.model.observation import Observation
from hardgate.model.ports import Answer, Judge, Question
from hardgate.model.result import Input, Result
from hardgate.model.suite import Case, Check, Suite
from hardgate.model.values import Json
from hardgate.redaction.redact import Redaction
from hardgate.redaction.trials import redact_trial
from hardgate.templates import context as names
from hardgate.templates.compiler import Scope
from hardgate.templates.suite_files import SuiteFiles


class Grader:
    def __init__(self, suite: Suite, judge: Judge) -> None:
        self.suite, self._judge = suite, judge
        self._material = SuiteFiles(suite.folder, suite.root, suite.borrow)
        self._outside = names.outside_of(self._material)

    def scope(self, case: Case, of_target: Scope, seen: Observation) -> dict[str, Json]:
        """What checks, `artifact` and `verify` can read."""
        own = {
            "fixture": Fixtures(self._material),
            "read": lambda name: self._material.text(str(name)),
            "artifact": seen.artifact
            and {key: getattr(seen.artifact, key) for key in ("text", "name", "file")},
        }
        return names.with_answers({**of_target, **own}, case, self.suite.vars)

    def grade(
        self,
        case: Case,
        of_target: Scope,
        seen: Observation,
        shown: Input | None,
        redaction: Redaction,
        cwd: Path,
    ) -> Result:
        """The result is masked, and fit to keep."""

        def ask(check: Check, subject: Json) -> Answer:
            tmp = of_target["tmp"] if of_target["tmp"] != names.TMP else None
            return self._judge(
                Question(
                    check.predicate,
                    check.argument,
                    subject,
                    case,
                    seen,
                    redaction.judged,
                    tmp,
                    check.ignore_case,
                )
            )

        if seen.verify and not (self.suite.verify or "verify" in case.given):
            seen = replace(seen, verify=None)
        checks = case.checks
        if any(check.source for check in checks):
            checks = tuple(self._rendered(case, self.scope(case, of_target, seen), seen))
        result = grade(self.suite, case, checks, seen, ask)
        if self.suite.off_limits:
            from hardgate.agents.off_limits import evidence

            roots = (self.suite.folder, self.suite.root, Path(of_target["root"]))
            if found := evidence(seen, self.suite.off_limits, cwd=cwd, roots=roots):
                result = replace(
                    result, status="invalid", message=found, trial_passes=0, first_pass=False
                )
        return redact_trial(result, shown, seen, self.suite.policy.diff_on, redaction)

    def _rendered(self, case: Case, scope: Scope, seen: Observation) -> Iterator[Check]:
        for check in case.checks:
            # After a fault there may be no artifact to render from; the preview then stands in.
            if check.source is None or (seen.fault and "artifact" in check.source.names):
                yield check
            elif check.source.applies(scope) and (
                built := check.source.build(scope, self._outside)
            ):
                yield replace(built, key=check.key)


def file_subjects(suite: Suite, case: Case) -> set[str]:
    """The subjects of a case that lie in its `tmp` folder."""
    used = {part.at for check in case.checks for part in parts(check)}
    used.update(suite.policy.diff_on, suite.measures.values(), (r.results for r in suite.rankings))
    return {at for at in used if at and at.startswith((FILE, "files"))}
