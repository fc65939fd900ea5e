"""One row for each skill: its layers, and its lift over the control."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hardgate.messages import Message, Name
from hardgate.model.report import Group, Metric, Report, SuiteReport
from hardgate.model.result import JUDGED, CaseReport
from hardgate.model.skills import LAYERS
from hardgate.report.families import arm_name, family_name
from hardgate.report.limits import is_missed, limits_of
from hardgate.report.metric_cells import NOT_MEASURED, figure, interval_of
from hardgate.report.sections import Section, Table, Text, columns, counted, table

_COLUMNS = ("skill", "arm", *LAYERS, "control", "lift")
_UNTOUCHED_SHOWN = 3
"""A failure that the change did not touch must not crowd out what it did."""


class _Row(NamedTuple):
    name: Text
    arm: str
    layers: Mapping[str, Group]
    lift_from: Mapping[str, Metric]
    carried: int
    changes: Mapping[str, int]
    missed: Sequence[str]
    """The metrics and layers in which it misses a threshold."""

    def count(self, *statuses: str) -> int:
        groups = self.layers.values()
        return sum(n for g in groups for s, n in g.counts.items() if s in statuses or not statuses)


def has_only_skills(suite: SuiteReport) -> bool:
    """Its tables by category and by layer would then repeat the table of skills."""
    layers = [group for skill in suite.skills.values() for group in skill.layers.values()]
    own = sum(sum(group.counts.values()) for group in layers)
    return (
        0 < own == sum(suite.counts.values())
        and suite.categories.keys() == suite.skills.keys()
        and suite.layers.keys() <= set(LAYERS)
    )


def touched_skills(cases: Sequence[CaseReport], suites: Sequence[SuiteReport]) -> set[str]:
    """Those that this run has news of. One new description runs every skill's queries again, so
    a query that fares as before is no news."""
    own = {suite.name: suite.skills for suite in suites}
    return {
        case.skill
        for case in cases
        if case.skill in own.get(case.suite, ()) and case.skill and not case.carried_over
        if case.result.status != "skipped"
        if not (
            case.result.trigger
            and case.change in ("same", "output_changed")
            and not case.edit
            and own[case.suite][case.skill].carried
        )
    }


def touched_first(cases: Sequence[CaseReport], report: Report) -> list[CaseReport]:
    touched = touched_skills(cases, report.suites)
    return sorted(cases, key=lambda case: bool(case.skill) and case.skill not in touched)


def skill_sections(
    report: Report, family: Sequence[SuiteReport], cases: Sequence[CaseReport], most: int
) -> Iterator[Section]:
    """What ran or fails comes first. The skills that the change left alone are folded."""
    changes = Counter((case.suite, case.skill, case.change) for case in cases if case.skill)
    skills: dict[str, list[_Row]] = {}
    totals = []
    for suite in family:
        arm, missed = arm_name(suite) if len(family) > 1 else "", _missed(report, suite)
        for name, skill in suite.skills.items():
            moved = {each: changes[suite.name, name, each] for each in ("regressed", "fixed")}
            task = skill.layers.get("task")
            marks = [metric for way, group, metric in missed if (way, group) == ("category", name)]
            row = _Row(
                name, arm, skill.layers, task.metrics if task else {}, skill.carried, moved, marks
            )
            skills.setdefault(name, []).append(row)
        layers = list(dict.fromkeys(group for way, group, _ in missed if way == "layer"))
        if has_only_skills(suite) and (layers or len(suite.skills) > 1):
            whole = Message("skill_report.all_skills")
            carried = suite.carried_count
            totals.append(_Row(whole, arm, suite.layers, suite.metrics, carried, {}, layers))
    if not skills:
        return
    touched = touched_skills(cases, family)
    ordered = sorted(skills, key=lambda name: _urgency(skills[name], name in touched))
    rest = [n for n in ordered if n not in touched and not any(row.missed for row in skills[n])]
    failing = [name for name in rest if _fails(skills[name])][:_UNTOUCHED_SHOWN]
    idle = [skills[name] for name in rest if name not in failing]
    shown = [skills[name] for name in ordered if name not in rest or name in failing]
    if len(idle) <= _UNTOUCHED_SHOWN:
        shown, idle = shown + idle, []
    title = Message("skill_report.skills", suite=Name(family_name(family)))
    yield Section(
        title=counted(title, len(skills)),
        tables=[_table(shown, totals[:most], most)] if shown or totals else [],
        footnotes=[_summed_up(idle)] if idle else [],
    )
    if idle:
        title = counted(Message("skill_report.other_skills"), len(idle))
        yield Section(title=title, tables=[_table(idle, [], most)], folded=True, unchanged=True)


def _missed(report: Report, suite: SuiteReport) -> list[tuple[str | None, str, str]]:
    return [
        (limit.threshold.per, group, limit.threshold.metric)
        for limit in limits_of(report, suite)
        for group, state in limit.groups.items()
        if is_missed(state)
    ]


def _fails(rows: Sequence[_Row]) -> int:
    return sum(row.count("fail", "error") for row in rows)


def _urgency(rows: Sequence[_Row], is_touched: bool) -> tuple[object, ...]:
    regressed = any(row.changes["regressed"] for row in rows)
    return (not regressed, not any(row.missed for row in rows), not is_touched, -_fails(rows))


def _summed_up(skills: Sequence[Sequence[_Row]]) -> Message:
    rows = [row for own in skills for row in own]
    passed, judged = (sum(row.count(*each) for row in rows) for each in (["pass"], JUDGED))
    carried = sum(row.carried for row in rows)
    key = "skill_report.carried_whole" if carried >= judged else "skill_report.carried_in_part"
    return Message(key, n=len(skills), passed=passed, cases=judged, carried=carried)


def _table(skills: Sequence[Sequence[_Row]], totals: Sequence[_Row], most: int) -> Table:
    rows = [row for own in skills for row in own]
    header: list[Text] = [Message(f"skill_report.column.{key}") for key in _COLUMNS]
    header += [*columns("interval", "change", "carried", "threshold")]
    cells = [_cells(row) for row in (*rows[:most], *totals)]
    return table(header, cells, left=2, omitted=len(rows[most:]))._replace(splits=True)


def _cells(row: _Row) -> list[Text]:
    control, lift = (row.lift_from.get(m, NOT_MEASURED) for m in ("control_pass_rate", "lift"))
    moved = [Message(f"report.tally.{change}", n=n) for change, n in row.changes.items() if n]
    missed = [Name(name) for name in dict.fromkeys(row.missed)]
    return [
        row.name,
        row.arm,
        *(_layer(row.layers.get(layer)) for layer in LAYERS),
        f"{control.total:g}/{control.cases}" if control.total is not None else "",
        "" if lift.value is None else figure(lift),
        interval_of(lift),
        Message("report.tally.parts", parts=moved) if moved else "",
        f"{row.carried}/{row.count()}" if row.carried else "",
        Message("report.missed_bounds", bounds=missed) if missed else "",
    ]


def _layer(group: Group | None) -> Text:
    """An agent that broke must not read as a skill that failed."""
    counts = Counter(group.counts if group else {})
    share = f"{counts['pass']}/{counts['pass'] + counts['fail']}"
    if not counts["error"]:
        return share if counts["pass"] or counts["fail"] else ""
    unjudged = Message("report.tally.error", n=counts["error"])
    parts: list[Text] = [share, unjudged] if counts["pass"] or counts["fail"] else [unjudged]
    return Message("report.tally.parts", parts=parts)
