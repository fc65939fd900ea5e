"""Intervals, paired tests, estimators and agreement. The unit is always a case, never a trial."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from hardgate.model.report import Difference

Interval = tuple[float, float]

SIGNIFICANCE = 0.01
"""Of the one-sided paired test. Strict, as it is taken on every change."""
_Z = 1.959963984540054  # the normal distribution's 97.5th percentile
_Z_POWER = 0.8416212335729143  # its 80th: "four times in five"
_ENUMERATED = 12
_ROUNDING = 1e-12


def rate_interval(values: Sequence[float]) -> Interval | None:
    """95% for the mean of values from 0 to 1. Wilson's interval where each is 0 or 1.

    Values in between vary less, and so count as more cases. Their spread is taken with about two
    imagined cases at each end, as a small suite may not have met its rare failures yet.
    """
    count = len(values)
    if not count:
        return None
    total = math.fsum(values)
    rate = min(1.0, max(0.0, total / count))
    padded = count + _Z**2
    padded_rate = (total + _Z**2 / 2) / padded
    in_between = math.fsum(value * (1 - value) for value in values)
    effective = count / (1 - in_between / (padded * padded_rate * (1 - padded_rate)))
    centre = (rate * effective + _Z**2 / 2) / (effective + _Z**2)
    reach = _Z * math.sqrt(effective * rate * (1 - rate) + _Z**2 / 4) / (effective + _Z**2)
    return max(0.0, min(rate, centre - reach)), min(1.0, max(rate, centre + reach))


def mean_interval(values: Sequence[float]) -> Interval | None:
    """Student's 95% interval. None without any spread, which says nothing of the error."""
    if len(values) < 2 or min(values) == max(values):
        return None
    mean = _mean(values)
    error = math.hypot(*(value - mean for value in values)) / math.sqrt(len(values) - 1)
    reach = _student(len(values) - 1) * error / math.sqrt(len(values))
    low, high = mean - reach, mean + reach
    return (low, high) if math.isfinite(high - low) else None


def paired_difference(
    before: Sequence[float], after: Sequence[float], *, span: float | None
) -> Difference:
    """`span` is the width of a bounded metric's range, and None for an unbounded metric."""
    moves = _moves(before, after)
    count = len(moves)
    if not count:
        return Difference(value=0.0, interval=None, detectable=None, cases=0)
    value = _mean(moves)
    if span is None:
        interval = mean_interval(moves)
        detectable = None
        if interval:
            error = (interval[1] - interval[0]) / 2 / _student(count - 1)
            detectable = (_student(count - 1) + _Z_POWER) * error
        return Difference(value=value, interval=interval, detectable=detectable, cases=count)
    rises = math.fsum((move / span) ** 2 for move in moves if move > 0) / count
    falls = math.fsum((move / span) ** 2 for move in moves if move < 0) / count
    low, high = _bounded_interval(value / span, rises + falls, count)
    # Moves that cancel out are noise; the rest is the change itself.
    share = _detectable_share(2 * min(rises, falls), count)
    return Difference(
        value=value,
        interval=(min(value, low * span), max(value, high * span)),
        detectable=None if share is None else share * span,
        cases=count,
    )


def confirms_change(
    before: Sequence[float], after: Sequence[float], *, direction: Literal[-1, 1]
) -> bool:
    """Whether chance is a poor explanation of a drop (-1) or a rise (1)."""
    return chance_of_change(before, after, direction=direction) <= SIGNIFICANCE


