"""The reasons that a suite's thresholds give."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from hardgate.decision import groups, metrics, statistics
from hardgate.decision.failure_messages import count
from hardgate.decision.figures import exact, show, show_change
from hardgate.decision.findings import (
    ASK,
    INHERITED,
    KEEP_OUT_OF_REACH,
    Evidence,
    Finding,
    has_floor,
)
from hardgate.decision.metric_names import parse_name, unit
from hardgate.model.policy import Policy, Threshold
from hardgate.model.result import JUDGED, CaseReport, Result

_FAILED = Result(status="fail", score=0, trial_count=1)


def threshold_findings(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.whole:
        return
    for threshold in evidence.policy.thresholds:
        for group, cases in groups.split(evidence.cases, threshold.per).items():
            rule = _Rule(evidence, threshold, group, cases)
            yield from rule.bound() if threshold.bound in ("min", "max") else rule.movement()


def strictest(policy: Policy, like: Threshold) -> float | None:
    """The limit that a policy sets on the same metric, bound and grouping."""
    same = (like.metric, like.bound, like.per)
    limits = [t.limit for t in policy.thresholds if (t.metric, t.bound, t.per) == same]
    return (max if like.bound == "min" else min)(limits, default=None)


def looser(threshold: Threshold, other: Policy | None) -> Threshold | None:
    """The weaker of it and its like in the other policy. None where that has none."""
    limit = strictest(other, threshold) if other else None
    if limit is None:
        return None
    return replace(
        threshold, limit=(min if threshold.bound == "min" else max)(limit, threshold.limit)
    )


class _Rule:
    def __init__(
        self, evidence: Evidence, threshold: Threshold, group: str, cases: Sequence[CaseReport]
    ):
        self.evidence, self.threshold, self.cases = evidence, threshold, cases
        self.metric, self.unit = threshold.metric, unit(threshold.metric)
        self.name = f"{self.metric} in {threshold.per} `{group}`" if group else self.metric
        self.about = ("thresholds", self.metric, threshold.bound, group)

    def bound(self) -> Iterator[Finding]:
        if not any(case.result.status in JUDGED for case in self.cases):
            return
        if finding := self._missed(self.cases, self.threshold.limit, ""):
            yield finding
            return
        shared = [case for case in self.cases if case.edit != "added"]
        agreed = looser(self.threshold, self.evidence.earlier)
        if (
            agreed
            and len(shared) < len(self.cases)
            and any(c.result.status in JUDGED for c in shared)
        ):
            scope = f" on the {count(len(shared), 'case')} that the baseline has too"
            if finding := self._missed(shared, agreed.limit, scope):
                yield finding
        yield from self._lifted_by_invalid()

    def _shortfall(self, value: Fraction, limit: float) -> Fraction:
        return exact(limit) - value if self.threshold.bound == "min" else value - exact(limit)

    def _missed(self, cases: Sequence[CaseReport], limit: float, scope: str) -> Finding | None:
        value = metrics.value(self.metric, [case.result for case in cases])
        wanted = (
            f"{'minimum' if self.threshold.bound == 'min' else 'maximum'} of "
            f"{show(limit, self.unit)}"
        )
        if value is None:
            message = f"{self.name} was not measured for every case, so its {wanted} cannot hold."
            return self._finding(message, "Make the target report it, or fix the metric's path.")
        shortfall = self._shortfall(value, limit)
        if shortfall <= 0:
            return None
        side = "below" if self.threshold.bound == "min" else "above"
        message = f"{self.name} is {self._shown(value, cases, limit)}{scope}, {side} its {wanted}."
        before = self._baseline_value(cases)
        if before is not None and self._shortfall(before, limit) >= shortfall:
            return self._finding(message, INHERITED, shortfall)
        message += (
            f" The baseline has {show(float(before), self.unit, limit)}."
            if before is not None
            else ""
        )
        return self._finding(message + common_cause(cases), "Fix the cases that fall short.")

    def _baseline_value(self, cases: Sequence[CaseReport]) -> Fraction | None:
        befores = [case.baseline for case in cases if case.result.status in JUDGED]
        if not self.evidence.comparable or any(not b or b.status == "error" for b in befores):
            return None
        return metrics.value(self.metric, [before for before in befores if before])

    def _lifted_by_invalid(self) -> Iterator[Finding]:
        """Leaving the rate must not be a way out for a case that fails, or failed before."""
        results = [_FAILED if _escaped(case) else case.result for case in self.cases]
        escaped = sum(result is _FAILED for result in results)
        if escaped and self.threshold.bound == "min" and parse_name(self.metric).judges_cases:
            value = metrics.value(self.metric, results)
            if value is not None and self._shortfall(value, self.threshold.limit) > 0:
                message = f"{self.name} holds only by leaving out {count(escaped, 'invalid case')}."
                remedy = KEEP_OUT_OF_REACH
                reason = self.evidence.reason("needs_review", message, remedy, self.threshold.line)
                yield Finding(reason, self.about)

    def movement(self) -> Iterator[Finding]:
        pairs = groups.pairs(self.cases)
        if not (self.evidence.comparable and pairs):
            return
        before = metrics.value(self.metric, [case.baseline for case in pairs if case.baseline])
        after = metrics.value(self.metric, [case.result for case in pairs])
        if after is None:
            message = f"{self.name} was not measured, so its `{self.threshold.bound}` cannot hold."
            yield self._finding(message, "Make the target report it, or fix the metric's path.")
        elif self._cannot_fall(before, after):
            message = f"{self.name} is 0 on both sides, so `max_drop` alone can tell nothing."
            remedy = "See why every case fails (is a secret missing?), or add a `min`."
            item = self.evidence.item(message, *self.about, "zero")
            yield Finding(
                self.evidence.reason("not_comparable", message, remedy, self.threshold.line, item),
                self.about,
            )
        elif before is not None and self._too_far(before, after):
            moved, limit = after - before, self.threshold.limit
            allowed = show_change(limit, self.unit).lstrip("+")
            message = (
                f"{self.name} went from {show(float(before), self.unit)} to "
                f"{show(float(after), self.unit)} on the {count(len(pairs), 'case')} that "
                "both sides "
                f"have: {show_change(float(moved), self.unit, limit)}, and "
                f"`{self.threshold.bound}` is {allowed}."
            )
            if not self.evidence.policy.noisy or self._borne_out(pairs, before):
                yield self._finding(message, f"Fix the regressed cases. {ASK}", abs(moved))
            elif self._too_far(before, self._counting(pairs, ("regressed", "unsettled"))):
                message += " The re-runs ended before that was settled."
                remedy = "Raise `budget`, or run again."
                yield Finding(
                    self.evidence.reason("needs_review", message, remedy, self.threshold.line),
                    self.about,
                )

    def _cannot_fall(self, before: Fraction | None, after: Fraction) -> bool:
        only_floor = not has_floor(self.evidence.policy.thresholds, comparable=False)
        whole = has_floor([self.threshold], comparable=True) and not self.threshold.per
        nothing_passes = all(case.result.status != "pass" for case in self.cases)
        return only_floor and whole and nothing_passes and before == after == 0

    def _too_far(self, before: Fraction, after: Fraction | None) -> bool:
        if after is None:
            return False
        moved = before - after if self.threshold.bound == "max_drop" else after - before
        return moved > exact(self.threshold.limit)

    def _borne_out(self, pairs: list[CaseReport], before: Fraction) -> bool:
        """By the confirmed regressions alone, or by a paired test over all cases."""
        if self._too_far(before, self._counting(pairs, ("regressed",))):
            return True
        both = [(case.baseline, case.result) for case in pairs if case.baseline]
        old, new = metrics.paired(self.metric, both)
        if parse_name(self.metric).kind == "latency_p":
            old, new = ([sum(pair[side].durations) for pair in both] for side in (0, 1))
        if self.threshold.bound == "max_drop":
            return statistics.confirms_change(old, new, direction=-1)
        return statistics.confirms_change(old, new, direction=1)

    def _counting(self, pairs: list[CaseReport], outcomes: tuple[str, ...]) -> Fraction | None:
        """The metric if only the flips with these outcomes had happened."""
        results = [
            c.result
            if c.confirmation and c.confirmation.outcome in outcomes
            else c.baseline or c.result
            for c in pairs
        ]
        return metrics.value(self.metric, results)

    def _shown(self, value: Fraction, cases: Sequence[CaseReport], limit: float) -> str:
        text = show(float(value), self.unit, limit)
        values = metrics.case_values(self.metric, (case.result for case in cases))
        whole = self.unit == "rate" and set(values) <= {0, 1}
        return f"{text} ({int(sum(values))}/{len(values)})" if whole else text

    def _finding(self, message: str, remedy: str, size: Fraction | None = None) -> Finding:
        threshold, item = self.threshold, None
        if size is not None:
            # A size among a few filtered cases says nothing of the whole suite.
            selection = self.evidence.report.selection
            scope = [sorted(selection.tags), sorted(selection.layers)]
            item = self.evidence.item(
                message, *self.about, threshold.limit, scope, size=float(size)
            )
        reason = self.evidence.reason("threshold_breached", message, remedy, threshold.line, item)
        return Finding(reason, self.about)


def common_cause(cases: Sequence[CaseReport]) -> str:
    """Where all cases fail alike, the fault is more likely in the set-up than in each of them."""
    causes = {unmet[0].message if (unmet := case.result.unmet) else None for case in cases}
    cause = causes.pop() if len(cases) > 1 and len(causes) == 1 else None
    return f" Every case failed alike: {cause}" if cause else ""


def _escaped(case: CaseReport) -> bool:
    failed_before = case.baseline is not None and case.baseline.status == "fail"
    fails = any(check.status == "fail" for check in case.result.unmet)
    return case.result.status == "invalid" and (fails or failed_before)
