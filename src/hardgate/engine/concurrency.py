"""How many cases run at once."""

import os
from pathlib import Path

from hardgate.baseline.reuse import is_timed, reads_times
from hardgate.clients.throttle import MOST_CALLS
from hardgate.engine.jobs import Pairing
from hardgate.grading.checks import parts
from hardgate.grading.predicates import RUBRICS
from hardgate.model.suite import Check, Suite

_FEWEST, _MOST = 4, 16


def usual_jobs() -> int:
    """Targets often wait on something else, so even a small machine runs a few."""
    return min(max(os.cpu_count() or 1, _FEWEST), _MOST)


def default_jobs(pairing: Pairing, candidate: Path) -> int:
    """Work that only waits on a network gets more threads. Each server's `Throttle` still starts
    at `usual_jobs`, and decides how many of those threads call it.

    Only the `candidate` tree's target gets them. Failures that the extra load caused on the
    baseline would make a regression look like no change."""
    may_rise = pairing.code == candidate or pairing.target.target.kind.is_recorded
    return MOST_CALLS if may_rise and _waits_on_network(pairing) else usual_jobs()


def never_waits(pairing: Pairing) -> bool:
    """Threads would only take turns at grading a recording, and lose time at every turn."""
    if not pairing.target.target.kind.is_recorded:
        return False
    checks = _checks(pairing.cases)
    return not (_is_judged(checks) or _runs_programs(pairing.cases, checks))


def _waits_on_network(pairing: Pairing) -> bool:
    suite, (kind, settings, _) = pairing.cases, pairing.target.target
    if not (suite.judge if kind.is_recorded else kind.is_remote(settings)):
        return False
    is_judged = _is_judged(checks := _checks(suite))
    if is_judged and not _is_patient_model(suite):
        return False
    # Local programs may share state, and a busier server answers later.
    return (is_judged or not kind.is_recorded) and not (
        _runs_programs(suite, checks) or reads_times(suite) or any(map(is_timed, suite.cases))
    )


def _checks(suite: Suite) -> list[Check]:
    return [part for case in suite.cases for check in case.checks for part in parts(check)]


def _is_judged(checks: list[Check]) -> bool:
    return any(check.predicate in RUBRICS for check in checks)


def _runs_programs(suite: Suite, checks: list[Check]) -> bool:
    """Other than its target."""
    return bool(
        suite.services
        or suite.spec.verify
        or any(check.predicate == "script" or check.is_plugin for check in checks)
        or any("verify" in case.given for case in suite.cases)
    )


def _is_patient_model(suite: Suite) -> bool:
    """Whether its judge is a model that is asked again after a 429."""
    return bool(suite.judge and "command" not in suite.judge and suite.judge.get("retries") != 0)
