"""The view of `compare.html`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from hardgate.messages import Keyword, Message, Name
from hardgate.model.report import Metric, Report
from hardgate.model.values import Json, clip
from hardgate.report.metric_cells import figure
from hardgate.report.site import evidence, links
from hardgate.report.site.arm_tables import arm_figures
from hardgate.report.site.columns import STATUS_OF
from hardgate.report.site.compare.grids import (
    ABSENT,
    FILTERS,
    UNKNOWN,
    Entrant,
    Grid,
    cautions,
)
from hardgate.report.site.compare.partners import Partner, partners_of
from hardgate.report.site.compare.renames import Families
from hardgate.report.site.compare.runs import is_partial, label_of, settings, withheld
from hardgate.report.site.content import Content
from hardgate.report.site.markup import LOOKS, Tag
from hardgate.report.site.rendering import interval, render
from hardgate.report.site.stamps import Stamp, stamp
from hardgate.report.site.standing import standing_in
from hardgate.report.site.tables import Table
from hardgate.report.site.theme_project import Page

_MOST_UPRIGHT = 12
_MOST_UPRIGHT_ON_A_PHONE = 4
_MOST_ON_A_TABLET = 28


class Look(NamedTuple):
    tone: str
    sign: str
    text: str


class Figure(NamedTuple):
    metric: str
    shown: str
    interval: str


class Standing(NamedTuple):
    """One label's row of figures, and the head of its column."""

    label: str
    stamp: Stamp
    tags: Sequence[Tag]
    figures: Sequence[Figure]
    settings: Sequence[str]


class Choice(NamedTuple):
    value: str
    text: str
    cases: int


class GridView(NamedTuple):
    name: str
    slug: str
    arms: Table | None
    """The figures of a `matrix`, which has an arm to a column."""
    has_queries: bool
    metrics: Sequence[str]
    standings: Sequence[Standing]
    has_settings: bool
    cautions: Sequence[Message]
    notes: Sequence[str]
    filters: Sequence[Choice]
    """Empty where no run was kept with its cases."""
    legend: Sequence[Look]
    layout: str
    columns: int
    scrolls: str
    """When its cells need more room than there is: `always`, `on-a-phone`, or empty."""


class RunOption(NamedTuple):
    slug: str
    text: str
    partner: str


class CompareView(NamedTuple):
    grids: Sequence[GridView]
    has_several_grids: bool
    has_arms: bool
    has_labels: bool
    runs: Sequence[RunOption]
    first: str
    """The run that the picker starts on."""
    words: Json
    """For the scripts."""


def compare_page(content: Content, families: Families, found: Sequence[Grid]) -> Page:
    reports = [run.report for run in content.runs]
    partners = partners_of(reports, families)
    related = (run for run, partner in partners.items() if partner.is_related)
    first = next(iter((*related, *partners, *(report.id for report in reports))), "")
    grids = [_grid(grid, content) for grid in found]
    options = run_options(reports, partners)
    has_arms, has_labels = any(g.arms for g in grids), any(not g.arms for g in grids)
    view = CompareView(
        grids, len(grids) > 1, has_arms, has_labels, options, links.slug(first), _words()
    )
    html = render("compare.html", view=view)
    return Page("compare.html", "compare.html", str(Message("site.nav.compare")), html)


def run_options(reports: Sequence[Report], partners: Mapping[str, Partner]) -> list[RunOption]:
    """Runs that would read alike are told apart by when they ran, and then by their ids."""
    options = [_option(report, partners.get(report.id)) for report in reports]
    for addition in (_run_time, attrgetter("id")):
        counts = Counter(option.text for option in options)
        options = [
            one._replace(text=f"{one.text} · {addition(report)}") if counts[one.text] > 1 else one
            for one, report in zip(options, reports, strict=True)
        ]
    return options


def _run_time(report: Report) -> str:
    return str(Message("site.run.ran", time=Keyword(stamp(report).ran_at)))


def _option(report: Report, partner: Partner | None) -> RunOption:
    own = stamp(report)
    labels = dict.fromkeys(label_of(report, suite) for suite in report.suites)
    parts = (
        clip(", ".join(label for label in labels if label and label != own.title), 60),
        Tag("partial").text if is_partial(report) else "",
        Tag("carried").text if any(suite.carried for suite in report.suites) else "",
        clip(own.title, 70),
        own.commit + "*" * own.dirty,
        own.day,
        Tag("blocked").text if report.verdict == "block" else "",
    )
    other = links.slug(partner.report.id) if partner else ""
    return RunOption(links.slug(report.id), " · ".join(filter(None, parts)), other)


