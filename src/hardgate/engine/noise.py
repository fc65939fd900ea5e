"""Re-runs the flips of a noisy suite in fresh pairs, within its budget."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence

from msgspec import UNSET

from hardgate.decision.sequential import Pair, confirm_flips
from hardgate.model.result import Confirmation, Result
from hardgate.model.spec import SuiteSpec

Rerun = Callable[[int], Result]
"""Runs one case on one side, with this trial number."""


def confirm(
    spec: SuiteSpec,
    flips: Mapping[str, tuple[Rerun, Rerun]],
    noisy_suites: int,
    for_each: Callable[[Sequence[str], Callable[[str], None]], None],
) -> dict[str, Confirmation]:
    """`flips` has each case's baseline and candidate."""
    calls, cost = (math.inf if n is UNSET else n for n in (spec.budget.calls, spec.budget.cost))
    spent, lock = 0.0, threading.Lock()

    def run_pairs(ids: Sequence[str], round_number: int) -> dict[str, Pair]:
        pairs = {}

        def run_pair(case_id: str) -> None:
            nonlocal calls, spent
            with lock:
                calls -= 2
                if calls < 0 or spent >= cost:
                    return
            before, after = (side((spec.trials or 1) + round_number) for side in flips[case_id])
            pairs[case_id] = (_passed(before), _passed(after))
            with lock:
                spent += before.values.get("cost", 0) + after.values.get("cost", 0)

        for_each(ids, run_pair)
        return pairs

    return confirm_flips(list(flips), run_pairs, noisy_suites=noisy_suites)


def _passed(result: Result) -> bool | None:
    return result.status == "pass" if result.status in ("pass", "fail") else None
