"""Reads metrics, thresholds and the rest of a suite's policy."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from msgspec import UNSET

from hardgate.decision import metrics
from hardgate.decision.figures import FULL_MARKS
from hardgate.decision.findings import has_floor
from hardgate.grading.labels import label_text
from hardgate.grading.subjects import validate_subject
from hardgate.grading.trials import SUMMED
from hardgate.grading.turns import within_turn
from hardgate.messages import Keyword, Message, Name
from hardgate.model.classes import CLASS_METRICS
from hardgate.model.errors import refuse, suggestion
from hardgate.model.keys import labels
from hardgate.model.policy import BOUNDS, Policy, Requires, Threshold
from hardgate.model.report import Unit
from hardgate.model.spec import Bounds, SuiteSpec
from hardgate.model.suite import Case, Ranking
from hardgate.model.values import Json, as_text
from hardgate.suite.settings import SuiteDocument


class Measurable(NamedTuple):
    """What decides which metric names a suite can use."""

    spec: SuiteSpec
    rankings: tuple[Ranking, ...]
    trials: int | None
    """None where a recording decides."""

    def metric(self, name: str) -> metrics.MetricName:
        spec = self.spec
        return metrics.resolve(name, [spec.measures], classifies=bool(spec.classification))

    def spelled(self, name: str) -> str:
        """With a class named as the report names it, so that `recall.True` is `recall.true`."""
        spec, parsed = self.spec.classification, self.metric(name)
        if not (spec and parsed.of_classes and parsed.part):
            return name
        return f"{parsed.kind}.{label_text(parsed.part, ignore_case=spec.ignore_case)}"


def read_policy(document: SuiteDocument, has: Measurable) -> Policy:
    spec, requires, max_invalid = document.spec, document.spec.requires, 0.0
    with document.catching("max_invalid"):
        max_invalid = _limit(spec.max_invalid, "rate", "max_invalid")
    for subject in labels(spec.diff_on):
        with document.catching("diff_on"):
            validate_subject(subject)
    before = document.diagnostics.seen
    thresholds = tuple(_thresholds(document, has))
    sound = document.diagnostics.seen == before and "thresholds" not in document.broken
    if spec.noisy and sound and not has_floor(thresholds, comparable=True):
        message = Message("suite.noisy_needs_threshold")
        document.add("bad_threshold", message, "noisy")
    return Policy(
        thresholds=thresholds,
        requires=Requires(
            min_cases=requires.min_cases,
            scenarios=labels(requires.scenarios),
            gates=labels(requires.gates),
            categories=dict(requires.categories),
            line=document.place("requires").line if document.sound("requires") else None,
        ),
        explain=spec.explain,
        diff_on=tuple(sorted(set(labels(spec.diff_on)))),
        vary=labels(spec.vary),
        max_invalid=max_invalid,
        advisory=spec.advisory,
        noisy=spec.noisy,
        ratchet=spec.ratchet,
    )


def read_metrics(document: SuiteDocument, has: Measurable, policy: Policy) -> tuple[str, ...]:
    """All that the report shows, the headline first."""
    spec, listed = document.spec, []
    for name in spec.metrics:
        with document.catching("metrics"):
            listed.append(has.spelled(_known_metric(name, has)))
    for name in spec.measures:
        if has.metric(name).kind or (spec.skills and metrics.parse_name(name).kind):
            message = Message("suite.measure_name_taken", name=Name(name))
            document.add("bad_metric", message, "measures")
    bounded = [threshold.metric for threshold in policy.thresholds if threshold.per != "label"]
    hits = [f"{r.name}.hit@{r.k}".lstrip(".") for r in has.rankings]
    overall = ["macro_f1", "accuracy"] * bool(spec.classification)
    of_one_class = {name for name in bounded if has.metric(name).kind in CLASS_METRICS}
    floors = [n for n in bounded if has.metric(n).judges_cases and n not in of_one_class]
    first = floors or hits or overall
    names = [*first[:1], *overall, "pass_rate", "score", *hits, *listed, *bounded, *spec.measures]
    names += ["repaired_pass_rate"] * bool(spec.repair.rounds)
    names += ["pass@1", f"pass@{has.trials}", f"pass^{has.trials}"] * ((has.trials or 1) > 1)
    return tuple(dict.fromkeys(names))


def skill_metrics(cases: Sequence[Case], spec: SuiteSpec) -> list[str]:
    """Those that a suite of skills reports without being asked."""
    layers = {case.skill.layer for case in cases if case.skill}
    if not spec.control:
        layers.discard("task")
    return [name for name, kind in metrics.KINDS.items() if kind.layer in layers]


def _thresholds(document: SuiteDocument, has: Measurable) -> Iterator[Threshold]:
    for metric, entry in document.spec.thresholds.items():
        with document.catching("thresholds", metric):
            full = _bare(metric, entry, has) if isinstance(entry, str | int | float) else entry
            listed = [full] if isinstance(full, Bounds) else full or [Bounds()]
            if not {"ranking", "classification"} & document.broken:
                for bounds in listed:
                    _known_metric(metric, has, per_label=bounds.per == "label")
            of_classes = has.metric(metric).of_classes
            for index, bounds in enumerate(listed):
                keys = [index] if isinstance(entry, list) else []
                for bound, limit in _limits(metric, bounds, has).items():
                    line = document.place("thresholds", metric, *keys, bound).line
                    per = bounds.per or None
                    yield Threshold(
                        metric=has.spelled(metric),
                        bound=bound,
                        limit=limit,
                        per=per,
                        line=line,
                        of_classes=of_classes,
                    )


def _bare(metric: str, limit: str | float, has: Measurable) -> Bounds:
    """A ceiling on what is spent, and a floor under all else."""
    measured = has.spec.measures.get(metric) or metrics.parse_name(metric).kind
    is_spent = within_turn(measured).startswith((*SUMMED, "latency", "duration", "first_token"))
    return Bounds(max=limit) if is_spent else Bounds(min=limit)


def _limits(metric: str, bounds: Bounds, has: Measurable) -> dict[Any, float]:
    unit, name = has.metric(metric).about.unit, Name(metric)
    written = {bound: value for bound in BOUNDS if (value := getattr(bounds, bound)) is not UNSET}
    limits = {bound: _limit(value, unit, f"{metric} {bound}") for bound, value in written.items()}
    if not limits:
        message = Message("suite.no_bound", metric=name, bounds=[*map(Keyword, BOUNDS)])
        raise refuse("bad_threshold", message)
    if "min" in limits and limits["min"] > limits.get("max", limits["min"]):
        raise refuse("bad_threshold", Message("suite.min_above_max", metric=name))
    if unit == "score" and 0 < (least := limits.get("min", 0)) < 1:
        message = Message("suite.score_as_rate", metric=name, least=least, meant=least * 100)
        raise refuse("bad_threshold", message)
    for bound in ("max_drop", "max_rise"):
        if limits.get(bound, 0) < 0:
            raise refuse("bad_threshold", Message("suite.negative_bound", bound=Keyword(bound)))
    return limits


def _limit(value: Json, unit: Unit, name: str) -> float:
    bottom, top = (-1, 1) if unit == "gain" else (0, FULL_MARKS.get(unit))
    remedy = Message("suite.write_rate" if top == 1 else "suite.write_number")
    if isinstance(value, str):
        try:
            percent = value.strip().endswith("%") and top
            number = Fraction(value.strip().removesuffix("%") if percent else "")
            value = float(number * (top or 0) / 100)
        except (ValueError, ZeroDivisionError, OverflowError):
            message = Message("validation.cannot_be", key=Name(name), value=value)
            raise refuse("bad_threshold", message, remedy) from None
    if top and not bottom <= value <= top:
        ends = {"bottom": bottom, "top": top}
        message = Message("suite.out_of_range", name=Name(name), value=as_text(value), **ends)
        raise refuse("bad_threshold", message, remedy)
    return float(value)


def _meant(metric: str, spec: SuiteSpec) -> Message | None:
    if spec.classification and metric in [f"micro_{kind}" for kind in CLASS_METRICS]:
        return Message("classes.micro")
    of_classes = metrics.CLASS_KINDS if spec.classification else ()
    return suggestion(metric, [*metrics.examples(), *of_classes, *spec.measures])


def _known_metric(metric: str, has: Measurable, *, per_label: bool = False) -> str:
    name, spec = Name(metric), has.spec
    parsed = has.metric(metric)
    if not parsed.kind and metric not in spec.measures and metrics.class_metric(metric):
        raise refuse("bad_metric", Message("classes.needs_classification", name=name))
    if per_label != (parsed.kind in CLASS_METRICS and not parsed.part):
        key = "classes.not_per_label" if per_label else "classes.which_class"
        raise refuse("bad_metric", Message(key, name=name))
    if not parsed.kind and metric not in spec.measures:
        raise refuse("bad_metric", Message("suite.no_metric", name=name), _meant(metric, spec))
    if parsed.kind == "score." and parsed.part not in spec.dimensions:
        raise refuse("bad_metric", Message("suite.metric_needs_dimension", name=name))
    if parsed.kind in ("pass@", "pass^") and has.trials and (k := parsed.k or 0) > has.trials:
        message = Message("suite.metric_needs_trials", name=name, k=k, trials=has.trials)
        raise refuse("bad_metric", message)
    if parsed.kind == "repaired_pass_rate" and not spec.repair.rounds:
        raise refuse("bad_metric", Message("suite.metric_needs_repair", name=name))
    if parsed.about.layer and not spec.skills:
        raise refuse("bad_metric", Message("skills.needs_skills", name=name))
    if parsed.about.layer == "task" and not spec.control:
        raise refuse("bad_metric", Message("skills.needs_control", name=name))
    if parsed.about.ranking:
        ranking = next((r for r in has.rankings if parsed.part in ("", r.name)), None)
        if ranking is None:
            raise refuse("bad_metric", Message("suite.metric_needs_ranking", name=name))
        if parsed.about.needs_ids and ranking.match != "id":
            message = Message("suite.metric_needs_ids", name=name, match=Keyword(ranking.match))
            raise refuse("bad_metric", message)
    return metric
