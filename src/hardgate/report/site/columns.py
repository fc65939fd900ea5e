"""What the site keeps of every case of every run."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

STATUS_OF = {
    "p": "pass",
    "f": "fail",
    "e": "error",
    "i": "invalid",
    "s": "skipped",
    "w": "pending",
}


class Column(NamedTuple):
    """One suite's cases in one run, in parallel sequences."""

    ids: tuple[str, ...]
    digests: tuple[str, ...]
    statuses: str
    """The first letter of each."""
    output_digests: str
    """Eight characters each."""
    inputs: tuple[int, ...]
    """Places in the site's `Evidence`, as are the next two."""
    outputs: Sequence[int]
    failures: Sequence[int]
    waiting: frozenset[int]
    """Which of the skipped cases await a review."""
    trials: Mapping[int, tuple[int, int]]
    """The passes and the trials of each judged case that did not pass all of its several."""
    queries: tuple[str, ...] = ()
    """The text of each that is a skill's trigger query. Empty where none is."""
    carried: tuple[str, ...] = ()
    """The short commit that each was carried over from. Empty where all are fresh."""


def letters(column: Column) -> str:
    """Keys of `STATUS_OF`."""
    if not column.waiting:
        return column.statuses
    return "".join("w" if at in column.waiting else s for at, s in enumerate(column.statuses))
