"""How often the gate blocks a noisy system, with and without a real regression.

The suite has 100 cases: 70 always pass, 10 always fail, and 20 pass with a chance drawn anew
for each change from 0.3 to 0.95. Only the target is simulated: the re-runs are `settle`'s, and the
verdict is `conclude`'s.
"""

import argparse
import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.decision.conclusion import conclude
from hardgate.engine.noise import Sides, settle
from hardgate.model.policy import Policy, Threshold
from hardgate.model.report import Coverage, Report, SuiteBaseline, SuiteReport
from hardgate.model.result import CaseReport, Result
from hardgate.model.revisions import Revision
from hardgate.model.spec import SuiteSpec

CASES, SOUND, FAILING = 100, 70, 10
FLOOR = Threshold(metric="pass_rate", bound="min", limit=0.6)
DROP = Threshold(metric="pass_rate", bound="max_drop", limit=0.05)
NOISY = Policy(thresholds=(FLOOR, DROP), explain="regressions", noisy=True)


class Setup(NamedTuple):
    policy: Policy = NOISY
    history: int = 0
    """How many runs of the baseline are stored."""
    gated: int = 0
    """How many of the sound cases are hard gates. The last are, so none of these is broken."""
    kind: str = "command"


SETUPS = {
    "Not `noisy`": Setup(replace(NOISY, noisy=False)),
    "Live": Setup(),
    "Live, 5 stored runs": Setup(history=5),
    "The same with 20 hard gates": Setup(history=5, gated=20),
    "Recorded": Setup(kind="recorded"),
}


class Scenario(NamedTuple):
    """So many of the sound cases fall to this chance of passing."""

    broken: int
    chance: float


SCENARIOS = {
    "Nothing changed": Scenario(0, 1),
    "3 cases fall to 20%": Scenario(3, 0.2),
    "3 cases fall to 50%": Scenario(3, 0.5),
    "1 case falls to 0%": Scenario(1, 0),
    "1 case falls to 20%": Scenario(1, 0.2),
    "1 case falls to 50%": Scenario(1, 0.5),
    "50 cases fall to 80%": Scenario(50, 0.8),
}


class Measurement(NamedTuple):
    blocked: float
    """The share of changes."""
    calls: float
    """The mean, as a multiple of one run on each side."""


def result(*, passed: bool, gated: bool) -> Result:
    return Result(
        status="pass" if passed else "fail",
        score=100 * passed,
        gates={"gate": passed} if gated else {},
        trial_count=1,
        trial_passes=int(passed),
    )


RESULTS = {(p, g): result(passed=p, gated=g) for p in (True, False) for g in (True, False)}


def simulate(scenario: Scenario, setup: Setup, rng: random.Random) -> tuple[list[CaseReport], int]:
    """The cases of one change, and the calls that it took."""
    unstable = [rng.uniform(0.3, 0.95) for _ in range(CASES - SOUND - FAILING)]
    before = [1.0] * SOUND + [0.0] * FAILING + unstable
    after = [scenario.chance] * scenario.broken + before[scenario.broken :]
    calls = 0

    def side(chances: Sequence[float]) -> Callable[[str, int], Result]:
        def call(case_id: str, _: int) -> Result:
            nonlocal calls
            calls += 1
            number = int(case_id)
            return RESULTS[rng.random() < chances[number], SOUND - setup.gated <= number < SOUND]

        return call

    def for_each(ids: Sequence[str], work: Callable[[str], None]) -> None:
        for case_id in ids:
            work(case_id)

    sides = Sides(side(before), side(after), for_each)
    cases = [
        CaseReport(suite="agent", id=i, baseline=sides.baseline(i, 0), result=sides.candidate(i, 0))
        for i in map(str, range(CASES))
    ]
    if setup.kind == "recorded" or not setup.policy.noisy:
        return cases, calls
    stable = {
        str(number)
        for number, chance in enumerate(before)
        if setup.history and rng.random() < chance**setup.history
    }
    settled = settle(SuiteSpec(target={}), cases, sides, stable=stable)
    return [
        replace(case, result=settled.failures.get(case.id, case.result), confirmation=found)
        if (found := settled.confirmations.get(case.id))
        else case
        for case in cases
    ], calls


def blocks(setup: Setup, cases: list[CaseReport]) -> bool:
    suite = SuiteReport(
        name="agent",
        kind=setup.kind,
        policy=setup.policy,
        selected=CASES,
        coverage=Coverage(cases=CASES),
        baseline=SuiteBaseline(state="ran", policy=setup.policy),
    )
    draft = Report(
        id="noise", verdict="pass", command="check", baseline=Revision(), suites=(suite,)
    )
    return conclude(draft, cases).report.verdict == "block"


def measure(scenario: Scenario, setup: Setup, changes: int, seed: int) -> Measurement:
    rng = random.Random(seed)
    blocked = calls = 0
    for _ in range(changes):
        cases, made = simulate(scenario, setup, rng)
        blocked += blocks(setup, cases)
        calls += made
    return Measurement(blocked / changes, calls / changes / (2 * CASES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changes", type=int, default=2000, help="for each regression")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    heads = ["Change", *SETUPS]
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for name, scenario in SCENARIOS.items():
        # False alarms are rare, so it takes more changes to measure them.
        changes = arguments.changes * (1 if scenario.broken else 5)
        found = (measure(scenario, setup, changes, arguments.seed) for setup in SETUPS.values())
        cells = (f"{m.blocked:.1%}" + (f" ({m.calls:.2f}×)" if m.calls > 1 else "") for m in found)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
