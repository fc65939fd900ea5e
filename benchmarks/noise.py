"""How often the gate blocks a noisy system, with and without a real regression.

The suite has 100 cases: 70 always pass, 10 always fail, and 20 pass with a chance drawn anew
for each change from 0.3 to 0.95. Only the target is simulated: flips are settled by
`confirm_flips`, and the verdict is `conclude`'s.
"""

import argparse
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hardgate.decision.conclusion import conclude
from hardgate.decision.sequential import confirm_flips
from hardgate.model.policy import Policy, Threshold
from hardgate.model.report import Coverage, Report, Revision, SuiteBaseline, SuiteReport
from hardgate.model.result import CaseReport, Result

CASES = 100
FLOOR = Threshold(metric="pass_rate", bound="min", limit=0.6)
DROP = Threshold(metric="pass_rate", bound="max_drop", limit=0.05)
POLICIES = {
    "Any flip blocks": Policy(thresholds=(FLOOR,), explain="regressions"),
    "`noisy`": Policy(thresholds=(FLOOR,), explain="regressions", noisy=True),
    "`noisy`, `max_drop: 0.05` too": Policy(
        thresholds=(FLOOR, DROP), explain="regressions", noisy=True
    ),
}
RESULTS = {
    True: Result(status="pass", score=100, trial_count=1, trial_passes=1),
    False: Result(status="fail", score=0, trial_count=1),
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
    "70 cases fall to 85%": Scenario(70, 0.85),
}


class Measurement(NamedTuple):
    blocked: dict[str, float]
    """The share of changes, by policy."""
    mean_calls: float
    """As a multiple of one run on each side."""
    over_twice: float
    """The share of changes that took more than twice those calls."""


def simulate(scenario: Scenario, rng: random.Random) -> list[CaseReport]:
    before = [1.0] * 70 + [0.0] * 10 + [rng.uniform(0.3, 0.95) for _ in range(20)]
    after = [scenario.chance] * scenario.broken + before[scenario.broken :]

    def run_pairs(ids: Sequence[str], _: int) -> dict[str, tuple[bool, bool]]:
        return {i: (rng.random() < before[int(i)], rng.random() < after[int(i)]) for i in ids}

    first = run_pairs([str(number) for number in range(CASES)], 0)
    confirmed = confirm_flips([i for i, pair in first.items() if pair == (True, False)], run_pairs)
    return [
        CaseReport(
            suite="agent",
            id=case_id,
            baseline=RESULTS[baseline],
            result=RESULTS[candidate],
            confirmation=confirmed.get(case_id),
        )
        for case_id, (baseline, candidate) in first.items()
    ]


def blocks(policy: Policy, cases: list[CaseReport]) -> bool:
    if not policy.noisy:
        cases = [replace(case, confirmation=None) for case in cases]
    suite = SuiteReport(
        name="agent",
        policy=policy,
        selected=CASES,
        coverage=Coverage(cases=CASES),
        baseline=SuiteBaseline(state="ran", policy=policy),
    )
    draft = Report(
        id="noise", verdict="pass", command="check", baseline=Revision(), suites=(suite,)
    )
    return conclude(draft, cases).report.verdict == "block"


def measure(
    scenario: Scenario, changes: int, seed: int, policies: Mapping[str, Policy] = POLICIES
) -> Measurement:
    rng = random.Random(seed)
    blocked, calls = dict.fromkeys(policies, 0), []
    for _ in range(changes):
        cases = simulate(scenario, rng)
        calls.append(1 + sum(c.confirmation.pairs for c in cases if c.confirmation) / CASES)
        for name, policy in policies.items():
            blocked[name] += blocks(policy, cases)
    return Measurement(
        blocked={name: count / changes for name, count in blocked.items()},
        mean_calls=sum(calls) / changes,
        over_twice=sum(multiple > 2 for multiple in calls) / changes,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changes", type=int, default=2000, help="for each row")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    heads = ["Change", *POLICIES, "Mean calls", "Over 2×"]
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for name, scenario in SCENARIOS.items():
        found = measure(scenario, arguments.changes, arguments.seed)
        shares = " | ".join(f"{share:.1%}" for share in found.blocked.values())
        print(
            f"| {name} | {shares} | {found.mean_calls:.2f}× | {found.over_twice:.1%} |", flush=True
        )


if __name__ == "__main__":
    main()