def chance_of_change(
    before: Sequence[float], after: Sequence[float], *, direction: Literal[-1, 1]
) -> float:
    """The p-value of a sign-flip test: with equal code, each move could have gone either way.

    Exact for a few moves and for moves of one size, where it is McNemar's test.
    """
    moves = [move * direction for move in _moves(before, after) if move]
    if not moves:
        return 1.0
    largest = max(map(abs, moves))
    sizes = sorted(abs(move) / largest for move in moves)
    if math.isclose(sizes[0], 1):
        return _heads_at_least(sum(move > 0 for move in moves), len(moves))
    total = math.fsum(move / largest for move in moves)
    if len(sizes) <= _ENUMERATED:
        totals = [0.0]
        for size in sizes:
            totals = [each + signed for each in totals for signed in (size, -size)]
        return sum(each >= total - _ROUNDING for each in totals) / len(totals)
    # Taking off one typical move corrects for totals that come in steps.
    standard = (total - sizes[len(sizes) // 2]) / math.hypot(*sizes)
    return math.erfc(standard / math.sqrt(2)) / 2


def fewest_falls(significance: float) -> int:
    """How many cases must fall, with none rising, for chance to be ruled out."""
    return math.ceil(-math.log2(significance))


def chance_of_fewer_passes(before: tuple[int, int], after: tuple[int, int]) -> float:
    """The p-value of Fisher's one-sided exact test. Each side is its passes and its trials."""
    passes, trials = before[0] + after[0], before[1] + after[1]
    ways = sum(
        math.comb(after[1], own) * math.comb(before[1], passes - own) for own in range(after[0] + 1)
    )
    return ways / math.comb(trials, passes)


def pass_at_k(n: int, passes: int, k: int) -> Fraction:
    """The chance that any of k trials passes, estimated without bias from n."""
    return 1 - pass_power_k(n, n - passes, k)


def pass_power_k(n: int, passes: int, k: int) -> Fraction:
    """The chance that all of k trials pass, estimated without bias from n."""
    if not (1 <= k <= n and 0 <= passes <= n):
        raise ValueError(f"{passes} of {n} trials give no estimate for k = {k}")
    return Fraction(math.comb(passes, k), math.comb(n, k))


def percentile(values: Sequence[float], p: float) -> float:
    """`p` runs from 0 to 100. Interpolates between the two nearest values."""
    if not values or not 0 <= p <= 100:
        raise ValueError(f"{len(values)} values have no percentile {p}")
    ordered = sorted(values)
    position = (len(ordered) - 1) * p / 100
    below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
    return below + (above - below) * (position % 1)


class Agreement(Struct, frozen=True, kw_only=True):
    """How often a judge gives the verdict that was recorded for the same output."""

    compared: int
    agreed: int
    false_passes: int
    """The judge passed what the recorded verdict fails."""
    false_fails: int
    kappa: float | None
    """Cohen's. None where both always gave one and the same verdict, so chance explains it all."""


def agreement(verdicts: Iterable[tuple[bool, bool]]) -> Agreement:
    """Each pair is whether the judge passed an output, and whether the recorded verdict does."""
    table = Counter(verdicts)
    compared, agreed = table.total(), table[True, True] + table[False, False]
    by_chance = sum(
        (table[said, True] + table[said, False]) * (table[True, said] + table[False, said])
        for said in (True, False)
    )
    room = compared**2 - by_chance
    return Agreement(
        compared=compared,
        agreed=agreed,
        false_passes=table[True, False],
        false_fails=table[False, True],
        kappa=float(Fraction(agreed * compared - by_chance, room)) if room else None,
    )


def _mean(values: Sequence[float]) -> float:
    try:
        return math.fsum(values) / len(values)
    except OverflowError:
        return sum(value / len(values) for value in values)


def _moves(before: Sequence[float], after: Sequence[float]) -> list[float]:
    return [
        0.0 if math.isclose(old, new, rel_tol=_ROUNDING) else new - old
        for old, new in zip(before, after, strict=True)
    ]


def _bounded_interval(mean: float, mean_square: float, count: int) -> Interval:
    """Bonett and Price's interval: one imagined case rises all the way, and one falls."""
    padded = count + 2
    centre = mean * count / padded
    reach = _Z * math.sqrt(((mean_square * count + 2) / padded - centre**2) / padded)
    return max(-1.0, centre - reach), min(1.0, centre + reach)


def _detectable_share(noise: float, count: int) -> float | None:
    """The smallest share of cases whose flipping puts 0 outside the interval four times in five."""

    def shows(share: float) -> bool:
        error = math.sqrt((min(1.0, noise + share) - share**2) / count)
        unlucky = share - _Z_POWER * error
        return unlucky > 0 and _bounded_interval(unlucky, min(1.0, noise + unlucky), count)[0] > 0

    if not shows(1.0):
        return None
    low, high = 0.0, 1.0
    while high - low > high / 1000:
        middle = (low + high) / 2
        low, high = (low, middle) if shows(middle) else (middle, high)
    return high


def _heads_at_least(heads: int, tosses: int) -> float:
    whole = math.lgamma(tosses + 1) - tosses * math.log(2)
    chances = (
        math.exp(whole - math.lgamma(count + 1) - math.lgamma(tosses - count + 1))
        for count in range(heads, tosses + 1)
    )
    return min(1.0, math.fsum(chances))


@lru_cache(maxsize=256)
def _student(freedom: int) -> float:
    """The 97.5th percentile of Student's t."""
    if freedom > 60:
        # The Cornish-Fisher expansion, good to seven digits from here on.
        first = (_Z**3 + _Z) / 4
        second = (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96
        third = (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384
        return _Z + first / freedom + second / freedom**2 + third / freedom**3
    low, high = 0.0, math.pi / 2
    for _ in range(45):
        angle = (low + high) / 2
        low, high = (angle, high) if _student_within(angle, freedom) < 0.95 else (low, angle)
    return math.sqrt(freedom) * math.tan(high)


def _student_within(angle: float, freedom: int) -> float:
    """The chance that |t| is below sqrt(freedom) * tan(angle), as a finite series."""
    odd = freedom % 2
    term, series = math.cos(angle) ** odd, 0.0
    for power in range(odd, freedom - 1, 2):
        series += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * series) * 2 / math.pi if odd else math.sin(angle) * series
