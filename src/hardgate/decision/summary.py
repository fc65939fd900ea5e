"""Fills in a suite's counts, metrics and tables from its cases."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from msgspec.structs import replace

from hardgate.decision import metrics, statistics
from hardgate.decision.class_summary import ClassFigures, with_confusion
from hardgate.decision.figures import FULL_MARKS, NOT_MEASURED, exact, show
from hardgate.decision.followed_edits import by_value
from hardgate.grading.trials import SUMMED
from hardgate.model.observation import AgentVersion
from hardgate.model.policy import Threshold
from hardgate.model.report import (
    UNCATEGORISED,
    GateCounts,
    Group,
    Metric,
    OnDemand,
    SkillReport,
    SuiteReport,
)
from hardgate.model.result import STATUSES, CaseReport, Result
from hardgate.model.skills import LAYERS


def summarise(suite: SuiteReport, cases: Sequence[CaseReport]) -> SuiteReport:
    """The keys of `suite.metrics` and `suite.dimensions` say what to work out."""
    names = [*suite.listed_metrics]
    names += [name for name in SUMMED if any(name in case.result.values for case in cases)]
    names = list(dict.fromkeys(names or ["pass_rate", "score"]))
    classifies = suite.classes is not None
    whole = _group(cases, names, suite.policy.thresholds, None, classifies=classifies)

    def table(by: str) -> dict[str, Group]:
        parts = metrics.split(cases, by)
        if parts.keys() <= {UNCATEGORISED}:
            return {}
        return {
            name: _group(part, names, suite.policy.thresholds, by, classifies=classifies)
            for name, part in parts.items()
        }

    dimensions = {}
    for name, dimension in suite.dimensions.items():
        scored = _metric(f"score.{name}", cases, ())
        dimensions[name] = replace(dimension, score=scored.value, baseline=scored.baseline)
    asked = {case.id: case.result.status for case in cases if case.id in suite.on_demand}
    return replace(
        suite,
        counts=whole.counts,
        headline=names[0],
        metrics={**whole.metrics, **dict(_across_edits(suite, cases, whole))},
        categories=table("category"),
        layers=table("layer"),
        scenarios=table("scenario"),
        dimensions=dimensions,
        classes=suite.classes and with_confusion(suite.classes, cases),
        skills=_skills(cases, names, suite.policy.thresholds),
        carried=dict(Counter(c.carried_from or "" for c in cases if c.carried_over)),
        agents=agents_of(case.result for case in cases),
        gates=gate_counts(outcome for case in cases for outcome in case.result.gates.items()),
        unjudged_gates=dict(Counter(gate for case in cases for gate in _unjudged_gates(case))),
        on_demand={id_: OnDemand(status=asked.get(id_)) for id_ in suite.on_demand},
        changes=dict(Counter(case.change for case in cases if case.change)),
        known_misses=sum(bool(c.known_miss) and c.result.status == "fail" for c in cases),
        pending=sum(case.result.awaits_review for case in cases),
    )


def _across_edits(
    suite: SuiteReport, cases: Sequence[CaseReport], whole: Group
) -> Iterator[tuple[str, Metric]]:
    """A metric with a `max_drop` shows the baseline that it is held to, so a rename is no gain."""
    for name in {each.metric for each in suite.policy.thresholds if each.bound == "max_drop"}:
        if name in whole.metrics and (held := by_value(suite, cases, name)):
            own = [new if (new := held.get(c.id, c)).result is c.result else c for c in cases]
            overall = [each for each in suite.policy.thresholds if each.per is None]
            yield name, _metric(name, own, overall, compare=True)


def agents_of(results: Iterable[Result]) -> tuple[AgentVersion, ...]:
    return tuple(dict.fromkeys(result.agent for result in results if result.agent))


def _skills(
    cases: Sequence[CaseReport], names: list[str], thresholds: Sequence[Threshold]
) -> dict[str, SkillReport]:
    def layers(own: Sequence[CaseReport]) -> Iterator[tuple[str, Group]]:
        for layer in LAYERS:
            if part := [case for case in own if case.layer == layer]:
                about = [name for name in names if metrics.parse_name(name).about.layer == layer]
                # A skill is a category, but its pass rate is bounded over all its layers.
                bounds = [threshold for threshold in thresholds if threshold.metric in about]
                yield layer, _group(part, ["pass_rate", *about], bounds, "category")

    return {
        name: SkillReport(layers=dict(layers(own)), carried=sum(c.carried_over for c in own))
        for name, own in metrics.split([case for case in cases if case.skill], "skill").items()
    }


def gate_counts(outcomes: Iterable[tuple[str, bool]]) -> dict[str, GateCounts]:
    """An outcome is a gate's name, and whether it held in one case."""
    seen = Counter(outcomes)
    return {gate: GateCounts(held=seen[gate, True], failed=seen[gate, False]) for gate, _ in seen}


