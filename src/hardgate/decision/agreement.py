"""How often a judge gives the verdict that was recorded for the same output."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True, kw_only=True, slots=True)
class Agreement:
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
