"""The metrics: their names, meanings and exact values. Ranking metrics follow trec_eval."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.decision import classes, statistics
from hardgate.decision.figures import exact
from hardgate.grading.trials import SUMMED
from hardgate.messages import Figure, Message
from hardgate.model.classes import CLASS_METRICS
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.policy import Threshold
from hardgate.model.report import UNCATEGORISED, Unit
from hardgate.model.result import JUDGED, CaseReport, Ranked, Result

LATENCY = ("latency_p50", "latency_p95")
"""Reported unasked for a target that is reached over a network."""


class MetricKind(NamedTuple):
    unit: Unit
    meaning_id: str
    takes_k: bool = False
    ranking: bool = False
    needs_ids: bool = False
    """It needs to know all that is relevant, which only `match: id` does."""
    layer: str | None = None
    """It reads only this layer of a skill's cases."""

    def meaning(self, k: int | None = None) -> Message:
        return Message(self.meaning_id, k=Figure(k or "K"))


_ranking = partial(MetricKind, "fraction", ranking=True)
KINDS = {
    "pass_rate": MetricKind("rate", "decision.metric.pass_rate"),
    "score": MetricKind("score", "decision.metric.score"),
    "score.": MetricKind("score", "decision.metric.dimension"),
    "pass@": MetricKind("rate", "decision.metric.pass_any", takes_k=True),
    "pass^": MetricKind("rate", "decision.metric.pass_all", takes_k=True),
    "repaired_pass_rate": MetricKind("rate", "decision.metric.repaired"),
    "hit@": MetricKind("rate", "decision.metric.hit", takes_k=True, ranking=True),
    "recall@": _ranking("decision.metric.recall", takes_k=True, needs_ids=True),
    "precision@": _ranking("decision.metric.precision", takes_k=True),
    "mrr": _ranking("decision.metric.mrr"),
    "mrr@": _ranking("decision.metric.mrr_at", takes_k=True),
    "ndcg": _ranking("decision.metric.ndcg", needs_ids=True),
    "ndcg@": _ranking("decision.metric.ndcg_at", takes_k=True, needs_ids=True),
    "map": _ranking("decision.metric.map", needs_ids=True),
    "map@": _ranking("decision.metric.map_at", takes_k=True, needs_ids=True),
    "trigger_precision": MetricKind("rate", "decision.metric.trigger_precision", layer="trigger"),
    "trigger_recall": MetricKind("rate", "decision.metric.trigger_recall", layer="trigger"),
    "control_pass_rate": MetricKind("rate", "decision.metric.control", layer="task"),
    "lift": MetricKind("gain", "decision.metric.lift", layer="task"),
    "tokens": MetricKind("number", "decision.metric.tokens"),
    "cost": MetricKind("number", "decision.metric.cost"),
    "tokens_per_case": MetricKind("number", "decision.metric.tokens_per_case"),
    "cost_per_case": MetricKind("number", "decision.metric.cost_per_case"),
    "latency_p": MetricKind("seconds", "decision.metric.latency", takes_k=True),
}
CLASS_KINDS = {
    "accuracy": MetricKind("rate", "classes.metric.accuracy"),
    "macro_f1": MetricKind("fraction", "classes.metric.macro_f1"),
    "macro_precision": MetricKind("fraction", "classes.metric.macro_precision"),
    "macro_recall": MetricKind("fraction", "classes.metric.macro_recall"),
    "weighted_f1": MetricKind("fraction", "classes.metric.weighted_f1"),
    "f1": MetricKind("fraction", "classes.metric.f1"),
    "precision": MetricKind("fraction", "classes.metric.precision"),
    "recall": MetricKind("fraction", "classes.metric.recall"),
}
"""Only a suite with a `classification` has these. In any other, the names are free for measures."""
MEASURE = MetricKind("number", "decision.metric.measure")
_NAME = lazy_pattern(r"(?:(?P<ranking>.+)\.)?(?P<kind>[a-z_]+[@^]?)(?P<k>[1-9][0-9]{0,5})?")
_MEASURED = ("pass", "fail")
_DECIDING = ("pass_rate", "score", "pass@", "pass^")


class MetricName(NamedTuple):
    kind: str
    """A key of KINDS or CLASS_KINDS, or empty for a measure."""
    k: int | None = None
    part: str = ""
    """The ranking, dimension or class that it is about."""

    @property
    def about(self) -> MetricKind:
        return KINDS.get(self.kind) or CLASS_KINDS.get(self.kind, MEASURE)

    @property
    def of_classes(self) -> bool:
        return self.kind in CLASS_KINDS

    @property
    def judges_cases(self) -> bool:
        """A floor on it takes the place of "every case must pass"."""
        return self.kind in _DECIDING or self.about.ranking or self.of_classes


