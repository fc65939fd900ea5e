"""Turns the scores that another tool gave into the results of checks."""

from collections.abc import Sequence

from hardgate.messages import Message
from hardgate.model.observation import Observation
from hardgate.model.result import CheckResult
from hardgate.model.suite import Case, Check
from hardgate.model.values import digest

_UNSCORED = "score"


def verdicts(case: Case, checks: Sequence[Check], seen: Observation) -> list[CheckResult]:
    """A sample that nothing judged cannot pass on `never_print` alone."""
    if seen.scores is None or seen.fault:
        return []
    found = [
        CheckResult(
            name=score.name,
            status="error" if score.passed is None else "pass" if score.passed else "fail",
            message=None if score.passed else score.why,
            layer=case.layer,
            key=digest([score.name, score.key]),
        )
        for score in seen.scores
        if score.is_verdict
    ]
    if found or any(check.weight for check in checks):
        return found
    message = Message("eval_log.unjudged")
    return [CheckResult(name=_UNSCORED, status="error", message=message, key=_UNSCORED)]
