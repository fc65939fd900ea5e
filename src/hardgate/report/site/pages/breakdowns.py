"""A suite's figures by hard gate, category, layer and dimension, and what it must cover."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hardgate.decision.figures import show
from hardgate.messages import Message, Name, some
from hardgate.model.report import UNCATEGORISED, GateCounts, Group, Report, SuiteReport
from hardgate.model.result import JUDGED
from hardgate.report.metric_cells import figure
from hardgate.report.site.markup import Mark
from hardgate.report.site.pages.limit_marks import LimitMarks, group_name, limit_mark
from hardgate.report.site.rendering import interval
from hardgate.report.site.tables import Cell, Table, headings, meter
from hardgate.report.skill_tables import has_only_skills

_GATES_IN_VIEW = 10
_TONES = ("bad", "warn", "plain", "good")


class Breakdown(NamedTuple):
    title: Message
    table: Table
    rest: Table | None = None
    """The rows that are folded away."""
    rest_label: Message | None = None


def breakdowns(report: Report, suite: SuiteReport) -> Iterator[Breakdown]:
    marks = LimitMarks(report, suite)
    for per, groups in (("category", suite.categories), ("layer", suite.layers)):
        if groups.keys() - {UNCATEGORISED} and not has_only_skills(suite):
            yield Breakdown(Message(f"site.suite.by_{per}"), _groups(per, groups, suite, marks))
    if len(suite.dimensions) > 1:
        yield Breakdown(Message("site.suite.by_dimension"), _dimensions(suite))
    if suite.coverage.scenarios or suite.policy.requires.scenarios:
        yield Breakdown(Message("site.suite.coverage"), _scenarios(suite))
    if rows := list(_sizes(suite)):
        table = Table(headings("suite.requirement", "suite.cases_held", "suite.result"), rows)
        yield Breakdown(Message("site.suite.required_cases"), table)


def gate_table(suite: SuiteReport, outcomes: Mapping[str, GateCounts] | None) -> Breakdown | None:
    """`outcomes` is None where they are not stored. Only gates that hold are ever folded."""
    ran = (*(outcomes or ()), *suite.unjudged_gates)
    names = dict.fromkeys([*suite.policy.requires.gates, *suite.coverage.gates, *ran])
    if not names:
        return None
    marks = {name: _gate(suite, name, outcomes) for name in names}
    rows = [
        [Cell(name, _if_required(name in suite.policy.requires.gates)), Cell(marks=[marks[name]])]
        for name in sorted(names, key=lambda name: _TONES.index(marks[name].tone))
    ]
    cut = max(_GATES_IN_VIEW, sum(mark.tone != "good" for mark in marks.values()))
    columns, rest = headings("suite.gate", "suite.result"), rows[cut:]
    return Breakdown(
        Message("site.suite.gates"),
        Table(columns, rows[:cut]),
        Table(columns, rest) if rest else None,
        Message("site.suite.more_gates", n=len(rest)),
    )


def gates_in_brief(
    report: Report, suite: SuiteReport, outcomes: Mapping[str, GateCounts] | None
) -> list[Mark]:
    """`outcomes` is None where they are not stored."""
    if outcomes is None:
        return []
    # The coverage also counts the cases that a filter left out.
    expected = {} if report.partial or not suite.has_run else suite.coverage.gates
    names = dict.fromkeys([*outcomes, *suite.unjudged_gates, *expected])
    failing, unjudged, holding = list[Name](), list[Name](), 0
    for name in names:
        counts = outcomes.get(name, GateCounts())
        if counts.failed:
            failing.append(Name(name))
        elif name in suite.unjudged_gates or counts.held < expected.get(name, 0):
            unjudged.append(Name(name))
        else:
            holding += 1
    said = (
        ("bad", failing, Message("site.gate.failing", n=len(failing), gates=some(failing, 3))),
        ("warn", unjudged, Message("site.gate.unjudged", n=len(unjudged), gates=some(unjudged, 3))),
        ("good", holding, Message("site.gate.holding", n=holding)),
    )
    return [Mark(tone, str(words)) for tone, found, words in said if found]


def stored_gates(suite: SuiteReport) -> Mapping[str, GateCounts] | None:
    """None for the summary of an older run, which has no outcomes."""
    return suite.gates if suite.gates or suite.unjudged_gates else None


def _gate(suite: SuiteReport, name: str, outcomes: Mapping[str, GateCounts] | None) -> Mark:
    counts = (outcomes or {}).get(name, GateCounts())
    ran = counts.held + counts.failed + suite.unjudged_gates.get(name, 0)
    cases = max(suite.coverage.gates.get(name, 0), ran)
    if not cases:
        return Mark("bad", str(Message("site.suite.uncovered")))
    if outcomes is None:
        return Mark("plain", str(Message("site.gate.not_stored")))
    if counts.failed:
        return Mark("bad", str(Message("site.gate.fails", failed=counts.failed, n=cases)))
    if counts.held == cases:
        return Mark("good", str(Message("site.gate.holds", n=cases)))
    return Mark("warn", str(Message("site.gate.not_judged", left=cases - counts.held, n=cases)))


def _if_required(is_required: bool) -> str:
    return str(Message("site.suite.required")) if is_required else ""


def _passing(group: Group) -> Cell:
    passed = group.counts.get("pass", 0)
    judged = sum(group.counts.get(status, 0) for status in JUDGED)
    return Cell(f"{passed}/{judged}", meter=meter(passed, judged))


def _groups(per: str, groups: Mapping[str, Group], suite: SuiteReport, marks: LimitMarks) -> Table:
    """A wide table scrolls, so the metrics that block come first."""
    present = dict.fromkeys(name for group in groups.values() for name in group.metrics)
    wanted = dict.fromkeys([*marks.troubled(per), suite.headline, *present])
    names = [name for name in wanted if name in present]

    def cell(key: str, name: str) -> Cell:
        metric = groups[key].metrics.get(name)
        if metric is None:
            return Cell()
        aside = interval(metric) if name == suite.headline else ""
        return Cell(figure(metric), aside, marks.of_group(per, key, name))

    rows = [
        [Cell(group_name(key)), _passing(group), *(cell(key, name) for name in names)]
        for key, group in groups.items()
    ]
    return Table([*headings(f"suite.{per}", "suite.passing"), *names], rows)


def _dimensions(suite: SuiteReport) -> Table:
    rows = [
        [
            Cell(name),
            Cell(show(each.weight, "number")),
            Cell(show(each.score, "score"), meter=meter(each.score, 100)),
        ]
        for name, each in suite.dimensions.items()
    ]
    return Table(headings("suite.dimension", "suite.weight", "suite.score"), rows)


def _scenarios(suite: SuiteReport) -> Table:
    required, held = suite.policy.requires.scenarios, suite.coverage.scenarios

    def passing(name: str) -> Cell:
        if not held.get(name):
            return Cell(marks=[Mark("bad", str(Message("site.suite.uncovered")))])
        return _passing(suite.scenarios[name]) if name in suite.scenarios else Cell()

    rows = [
        [Cell(name, _if_required(name in required)), Cell(str(held.get(name, 0))), passing(name)]
        for name in dict.fromkeys([*required, *held])
    ]
    return Table(headings("suite.scenario", "suite.cases_held", "suite.passing"), rows)


def _sizes(suite: SuiteReport) -> Iterator[list[Cell]]:
    requires, has = suite.policy.requires, suite.coverage
    sizes = [(str(Message("site.suite.whole")), requires.min_cases, has.cases)]
    sizes += [(name, n, has.categories.get(name, 0)) for name, n in requires.categories.items()]
    for name, needed, found in sizes:
        if needed:
            bound = Message("site.metric.bound.min", limit=needed)
            mark = limit_mark("met" if found >= needed else "missed", bound)
            yield [Cell(name), Cell(str(found)), Cell(marks=[mark])]
