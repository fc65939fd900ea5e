"""Tells change from chance in a noisy suite, by running cases again within its budget."""

import dataclasses
import math
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from hardgate.decision.changes import fell_further, is_flip, lost_checks, lost_gates
from hardgate.decision.sequential import FALSE_ALARMS, MAX_PAIRS, Pair, confirm_flips
from hardgate.decision.unknowns import is_open, judges, unjudged_gates, why_unknown
from hardgate.model.result import CaseReport, Confirmation, Result
from hardgate.model.spec import Budget, SuiteSpec
from hardgate.model.suite import PRIVACY_GATE

_BASELINE_RETRIES = {"pass": 3, "fail": 10}
"""By the candidate's status, since more hangs on a failure."""
_SECOND_LOOK_FALSE_ALARMS = 0.002

Rerun = Callable[[str, int], Result]
"""Runs one trial of a case, by its id and the trial's number."""


class Sides(NamedTuple):
    baseline: Rerun
    candidate: Rerun
    for_each: Callable[[Sequence[str], Callable[[str], None]], None]
    calls: Callable[[str], int] = lambda _: 1
    """How many one trial of a case makes: one for each turn."""


@dataclass
class Settled:
    """What the re-runs showed, by case."""

    confirmations: dict[str, Confirmation] = field(default_factory=dict)
    answered: dict[str, Result] = field(default_factory=dict)
    """A known result of the baseline, where its first was not."""
    intermittent: set[str] = field(default_factory=set)
    """Of those, the cases whose first result stands."""
    failures: dict[str, Result] = field(default_factory=dict)
    """A failure that stands in for a first pass, which the re-runs showed to be luck."""
    leaks: dict[str, Result] = field(default_factory=dict)
    left: Budget = field(default_factory=Budget)


def needs_reruns(case: CaseReport, stable: Collection[str]) -> bool:
    return is_open(case) or is_flip(case) or _is_lucky(case, stable)


def settle(
    spec: SuiteSpec,
    cases: Sequence[CaseReport],
    sides: Sides,
    *,
    stable: Collection[str] = (),
    noisy_suites: int = 1,
) -> Settled:
    """`stable` cases passed in every stored run, so that one failure of theirs is worth finding."""
    reruns = _Reruns(spec, cases, sides)
    reruns.retry_baselines()
    flips = [case.id for case in reruns.cases.values() if is_flip(case)]
    found = reruns.confirm(flips, FALSE_ALARMS / noisy_suites)
    for case in cases:
        # A crash that comes and goes is noise. It stays a failure, as the candidate's would.
        stands = case.id not in found or found[case.id].outcome == "flaky"
        if case.baseline_unknown == "crashed" and case.id in reruns.settled.answered and stands:
            reruns.settled.intermittent.add(case.id)
    if all(confirmation.outcome == "flaky" for confirmation in found.values()):
        lucky = [case.id for case in cases if _is_lucky(case, stable)]
        reruns.look_again(lucky, _SECOND_LOOK_FALSE_ALARMS / noisy_suites)
    return dataclasses.replace(reruns.settled, left=reruns.budget_left)


def _is_lucky(case: CaseReport, stable: Collection[str]) -> bool:
    """A case that broke still passes some of the time."""
    before = case.known_baseline
    passes = before is not None and before.status == case.result.status == "pass"
    return passes and case.id in stable and not is_flip(case)


