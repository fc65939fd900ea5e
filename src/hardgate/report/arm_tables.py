"""The arms of a `matrix` side by side, and the cases on which they disagree."""

from collections.abc import Iterator, Sequence

from hardgate.decision.figures import difference
from hardgate.decision.provenance import agent_names
from hardgate.decision.skill_failures import quoted
from hardgate.messages import Message, Name, some
from hardgate.model.report import Metric, Report, SuiteReport
from hardgate.model.result import JUDGED, CaseReport
from hardgate.report.confusion import chance_notes
from hardgate.report.families import arm_name, family_name
from hardgate.report.limits import Limit, is_missed, limits_of
from hardgate.report.metric_cells import (
    NOT_MEASURED,
    bound_of,
    change_of,
    counted_figure,
    interval_of,
    is_repetition,
    noise_notes,
    standing_of,
    verdict_of,
)
from hardgate.report.sections import Section, Text, columns, counted, table


def arms_section(report: Report, family: Sequence[SuiteReport], most: int) -> Section:
    arms = _shown(family, most)
    limits = [limits_of(report, arm) for arm in arms]
    verdicts = (Message(f"report.suite_verdict.{verdict_of(arm)}") for arm in arms)
    carried = (f"{n}/{a.selected}" if (n := a.carried_count) else "" for a in arms)
    rows: list[list[Text]] = [[*columns("verdict"), *verdicts, ""]]
    names = [arms[0].headline, *(name for arm in arms for name in arm.listed_metrics)]
    for name in dict.fromkeys(names):
        if not all(name not in arm.metrics or is_repetition(name, arm) for arm in arms):
            rows += _metric_rows(name, arms, limits)
    if len({(arm.agents, arm.label) for arm in arms}) > 1:
        rows.append([*columns("agent"), *map(_answerer, arms), ""])
    rows.append([*columns("carried"), *carried, ""])
    header = [*columns("metric"), *map(arm_name, arms), *columns("threshold")]
    figures = table(header, [row for row in rows if any(row[1:])], omitted=len(family) - len(arms))
    return Section(
        title=Message("skill_report.arms", suite=Name(family_name(family))),
        tables=[figures._replace(splits=True)],
        footnotes=list(_notes(arms, limits)),
    )


def disagreements(
    family: Sequence[SuiteReport], cases: Sequence[CaseReport], most_arms: int, most: int
) -> Iterator[Section]:
    arms = [arm.name for arm in _shown(family, most_arms)]
    by_id: dict[str, dict[str, CaseReport]] = {}
    for case in cases:
        if case.suite in arms and case.result.status in JUDGED:
            by_id.setdefault(case.id, {})[case.suite] = case
    # A result that could not be judged says nothing of its arm.
    split = [own for own in by_id.values() if {"pass", "fail"} <= _statuses(own)]
    split.sort(key=lambda own: all(case.carried_over for case in own.values()))
    rows = [
        [_label(next(iter(own.values()))), *(_status(own.get(arm)) for arm in arms)]
        for own in split[:most]
    ]
    header = [*columns("case"), *map(arm_name, _shown(family, most_arms))]
    if rows:
        found = table(header, rows, omitted=len(split[most:]))._replace(splits=True)
        title = Message("skill_report.disagree", suite=Name(family_name(family)))
        yield Section(title=counted(title, len(split)), tables=[found])


def _shown(family: Sequence[SuiteReport], most: int) -> list[SuiteReport]:
    """In their order, but an arm that blocks is the last to be left out."""
    kept = {arm.name for arm in sorted(family, key=lambda arm: arm.verdict == "pass")[:most]}
    return [arm for arm in family if arm.name in kept]


def _metric_rows(
    name: str, arms: Sequence[SuiteReport], limits: Sequence[Sequence[Limit]]
) -> Iterator[list[Text]]:
    metrics = [arm.metrics.get(name, NOT_MEASURED) for arm in arms]
    own = [[limit for limit in each if limit.threshold.metric == name] for each in limits]
    values = [
        Message("report.missed_bounds", bounds=counted_figure(metric))
        if any(is_missed(limit.state) for limit in each)
        else counted_figure(metric)
        for metric, each in zip(metrics, own, strict=True)
    ]
    # Each arm has its own value, so the bound is not rounded apart from any.
    unit = Metric(value=None, unit=next(m.unit for m in metrics if m is not NOT_MEASURED))
    bounds = list(dict.fromkeys(bound_of(limit.threshold, unit) for each in own for limit in each))
    yield [name, *values, Message("report.bounds", bounds=bounds) if bounds else ""]
    is_main = name == arms[0].headline
    if is_main or (name == "lift" and arms[0].skills):
        label = Message("skill_report.interval_of", metric=Name(name))
        yield [label, *map(interval_of, metrics), ""]
    if is_main or any(m.baseline not in (None, m.value) for m in metrics):
        label = Message("skill_report.change_of", metric=Name(name))
        yield [label, *map(_change, metrics), ""]


def _answerer(arm: SuiteReport) -> Text:
    return some(agent_names(arm.agents), 2) if arm.agents else arm.label or ""


def _change(metric: Metric) -> Text:
    """A total has no paired difference, and here no column for its baseline."""
    if metric.difference or metric.value is None or metric.baseline is None:
        return change_of(metric)
    return difference(round(metric.value - metric.baseline, 10), metric.unit)


def _notes(arms: Sequence[SuiteReport], limits: Sequence[Sequence[Limit]]) -> Iterator[Message]:
    """What holds for every arm is said once."""
    said: dict[Message, list[Name]] = {}
    for arm, own in zip(arms, limits, strict=True):
        for note in (standing_of(arm), *noise_notes(arm), *chance_notes(own)):
            if isinstance(note, Message):
                said.setdefault(note, []).append(Name(arm_name(arm)))
    for note, names in said.items():
        is_shared = len(names) == len(arms)
        yield note if is_shared else Message("common.placed", place=names, message=note)
    if any(metric.baseline is not None for arm in arms for metric in arm.metrics.values()):
        yield Message("skill_report.own_baseline")


def _statuses(cases: dict[str, CaseReport]) -> set[str]:
    return {case.result.status for case in cases.values()}


def _label(case: CaseReport) -> Text:
    if case.query is None:
        return case.id
    return Message("common.placed", place=Name(case.skill or ""), message=quoted(case.query))


def _status(case: CaseReport | None) -> Text:
    return Message(f"report.column.{case.result.status}") if case else ""
