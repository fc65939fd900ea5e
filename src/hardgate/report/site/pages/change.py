"""The view of a run's page."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from hardgate.decision.figures import difference
from hardgate.messages import Message, Name
from hardgate.model.report import Report, SuiteReport
from hardgate.report.confusion import has_moved
from hardgate.report.site import links
from hardgate.report.site.arm_tables import Arms, arms_in
from hardgate.report.site.cases.card_list import CardList
from hardgate.report.site.kinds import KINDS, TASK_KINDS
from hardgate.report.site.markup import Mark, Tag, outside, prose, text_of
from hardgate.report.site.origins import Origins, agent_names
from hardgate.report.site.pages.breakdowns import gates_in_brief, stored_gates
from hardgate.report.site.pages.classes import Classes, classes_of
from hardgate.report.site.pages.metrics import change_metrics
from hardgate.report.site.pages.reasons import (
    EditItem,
    Edits,
    ReasonGroup,
    edit_items,
    edits_of,
    reason_groups,
)
from hardgate.report.site.pages.skills import Skills, skills_of
from hardgate.report.site.run_index import IndexedRun
from hardgate.report.site.spending import Paid, paid
from hardgate.report.site.stamps import Stamp, stamp
from hardgate.report.site.standing import Standing, standing_in
from hardgate.report.site.tables import Table

_MOST_NOTES, _MOST_HIDING = 20, 50


class Count(NamedTuple):
    tag: Tag
    address: str
    """Of what it counts. Empty where the page does not list that."""


class Verdict(NamedTuple):
    tag: Tag
    tone: str
    sentences: Sequence[Message]
    counts: Sequence[Count]
    overlap: Message | None
    """Where a case counts under several kinds."""


class SuiteFigures(NamedTuple):
    name: str
    address: str
    standing: Standing
    about: str
    gates: Sequence[Mark]
    table: Table | None
    """None where it ran no case."""
    asides: Sequence[Message]
    classes: Classes | None


class ChangeView(NamedTuple):
    report: Report
    run: Stamp
    eyebrow: str
    head_commit: str
    baseline_commit: str
    baseline_chosen_as: str
    outside_links: Sequence[Markup]
    verdict: Verdict
    reasons: Sequence[ReasonGroup]
    let_through: Sequence[EditItem]
    """The edits that hide a failure, and yet need no record."""
    accepted: Sequence[ReasonGroup]
    advisories: Sequence[ReasonGroup]
    notes: Sequence[Markup]
    carried: Sequence[tuple[str, Markup]]
    """For each suite that has such results."""
    is_withheld: bool
    skills: Sequence[tuple[str, Skills]]
    """By suite."""
    arms: Sequence[Arms]
    paid: Paid | None
    moved: Sequence[SuiteFigures]
    still: Sequence[SuiteFigures]
    still_count: int
    cards_title: Message
    cards: CardList
    no_cards: Message
    edits: Edits
    slug: str
    summary: str


def change_view(run: IndexedRun, suite_pages: Collection[str], origins: Origins) -> ChangeView:
    report, origin, baseline = run.report, run.report.origin, run.report.baseline
    # `carried` says the same, with links.
    notes = (note for note in report.notes if note.id != "carrying.carried")
    figures = [(suite, _figures(report, suite, suite_pages)) for suite in report.suites]
    figures.sort(key=lambda pair: (pair[0].verdict != "block", not pair[0].advisories))
    moved = [shown for suite, shown in figures if shown.standing.reasons or _has_moved(suite)]
    still = [shown for _, shown in figures if shown not in moved] if moved else []
    kind = Message("site.change.one" if baseline else "site.suite.run")
    eyebrow = [str(kind), origin.pull_request and f"#{origin.pull_request}", report.label]
    addresses = {"site.change.request": origin.request, "site.change.ci_run": origin.run_url}
    hiding = [edit for edit in report.edits if edit.hides_failure and not edit.blocks]
    return ChangeView(
        report=report,
        run=stamp(report),
        eyebrow=" · ".join(str(part) for part in eyebrow if part),
        head_commit=(origin.head_commit or "")[:7],
        baseline_commit=(baseline.commit or "")[:7] if baseline else "",
        baseline_chosen_as=text_of(baseline.chosen_as) if baseline else "",
        outside_links=[outside(to, str(Message(name))) for name, to in addresses.items() if to],
        verdict=_verdict(run, is_hiding=bool(hiding)),
        reasons=reason_groups(report.reasons, run.cards, report.edits),
        let_through=edit_items(report, hiding[:_MOST_HIDING]),
        accepted=reason_groups(report.accepted, run.cards, report.edits),
        advisories=reason_groups([r for s in report.suites for r in s.advisories], run.cards),
        notes=list(filter(None, map(prose, notes)))[:_MOST_NOTES],
        carried=[(suite.name, origins.of_suite(suite)) for suite in report.suites if suite.carried],
        is_withheld=run.results_only,
        skills=list(_skills(run, [suite for suite, _ in figures])),
        arms=list(arms_in(run)),
        paid=paid(report.suites),
        moved=moved or [shown for _, shown in figures],
        still=still,
        still_count=len(still),
        cards_title=_cards_title(run),
        cards=run.card_list,
        no_cards=_no_cards(run),
        edits=edits_of(report),
        slug=links.slug(report.id),
        summary=links.summary(report.id),
    )


def _skills(run: IndexedRun, suites: Sequence[SuiteReport]) -> Iterator[tuple[str, Skills]]:
    for suite in suites:
        wrong = run.wrong_queries.get(suite.name, ())
        found = skills_of(
            run.report, suite, wrong, run.cards, is_change=True, results_only=run.results_only
        )
        if found:
            yield suite.name, found


def _cards_title(run: IndexedRun) -> Message:
    name = "changed_cases" if run.report.baseline else "failing_cases"
    has_tasks = any(kind in run.kinds for kind in TASK_KINDS)
    return Message(f"site_skills.{name}" if has_tasks else f"site.change.{name}")


def _verdict(run: IndexedRun, *, is_hiding: bool) -> Verdict:
    report = run.report
    is_advised = any(suite.advisories for suite in report.suites)
    is_idle = not any(suite.has_run for suite in report.suites)
    if report.verdict == "block":
        first = Message("site.change.blocked", n=len(report.reasons))
    elif report.partial:
        first = Message("site.change.partial_pass")
    else:
        first = Message("site.change.pass" if report.baseline else "site.change.pass_alone")
    caveats = {
        "site.change.partial": report.partial,
        "site.change.idle": is_idle,
        "site.change.advised": is_advised,
        "site.change.hiding": is_hiding,
    }
    said = [Message(name) for name, applies in caveats.items() if applies]
    tag = Tag("blocked" if report.verdict == "block" else "passed")
    tone = "warn" if said and report.verdict == "pass" else tag.tone
    overlaps = sum(run.kinds.values()) > run.listed > 1
    overlap = Message("site.change.overlap", n=run.listed) if overlaps else None
    return Verdict(tag, tone, [first, *said], list(_counts(run)), overlap)


def _counts(run: IndexedRun) -> Iterator[Count]:
    report, kinds = run.report, run.kinds_in_brief
    listed = {kind for card in run.cards for kind in card.kinds}
    for kind in KINDS:
        if kinds.get(kind) and kind not in TASK_KINDS:
            yield Count(Tag(kind, kinds[kind]), f"?kind={kind}#cases" if kind in listed else "")
    if hiding := sum(bool(edit.hides_failure) for edit in report.edits):
        yield Count(Tag("hides", hiding), "#edits")
    if carried := sum(suite.carried_count for suite in report.suites):
        yield Count(Tag("carried", carried), "#carried")
    if report.accepted:
        yield Count(Tag("accepted", len(report.accepted)), "#accepted")


def _figures(report: Report, suite: SuiteReport, suite_pages: Collection[str]) -> SuiteFigures:
    about = [Message("site.overview.cases", n=sum(suite.counts.values()))]
    if suite.known_misses:
        about.append(Message("site.overview.known_misses", n=suite.known_misses))
    if suite.baseline and suite.baseline.state in ("new", "unavailable"):
        is_new = suite.baseline.state == "new"
        about.append(Message(f"site.change.{'new_suite' if is_new else 'baseline_unavailable'}"))
    return SuiteFigures(
        suite.name,
        links.suite_page(suite.name) if suite.name in suite_pages else "",
        standing_in(report, suite),
        " · ".join(filter(None, [*map(str, about), *agent_names(suite)])),
        gates_in_brief(report, suite, stored_gates(suite)),
        change_metrics(report, suite) if suite.has_run else None,
        list(_asides(suite)),
        classes_of(report, suite, compared=True),
    )


def _asides(suite: SuiteReport) -> Iterator[Message]:
    headline = suite.metrics.get(suite.headline)
    if not (headline and headline.difference):
        return
    if suite.baseline and suite.baseline.version not in (None, suite.version):
        yield Message("site.change.suite_edited")
    if headline.difference.detectable and suite.policy.noisy:
        size = difference(headline.difference.detectable, headline.unit, signed=False)
        yield Message("site.change.detectable", metric=Name(suite.headline), size=size)


def _has_moved(suite: SuiteReport) -> bool:
    if suite.classes and has_moved(suite.classes):
        return True
    return any(metric.value != metric.baseline for metric in suite.metrics.values())


def _no_cards(run: IndexedRun) -> Message:
    if not run.has_cases:
        return Message("site.suite.no_cases")
    if run.listed:
        return Message("site.change.left_out", n=run.listed)
    return Message(f"site.change.{'no_case_changed' if run.report.baseline else 'none_listed'}")
