"""Fills in a classifier's metrics and its confusion matrix."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction

from msgspec.structs import replace

from hardgate.decision import metrics, statistics
from hardgate.decision.classes import Tally, has_both_sides
from hardgate.model.classes import CLASS_METRICS, ClassReport, Predictions, label_key, label_order
from hardgate.model.report import Difference, Metric
from hardgate.model.result import CaseReport


class ClassFigures:
    """Counts some cases once, for any number of the metrics that are no mean over cases."""

    def __init__(self, cases: Sequence[CaseReport], *, is_group: bool) -> None:
        self._is_group = is_group
        shared = metrics.shared_cases(cases)
        self._now = Tally(case.result for case in cases)
        self._baseline = Tally(known for case in cases if (known := case.counted_baseline))
        self._before = Tally(case.baseline for case in shared if case.baseline)
        self._after = Tally(case.result for case in shared)
        self._labels = {case.key: case.label for case in self._now.cases}

    @property
    def names(self) -> list[str]:
        """Of each class's metrics."""
        labels = sorted(self._labels.values(), key=label_order)
        return [f"{kind}.{label}" for label in labels for kind in CLASS_METRICS]

    def value(self, name: metrics.MetricName) -> Fraction | None:
        return self._value(self._now, name)

    def _value(self, tally: Tally, name: metrics.MetricName) -> Fraction | None:
        """In a group, a class that is only predicted counts too. A filter leaves it out."""
        counts = self._is_group or not name.part or tally.has(name.part)
        return tally.value(name.kind, name.part) if counts else None

    def metric(self, name: metrics.MetricName, *, compare: bool) -> Metric:
        kind, label = name.kind, name.part
        tallies = (self._now, self._baseline, self._before, self._after)
        value, baseline, before, after = (self._value(tally, name) for tally in tallies)
        difference = None
        if compare and before is not None and after is not None:
            difference = Difference(
                value=float(after - before),
                interval=None,
                detectable=None,
                cases=_size(self._after, label),
            )
        right, of = self._share(kind, label)
        return Metric(
            value=None if value is None else float(value),
            interval=statistics.rate_interval([1] * right + [0] * (of - right)),
            baseline=None if baseline is None else float(baseline),
            difference=difference,
            unit=name.about.unit,
            cases=_size(self._now, label),
        )

    def _share(self, kind: str, label: str) -> tuple[int, int]:
        """An F1 or an average is no share of cases, so it has no interval."""
        is_share = kind in ("precision", "recall") and self._now.has(label)
        return self._now.share(kind, label_key(label)) if is_share else (0, 0)


def _size(tally: Tally, label: str) -> int:
    return tally.support[label_key(label)] if label else len(tally.cases)


def with_confusion(report: ClassReport, cases: Sequence[CaseReport]) -> ClassReport:
    now = Tally(case.result for case in cases)
    shared = [case for case in cases if metrics.is_shared(case) and has_both_sides(case)]
    labels = {case.key: case.label for case in now.cases}
    moved = _pairs(Tally(case.result for case in shared))
    moved.subtract(_pairs(Tally(case.baseline for case in shared if case.baseline)))
    return replace(
        report, confusion=_rows(_pairs(now), labels), moved=_rows(moved, labels) if shared else None
    )


def _pairs(tally: Tally) -> Counter[tuple[str, str | None]]:
    return Counter((case.label, case.predicted) for case in tally.cases)


def _rows(
    pairs: Mapping[tuple[str, str | None], int], labels: Mapping[str, str]
) -> dict[str, Predictions]:
    rows = defaultdict[str, dict[str | None, int]](dict)
    for (label, predicted), count in pairs.items():
        if count:
            rows[label][predicted] = count
    return {
        label: Predictions(
            classes=dict(sorted((labels[k], n) for k, n in row.items() if k and k in labels)),
            other=sum(n for key, n in row.items() if key and key not in labels),
            unanswered=row.get(None, 0),
        )
        for label, row in sorted(rows.items(), key=lambda entry: label_order(entry[0]))
    }
