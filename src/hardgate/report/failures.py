"""Says why a case did not pass, for a reader who does not know Hardgate's notation."""

from collections.abc import Sequence

from hardgate.decision.failure_messages import (
    describe_failure,
    differences,
    first_unmet,
    shown_value,
    why,
)
from hardgate.grading.predicates import RUBRICS
from hardgate.grading.texts import MISSING
from hardgate.model.result import CheckResult, Result

_MOST_SHOWN = 2


def failure(result: Result, gates: Sequence[str], *, stored: bool) -> str:
    """Such as "expected fraud, got billing". The checks of `gates` come before the others.
    `stored` is false under `store: status`."""
    first = None if result.message else first_unmet(result)
    if first is None:
        return why(result)
    if result.status == "error":
        first = next((check for check in result.unmet if check.status == "error"), first)
    of_gates = {c.gate: c for c in reversed(result.unmet) if c.gate in gates and not result.crashed}
    checks = [of_gates[gate] for gate in gates if gate in of_gates][:_MOST_SHOWN] or [first]
    said = [_of_check(c).rstrip(".") if stored else _of_status(c, result) for c in checks]
    if result.trial_count > 1:
        said.append(f"{result.trial_passes} of {result.trial_count} trials passed")
    return "; ".join(said if stored else [*said, "this suite keeps no output"])


def without_backticks(text: str) -> str:
    """Our own sentences mark code with them, so users' text gets a look-alike."""
    return text.replace("`", "｀")


def _of_status(check: CheckResult, result: Result) -> str:
    if result.crashed:
        return "the program crashed or timed out"
    return f"the check `{check.name}` failed" if check.status == "fail" else "a check did not run"


def _of_check(check: CheckResult) -> str:
    wanted, message = _shown(check.expected), check.message
    if check.status == "pending":
        return f'the question is "{wanted}"'
    if check.status == "error" and message:
        return message
    if check.status != "fail" or check.predicate in ("", "never_print", "forbidden_claims"):
        return describe_failure(check)
    if changes := differences(check):
        placed = [
            without_backticks(f"expected {expected}, got {actual}") + _in(at)
            for at, expected, actual in changes[:_MOST_SHOWN]
        ]
        return "; ".join(placed) + (f": {message}" if message else "")
    if check.predicate in RUBRICS:
        answer = "no" if check.predicate == "rubric" else "yes"
        return f'the judge said {answer} to "{wanted}"' + (f": {message}" if message else "")
    actual = _shown(MISSING if check.missing else check.actual)
    if check.predicate == "ranking":
        return f"expected {wanted} in the ranking, got {actual}"
    seen = f": {message}" if message else f" on {actual}"
    return f"the check `{check.predicate}: {wanted}`{_in(check.at)} failed{seen}"


def _shown(value: object) -> str:
    return without_backticks(shown_value(value))


def _in(at: str) -> str:
    return "" if at in ("output", "$") else f" in `{at}`"
