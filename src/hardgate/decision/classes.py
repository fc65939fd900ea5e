"""A classifier's metrics, as scikit-learn defines them. What would divide by zero is 0."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from hardgate.decision.statistics import SIGNIFICANCE, chance_of_change
from hardgate.model.classes import UNLISTED, Classified, label_key
from hardgate.model.result import JUDGED, CaseReport, Result


def counted(results: Iterable[Result]) -> list[Classified]:
    """What could not be judged stays in, as a case with no prediction."""
    return [
        replace(found, predicted=None) if result.status == "error" else found
        for result in results
        if (found := result.classified) and result.status in JUDGED
    ]


class Tally:
    """Its counters go by `label_key`."""

    def __init__(self, results: Iterable[Result]) -> None:
        self.cases = counted(results)
        self.support = Counter(case.key for case in self.cases)
        self.right = Counter(case.key for case in self.cases if case.is_right)
        self.predicted = Counter(
            case.predicted for case in self.cases if case.predicted and case.predicted != UNLISTED
        )

    def share(self, kind: str, key: str) -> tuple[int, int]:
        """The numerator and the denominator of a metric of one class."""
        if kind == "f1":
            return 2 * self.right[key], self.support[key] + self.predicted[key]
        return self.right[key], (self.support if kind == "recall" else self.predicted)[key]

    def value(self, kind: str, label: str = "") -> Fraction | None:
        """None where no case has the label."""
        if label:
            return self._of_class(kind, label_key(label)) if self.has(label) else None
        if not self.cases:
            return None
        if kind == "accuracy":
            return Fraction(self.right.total(), len(self.cases))
        average, _, metric = kind.partition("_")
        weights = (
            self.support if average == "weighted" else Counter({*self.support, *self.predicted})
        )
        values = (weight * self._of_class(metric, key) for key, weight in weights.items())
        return sum(values, Fraction(0)) / weights.total()

    def has(self, label: str) -> bool:
        return label_key(label) in self.support

    def _of_class(self, kind: str, key: str) -> Fraction:
        part, whole = self.share(kind, key)
        return Fraction(part, whole or 1)


def has_both_sides(case: CaseReport) -> bool:
    """`compare` may be given a run from before the suite had a `classification`."""
    return bool(case.result.classified and case.baseline and case.baseline.classified)


def paired(kind: str, label: str, cases: Sequence[CaseReport]) -> tuple[list[float], list[float]]:
    """For a paired test: how right each case was before and is after, as far as the metric cares.
    The cases were judged on both sides."""
    cases = list(filter(has_both_sides, cases))
    after = Tally(case.result for case in cases)
    before, key = counted(case.baseline for case in cases if case.baseline), label_key(label)

    def worth(case: Classified) -> float:
        if not label:
            size = after.support[case.key] if kind.startswith("macro") else 1
            return case.is_right / (size or 1)
        if kind == "recall":
            return case.is_right and case.key == key
        return (case.key == key) == (case.predicted == key)

    return [float(worth(case)) for case in before], [float(worth(case)) for case in after.cases]


def has_fallen_class(cases: Sequence[CaseReport]) -> bool:
    """Whether chance is a poor explanation of some class's losses, which gains elsewhere may mask
    in a test of all the cases."""
    groups = by_label(cases)
    return any(
        chance_of_change(*paired("recall", label, own), direction=-1) * len(groups) <= SIGNIFICANCE
        for label, own in groups.items()
    )


def by_label(cases: Sequence[CaseReport]) -> dict[str, Sequence[CaseReport]]:
    """For each label, the cases that have it or were predicted as it, on either side."""
    labels = {found.key: found.label for case in cases if (found := case.result.classified)}
    groups: dict[str, list[CaseReport]] = {label: [] for label in sorted(labels.values())}
    for case in cases:
        for key in labels.keys() & _keys(case):
            groups[labels[key]].append(case)
    return dict(groups)


def bears_on(label: str, case: CaseReport) -> bool:
    return label_key(label) in _keys(case)


def _keys(case: CaseReport) -> set[str | None]:
    sides = (result.classified for result in (case.result, case.baseline) if result)
    return {key for side in sides if side for key in (side.key, side.predicted)}


def as_part(part: list[CaseReport], whole: Iterable[CaseReport]) -> list[CaseReport]:
    """A class that has cases only outside the part would count in it with an F1 of 0. A prediction
    of it stays wrong, but the class is left out of the average."""
    outside = {found.key for case in whole if (found := case.result.classified)}
    outside -= {found.key for case in part if (found := case.result.classified)}

    def within(result: Result) -> Result:
        if result.classified and result.classified.predicted in outside:
            return replace(result, classified=replace(result.classified, predicted=UNLISTED))
        return result

    def sides(case: CaseReport) -> CaseReport:
        before = case.baseline and within(case.baseline)
        return replace(case, result=within(case.result), baseline=before)

    return list(map(sides, part)) if outside else part


def answered(like: Result, *, rightly: bool) -> Classified | None:
    """Its prediction made right, or made wrong unless it is already."""
    found = like.classified
    if found is None or found.is_right == rightly:
        return found
    return replace(found, predicted=found.key if rightly else None)
