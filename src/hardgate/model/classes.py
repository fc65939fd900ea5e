"""A classifier's labels and predictions, and their confusion matrix."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from msgspec import Struct, field

from hardgate.model.disclosure import Id, Own
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import digest

CLASS_METRICS = ("precision", "recall", "f1")
"""Each class has these, as in `f1.spam`."""
UNLISTED = "unlisted"
"""A prediction that is known to be none of the classes that are being scored."""
_NUMBER = lazy_pattern(r"-?[0-9]+(\.[0-9]+)?")


def label_order(label: str) -> tuple[bool, float, str, str]:
    """Numbers come first, by their value. `intent_2` comes before `intent_10`."""
    is_number = bool(_NUMBER.fullmatch(label))
    padded = re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), label)
    return not is_number, float(label) if is_number else 0, padded, label


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    return digest(label)[:8]


class Classified(Struct, frozen=True, kw_only=True):
    """One case's label and prediction."""

    label: Id[str]
    predicted: Own[str | None] = None
    """The `label_key` of the masked prediction, which may be any prose, or `UNLISTED`. Its text is
    not needed, so it is not kept. None where there was no prediction."""

    @property
    def key(self) -> str:
        return label_key(self.label)

    @property
    def is_right(self) -> bool:
        return self.predicted == self.key


class Predictions(Struct, frozen=True, kw_only=True):
    """A row of the confusion matrix: how the cases of one class were predicted."""

    classes: Id[Mapping[str, int]] = field(default_factory=dict)
    """Without the zeros."""
    other: int = 0
    """As something that is no class."""
    unanswered: int = 0


class ClassReport(Struct, frozen=True, kw_only=True):
    asked: Own[tuple[str, ...]] = ()
    """The metrics that tables list. Those of each class are worked out besides."""
    confusion: Id[Mapping[str, Predictions]] = field(default_factory=dict)
    """By the cases' label."""
    moved: Id[Mapping[str, Predictions] | None] = None
    """The candidate's counts minus the baseline's, over the cases that both sides have. None where
    there is no such case."""

    def figures(self) -> Iterator[int]:
        for row in (*self.confusion.values(), *(self.moved or {}).values()):
            yield from (*row.classes.values(), row.other, row.unanswered)
