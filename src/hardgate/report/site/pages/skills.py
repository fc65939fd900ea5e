"""A suite's skills, one to a row, and the queries that fired wrongly."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from hardgate.decision.figures import show
from hardgate.messages import Message
from hardgate.model.report import Group, Metric, Report, SuiteReport
from hardgate.model.result import JUDGED
from hardgate.model.skills import LAYERS
from hardgate.report.metric_cells import NOT_MEASURED, figure
from hardgate.report.site import links
from hardgate.report.site.cases.card_list import Card
from hardgate.report.site.cases.queries import WrongQuery
from hardgate.report.site.markup import Mark, Tag
from hardgate.report.site.pages.limit_marks import LimitMarks
from hardgate.report.site.rendering import interval
from hardgate.report.site.tables import Cell, Table
from hardgate.report.skill_tables import has_only_skills

_METRICS = {"trigger_precision": "trigger", "trigger_recall": "trigger", "lift": "task"}
"""Each with its layer."""
_QUERIES_IN_VIEW = 10


class QueryRow(NamedTuple):
    query: WrongQuery
    address: str
    """Empty where no card shows this very result."""
    outcome: Tag
    tags: Sequence[Tag]


class Skills(NamedTuple):
    table: Table | None
    """None where every skill is in `carried`."""
    carried: Table | None
    """On a change's page, the sound skills of which nothing was run."""
    carried_count: int
    has_lift: bool
    wrong_count: int
    wrong: Sequence[QueryRow]
    folded: Sequence[QueryRow]
    folded_count: int
    unlisted: Message | None
    withheld: Message | None


def skills_of(
    report: Report,
    suite: SuiteReport,
    wrong: Sequence[WrongQuery],
    cards: Sequence[Card],
    *,
    is_change: bool,
    results_only: bool,
) -> Skills | None:
    """`wrong` may be only the first of them."""
    if not suite.skills:
        return None
    cards = [card for card in cards if card.suite == suite.name]
    rows = _Rows(report, suite, {card.category for card in cards}, is_change=is_change)
    ordered = sorted(suite.skills, key=rows.is_sound)
    idle = [name for name in ordered if is_change and rows.is_sound(name) and rows.is_idle(name)]
    shown = [rows.of_skill(name) for name in ordered if name not in idle]
    total = [rows.of_all()] if has_only_skills(suite) and len(ordered) > 1 else []
    anchors = {card.anchor for card in cards}
    queries = [_query_row(suite, query, anchors, is_change=is_change) for query in wrong]
    count = max(len(wrong), _wrong_count(suite))
    return Skills(
        rows.table(shown + total),
        rows.table([rows.of_skill(name) for name in idle]),
        len(idle),
        "lift" in rows.metrics,
        count,
        queries[:_QUERIES_IN_VIEW],
        queries[_QUERIES_IN_VIEW:],
        len(queries[_QUERIES_IN_VIEW:]),
        Message("site_skills.wrong.unlisted", n=count - len(wrong)) if count > len(wrong) else None,
        _withheld(suite, results_only=results_only),
    )


