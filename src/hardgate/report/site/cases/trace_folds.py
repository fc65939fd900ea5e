"""Which calls of a long trace are shown, which are folded, and which are left out."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Literal

from hardgate.agents.traces.calls import TracedCall

NOTABLE = 10
"""How many calls are shown of each kind that went wrong."""
_FIRST, _LAST, _NEIGHBOURS = 5, 25, 2
_FOLDED_CHARACTERS = 20_000
_MARKUP_A_CALL = 120

Fate = Literal["shown", "folded", "left_out"]


def stretches(
    calls: Sequence[TracedCall], marked: Sequence[int], size: Callable[[int], int]
) -> Iterator[tuple[Fate, list[int]]]:
    """Runs of places that fare alike. `size` gives the characters that a call takes."""
    places = range(len(calls))
    wrong = [at for at in places if calls[at].outcome.state in ("failed", "refused")]
    shown = _shown(places, marked, wrong)
    fates: dict[int, Fate] = dict.fromkeys(shown, "shown")
    notable, room = {*marked, *wrong}, _FOLDED_CHARACTERS

    def priority(at: int) -> tuple[bool, int]:
        after = bisect(shown, at)
        return at not in notable, min(at - shown[after - 1], shown[after] - at)

    for at in sorted((at for at in places if at not in fates), key=priority):
        room -= size(at) + _MARKUP_A_CALL
        if room < 0:
            break
        fates[at] = "folded"
    for fate, run in groupby(places, lambda at: fates.get(at, "left_out")):
        yield fate, list(run)


def _shown(places: range, marked: Sequence[int], wrong: Sequence[int]) -> list[int]:
    if len(places) <= _FIRST + _LAST + NOTABLE:
        return list(places)
    between = places[_FIRST:-_LAST]
    notable = [
        *[at for at in marked if at in between][:NOTABLE],
        *[at for at in wrong if at in between][-NOTABLE:],
        *(at for at in (*marked, *wrong) if at not in between),
    ]
    around = (n for at in notable for n in places[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1])
    return sorted({*places[:_FIRST], *around, *places[-_LAST:]})
