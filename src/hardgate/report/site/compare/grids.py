"""A suite's labelled runs or its arms, side by side: their figures, and a grid of cases."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hardgate.messages import Message
from hardgate.model.report import SuiteReport
from hardgate.report.site import links
from hardgate.report.site.arms import arm_label, arms_slug, current_arms
from hardgate.report.site.columns import Column, letters
from hardgate.report.site.compare.runs import is_partial, label_of, settings
from hardgate.report.site.content import Content
from hardgate.report.site.lineage import Lineage, is_proposal, run_order
from hardgate.report.site.run_index import IndexedRun
from hardgate.store.renames import paired

ABSENT, UNKNOWN = "-", "?"
"""The letters for a case that a run lacks, and for any case of a run that was kept without them."""
FILTERS = ("disagree", "all_fail", "lacking")


class Entrant(NamedTuple):
    """One label's run of one suite, or one arm's."""

    run: IndexedRun
    suite: SuiteReport
    is_arm: bool = False

    @property
    def label(self) -> str:
        return arm_label(self.suite) if self.is_arm else label_of(self.run.report, self.suite)

    @property
    def column(self) -> Column | None:
        return self.run.columns.get(self.suite.name)


class Row(NamedTuple):
    id: str
    letters: str
    """One for each entrant."""
    filters: Sequence[str]
    """Those of `FILTERS` that show it."""
    is_edited: bool
    """The entrants ran different versions of it."""
    other_ids: Mapping[int, str]
    """By entrant, where it had another name."""
    trials: Mapping[int, tuple[int, int]]
    """By entrant, as in its `Column`."""
    query: str
    """Names a skill's trigger case."""
    carried: Mapping[int, str]
    """By entrant, the commit that its result was carried over from."""


class _Cell(NamedTuple):
    id: str
    letter: str
    digest: str
    trials: tuple[int, int] | None
    query: str
    carried: str


class Grid(NamedTuple):
    name: str
    entrants: Sequence[Entrant]
    """In the order of their labels."""
    rows: Sequence[Row]

    @property
    def is_of_arms(self) -> bool:
        return self.entrants[0].is_arm

    @property
    def slug(self) -> str:
        return arms_slug(self.name) if self.is_of_arms else links.slug(self.name)


def grids_of(content: Content) -> list[Grid]:
    return [*_of_arms(content), *_of_labels(content)]


def _of_arms(content: Content) -> Iterator[Grid]:
    """One for each `matrix`, with the run of each arm that its own page shows."""
    runs = {run.report.id: run for run in content.runs}
    for name, arms in current_arms(content.series).items():
        entrants = [
            Entrant(runs[content.series[arm.name].latest.report.id], arm, True) for arm in arms
        ]
        rows = _rows(name, entrants, content.runs)
        if _is_one_commit(entrants):
            # A case that reads an arm's var differs between arms, though nobody edited it.
            rows = [row._replace(is_edited=False) for row in rows]
        yield Grid(name, entrants, rows)


def _is_one_commit(entrants: Sequence[Entrant]) -> bool:
    reports = [entrant.run.report for entrant in entrants]
    return len({(not r.candidate.dirty and r.candidate.commit) or r.id for r in reports}) == 1


def _of_labels(content: Content) -> list[Grid]:
    """One for each suite that ran under two labels or more."""
    labelled = [
        entrant
        for run in content.runs
        for suite in run.report.suites
        if (entrant := Entrant(run, suite)).label and suite.has_run
    ]
    if not labelled:
        return []
    lineage = Lineage(run.report for run in content.runs)
    by_suite: defaultdict[object, dict[str, Entrant]] = defaultdict(dict)
    # The sort is stable, so of two that are alike the newer stands.
    for entrant in sorted(labelled, key=_doubts):
        identity = lineage.suite_identity(entrant.suite.name, entrant.run.report)
        by_suite[identity].setdefault(entrant.label, entrant)
    grids = []
    for name, series in content.series.items():
        latest = series.latest
        own = by_suite[lineage.suite_identity(latest.suite.name, latest.report)]
        if len(own) > 1:
            entrants = [own[label] for label in sorted(own)]
            grids.append(Grid(name, entrants, _rows(name, entrants, content.runs)))
    return grids


