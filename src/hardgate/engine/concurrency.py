"""How many cases run at once where `-j` does not say."""

import os

from hardgate.baseline.reuse import is_timed, reads_times
from hardgate.clients.throttle import MOST_CALLS
from hardgate.engine.jobs import Pairing
from hardgate.grading.checks import parts
from hardgate.grading.predicates import RUBRICS
from hardgate.model.suite import Suite

_FEWEST, _MOST = 4, 16


def usual_jobs() -> int:
    """Targets often wait on something else, so even a small machine runs a few."""
    return min(max(os.cpu_count() or 1, _FEWEST), _MOST)


def default_jobs(pairing: Pairing) -> int:
    """Work that only waits on a network gets more threads. Each server's `Throttle` still starts
    at `usual_jobs`, and decides how many of those threads call it."""
    return MOST_CALLS if _waits_on_network(pairing) else usual_jobs()


def _waits_on_network(pairing: Pairing) -> bool:
    suite, (kind, settings, _) = pairing.cases, pairing.target.target
    if not (suite.judge if kind.is_recorded else kind.is_remote(settings)):
        return False
    checks = [part for case in suite.cases for check in case.checks for part in parts(check)]
    is_judged = any(check.predicate in RUBRICS for check in checks)
    if is_judged and not _is_patient_model(suite):
        return False
    # Local programs may share state, and a busier server answers later.
    return (is_judged or not kind.is_recorded) and not (
        suite.services
        or suite.spec.verify
        or any(check.predicate == "script" or check.is_plugin for check in checks)
        or reads_times(suite)
        or any("verify" in case.given or is_timed(case) for case in suite.cases)
    )


def _is_patient_model(suite: Suite) -> bool:
    """Whether its judge is a model that is asked again after a 429."""
    return bool(suite.judge and "command" not in suite.judge and suite.judge.get("retries") != 0)
