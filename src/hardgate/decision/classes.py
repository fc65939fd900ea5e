"""A classifier's metrics, as scikit-learn defines them. What would divide by zero is 0."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

from msgspec.structs import replace

from hardgate.decision.statistics import SIGNIFICANCE, chance_of_change
from hardgate.model.classes import UNLISTED, Classified, label_key, label_order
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
        """None where no case bears on the class."""
        if label:
            key = label_key(label)
            is_said = kind != "recall" and key in self.predicted
            return self._of_class(kind, key) if is_said or self.has(label) else None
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

    def worth(self, kind: str, label: str) -> Callable[[Classified], float]:
        """What a case's prediction adds to the metric, to first order and up to a factor."""
        if kind == "accuracy":
            return lambda case: float(case.is_right)
        average, _, metric = kind.rpartition("_")
        mean = float(self.value(kind) or 0) if average == "macro" else 0

        def in_class(case: Classified, key: str) -> float:
            if key not in self.support:
                # An answer that is no class joins the mean as one that scores 0.
                return -mean / max(2, self.predicted[key])
            part, whole = self.share(metric, key)
            said = metric != "recall" and case.predicted == key
            gain = case.is_right * (2 if metric == "f1" else 1) - said * part / (whole or 1)
            return gain / (whole or 1) * (self.support[key] if average == "weighted" else 1)

        def of_case(case: Classified) -> float:
            key = case.predicted
            counts = key == label_key(label) if label else key in self.predicted
            return in_class(case, key) if key and counts else 0.0

        return of_case

    def _of_class(self, kind: str, key: str) -> Fraction:
        part, whole = self.share(kind, key)
        return Fraction(part, whole or 1)


def has_both_sides(case: CaseReport) -> bool:
    """`compare` may be given a run from before the suite had a `classification`."""
    return bool(case.result.classified and case.baseline and case.baseline.classified)


def paired(kind: str, label: str, cases: Sequence[CaseReport]) -> tuple[list[float], list[float]]:
    """For a paired test: what each case added to the metric before, and adds after. The cases were
    judged on both sides. Their worth comes from both sides together, so that swapping a case's
    two predictions only turns its move around."""
    cases = list(filter(has_both_sides, cases))
    before = [case.baseline for case in cases if case.baseline]
    after = [case.result for case in cases]
    worth = Tally([*before, *after]).worth(kind, label)
    return list(map(worth, counted(before))), list(map(worth, counted(after)))


def has_fallen_class(metric: str, cases: Sequence[CaseReport]) -> bool:
    """Whether chance is a poor explanation of some class's misses or false positives, which gains
    elsewhere may mask in a test of all the cases."""
    groups = by_label(cases)
    kinds = ("recall", "precision") if metric.endswith(("f1", "precision")) else ("recall",)
    return any(
        chance_of_change(*paired(kind, label, own), direction=-1) * len(groups) <= SIGNIFICANCE
        for label, own in groups.items()
        for kind in kinds
    )


def by_label(cases: Sequence[CaseReport]) -> dict[str, Sequence[CaseReport]]:
    """For each label, the cases that have it or were predicted as it, on either side."""
    labels = {found.key: found.label for case in cases if (found := case.result.classified)}
    groups: dict[str, list[CaseReport]] = {
        label: [] for label in sorted(labels.values(), key=label_order)
    }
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
