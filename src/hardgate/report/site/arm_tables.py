"""The arms of a `matrix` side by side, and the cases in which they disagree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hardgate.messages import Message
from hardgate.model.report import Metric, SuiteReport
from hardgate.model.values import clip
from hardgate.report.metric_cells import figure
from hardgate.report.site import links
from hardgate.report.site.arms import arm_label, by_matrix
from hardgate.report.site.columns import STATUS_OF, letters
from hardgate.report.site.markup import Mark, Tag
from hardgate.report.site.origins import agent_names, carried_share
from hardgate.report.site.rendering import interval
from hardgate.report.site.run_index import IndexedRun
from hardgate.report.site.series import Series
from hardgate.report.site.spending import cost
from hardgate.report.site.stamps import Stamp, stamp
from hardgate.report.site.standing import Standing, standing_in, standing_of
from hardgate.report.site.tables import Cell, Table

_MOST_DISAGREEMENTS = 20


class Arms(NamedTuple):
    name: str
    figures: Table
    """An arm to a column."""
    disagreements: Table | None
    remark: Message | None


def arms_in(run: IndexedRun) -> Iterator[Arms]:
    for name, arms in by_matrix(run.report.suites).items():
        figures = _figures(arms, [standing_in(run.report, arm) for arm in arms])
        found = _disagreements(run, arms)
        cases = Table(
            [Message("site_case.one"), *figures.headings[1:]], found[:_MOST_DISAGREEMENTS]
        )
        remark = None
        if rest := found[_MOST_DISAGREEMENTS:]:
            remark = Message("site_skills.arms.more", n=len(rest))
        elif not found and _share_a_verdict(run, arms):
            remark = Message("site_skills.arms.agree")
        yield Arms(name, figures, cases if found else None, remark)


def _share_a_verdict(run: IndexedRun, arms: Sequence[SuiteReport]) -> bool:
    """Cases that were skipped or not judged show no agreement."""
    judged = Counter(
        case
        for arm in arms
        if (column := run.columns.get(arm.name))
        for case, letter in zip(column.ids, letters(column), strict=True)
        if STATUS_OF[letter] in ("pass", "fail")
    )
    return any(n > 1 for n in judged.values())


def arm_figures(arms: Sequence[Series]) -> Table:
    """Each as its own page has it, for a page at the site's root."""
    suites, runs = [arm.latest.suite for arm in arms], [stamp(arm.latest.report) for arm in arms]
    pages = (Cell(suite.name, address=links.suite_page(suite.name)) for suite in suites)
    commits = (Cell(run.day, _commit(run), address=run.address) for run in runs)
    table = _figures(suites, [standing_of(arm) for arm in arms])
    about = [[_name("site.suite.one"), *pages], [_name("site.run.commit"), *commits]]
    return table._replace(rows=[*about, *table.rows])


def _commit(run: Stamp) -> str:
    return f"{run.commit} {Message('site.suite.dirty')}" if run.dirty else run.commit


def _figures(arms: Sequence[SuiteReport], standings: Sequence[Standing]) -> Table:
    def verdict(arm: SuiteReport, standing: Standing) -> Cell:
        carried = [Mark("plain", str(carried_share(arm)))] if arm.carried else []
        return Cell(marks=[_mark(standing.tag), *standing.reasons, *carried])

    def measured(metric: Metric | None) -> Cell:
        return Cell(figure(metric), interval(metric), is_strong=True) if metric else Cell()

    rows = [[_name("site_compare.verdict"), *map(verdict, arms, standings)]]
    if any(arm.agents for arm in arms):
        rows.append([_name("site_skills.agent"), *(Cell(" · ".join(agent_names(a))) for a in arms)])
    for name in dict.fromkeys(name for arm in arms for name in arm.listed_metrics):
        rows.append([Cell(name), *(measured(arm.metrics.get(name)) for arm in arms)])
    spent = [arm.spent for arm in arms]
    if any(spent):
        cells = (cost(one.target) if one else Cell() for one in spent)
        rows.append([_name("site_skills.paid.to_target"), *cells])
    if any(arm.judge for arm in arms):
        cells = (cost(one.judge) if one else Cell() for one in spent)
        rows.append([_name("site_skills.paid.to_judge"), *cells])
    return Table([Message("site_skills.arms.one"), *map(arm_label, arms)], rows)


def _name(message_id: str) -> Cell:
    return Cell(str(Message(message_id)))


def _disagreements(run: IndexedRun, arms: Sequence[SuiteReport]) -> list[list[Cell]]:
    fared: defaultdict[str, dict[str, str]] = defaultdict(dict)
    queries: dict[str, str] = {}
    for arm in arms:
        if column := run.columns.get(arm.name):
            queries |= zip(column.ids, column.queries, strict=False)
            for case, letter in zip(column.ids, letters(column), strict=True):
                fared[case][arm.name] = letter
    split = {case: own for case, own in fared.items() if len(set(own.values())) > 1}
    carded = {(card.suite, card.id): card.anchor for card in run.cards}

    def row(case: str, own: dict[str, str]) -> list[Cell]:
        # A card of an arm that does not pass says the most.
        ordered = sorted(own, key=lambda arm: own[arm] == "p")
        anchor = next((carded[arm, case] for arm in ordered if (arm, case) in carded), "")
        query = queries.get(case, "")
        head = Cell(query or clip(case, 120), query and case, address=anchor and f"#{anchor}")
        tags = (Tag(STATUS_OF[own[arm.name]]) if arm.name in own else None for arm in arms)
        return [head, *(Cell(marks=[_mark(tag)]) if tag else Cell() for tag in tags)]

    return [row(case, own) for case, own in split.items()]


def _mark(tag: Tag) -> Mark:
    return Mark(tag.tone, f"{tag.sign} {tag.text}")