class _Rows:
    def __init__(
        self, report: Report, suite: SuiteReport, listed: Collection[str], *, is_change: bool
    ) -> None:
        self._suite, self._listed, self._is_change = suite, listed, is_change
        self._marks = LimitMarks(report, suite)
        groups = [group for skill in suite.skills.values() for group in skill.layers.values()]
        self._layers = [x for x in LAYERS if any(x in s.layers for s in suite.skills.values())]
        self.metrics = [name for name in _METRICS if any(name in g.metrics for g in groups)]

    def table(self, rows: Sequence[Sequence[Cell]]) -> Table | None:
        names = ("skill", *self._layers, *self.metrics)
        return Table([Message(f"site_skills.column.{x}") for x in names], rows) if rows else None

    def is_sound(self, name: str) -> bool:
        layers = self._suite.skills[name].layers.values()
        is_passing = all(group.counts.get("pass", 0) == _size(group) for group in layers)
        lifts = (group.metrics.get("lift", NOT_MEASURED).value or 0 for group in layers)
        return is_passing and min(lifts, default=0) >= 0 and not self._missed("category", name)

    def is_idle(self, name: str) -> bool:
        return self._suite.skills[name].carried == self._cases(name)

    def of_skill(self, name: str) -> list[Cell]:
        skill, is_alone = self._suite.skills[name], len(self._suite.skills) == 1
        wanted = {"suite": self._suite.name} if self._is_change else {}
        address = f"?{urlencode(wanted | {'category': name}, errors='replace')}#cases"
        head = Cell(
            name,
            _carried(skill.carried, self._cases(name)),
            self._missed("category", name),
            address=address if name in self._listed else "",
        )
        metrics = {
            metric: found
            for group in skill.layers.values()
            for metric, found in group.metrics.items()
        }
        is_all = is_alone and has_only_skills(self._suite)
        return [head, *self._cells(skill.layers, metrics, is_all=is_all)]

    def of_all(self) -> list[Cell]:
        suite = self._suite
        carried = _carried(suite.carried_count, sum(suite.counts.values()))
        head = Cell(str(Message("site_skills.all")), carried, is_strong=True)
        return [head, *self._cells(suite.layers, suite.metrics, is_all=True)]

    def _cells(
        self, layers: Mapping[str, Group], metrics: Mapping[str, Metric], *, is_all: bool
    ) -> Iterator[Cell]:
        for layer in self._layers:
            cell = self._passing(layers[layer]) if layer in layers else Cell()
            yield cell._replace(marks=[*cell.marks, *self._missed("layer", layer) * is_all])
        for name in self.metrics:
            metric = metrics.get(name, NOT_MEASURED)
            if name not in metrics:
                yield Cell()
            elif name == "lift":
                control = metrics.get("control_pass_rate", NOT_MEASURED)
                yield self._lift(metric, control)
            else:
                yield Cell(figure(metric), marks=self._was(metric))

    def _passing(self, group: Group) -> Cell:
        passed, failed = group.counts.get("pass", 0), group.counts.get("fail", 0)
        judged = sum(group.counts.get(status, 0) for status in JUDGED)
        tone, sign = ("bad", "✕") if failed else ("good", "✓")
        marks = []
        if unjudged := _size(group) - passed - failed:
            tone, sign = (tone, sign) if failed else ("warn", "?")
            marks.append(Mark("warn", str(Message("site_skills.unjudged", n=unjudged))))
        marks += self._was(group.metrics.get("pass_rate", NOT_MEASURED))
        return Cell(marks=[Mark(tone, f"{sign} {passed}/{judged}"), *marks])

    def _lift(self, lift: Metric, control: Metric) -> Cell:
        marks = self._was(lift)
        if control.value is not None:
            said = Message("site_skills.control_passes", rate=figure(control))
            marks.insert(0, Mark("plain", str(said)))
        if lift.value is not None and lift.value < 0:
            marks.insert(0, Mark("warn", str(Message("site_skills.harms"))))
        aside = lift.interval and str(Message("site_skills.range", range=interval(lift)))
        return Cell(figure(lift), aside or "", marks, is_strong=True)

    def _was(self, metric: Metric) -> list[Mark]:
        if not self._is_change or metric.baseline in (None, metric.value):
            return []
        was = show(metric.baseline, metric.unit, metric.value)
        return [Mark("plain", str(Message("site_skills.was", value=was)))]

    def _missed(self, per: str, name: str) -> list[Mark]:
        """The limits on each category or layer that this one did not simply meet."""
        group = (self._suite.categories if per == "category" else self._suite.layers).get(name)
        return [
            Mark(mark.tone, f"{metric} {figure(group.metrics[metric])} {mark.text}")
            for metric in self._marks.troubled(per)
            if group and metric in group.metrics
            for mark in self._marks.of_group(per, name, metric)
            if mark.tone in ("bad", "warn")
        ]

    def _cases(self, name: str) -> int:
        return sum(map(_size, self._suite.skills[name].layers.values()))


def _size(group: Group) -> int:
    return sum(group.counts.values())


def _carried(count: int, of: int) -> str:
    return str(Message("site_skills.carried.of", n=count, of=of)) if count else ""


def _wrong_count(suite: SuiteReport) -> int:
    """From the summary, which a run has even without its cases."""
    count = 0
    for skill in suite.skills.values():
        metrics = skill.layers["trigger"].metrics if "trigger" in skill.layers else {}
        for name in ("trigger_precision", "trigger_recall"):
            metric = metrics.get(name, NOT_MEASURED)
            if metric.value is not None:
                count += round(metric.cases * (1 - metric.value))
    return count


def _query_row(
    suite: SuiteReport, query: WrongQuery, anchors: Collection[str], *, is_change: bool
) -> QueryRow:
    anchor = links.case_anchor(suite.name, query.id)
    tags = [Tag("regressed")] * (is_change and query.is_new) + [Tag("carried")] * query.is_carried
    return QueryRow(query, f"#{anchor}" if anchor in anchors else "", Tag(query.outcome), tags)


def _withheld(suite: SuiteReport, *, results_only: bool) -> Message | None:
    if results_only:
        return Message("site_skills.withheld.site")
    return Message("site_skills.withheld.suite") if suite.store == "status" else None
