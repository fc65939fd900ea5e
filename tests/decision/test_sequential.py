import random
from itertools import cycle

import pytest

from hardgate.decision.sequential import FALSE_ALARMS, MAX_PAIRS, confirm_flips

FALL, RISE, BOTH, NEITHER = (True, False), (False, True), (True, True), (False, False)


def settle(*pattern, **options):
    pairs = cycle(pattern)
    return confirm_flips(["a"], lambda ids, _: {"a": next(pairs)}, **options)["a"]


@pytest.mark.parametrize(
    ("pattern", "outcome"),
    [
        ([FALL], "regressed"),
        ([FALL, BOTH], "regressed"),
        ([FALL, (None, False)], "regressed"),
        ([BOTH], "flaky"),
        ([NEITHER], "flaky"),
        ([FALL, RISE], "flaky"),
        ([RISE], "flaky"),
        ([(True, None)], "unsettled"),
        ([BOTH, (None, None), (None, None), (None, None)], "unsettled"),
    ],
)
def test_outcomes(pattern, outcome):
    assert settle(*pattern).outcome == outcome


def test_only_judged_pairs_are_counted():
    found = settle(FALL, (True, None), BOTH)
    assert (found.pairs, found.baseline_passes, found.candidate_passes) == (17, 17, 8)


def test_a_smaller_risk_needs_more_evidence_and_an_unreachable_bar_is_not_flaky():
    assert settle(FALL).pairs < settle(FALL, risk=FALSE_ALARMS / 10).pairs
    assert settle(FALL, risk=1e-12).outcome == "unsettled"


def test_settled_cases_are_not_run_again_and_a_spent_budget_leaves_the_rest_open():
    asked = []

    def run_pairs(ids, round_number):
        asked.append((round_number, list(ids)))
        return {i: RISE if i == "noise" else FALL for i in ids if round_number < 6}

    found = confirm_flips(["noise", "broken"], run_pairs)
    assert {i: c.outcome for i, c in found.items()} == {"noise": "flaky", "broken": "unsettled"}
    assert (asked[0], asked[-1]) == ((0, ["noise", "broken"]), (6, ["broken"]))
    assert confirm_flips([], run_pairs) == {}
    assert len(asked) == 7


@pytest.mark.parametrize("count", [1, 10])
def test_coin_tosses_raise_few_alarms_however_many_flip(count):
    rng = random.Random(1)

    def toss(ids, round_number):
        assert round_number < MAX_PAIRS
        return {i: (rng.random() < 0.5, rng.random() < 0.5) for i in ids}

    runs = [confirm_flips(list(map(str, range(count))), toss) for _ in range(2000)]
    alarms = sum(any(c.outcome == "regressed" for c in run.values()) for run in runs)
    assert alarms / len(runs) <= FALSE_ALARMS
