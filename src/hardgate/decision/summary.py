"""Fills in a suite's counts, metrics and tables from its cases."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from hardgate.decision import metrics, statistics
from hardgate.decision.figures import FULL_MARKS, NOT_MEASURED, exact, show
from hardgate.decision.metrics import unit
from hardgate.grading.trials import SUMMED
from hardgate.model.policy import Threshold
from hardgate.model.report import UNCATEGORISED, Group, Metric, SuiteReport
from hardgate.model.result import STATUSES, CaseReport


def summarise(suite: SuiteReport, cases: Sequence[CaseReport]) -> SuiteReport:
    """The keys of `suite.metrics` and `suite.dimensions` say what to work out."""
    names = [*suite.metrics]
    names += [name for name in SUMMED if any(name in case.result.values for case in cases)]
    names = list(dict.fromkeys(names or ["pass_rate", "score"]))
    whole = _group(cases, names, suite.policy.thresholds, None)

    def table(by: str) -> dict[str, Group]:
        parts = metrics.split(cases, by)
        if parts.keys() <= {UNCATEGORISED}:
            return {}
        return {
            name: _group(part, names, suite.policy.thresholds, by) for name, part in parts.items()
        }

    dimensions = {}
    for name, dimension in suite.dimensions.items():
        scored = _metric(f"score.{name}", cases, ())
        dimensions[name] = replace(dimension, score=scored.value, baseline=scored.baseline)
    return replace(
        suite,
        counts=whole.counts,
        headline=names[0],
        metrics=whole.metrics,
        categories=table("category"),
        layers=table("layer"),
        scenarios=table("scenario"),
        dimensions=dimensions,
        changes=dict(Counter(case.change for case in cases if case.change)),
        known_misses=sum(bool(c.known_miss) and c.result.status == "fail" for c in cases),
    )


def _group(
    cases: Sequence[CaseReport], names: list[str], thresholds: Iterable[Threshold], by: str | None
) -> Group:
    counts = Counter(case.result.status for case in cases)
    own = [threshold for threshold in thresholds if threshold.per == by]
    return Group(
        counts={status: counts[status] for status in STATUSES},
        metrics={name: _metric(name, cases, own, compare=by is None) for name in names},
    )


def _metric(
    name: str,
    cases: Sequence[CaseReport],
    thresholds: Sequence[Threshold],
    *,
    compare: bool = False,
) -> Metric:
    results = [case.result for case in cases]
    value, values = metrics.value(name, results), metrics.case_values(name, results)
    before = metrics.value(name, [known for case in cases if (known := case.counted_baseline)])
    floor = max((t.limit for t in thresholds if (t.metric, t.bound) == (name, "min")), default=None)
    ceiling = min(
        (t.limit for t in thresholds if (t.metric, t.bound) == (name, "max")), default=None
    )
    span, averaged = FULL_MARKS.get(unit(name)), value is not None and metrics.is_mean(name)
    difference = None
    if compare and averaged and before is not None:
        old, new = metrics.paired(name, metrics.shared_cases(cases))
        difference = statistics.paired_difference(old, new, span=span) if old else None
    shown = (
        NOT_MEASURED.english if value is None else show(float(value), unit(name), floor, ceiling)
    )
    return Metric(
        value=_float(value),
        interval=_interval(values, span) if averaged else None,
        baseline=_float(before),
        difference=difference,
        unit=unit(name),
        cases=len(values),
        total=float(metrics.total(values)) if averaged else None,
        min=floor,
        max=ceiling,
        met=_met(value, floor, ceiling),
        shown=str(shown),
    )


def _interval(values: list[float], span: float | None) -> tuple[float, float] | None:
    if span is None:
        return statistics.mean_interval(values)
    interval = statistics.rate_interval(values if span == 1 else [v / span for v in values])
    return interval and (interval[0] * span, interval[1] * span)


def _met(value: Fraction | None, floor: float | None, ceiling: float | None) -> bool | None:
    if floor is None and ceiling is None:
        return None
    return (
        value is not None
        and (floor is None or value >= exact(floor))
        and (ceiling is None or value <= exact(ceiling))
    )


def _float(value: Fraction | None) -> float | None:
    return None if value is None else float(value)
