"""Re-runs the flips of a noisy suite in fresh pairs, within its budget."""

import threading
from collections.abc import Callable, Mapping, Sequence

from hardgate.clients.processes import Processes
from hardgate.decision.sequential import confirm_flips
from hardgate.engine.pool import do_all
from hardgate.model.result import Confirmation, Result
from hardgate.model.suite import Suite

Trial = Callable[[int], Result]
"""Runs one case on one side, with this trial number."""


def confirm(
    suite: Suite,
    flips: Mapping[str, tuple[Trial, Trial]],
    *,
    noisy_suites: int,
    jobs: int,
    processes: Processes,
) -> dict[str, Confirmation]:
    """`flips` has each case's baseline and candidate."""
    calls, cost, lock = 0, 0.0, threading.Lock()

    def affordable() -> bool:
        nonlocal calls
        with lock:
            calls += 2
            return calls <= suite.budget.get("calls", calls) and cost < suite.budget.get(
                "cost", cost + 1
            )

    def run_pairs(ids: Sequence[str], round_: int) -> dict[str, tuple[bool | None, bool | None]]:
        pairs = {}

        def run_pair(case_id: str) -> None:
            nonlocal cost
            if affordable():
                before, after = (side((suite.trials or 1) + round_) for side in flips[case_id])
                pairs[case_id] = (_passed(before), _passed(after))
                with lock:
                    cost += before.values.get("cost", 0) + after.values.get("cost", 0)

        do_all(ids, run_pair, jobs, processes)
        return pairs

    return confirm_flips(list(flips), run_pairs, noisy_suites=noisy_suites)


def _passed(result: Result) -> bool | None:
    return result.status == "pass" if result.status in ("pass", "fail") else None
