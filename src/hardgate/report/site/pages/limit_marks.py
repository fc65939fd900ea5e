"""Each limit of a suite in words, with whether it was met."""

from collections.abc import Iterator

from hardgate.decision.figures import difference, show
from hardgate.decision.findings import has_floor
from hardgate.decision.metrics import unit_of
from hardgate.messages import Message, Name, some
from hardgate.model.policy import Threshold
from hardgate.model.report import UNCATEGORISED, Metric, Report, SuiteReport
from hardgate.report.limits import Limit, State, limits_of, reasons_of
from hardgate.report.site.markup import Mark

_TONES: dict[State, str] = {
    "missed": "bad",
    "unsettled": "warn",
    "accepted": "warn",
    "chance": "warn",
    "met": "good",
}


class LimitMarks:
    def __init__(self, report: Report, suite: SuiteReport) -> None:
        self._report, self._suite, self._limits = report, suite, limits_of(report, suite)

    def of_metric(self, name: str) -> list[Mark]:
        own = [self._whole(limit) for limit in self._limits if limit.threshold.metric == name]
        return [*self._every_case(), *own] if name == self._suite.headline else own

    def of_group(self, per: str, group: str, name: str) -> list[Mark]:
        metric = self._suite.metrics.get(name)
        return [
            limit_mark(limit.groups[group], _bound(limit.threshold, metric))
            for limit in self._limits
            if (limit.threshold.per, limit.threshold.metric) == (per, name)
            and group in limit.groups
        ]

    def troubled(self, per: str | None = None) -> list[str]:
        """The metrics with a limit that was not simply met. With `per`, limits on such groups."""
        limits = (x for x in self._limits if per in (None, x.threshold.per))
        found = (x.threshold.metric for x in limits if _TONES.get(x.state) in ("bad", "warn"))
        return list(dict.fromkeys(found))

    def _whole(self, limit: Limit) -> Mark:
        threshold = limit.threshold
        bound = _bound(threshold, self._suite.metrics.get(threshold.metric))
        if threshold.per:
            bound = Message(f"site.metric.per.{threshold.per}", bound=bound)
            if _TONES.get(limit.state) in ("bad", "warn"):
                groups = (
                    group_name(g) for g, state in limit.groups.items() if state == limit.state
                )
                bound = Message("site.metric.in_groups", bound=bound, groups=some(groups, 3))
        return limit_mark(limit.state, bound)

    def _every_case(self) -> Iterator[Mark]:
        """The rule that stands in where no threshold sets a floor."""
        suite, rule = self._suite, Message("site.metric.all_must_pass")
        reasons, counts = reasons_of(self._report, suite), suite.counts
        compared = any(metric.baseline is not None for metric in suite.metrics.values())
        if failed := [reason for reason in reasons if reason.code == "cases_failed"]:
            yield limit_mark("accepted" if failed[0].record else "missed", rule)
        elif not suite.has_run or has_floor(suite.policy.thresholds, comparable=compared):
            return
        elif counts.get("fail", 0) > suite.known_misses:
            # Another rule, or another reason, has dealt with these failures.
            return
        else:
            is_open = any(reason.code in ("needs_review", "needs_trials") for reason in reasons)
            yield limit_mark("unsettled" if is_open else "met", rule)


def group_name(name: str) -> Name:
    return Name(Message("site.suite.uncategorised") if name == UNCATEGORISED else name)


def limit_mark(state: State, bound: Message) -> Mark:
    return Mark(_TONES.get(state, "plain"), str(Message(f"site.limit.{state}", bound=bound)))


def _bound(threshold: Threshold, metric: Metric | None) -> Message:
    measure, value = (metric.unit, metric.value) if metric else (unit_of(threshold), None)
    if threshold.bound in ("min", "max"):
        limit: Message | str = show(threshold.limit, measure, value)
    else:
        limit = difference(threshold.limit, measure, signed=False)
    return Message(f"site.metric.bound.{threshold.bound}", limit=limit)