def _grid(grid: Grid, content: Content) -> GridView:
    entrants, rows = grid.entrants, grid.rows
    headlines = [e.suite.headline for e in entrants if e.suite.headline in e.suite.metrics]
    metrics = list(
        dict.fromkeys((*headlines, *(n for e in entrants for n in e.suite.listed_metrics)))
    )
    standings = [_standing(entrant, metrics) for entrant in entrants]
    counts = Counter(name for row in rows for name in row.filters)
    used = set("".join(row.letters for row in rows))
    titles = {"all_fail": "all_kept_fail"} if UNKNOWN in used else {}
    filters = [Choice("", str(Message("site_compare.filter.all")), len(rows))] + [
        Choice(name, str(Message(f"site_compare.filter.{titles.get(name, name)}")), counts[name])
        for name in FILTERS
        if counts[name] or name == "disagree"
    ]
    notes = dict.fromkeys(withheld(entrant.run, entrant.suite) for entrant in entrants)
    if bare := [entrant.label for entrant in entrants if not entrant.run.has_cases]:
        notes[str(Message("site_compare.summaries_only", labels=bare))] = None
    arms = [content.series[entrant.suite.name] for entrant in entrants if entrant.is_arm]
    if arms and {"tokens", "cost"} & set(metrics):
        notes[str(Message("site_skills.paid.not_the_metrics"))] = None
    legend = [look for letter, look in _cell_looks().items() if letter in used]
    if any(row.trials for row in rows):
        legend.append(Look("plain", "2/3", str(Message("site_compare.trials_key"))))
    if any(row.carried for row in rows):
        legend.append(_looks()["carried"])
    layout = "crowded" if len(entrants) > _MOST_UPRIGHT_ON_A_PHONE else ""
    scrolls = "on-a-phone" if len(entrants) > _MOST_UPRIGHT else ""
    return GridView(
        str(Message("site_skills.arms.of", suite=Name(grid.name))) if arms else grid.name,
        grid.slug,
        arm_figures(arms) if arms else None,
        any(row.query for row in rows),
        metrics,
        standings,
        any(standing.settings for standing in standings),
        list(cautions(grid)),
        list(filter(None, notes)),
        filters if rows else (),
        legend,
        "crowded packed" if len(entrants) > _MOST_UPRIGHT else layout,
        len(entrants),
        "always" if len(entrants) > _MOST_ON_A_TABLET else scrolls,
    )


def _standing(entrant: Entrant, metrics: Sequence[str]) -> Standing:
    report, suite = entrant.run.report, entrant.suite
    tags = [standing_in(report, suite).tag]
    if is_partial(report):
        # The cases that it left out may fail.
        tags = [*(tag for tag in tags if tag.name != "passed"), Tag("partial")]
    if suite.carried:
        tags.append(Tag("carried", suite.carried_count))
    return Standing(
        entrant.label,
        stamp(report),
        tags,
        [_figure(name, suite.metrics) for name in metrics],
        [f"{s.title}={s.value}" for s in settings(report, suite) if s.is_users],
    )


def _figure(name: str, metrics: Mapping[str, Metric]) -> Figure:
    metric = metrics.get(name)
    return Figure(name, figure(metric), interval(metric)) if metric else Figure(name, "–", "")


def _looks() -> dict[str, Look]:
    """A cell has no words, so the two kinds of unjudged case cannot share a sign."""
    looks = {name: Look(*look, Tag(name).text) for name, look in LOOKS.items()}
    return looks | {"pending": looks["pending"]._replace(sign="…")}


def _cell_looks() -> dict[str, Look]:
    looks = _looks()
    return {
        **{letter: looks[status] for letter, status in STATUS_OF.items()},
        ABSENT: Look("gap", "", str(Message("site_compare.script.not_run"))),
        UNKNOWN: Look("gap", "∅", str(Message("site_compare.not_kept"))),
    }


def _words() -> Json:
    def say(name: str, *blanks: str) -> str:
        """The script fills each blank."""
        return str(Message(f"site_compare.script.{name}", **{b: f"{{{b}}}" for b in blanks}))

    plain = """before after metric input failed changed_elsewhere left_out empty not_run
        not_comparable what_labels_compare not_set no_change nothing_shared same_run choose no_match
        same_output dirty other_demand renamed no_partner no_such_grid no_shared_change other_cases
        blank trials_changed in_folder link""".split()  # noqa: SIM905
    blanks = {
        "gone": ("run",),
        "only_in": ("run",),
        "ran_none": ("run",),
        "summary_only": ("run",),
        "only_passes": ("run",),
        "differences_from": ("run",),
        "not_in_partial": ("n",),
        "not_asked": ("n",),
        "unchanged": ("n",),
        "was": ("name",),
        "called": ("name",),
        "unshown": ("parts",),
        "card": ("run",),
        "trials": ("passes", "n"),
        "carried": ("commit",),
    }
    return {
        **{name: say(name) for name in plain},
        **{name: say(name, *own) for name, own in blanks.items()},
        "partial": str(Message("site_compare.partial")),
        "more": str(Message("site_compare.more")),
        "comma": str(Message("common.separator.comma")),
        "copied": str(Message("site_list.copied")),
        "not_copied": str(Message("site_list.not_copied")),
        "subjects": {
            name: str(Message(f"site_compare.subject.{name}"))
            for name in (
                "output",
                "turns",
                "artifact",
                "error",
                "exit_code",
                "stderr",
                *evidence.ONLY_ON_CARDS,
            )
        },
        "tags": _looks(),
        "cells": _cell_looks(),
        "statuses": STATUS_OF,
        "places": {"leftOut": evidence.LEFT_OUT, "aFile": evidence.PLACES_A_FILE},
    }