@cache
def parse_name(name: str) -> MetricName:
    match = _NAME.fullmatch(name)
    kind = KINDS.get(match["kind"]) if match else None
    if (
        match
        and kind
        and kind.takes_k == bool(match["k"])
        and (kind.ranking or not match["ranking"])
    ):
        k = int(match["k"]) if kind.takes_k else None
        return MetricName(match["kind"], k, match["ranking"] or "")
    if name.startswith("score."):
        return MetricName("score.", part=name.removeprefix("score."))
    return MetricName("")


def class_metric(metric: str) -> MetricName | None:
    """What the name means in a suite that has a `classification`. A label may hold dots."""
    kind, _, label = metric.partition(".")
    is_known = kind in CLASS_METRICS if label else metric in CLASS_KINDS
    return MetricName(kind, part=label) if is_known else None


def resolve(
    metric: str, measures: Iterable[Container[str]] = (), *, classifies: bool = False
) -> MetricName:
    """A suite with no skills may have a measure called `lift`, or like another metric of skills.
    `measures` are the suite's, or the `values` of its results."""
    if classifies and (found := class_metric(metric)):
        return found
    name = parse_name(metric)
    return MetricName("") if name.about.layer and any(metric in each for each in measures) else name


def resolve_in(metric: str, results: Iterable[Result]) -> MetricName:
    if found := class_metric(metric):
        return found if any(result.classified for result in results) else parse_name(metric)
    return resolve(metric, (result.values for result in results))


def unit_of(threshold: Threshold, measures: Container[str] = ()) -> Unit:
    return resolve(threshold.metric, [measures], classifies=threshold.of_classes).about.unit


def meaning(name: str, stored_as: Unit | None = None, *, classifies: bool = False) -> Message:
    """A measure that is called like a metric of skills has another unit."""
    parsed = resolve(name, [[name]] if stored_as == MEASURE.unit else [], classifies=classifies)
    return parsed.about.meaning(parsed.k)


def examples() -> Iterable[str]:
    """A name of each kind, for suggestions and the reference."""
    for kind, about in KINDS.items():
        yield f"{kind}K" if about.takes_k else kind.replace(".", ".DIMENSION")


def case_value(metric: str, result: Result, name: MetricName | None = None) -> float | None:
    """What one judged case adds to the metric. None where it has no part in it."""
    name = name or parse_name(metric)
    match name.kind:
        case "pass_rate":
            return float(result.status == "pass")
        case "score":
            return result.score or 0.0
        case "score.":
            return result.dimensions.get(name.part)
        case "repaired_pass_rate":
            return float(result.status == "pass" or bool(result.repair_pass))
        case "pass@" | "pass^":
            return _over_trials(name, result)
        case "trigger_precision":
            return {"hit": 1.0, "misfired": 0.0}.get(result.trigger or "")
        case "trigger_recall":
            return {"hit": 1.0, "missed": 0.0}.get(result.trigger or "")
        case "control_pass_rate" | "lift":
            return _against_control(name, result)
        case "tokens" | "cost" | "tokens_per_case" | "cost_per_case":
            return result.values.get(name.kind.removesuffix("_per_case"))
        case "latency_p":
            return None
        case "":
            return result.values.get(metric, 0.0)
    ranking = name.part or (result.ranked[0].name if result.ranked else "")
    trials = [_ranking_value(name, ranked) for ranked in result.ranked if ranked.name == ranking]
    return trials[0] if len(trials) == 1 else float(mean(trials) or 0)


def bears_on(metric: str, case: CaseReport) -> bool:
    """For a metric of skills. A query that must not fire counts only for precision, if it does."""
    name, trigger = parse_name(metric), case.result.trigger
    counts = trigger != "quiet" and (trigger, name.kind) != ("misfired", "trigger_recall")
    return bool(case.skill) and case.layer == name.about.layer and counts


def case_values(metric: str, results: Iterable[Result]) -> list[float]:
    judged = [result for result in results if result.status in JUDGED]
    name = resolve_in(metric, judged)
    if name.of_classes:
        # Of these, only accuracy is a mean over cases.
        return [float(c.is_right) for c in classes.counted(judged) if name.kind == "accuracy"]
    values = (case_value(metric, result, name) for result in judged)
    return [value for value in values if value is not None]