class _Reruns:
    def __init__(self, spec: SuiteSpec, cases: Sequence[CaseReport], sides: Sides) -> None:
        self.cases, self.settled, self._sides = {c.id: c for c in cases}, Settled(), sides
        budget = spec.budget
        self._calls, self._cost = (
            math.inf if n is UNSET else n for n in (budget.calls, budget.cost)
        )
        self._next_trial = dict.fromkeys(self.cases, spec.trials or 1)
        self._gate_failures: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._lock = threading.Lock()

    @property
    def budget_left(self) -> Budget:
        calls = UNSET if self._calls == math.inf else int(self._calls)
        return Budget(calls, UNSET if self._cost == math.inf else self._cost)

    def retry_baselines(self) -> None:
        """Tries for a known result wherever the baseline's first was not."""

        def retry(case_id: str) -> None:
            case = self.cases[case_id]
            for _ in range(_BASELINE_RETRIES[case.result.status]):
                if not self._take(self._sides.calls(case_id)):
                    return
                again = self._paid(self._sides.baseline(case_id, self._trial(case_id)))
                if why_unknown(again, case.result) is None:
                    self.settled.answered[case_id] = again
                    self.cases[case_id] = replace(case, baseline=again, baseline_unknown=None)
                    return

        self._sides.for_each([case.id for case in self.cases.values() if is_open(case)], retry)

    def confirm(self, flips: Sequence[str], risk: float) -> dict[str, Confirmation]:
        cases = (self.cases[case_id] for case_id in flips)
        screened = {case.id for case in cases if fell_further(case) and not lost_gates(case)}
        found = confirm_flips(flips, self._run_pairs, risk=risk, screened=screened)
        for case_id, confirmation in found.items():
            gate_failures = dict(self._gate_failures[case_id])
            self.settled.confirmations[case_id] = replace(confirmation, gate_failures=gate_failures)
        return found

    def look_again(self, ids: Sequence[str], risk: float) -> None:
        """Runs each once more on the candidate, and treats a failure as a flip."""
        failed: dict[str, Result] = {}
        # A look must leave enough of the budget to settle what it finds.
        reserve = self._cost / 2

        def look(case_id: str) -> None:
            calls = self._sides.calls(case_id)
            if self._take(calls, spare_calls=2 * MAX_PAIRS * calls, spare_cost=reserve):
                again = self._candidate(case_id, self._trial(case_id))
                if again.status == "fail":
                    failed[case_id] = again

        self._sides.for_each(ids, look)
        for case_id, failure in failed.items():
            case = self.cases[case_id]
            result = replace(case.result, status="fail", checks=failure.unmet)
            self.cases[case_id] = replace(case, result=result)
        for case_id, confirmation in self.confirm(sorted(failed), risk).items():
            if confirmation.outcome == "regressed":
                self.settled.failures[case_id] = failed[case_id]

    def _run_pairs(self, ids: Sequence[str], _: int) -> dict[str, Pair]:
        pairs = {}

        def run_pair(case_id: str) -> None:
            if self._take(2 * self._sides.calls(case_id)):
                number, case = self._trial(case_id), self.cases[case_id]
                before = self._paid(self._sides.baseline(case_id, number))
                after = self._candidate(case_id, number)
                pairs[case_id] = (_holds(case, before), _holds(case, after))

        self._sides.for_each(ids, run_pair)
        return pairs

    def _candidate(self, case_id: str, number: int) -> Result:
        result = self._paid(self._sides.candidate(case_id, number))
        for gate in (gate for gate, held in result.gates.items() if not held):
            if gate == PRIVACY_GATE:
                self.settled.leaks[case_id] = result
            else:
                self._gate_failures[case_id][gate] += 1
        return result

    def _trial(self, case_id: str) -> int:
        self._next_trial[case_id] += 1
        return self._next_trial[case_id] - 1

    def _take(self, calls: int, *, spare_calls: int = 0, spare_cost: float = 0) -> bool:
        with self._lock:
            has_money = self._cost > spare_cost or self._cost == math.inf
            if allowed := has_money and self._calls - calls >= spare_calls:
                self._calls -= calls
            return allowed

    def _paid(self, result: Result) -> Result:
        with self._lock:
            self._cost -= result.values.get("cost", 0)
        return result


def _holds(flip: CaseReport, again: Result) -> float | None:
    """How far a re-run is free of what got worse. None where it could not be judged."""
    if again.status not in ("pass", "fail"):
        return None
    assert flip.baseline
    if not all(again.gates.get(gate, True) for gate in lost_gates(flip)):
        return False
    if not all(judges(again, flip.baseline, gate) for gate in unjudged_gates(flip)):
        return False
    if lost := lost_checks(flip):
        # A task of many statements seldom passes whole, so that would show too little.
        return 0 if again.crashed else len(lost - {check.key for check in again.unmet}) / len(lost)
    return again.status == "pass" or flip.baseline.status != "pass"
