"""Reads metrics, thresholds and the rest of a suite's policy."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from hardgate.decision import metric_names
from hardgate.decision.figures import FULL_MARKS
from hardgate.decision.findings import has_floor
from hardgate.grading.subjects import validate_subject
from hardgate.model.errors import Diagnostics, Location, refuse, suggestion
from hardgate.model.located import place_of
from hardgate.model.policy import BOUNDS, DEFAULT_DIFF_ON, Policy, Requires, Threshold
from hardgate.model.report import Unit
from hardgate.model.suite import Ranking
from hardgate.model.values import Json, as_text
from hardgate.suite.settings import Settings, labels


class Measurable(NamedTuple):
    """What decides which metric names a suite can use."""

    rankings: tuple[Ranking, ...]
    measures: Mapping[str, str]
    dimensions: Mapping[str, float]
    trials: int | None
    """None where a recorded file decides."""
    repairs: bool


def read_policy(settings: Settings, has: Measurable, diagnostics: Diagnostics) -> Policy:
    requires = settings.get("requires", {})
    max_invalid = Policy().max_invalid
    with diagnostics.catching(settings.place("max_invalid")):
        max_invalid = _limit(settings.get("max_invalid", max_invalid), "rate", "max_invalid")
    diff_on = labels(settings.get("diff_on", DEFAULT_DIFF_ON))
    for subject in diff_on:
        with diagnostics.catching(settings.place("diff_on")):
            validate_subject(subject)
    before = diagnostics.seen
    thresholds = tuple(_thresholds(settings, has, diagnostics))
    sound = diagnostics.seen == before and "thresholds" not in settings.broken
    if settings.get("noisy") and sound and not has_floor(thresholds, comparable=True):
        message = "A noisy suite needs a threshold on its cases, since some will fail by chance."
        remedy = "Add `thresholds: {pass_rate: 0.8}`."
        diagnostics.add("bad_threshold", message, remedy, settings.place("noisy"))
    return Policy(
        thresholds=thresholds,
        requires=Requires(
            min_cases=int(requires.get("min_cases", 0)),
            scenarios=labels(requires.get("scenarios", ())),
            gates=labels(requires.get("gates", ())),
            categories={name: int(n) for name, n in requires.get("categories", {}).items()},
            line=settings.place("requires").line if requires else None,
        ),
        explain=settings.get("explain", "nothing"),
        diff_on=tuple(sorted(set(diff_on))),
        vary=labels(settings.get("vary", ())),
        max_invalid=max_invalid,
        advisory=settings.get("advisory", False),
        noisy=settings.get("noisy", False),
    )


def read_metrics(
    settings: Settings, has: Measurable, policy: Policy, diagnostics: Diagnostics
) -> tuple[str, ...]:
    """All that the report shows, the headline first."""
    listed = []
    for name in settings.get("metrics", ()):
        with diagnostics.catching(settings.place("metrics")):
            listed.append(_known_metric(name, has))
    for name in has.measures:
        if metric_names.parse_name(name).kind:
            message = f"The measure `{name}` has the name of a built-in metric."
            diagnostics.add("bad_metric", message, "Rename it.", settings.place("measures"))
    bounded = [threshold.metric for threshold in policy.thresholds]
    hits = [f"{r.name}.hit@{r.k}".lstrip(".") for r in has.rankings]
    first = [name for name in bounded if metric_names.parse_name(name).judges_cases] or hits
    names = [*first[:1], "pass_rate", "score", *hits, *listed, *bounded, *has.measures]
    names += ["repaired_pass_rate"] * has.repairs
    names += ["pass@1", f"pass@{has.trials}", f"pass^{has.trials}"] * ((has.trials or 1) > 1)
    return tuple(dict.fromkeys(names))


def _thresholds(
    settings: Settings, has: Measurable, diagnostics: Diagnostics
) -> Iterator[Threshold]:
    written = settings.get("thresholds", {})
    for metric, entry in written.items():
        place = place_of(written, metric, settings.place("thresholds"))
        with diagnostics.catching(place):
            if "ranking" not in settings.broken:
                _known_metric(metric, has)
            for bounds in (entry or [{}]) if isinstance(entry, list) else [entry]:
                yield from _bounds(metric, bounds, place)


def _bounds(metric: str, written: Json, place: Location) -> Iterator[Threshold]:
    bounds = written if isinstance(written, dict) else {"min": written}
    names: list[Any] = [bound for bound in BOUNDS if bound in bounds]
    if not names:
        message = f"The threshold on `{metric}` has no bound."
        raise refuse("bad_threshold", message, f"Give it one of: {', '.join(BOUNDS)}.")
    unit = metric_names.unit(metric)
    limits = {bound: _limit(bounds[bound], unit, f"{metric} {bound}") for bound in names}
    if "min" in limits and limits["min"] > limits.get("max", limits["min"]):
        raise refuse("bad_threshold", f"`{metric}` has a `min` above its `max`.", "Swap them.")
    if unit == "score" and 0 < limits.get("min", 0) < 1:
        message = (
            f"`{metric}` runs from 0 to 100, so a `min` of {limits['min']} would pass anything."
        )
        raise refuse("bad_threshold", message, f"Write {limits['min'] * 100:g}.")
    for bound, limit in limits.items():
        if bound in ("max_drop", "max_rise") and limit < 0:
            raise refuse("bad_threshold", f"`{bound}` is negative.", "Give the size of the change.")
        line = place_of(written, bound, place).line
        yield Threshold(metric=metric, bound=bound, limit=limit, per=bounds.get("per"), line=line)


def _limit(value: Json, unit: Unit, name: str) -> float:
    top = FULL_MARKS.get(unit)
    remedy = 'Write a rate as `0.8` or `"80%"`.' if top == 1 else "Write a number."
    if isinstance(value, str):
        try:
            percent = value.strip().endswith("%") and top
            number = Fraction(value.strip().removesuffix("%") if percent else "")
            value = float(number * (top or 0) / 100)
        except (ValueError, ZeroDivisionError, OverflowError):
            raise refuse("bad_threshold", f"`{name}` cannot be `{value}`.", remedy) from None
    if top and not 0 <= value <= top:
        message = f"`{name}` is {as_text(value)}, but it runs from 0 to {top}."
        raise refuse("bad_threshold", message, remedy)
    return float(value)


def _known_metric(name: str, has: Measurable) -> str:
    parsed = metric_names.parse_name(name)
    if not parsed.kind and name not in has.measures:
        remedy = suggestion(name, [*metric_names.examples(), *has.measures])
        raise refuse("bad_metric", f"`{name}` is no metric.", remedy)
    if parsed.kind == "score." and parsed.part not in has.dimensions:
        raise refuse("bad_metric", f"`{name}` names no dimension.", "List it under `dimensions`.")
    if parsed.kind in ("pass@", "pass^") and has.trials and (parsed.k or 0) > has.trials:
        message = (
            f"`{name}` needs {parsed.k} trials of each case, and the suite makes {has.trials}."
        )
        raise refuse("bad_metric", message, f"Set `trials: {parsed.k}`.")
    if parsed.kind == "repaired_pass_rate" and not has.repairs:
        raise refuse("bad_metric", f"`{name}` needs repair rounds.", "Add `repair: {rounds: 1}`.")
    if parsed.about.ranking:
        ranking = next((r for r in has.rankings if parsed.part in ("", r.name)), None)
        if ranking is None:
            message = f"`{name}` is about a ranking that the suite does not have."
            raise refuse("bad_metric", message, "Add it under `ranking`, or fix the name.")
        if parsed.about.needs_ids and ranking.match != "id":
            message = f"`{name}` needs `match: id`: with `{ranking.match}` no total is known."
            raise refuse("bad_metric", message, "Use hit@k, precision@k or mrr.")
    return name