def value(metric: str, results: Sequence[Result]) -> Fraction | None:
    """None where it was not measured."""
    if (of_classes := resolve_in(metric, results)).of_classes:
        return classes.Tally(results).value(of_classes.kind, of_classes.part)
    name = parse_name(metric)
    judged = [result for result in results if result.status in JUDGED]
    if name.kind == "latency_p":
        durations = [duration for result in judged for duration in result.durations]
        return exact(statistics.percentile(durations, min(name.k or 0, 100))) if durations else None
    if not name.kind and not any(metric in result.values for result in judged):
        return None
    values = case_values(metric, judged)
    if name.kind.startswith(SUMMED):
        # A total that leaves out some answers would pass any ceiling.
        answered = [r for r in judged if r.called and r.status != "error" and not r.crashed]
        if any(case_value(metric, result) is None for result in answered):
            return None
    return total(values) if name.kind in SUMMED and values else mean(values)


def is_mean(metric: str) -> bool:
    return parse_name(metric).kind not in (*SUMMED, "latency_p")


def total(values: Iterable[float]) -> Fraction:
    return sum((exact(one) * times for one, times in Counter(values).items()), Fraction(0))


def mean(values: Sequence[float]) -> Fraction | None:
    return total(values) / len(values) if values else None


def split(cases: Sequence[CaseReport], by: str | None) -> dict[str, Sequence[CaseReport]]:
    """In a layer, a case's status is that of its checks in that layer."""
    if by is None:
        return {"": cases}
    if by == "label":
        return classes.by_label(cases)
    groups: dict[str, list[CaseReport]] = {}
    for case in cases:
        if by == "layer" and case.result.layers:
            for layer in case.result.layers:
                result, before = _in_layer(case.result, layer), case.baseline
                part = replace(case, result=result, baseline=before and _in_layer(before, layer))
                groups.setdefault(layer, []).append(part)
            # A failure outside every layer must still meet a bound somewhere.
            in_no_layer = any(c.layer is None and c.predicate for c in case.result.unmet)
            if in_no_layer or (case.result.status != "pass" and all(case.result.layers.values())):
                groups.setdefault(UNCATEGORISED, []).append(case)
        else:
            groups.setdefault(getattr(case, by) or UNCATEGORISED, []).append(case)
    return dict(groups)


def _in_layer(result: Result, layer: str) -> Result:
    if result.status not in _MEASURED or layer not in result.layers:
        return result
    return replace(result, status="pass" if result.layers[layer] else "fail")


def is_shared(case: CaseReport) -> bool:
    """Both sides have it, and it was measured on both."""
    before = case.known_baseline
    is_measured = before is not None and before.status in _MEASURED
    return is_measured and case.edit != "added" and case.result.status in _MEASURED


def shared_cases(cases: Sequence[CaseReport]) -> list[CaseReport]:
    return classes.as_part(list(filter(is_shared, cases)), cases)


def paired(metric: str, cases: Sequence[CaseReport]) -> tuple[list[float], list[float]]:
    """The values of the cases that have one on both sides: before, and after."""
    sides = [(case.baseline, case.result) for case in cases if case.baseline]
    name = resolve_in(metric, (result for pair in sides for result in pair))
    if name.of_classes:
        return classes.paired(name.kind, name.part, cases)
    both = [(case_value(metric, old, name), case_value(metric, new, name)) for old, new in sides]
    kept = [(before, after) for before, after in both if before is not None and after is not None]
    return [before for before, _ in kept], [after for _, after in kept]


def _against_control(name: MetricName, result: Result) -> float | None:
    """Only a task that was judged both with its skill and without counts."""
    control = result.control
    if control is None or not {result.status, control.status} <= set(_MEASURED):
        return None
    without = float(control.status == "pass")
    return float(result.status == "pass") - without if name.kind == "lift" else without


def _over_trials(name: MetricName, result: Result) -> float:
    k = name.k or 1
    if k > result.trial_count:
        return 0.0
    estimate = statistics.pass_at_k if name.kind == "pass@" else statistics.pass_power_k
    return float(estimate(result.trial_count, result.trial_passes, k))


def _ranking_value(name: MetricName, ranked: Ranked) -> float:
    k = name.k
    hits = [(rank, grade) for rank, grade in ranked.hits if k is None or rank <= k]
    if not hits:
        return 0.0
    match name.kind.rstrip("@"):
        case "hit":
            return 1.0
        case "mrr":
            return 1 / hits[0][0]
        case "precision":
            return len(hits) / (k or 1)
        case "recall":
            return len(hits) / len(ranked.grades)
        case "map":
            precisions = (Fraction(found, rank) for found, (rank, _) in enumerate(hits, 1))
            return float(sum(precisions) / len(ranked.grades))
    return _gain(hits) / _gain(enumerate(ranked.grades[:k], 1))


def _gain(hits: Iterable[tuple[int, float]]) -> float:
    return math.fsum(grade / math.log2(rank + 1) for rank, grade in hits)
