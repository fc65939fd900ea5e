"""How each threshold fared in a run. The terminal, the comment and the site all read this."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from hardgate.decision.figures import exact
from hardgate.model.policy import Threshold
from hardgate.model.report import UNCATEGORISED, Group, Metric, Reason, Report, SuiteReport
from hardgate.report.metric_cells import NOT_MEASURED

State = Literal[
    "missed", "unsettled", "accepted", "chance", "met", "no_baseline", "not_measured", "not_applied"
]
"""Worst first. `chance`: a noisy suite moved too far, but re-runs did not confirm it."""
STATES: tuple[State, ...] = get_args(State)


class Limit(NamedTuple):
    threshold: Threshold
    groups: Mapping[str, State]
    """For each category, layer or class that it applies in. The whole suite is the group ""."""

    @property
    def state(self) -> State:
        return min(self.groups.values(), key=STATES.index)


def is_missed(state: State) -> bool:
    return state in ("missed", "accepted")


def reasons_of(report: Report, suite: SuiteReport) -> list[Reason]:
    """All that the run says against a suite: blocking, advisory or accepted, in that order."""
    said = (*report.reasons, *suite.advisories, *report.accepted)
    return [reason for reason in said if reason.suite in (None, suite.name)]


def limits_of(report: Report, suite: SuiteReport) -> list[Limit]:
    if not suite.policy.thresholds:
        return []
    reasons = reasons_of(report, suite)
    breaches = [r for r in reasons if r.threshold or r.code == "threshold_breached"]
    selection = report.selection
    is_applied = not (selection.cases or selection.failed_in or selection.shard)
    is_compared = not any(reason.code == "not_comparable" for reason in reasons)

    def states(threshold: Threshold) -> Iterator[tuple[str, State]]:
        metrics = _measured(threshold, suite)
        named = {r.group or "": NOT_MEASURED for r in breaches if r.threshold == threshold}
        for group, metric in (named | metrics).items():
            state = _state(threshold, group, metric, breaches, noisy=suite.policy.noisy)
            if state == "met" and threshold.bound not in ("min", "max") and not is_compared:
                state = "no_baseline"
            yield group, state if is_applied else "not_applied"

    return [Limit(threshold, dict(states(threshold))) for threshold in suite.policy.thresholds]


def _measured(threshold: Threshold, suite: SuiteReport) -> dict[str, Metric]:
    if threshold.per == "label":
        labels = suite.classes.confusion if suite.classes else ()
        found = {x: suite.metrics.get(f"{threshold.metric}.{x}", NOT_MEASURED) for x in labels}
        return found or {"": NOT_MEASURED}
    whole = Group(counts=suite.counts, metrics=suite.metrics)
    # A suite stores no table where none of its cases has a category or a layer.
    tables = {"category": suite.categories, "layer": suite.layers}
    groups = (tables[threshold.per] or {UNCATEGORISED: whole}) if threshold.per else {"": whole}
    return {name: one.metrics.get(threshold.metric, NOT_MEASURED) for name, one in groups.items()}


def _state(
    threshold: Threshold, group: str, metric: Metric, breaches: Sequence[Reason], *, noisy: bool
) -> State:
    is_bound, beyond = threshold.bound in ("min", "max"), _is_beyond(threshold, metric)
    # An older run's reasons do not name their threshold, so there the figures decide.
    own = [
        reason
        for reason in breaches
        if (reason.threshold, reason.group or "") == (threshold, group)
        or (reason.threshold is None and (beyond or metric.value is None))
    ]
    if own and own[0].record:
        return "accepted"
    if own:
        return "missed" if own[0].code == "threshold_breached" else "unsettled"
    if metric.value is None:
        return "not_measured"
    if is_bound:
        return "missed" if beyond else "met"
    if metric.baseline is None:
        return "no_baseline"
    return "chance" if beyond and noisy else "met"


def _is_beyond(threshold: Threshold, metric: Metric) -> bool:
    if metric.value is None:
        return False
    value, limit = exact(metric.value), exact(threshold.limit)
    if threshold.bound in ("min", "max"):
        return value < limit if threshold.bound == "min" else value > limit
    if metric.baseline is None:
        return False
    rise = exact(metric.difference.value) if metric.difference else value - exact(metric.baseline)
    return (rise if threshold.bound == "max_rise" else -rise) > limit
