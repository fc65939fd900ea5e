import math
import random
from fractions import Fraction

import numpy
import pytest
import scipy  # It loads `stats` on first use, and so not while tests are collected.

from hardgate.decision.statistics import (
    chance_of_change,
    confirms_change,
    mean_interval,
    paired_difference,
    pass_at_k,
    pass_power_k,
    percentile,
    rate_interval,
)

SAMPLES = 1000


def flips(falls, rises, same):
    return [1] * falls + [0] * rises + [1] * same, [0] * falls + [1] * rises + [1] * same


def covers(interval, truth):
    return interval[0] <= truth <= interval[1]


@pytest.mark.parametrize("count", [1, 2, 20, 101])
def test_passes_and_failures_get_wilsons_interval(count):
    for passes in {0, 1, count // 2, count - 1, count}:
        wilson = scipy.stats.binomtest(passes, count).proportion_ci(method="wilson")
        interval = rate_interval([1] * passes + [0] * (count - passes))
        assert interval == pytest.approx((wilson.low, wilson.high), abs=1e-12)
        assert covers(interval, passes / count)


@pytest.mark.parametrize("value", [0, 1e-9, 0.5, 0.99, 1])
def test_twenty_equal_values_leave_doubt(value):
    low, high = rate_interval([value] * 20)
    assert 0 <= low <= value <= high <= 1
    assert high - low > 0.15


@pytest.mark.parametrize(
    ("draw", "truth"),
    [
        (lambda rng: rng.random() < 0.5, 0.5),
        (lambda rng: rng.random() < 0.9, 0.9),
        (lambda rng: rng.random(), 0.5),
        (lambda rng: rng.betavariate(0.9, 0.1), 0.9),
        (lambda rng: 0.9 * (rng.random() < 0.9), 0.81),
        (lambda rng: 0.5 * (rng.random() < 0.85), 0.425),
        (lambda rng: rng.choice([1, 1, 1, 1 / 2, 1 / 3, 0]), 23 / 36),
    ],
    ids=["even", "high", "uniform", "skewed", "rare-crash", "mid-crash", "reciprocal-rank"],
)
def test_rate_intervals_hold_the_truth_at_twenty_cases(draw, truth):
    rng = random.Random(1)
    held = sum(covers(rate_interval([draw(rng) for _ in range(20)]), truth) for _ in range(SAMPLES))
    assert held / SAMPLES >= 0.93


@pytest.mark.parametrize("count", [2, 3, 4, 5, 20, 61, 62, 500])
def test_unbounded_means_get_students_interval(count):
    rng = random.Random(count)
    before, after = ([rng.gauss(5, 2) for _ in range(count)] for _ in range(2))
    assert mean_interval(before) == pytest.approx(
        tuple(scipy.stats.ttest_1samp(before, 0).confidence_interval()), abs=1e-6
    )
    assert paired_difference(before, after, span=None).interval == pytest.approx(
        tuple(scipy.stats.ttest_rel(after, before).confidence_interval()), abs=1e-6
    )


def test_no_interval_is_made_up():
    assert rate_interval([]) is None
    assert [mean_interval(v) for v in ([], [3], [3, 3, 3], [1.7e308, 1.7e308, -1e308])] == [
        None
    ] * 4
    assert paired_difference([], [], span=1).interval is None
    same = paired_difference([3, 4], [3, 4], span=None)
    assert (same.value, same.interval, same.detectable) == (0, None, None)
    assert paired_difference([1, 1], [0, 0], span=1).detectable is None


def test_twenty_unchanged_cases_cannot_rule_out_a_change():
    difference = paired_difference([100] * 20, [100] * 20, span=100)
    assert (difference.value, difference.cases) == (0, 20)
    assert difference.interval == pytest.approx((-12.6, 12.6), abs=0.05)
    assert difference.detectable > 25


def test_paired_rates_get_bonett_and_prices_interval():
    fall, rise = (7 + 1) / 32, (2 + 1) / 32
    error = math.sqrt((fall + rise - (rise - fall) ** 2) / 32)
    assert paired_difference(*flips(7, 2, 21), span=1).interval == pytest.approx(
        scipy.stats.norm.interval(0.95, rise - fall, error)
    )


@pytest.mark.parametrize(
    ("fall", "rise"), [(0, 0), (0.04, 0.04), (0.1, 0), (0.13, 0), (0.3, 0.05), (0.25, 0.25)]
)
def test_paired_intervals_hold_the_truth_at_twenty_cases(fall, rise):
    outcomes = [(f, r, 20 - f - r) for f in range(21) for r in range(21 - f)]
    held = [
        o for o in outcomes if covers(paired_difference(*flips(*o), span=1).interval, rise - fall)
    ]
    assert scipy.stats.multinomial.pmf(held, 20, [fall, rise, 1 - fall - rise]).sum() >= 0.93


@pytest.mark.parametrize(("count", "noisy"), [(20, 0), (20, 2), (100, 0), (100, 4)])
def test_a_detectable_change_shows_about_four_times_in_five(count, noisy):
    change = paired_difference(*flips(noisy, noisy, count - 2 * noisy), span=1).detectable
    chances = [change + noisy / count, noisy / count, 1 - change - 2 * noisy / count]
    drawn = numpy.random.default_rng(1).multinomial(count, chances, SAMPLES).tolist()
    shown = sum(paired_difference(*flips(*each), span=1).interval[1] < 0 for each in drawn)
    assert 0.72 <= shown / SAMPLES <= 0.88


def test_an_unbounded_detectable_change_shows_about_four_times_in_five():
    rng = random.Random(1)
    moves = [rng.gauss(0, 3) for _ in range(20)]
    change = paired_difference([0] * 20, moves, span=None).detectable
    power = scipy.stats.nct.sf(scipy.stats.t.ppf(0.975, 19), 19, change / scipy.stats.sem(moves))
    assert power == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize(("falls", "rises"), [(1, 0), (6, 0), (7, 0), (8, 1), (2, 9), (1100, 1000)])
def test_flips_get_mcnemars_exact_test(falls, rises):
    before, after = flips(falls, rises, 10)
    exact = scipy.stats.binomtest(falls, falls + rises, alternative="greater").pvalue
    assert chance_of_change(before, after, direction=-1) == pytest.approx(exact)
    assert confirms_change(before, after, direction=-1) == (exact <= 0.01)
    assert confirms_change(after, before, direction=1) == (exact <= 0.01)


@pytest.mark.parametrize(("count", "slack"), [(4, 1e-12), (12, 1e-12), (14, 0.06)])
def test_graded_moves_get_a_permutation_test(count, slack):
    rng = random.Random(count)
    moves = [rng.gauss(0.5, 1) for _ in range(count)]
    exact = scipy.stats.permutation_test(
        [moves], numpy.sum, permutation_type="samples", alternative="greater", n_resamples=math.inf
    ).pvalue
    assert exact - 1e-12 <= chance_of_change([0] * count, moves, direction=1) <= exact + slack


def test_equal_code_is_seldom_confirmed_as_a_change():
    rng = random.Random(1)
    sides = [[rng.choice([0, 20, 100, 100]) for _ in range(40)] for _ in range(2 * SAMPLES)]
    alarms = sum(
        confirms_change(a, b, direction=-1) for a, b in zip(sides[::2], sides[1::2], strict=True)
    )
    assert alarms / SAMPLES <= 0.015
    assert not confirms_change([0.1 + 0.2] * 50, [0.3] * 50, direction=-1)


def test_pass_estimators_draw_without_replacement():
    assert pass_power_k(5, 4, 3) == Fraction(2, 5)
    for n, passes, k in [(5, 0, 1), (5, 5, 5), (10, 3, 4), (1000, 400, 7)]:
        draws = scipy.stats.hypergeom(n, passes, k)
        assert float(pass_at_k(n, passes, k)) == pytest.approx(draws.sf(0))
        assert float(pass_power_k(n, passes, k)) == pytest.approx(draws.pmf(k))
    with pytest.raises(ValueError, match="k = 6"):
        pass_at_k(5, 4, 6)


@pytest.mark.parametrize("values", [[7], [3, 1], [9, 1, 4, 4, 2.5, 100, 6]])
def test_percentiles_interpolate(values):
    for p in (0, 50, 95, 99.9, 100):
        assert percentile(values, p) == pytest.approx(scipy.stats.scoreatpercentile(values, p))
