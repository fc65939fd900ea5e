"""The view of a suite's page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from hardgate.messages import Figure, Message
from hardgate.model.report import SuiteReport
from hardgate.model.result import JUDGED
from hardgate.model.values import as_text, clip, to_json
from hardgate.report.limits import reasons_of
from hardgate.report.site import links
from hardgate.report.site.arms import ArmsLink
from hardgate.report.site.baseline_cases import SuiteCases
from hardgate.report.site.cases.card_list import CardList
from hardgate.report.site.markup import Mark, Tag
from hardgate.report.site.origins import Origins, agent_names
from hardgate.report.site.pages.breakdowns import Breakdown, breakdowns, gate_table, stored_gates
from hardgate.report.site.pages.classes import Classes, classes_of
from hardgate.report.site.pages.metrics import baseline_metrics
from hardgate.report.site.pages.misses import Misses, misses
from hardgate.report.site.pages.reasons import ReasonGroup, reason_groups
from hardgate.report.site.pages.skills import Skills, skills_of
from hardgate.report.site.pages.trends import Trends, trends
from hardgate.report.site.series import Series
from hardgate.report.site.spending import Paid, paid
from hardgate.report.site.stamps import Stamp, stamp
from hardgate.report.site.standing import Standing, standing_of
from hardgate.report.site.tables import Table

_SMALL_SAMPLE = 100


class Badge(NamedTuple):
    image: str
    page: str


class Fact(NamedTuple):
    name: Message
    values: Sequence[str]


class SuiteView(NamedTuple):
    suite: SuiteReport
    eyebrow: Message
    standing: Standing
    run: Stamp
    facts: Sequence[Fact]
    notices: Sequence[Mark]
    carried: Markup
    arms: ArmsLink | None
    skills: Skills | None
    paid: Paid | None
    reasons: Sequence[ReasonGroup]
    counts: Sequence[Tag]
    metrics: Table
    classes: Classes | None
    gates: Breakdown | None
    trends: Trends | None
    misses: Misses
    breakdowns: Sequence[Breakdown]
    small_sample: Message | None
    case_count: int
    cards: CardList
    badge: Badge
    summary: str


def suite_view(
    series: Series,
    cases: SuiteCases,
    origins: Origins,
    arms: ArmsLink | None,
    *,
    results_only: bool,
) -> SuiteView:
    report, suite = latest = series.latest
    cards, is_current = cases.card_list, suite.has_run and not series.removed
    compared = any(metric.baseline is not None for metric in suite.metrics.values())
    said = [reason for point in (series.idle, latest) if point for reason in reasons_of(*point)]
    open_reasons = [r for r in dict.fromkeys(said) if not (r.record or series.removed)]
    is_baseline = latest.is_mainline and is_current
    return SuiteView(
        suite=suite,
        eyebrow=Message("site.suite.baseline" if is_baseline else "site.suite.one"),
        standing=standing_of(series),
        run=stamp(report),
        facts=[fact for fact in _facts(series) if any(fact.values)],
        notices=list(_notices(series, results_only)),
        carried=origins.of_suite(suite),
        arms=arms,
        skills=skills_of(
            report,
            suite,
            cases.wrong_queries,
            cards.cards,
            is_change=False,
            results_only=results_only,
        ),
        paid=paid([suite]),
        reasons=reason_groups(open_reasons, cards.cards, (series.idle or latest).report.edits),
        counts=_counts(suite, cases),
        metrics=baseline_metrics(report, suite, with_baseline=compared and not latest.is_mainline),
        classes=classes_of(report, suite, compared=not latest.is_mainline),
        gates=gate_table(suite, cases.gates if cases.rows else stored_gates(suite)),
        trends=trends(series.trend),
        misses=misses(series, cases, results_only=results_only),
        breakdowns=list(breakdowns(report, suite)),
        small_sample=_small_sample(suite),
        case_count=sum(suite.counts.values()),
        cards=cards,
        badge=badge_of(suite.name),
        summary=links.summary(report.id),
    )


def badge_of(name: str) -> Badge:
    return Badge(links.badge(name), links.suite_page(name))


def _counts(suite: SuiteReport, cases: SuiteCases) -> list[Tag]:
    counts = dict(suite.counts)
    if cases.rows and (waiting := counts.get("skipped", 0) - cases.kinds["skipped"]) > 0:
        counts |= {"skipped": cases.kinds["skipped"], "pending": waiting}
    return [Tag(status, count) for status, count in counts.items() if count]


def _facts(series: Series) -> Iterator[Fact]:
    report, suite = series.latest
    settings = (*suite.conditions.items(), *report.vars.items())
    yield Fact(Message("site.suite.version"), [suite.version[:10]])
    yield Fact(Message("site.suite.label"), [series.latest.label or ""])
    yield Fact(Message("site_skills.agent"), agent_names(suite))
    pairs = [f"{name}={clip(as_text(value), 120)}" for name, value in settings]
    yield Fact(Message("site.suite.conditions"), pairs)
    yield Fact(Message("site.suite.judge"), [clip(to_json(suite.judge), 120)] * bool(suite.judge))
    yield Fact(Message("site.suite.platform"), [report.platform])


def _notices(series: Series, results_only: bool) -> Iterator[Mark]:
    report, suite = series.latest
    if series.removed:
        yield Mark("warn", str(Message("site.suite.removed")))
    elif not suite.has_run:
        yield Mark("info", str(Message("site.suite.never_ran")))
    elif series.is_behind:
        yield Mark("warn", str(Message("site.overview.behind")))
    elif not series.latest.is_mainline:
        yield Mark("info", str(Message("site.suite.no_mainline")))
    if series.unasked:
        yield Mark("info", str(Message("site.suite.unasked", n=series.unasked)))
    if report.partial:
        yield Mark("warn", str(Message("site.change.partial")))
    if results_only or suite.store == "status":
        yield Mark("info", str(Message(f"site.withheld.{'site' if results_only else 'suite'}")))


def _small_sample(suite: SuiteReport) -> Message | None:
    judged = sum(suite.counts.get(status, 0) for status in JUDGED)
    if not 0 < judged < _SMALL_SAMPLE:
        return None
    return Message("site.suite.small_sample", n=judged, step=Figure(f"{100 / judged:.3g}"))