def _unjudged_gates(case: CaseReport) -> list[str]:
    result = case.result
    gates = {check.gate for check in result.checks if check.status in ("error", "pending")}
    if gates or result.status in ("error", "invalid"):
        gates.add(case.gate)
    return sorted(gate for gate in gates if gate and gate not in result.gates)


def _group(
    cases: Sequence[CaseReport],
    names: list[str],
    thresholds: Sequence[Threshold],
    by: str | None,
    *,
    classifies: bool = False,
) -> Group:
    counts = Counter(case.result.status for case in cases)
    own = [threshold for threshold in thresholds if threshold.per == by]
    if by and any(case.skill for case in cases):
        # A skill with no trigger queries has no recall to miss.
        own = [
            each
            for each in own
            if not metrics.parse_name(each.metric).about.layer
            or any(metrics.bears_on(each.metric, case) for case in cases)
        ]
    figures = ClassFigures(cases, is_group=by is not None) if classifies else None
    if figures and by is None:
        names = list(dict.fromkeys((*names, *figures.names)))

    def metric(name: str) -> Metric:
        parsed = metrics.class_metric(name)
        if not (figures and parsed) or parsed.kind == "accuracy":
            return _metric(name, cases, own, compare=by is None)
        each = (t for t in thresholds if (t.metric, t.per, by) == (parsed.kind, "label", None))
        bounds = [*(t for t in own if t.metric == name), *each]
        value = figures.value(parsed)
        return _with_bounds(figures.metric(parsed, compare=by is None), value, bounds)

    return Group(
        counts={status: counts[status] for status in STATUSES},
        metrics={name: metric(name) for name in names},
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
    about = metrics.resolve_in(name, results).about
    span, averaged = FULL_MARKS.get(about.unit), value is not None and metrics.is_mean(name)
    difference, is_gain = None, about.unit == "gain"
    # Each side's precision is a share of other queries, so the two cannot be paired.
    if (
        compare
        and averaged
        and before is not None
        and about is not metrics.KINDS["trigger_precision"]
    ):
        old, new = metrics.paired(name, metrics.shared_cases(cases))
        difference = (
            statistics.paired_difference(old, new, span=2 if is_gain else span) if old else None
        )
    metric = Metric(
        value=_float(value),
        interval=(_gain_interval(values) if is_gain else _interval(values, span))
        if averaged
        else None,
        baseline=_float(before),
        difference=difference,
        unit=about.unit,
        cases=len(values),
        total=float(metrics.total(values)) if averaged else None,
    )
    return _with_bounds(metric, value, [t for t in thresholds if t.metric == name])


def _with_bounds(metric: Metric, value: Fraction | None, bounds: Sequence[Threshold]) -> Metric:
    floor = max((t.limit for t in bounds if t.bound == "min"), default=None)
    ceiling = min((t.limit for t in bounds if t.bound == "max"), default=None)
    shown = (
        NOT_MEASURED.english if value is None else show(float(value), metric.unit, floor, ceiling)
    )
    return replace(
        metric, min=floor, max=ceiling, met=_met(value, floor, ceiling), shown=str(shown)
    )


def _interval(values: list[float], span: float | None) -> tuple[float, float] | None:
    if span is None:
        return statistics.mean_interval(values)
    interval = statistics.rate_interval(values if span == 1 else [v / span for v in values])
    return interval and (interval[0] * span, interval[1] * span)


def _gain_interval(gains: list[float]) -> tuple[float, float] | None:
    """Each task is paired with its own control."""
    return statistics.paired_difference([0] * len(gains), gains, span=1).interval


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