def _rows(suite: str, entrants: Sequence[Entrant], runs: Sequence[IndexedRun]) -> list[Row]:
    """Disagreements first. A case goes by its name in the newest run that has it."""
    names = {suite, *(entrant.suite.name for entrant in entrants)}
    renames = [some for run in runs if (some := _renames_within(run, names))]
    found: dict[str, dict[int, _Cell]] = {}
    newest_first = sorted(enumerate(entrants), key=lambda e: run_order(e[1].run.report))[::-1]
    own = _renames_within(newest_first[0][1].run, names)
    for number, entrant in newest_first:
        if column := entrant.column:
            pairs = paired(dict.fromkeys(column.ids), found, own, renames, is_baseline=False)
            row_of = {old: new for new, old in pairs.items()}
            for at, case in enumerate(
                zip(column.ids, letters(column), column.digests, strict=True)
            ):
                query, carried = (xs[at] if xs else "" for xs in (column.queries, column.carried))
                cell = _Cell(*case, column.trials.get(at), query, carried)
                found.setdefault(row_of.get(cell.id, cell.id), {})[number] = cell
    missing = [ABSENT if entrant.run.has_cases else UNKNOWN for entrant in entrants]
    rows = [_row(name, cases, missing) for name, cases in found.items()]
    return sorted(rows, key=lambda row: "disagree" not in row.filters)


def cautions(grid: Grid) -> Iterator[Message]:
    """What keeps the figures from being compared. What the labels stand for does not."""
    same_cases = not any(
        row.is_edited or ABSENT in row.letters or UNKNOWN in row.letters for row in grid.rows
    )
    same_cases = same_cases and all(e.column and all(e.column.digests) for e in grid.entrants)
    found = [setting for e in grid.entrants for setting in settings(e.run.report, e.suite)]
    varied = {setting.key for setting in found if setting.may_differ == "always"}
    if grid.is_of_arms:
        # That is what the arms are there to compare.
        own = {var for e in grid.entrants if e.suite.arm for var in e.suite.arm.values}
        varied |= {f"{group}.{var}" for group in ("conditions", "vars") for var in own}
    counts = Counter((setting.key, setting.mark) for setting in found)
    unlike = [
        setting
        for setting in found
        if counts[setting.key, setting.mark] < len(grid.entrants) and setting.key not in varied
    ]
    if not same_cases and any(s.may_differ == "by_label_or_name" for s in unlike):
        yield Message("site_compare.other_versions")
    if titles := list(dict.fromkeys(s.title for s in unlike if s.may_differ == "never")):
        yield Message("site_compare.other_settings", settings=titles)
    if grid.is_of_arms and not _is_one_commit(grid.entrants):
        yield Message("site_skills.arms.other_commits")
    if any(is_partial(entrant.run.report) for entrant in grid.entrants):
        yield Message("site_compare.partial")


def _doubts(entrant: Entrant) -> tuple[bool, bool]:
    """A partial run, or a pull request's, stands for its label only where no other does."""
    return is_partial(entrant.run.report), is_proposal(entrant.run.report)


def _renames_within(run: IndexedRun, suites: set[str]) -> dict[str, str]:
    return {
        case: old
        for (suite, case), (old_suite, old) in run.renames.items()
        if case and old and suite in suites and old_suite in suites
    }


def _row(name: str, cases: Mapping[int, _Cell], missing: Sequence[str]) -> Row:
    own = "".join(cases[at].letter if at in cases else other for at, other in enumerate(missing))
    statuses = {cell.letter for cell in cases.values()}
    shown_by = (len(statuses) > 1, set(own) - {UNKNOWN} == {"f"}, ABSENT in own)
    return Row(
        name,
        own,
        [each for each, is_shown in zip(FILTERS, shown_by, strict=True) if is_shown],
        len({cell.digest for cell in cases.values() if cell.digest}) > 1,
        {at: cell.id for at, cell in cases.items() if cell.id != name},
        {at: cell.trials for at, cell in cases.items() if cell.trials},
        next((cell.query for cell in cases.values() if cell.query), ""),
        {at: cell.carried for at, cell in cases.items() if cell.carried},
    )
