"""The reasons that a suite's thresholds give."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from msgspec.structs import replace

from hardgate.decision import classes, metrics, statistics
from hardgate.decision.failure_messages import why
from hardgate.decision.figures import difference, exact, show
from hardgate.decision.findings import (
    ASK_TO_RECORD,
    INHERITED,
    Evidence,
    Finding,
    has_floor,
    size_of,
)
from hardgate.decision.followed_edits import HELD_UNITS, across_edits
from hardgate.decision.metrics import parse_name
from hardgate.messages import Figure, Keyword, Message, Name, sentences, some
from hardgate.model.changes import Item
from hardgate.model.policy import Policy, Threshold
from hardgate.model.report import UNCATEGORISED, ReasonCode
from hardgate.model.result import JUDGED, CaseReport, Result

_MEASURE_IT = Message("decision.threshold.measure_it")


def threshold_findings(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.whole:
        return
    for threshold in evidence.policy.thresholds:
        groups = metrics.split(evidence.cases, threshold.per)
        across = across_edits(evidence, threshold.metric) if _is_held(threshold, evidence) else []
        followed = metrics.split(across, threshold.per)
        if threshold.per == "layer" and evidence.cases and not evidence.report.partial:
            groups |= {name: () for name in evidence.suite.coverage.layers if name not in groups}
        for group, cases in groups.items():
            if _is_elsewhere(threshold, cases, evidence):
                continue
            rule = _Rule(evidence, threshold, group, cases)
            if rule.can_be_judged(cases):
                is_bound = threshold.bound in ("min", "max")
                yield from rule.bound() if is_bound else rule.movement(followed.get(group, ()))
            elif rule.label:
                # A filter or a category may well have no case of a class.
                is_due = rule.label in classes.by_label(cases) or (cases and not threshold.per)
                if is_due and not evidence.report.partial:
                    yield rule.unjudged()
            elif threshold.per and group != UNCATEGORISED:
                yield rule.unjudged()


def _is_held(threshold: Threshold, evidence: Evidence) -> bool:
    """Whether it compares across an edit. Time and cost may well differ for another input."""
    if not (threshold.of_classes or parse_name(threshold.metric).kind):
        return threshold.bound in ("max_drop", "max_rise")
    return threshold.bound == "max_drop" and _about(threshold, evidence).unit in HELD_UNITS


def _about(threshold: Threshold, evidence: Evidence) -> metrics.MetricKind:
    measures = (case.result.values for case in evidence.cases)
    return metrics.resolve(threshold.metric, measures, classifies=threshold.of_classes).about


def _is_elsewhere(threshold: Threshold, cases: Sequence[CaseReport], evidence: Evidence) -> bool:
    """A skill may have no trigger queries, and a filter may leave out all tasks."""
    layer = _about(threshold, evidence).layer

    def has_layer(among: Sequence[CaseReport]) -> bool:
        return any(metrics.bears_on(threshold.metric, case) for case in among)

    if layer is None or has_layer(cases) or not any(case.skill for case in evidence.cases):
        return False
    return evidence.report.partial or has_layer(evidence.cases)


def strictest(policy: Policy, like: Threshold) -> float | None:
    """The limit that a policy sets on the same metric, bound and grouping. One on each class
    holds for any that is named."""
    same = [(like.metric, like.bound, like.per)]
    if like.of_classes and not like.per:
        same.append((like.metric.partition(".")[0], like.bound, "label"))
    limits = [t.limit for t in policy.thresholds if (t.metric, t.bound, t.per) in same]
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
        self.group, self.metric = group, threshold.metric
        about = _about(threshold, evidence)
        self.unit, self.layer = about.unit, about.layer
        if threshold.per == "label":
            self.metric += f".{group}"
        self.label = self.metric.partition(".")[2] if threshold.of_classes else ""
        self.name: Message | Name = Name(self.metric)
        if threshold.per in ("category", "layer") and group:
            key = f"decision.threshold.per.{threshold.per}"
            shown = Message("report.uncategorised") if group == UNCATEGORISED else Name(group)
            self.name = Message(key, metric=self.name, group=shown)
        self.about = ("thresholds", threshold.metric, threshold.bound, group)

    def can_be_judged(self, cases: Sequence[CaseReport]) -> bool:
        if self.label:
            tally = classes.Tally(case.result for case in cases)
            if self.threshold.per in ("category", "layer"):
                return tally.value(self.metric.partition(".")[0], self.label) is not None
            return tally.has(self.label)
        return any(case.result.status in JUDGED for case in cases)

    def unjudged(self) -> Finding:
        bound = Keyword(self.threshold.bound)
        message = Message("decision.threshold.empty_group", metric=self.name, bound=bound)
        return self._breach(message, message.remedy)

    def bound(self) -> Iterator[Finding]:
        finding = self._missed(self.cases, self.threshold.limit)
        # A value that misses its limit says more than a control that could not be judged.
        if not (finding and self._values(self.cases)):
            finding = self._hangs_on_controls() or finding
        if finding:
            yield finding
            return
        shared = classes.as_part([c for c in self.cases if c.edit != "added"], self.cases)
        own = self.threshold
        if own.per == "label":
            own = replace(own, metric=self.metric, per=None)
        agreed = looser(own, self.evidence.earlier)
        if (
            agreed
            and len(shared) < len(self.cases)
            and self.can_be_judged(shared)
            and (not self.layer or self._values(shared))
            and (finding := self._missed(shared, agreed.limit))
        ):
            yield finding

    def _values(self, cases: Sequence[CaseReport]) -> list[float]:
        return metrics.case_values(self.metric, (case.result for case in cases))

    def _hangs_on_controls(self) -> Finding | None:
        """A control that could not be judged might have passed, which would lower the lift."""
        if (self.metric, self.threshold.bound) != ("lift", "min"):
            return None
        judged = (case for case in self.cases if case.result.status in ("pass", "fail"))
        controls = {case.id: case.result.control for case in judged if case.result.control}
        unjudged = {id_: r for id_, r in controls.items() if r.status in ("error", "invalid")}
        if not unjudged:
            return None
        passed = Result(status="pass")
        at_worst = [
            replace(c, result=replace(c.result, control=passed)) if c.id in unjudged else c
            for c in self.cases
        ]
        if not self._missed(at_worst, self.threshold.limit):
            return None
        said = {"cases": some(map(Name, unjudged), 3), "failure": why(unjudged[min(unjudged)])}
        message = Message("skills.control_unjudged", metric=self.name, **said)
        return self._finding("needs_review", message, message.remedy)

    def _shortfall(self, value: Fraction, limit: float) -> Fraction:
        return exact(limit) - value if self.threshold.bound == "min" else value - exact(limit)

    def _missed(self, cases: Sequence[CaseReport], limit: float) -> Finding | None:
        value = metrics.value(self.metric, [case.result for case in cases])
        bound, wanted = self.threshold.bound, show(limit, self.unit)
        if value is None:
            message = Message(
                f"decision.threshold.cannot_hold.{bound}", metric=self.name, limit=wanted
            )
            return self._breach(message, _MEASURE_IT)
        shortfall = self._shortfall(value, limit)
        if shortfall <= 0:
            return None
        key = f"decision.threshold.missed.{bound}"
        if len(cases) < len(self.cases):
            key = f"decision.threshold.missed_on_shared.{bound}"
        shown = self._shown(value, cases, limit)
        message = Message(key, metric=self.name, value=shown, limit=wanted, n=len(cases))
        if (before := self._baseline_value(cases)) is not None:
            if self._shortfall(before, limit) >= shortfall:
                return self._breach(message, INHERITED, shortfall)._replace(inherited=True)
            earlier = show(float(before), self.unit, limit)
            message = sentences(message, Message("decision.threshold.baseline_has", value=earlier))
        remedy = Message("decision.threshold.fix_shortfall")
        return self._breach(sentences(message, _common_cause(cases)), remedy)._replace(gist=message)

    def _baseline_value(self, cases: Sequence[CaseReport]) -> Fraction | None:
        befores = [case.counted_baseline for case in cases if case.result.status in JUDGED]
        if not self.evidence.comparable or any(not b or b.status == "error" for b in befores):
            return None
        return metrics.value(self.metric, [before for before in befores if before])

    def movement(self, across: Sequence[CaseReport]) -> Iterator[Finding]:
        """`across` are the same cases, as `across_edits` has them. The larger move counts."""
        found = list(self._movement(self.cases))
        if across:
            found += self._movement(across, Message("classes.across_edits"))
        if found:
            yield max(found, key=size_of)

    def _movement(
        self, cases: Sequence[CaseReport], note: Message | None = None
    ) -> Iterator[Finding]:
        pairs = metrics.shared_cases(cases)
        if self.layer:
            pairs = [case for case in pairs if case.layer == self.layer]
            if not any(metrics.bears_on(self.metric, case) for case in pairs):
                return
        if not (self.evidence.comparable and self.can_be_judged(pairs)):
            return
        before = metrics.value(self.metric, [case.baseline for case in pairs if case.baseline])
        after = metrics.value(self.metric, [case.result for case in pairs])
        if after is None:
            bound = Keyword(self.threshold.bound)
            message = Message("decision.threshold.unmeasured", metric=self.name, bound=bound)
            yield self._breach(message, _MEASURE_IT)
        elif self._cannot_fall(before, after):
            message = Message("decision.threshold.zero", metric=self.name)
            item = self.evidence.item(message, *self.about, "zero")
            yield self._finding("not_comparable", message, message.remedy, item)
        elif before is not None and self._too_far(before, after):
            message = self._moved(before, after, len(pairs))
            message = sentences(message, note) if note else message
            if not self.evidence.policy.noisy or self._borne_out(pairs, before):
                remedy = sentences(Message("decision.threshold.fix_regressed"), ASK_TO_RECORD)
                yield self._breach(message, remedy, abs(after - before))
            elif self._too_far(before, self._counting(pairs, unsettled=True)):
                unsettled = Message("decision.threshold.unsettled")
                yield self._finding("needs_review", sentences(message, unsettled), unsettled.remedy)

    def _moved(self, before: Fraction, after: Fraction, cases: int) -> Message:
        return Message(
            "decision.threshold.moved",
            metric=self.name,
            before=show(float(before), self.unit),
            after=show(float(after), self.unit),
            n=cases,
            change=difference(float(after - before), self.unit, self.threshold.limit),
            bound=Keyword(self.threshold.bound),
            limit=difference(self.threshold.limit, self.unit, signed=False),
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
        if self._too_far(before, self._counting(pairs, unsettled=False)):
            return True
        old, new = metrics.paired(self.metric, pairs)
        if parse_name(self.metric).kind == "latency_p":
            old = [sum(case.baseline.durations) for case in pairs if case.baseline]
            new = [sum(case.result.durations) for case in pairs]
        is_drop = self.threshold.bound == "max_drop"
        is_overall = self.threshold.of_classes and not self.label
        if is_drop and is_overall and classes.has_fallen_class(self.metric, pairs):
            return True
        return statistics.confirms_change(old, new, direction=-1 if is_drop else 1)

    def _counting(self, pairs: list[CaseReport], *, unsettled: bool) -> Fraction | None:
        """The metric if only the confirmed flips had happened, or the unsettled ones too."""

        def counts(case: CaseReport) -> bool:
            is_open = case.confirmation is not None and case.confirmation.outcome == "unsettled"
            return case.change == "regressed" and (unsettled or not is_open)

        results = [case.result if counts(case) else case.baseline or case.result for case in pairs]
        return metrics.value(self.metric, results)

    def _shown(
        self, value: Fraction, cases: Sequence[CaseReport], limit: float
    ) -> Message | Figure:
        shown = show(float(value), self.unit, limit)
        values = self._values(cases)
        if self.unit == "rate" and set(values) <= {0, 1}:
            return Message("decision.share", rate=shown, passed=int(sum(values)), total=len(values))
        return shown

    def _breach(self, message: Message, remedy: Message, size: Fraction | None = None) -> Finding:
        """A record can accept it where it has a size."""
        threshold, item = self.threshold, None
        if size is not None:
            # A size among a few filtered cases says nothing of the whole suite.
            selection = self.evidence.report.selection
            scope = [sorted(selection.tags), sorted(selection.layers)]
            item = self.evidence.item(
                message, *self.about, threshold.limit, scope, size=float(size)
            )
        return self._finding("threshold_breached", message, remedy, item)

    def _finding(
        self, code: ReasonCode, message: Message, remedy: Message, item: Item | None = None
    ) -> Finding:
        line = self.threshold.line
        found = self.evidence.finding(code, self.about, message, remedy, item=item, line=line)
        reason = replace(found.reason, threshold=self.threshold, group=self.group or None)
        return found._replace(reason=reason)


def _common_cause(cases: Sequence[CaseReport]) -> Message | None:
    """Where all cases fail alike, the fault is more likely in the set-up than in each of them."""
    causes = {unmet[0].message if (unmet := case.result.unmet) else None for case in cases}
    cause = causes.pop() if len(cases) > 1 and len(causes) == 1 else None
    return Message("decision.threshold.failed_alike", cause=cause) if cause else None
