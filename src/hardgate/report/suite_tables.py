"""A suite's figures as tables, and the notes that say how to read them."""

from collections.abc import Iterator, Mapping, Sequence

from hardgate.decision.figures import show
from hardgate.decision.metrics import class_metric
from hardgate.messages import Message, Name
from hardgate.model.report import UNCATEGORISED, Group, Metric, Report, SuiteReport
from hardgate.model.result import CaseReport
from hardgate.report.arm_tables import arms_section, disagreements
from hardgate.report.confusion import chance_notes, class_section, has_moved, matrix_section
from hardgate.report.families import families, passes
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
from hardgate.report.run_account import has_totals, is_paid_for
from hardgate.report.sections import Section, Table, Text, columns, table
from hardgate.report.skill_tables import has_only_skills, skill_sections

_ROWS_PER_ENTRY = 3
"""A row is one line and a list's entry about three, so tables may be longer."""


def suite_sections(report: Report, cases: Sequence[CaseReport], most: int) -> Iterator[Section]:
    found, rows = families(report), most * _ROWS_PER_ENTRY
    several = len(found) > 1
    if several:
        ordered = sorted(report.suites, key=lambda suite: suite.verdict == "pass")
        yield Section(title=Message("report.suites"), tables=[_overview(ordered, rows)])
    for family in found[:rows]:
        suite, *others = family
        if not others:
            yield from _suite(
                suite, limits_of(report, suite), rows, folded=several and passes(family)
            )
        yield from _side_by_side(report, family, cases, rows)
        if others:
            yield from disagreements(family, cases, rows, most)
            yield from _of_each_arm(report, family[:rows], rows)


def overviews(report: Report, cases: Sequence[CaseReport], most: int) -> Iterator[Section]:
    """The tables of arms and of skills and the confusion matrices, as `suite_sections` has them."""
    for family in families(report):
        sections = _side_by_side(report, family, cases, most * _ROWS_PER_ENTRY)
        yield from (section for section in sections if not section.folded)
        for suite in family:
            if suite.classes and (has_moved(suite.classes) or suite.verdict == "block"):
                yield from matrix_section(suite)


def _side_by_side(
    report: Report, family: Sequence[SuiteReport], cases: Sequence[CaseReport], rows: int
) -> Iterator[Section]:
    if len(family) > 1:
        yield arms_section(report, family, rows)
    if any(suite.skills for suite in family):
        yield from skill_sections(report, family, cases, rows)


def _of_each_arm(report: Report, arms: Sequence[SuiteReport], rows: int) -> Iterator[Section]:
    """Only what the table of arms lacks, and only where it can be folded."""
    for arm in arms:
        for section in _breakdown(arm, limits_of(report, arm), rows):
            yield section._replace(unchanged=True)
        yield from _classes(arm, limits_of(report, arm), rows, folded=arm.verdict == "pass")


def _suite(
    suite: SuiteReport, limits: Sequence[Limit], rows: int, *, folded: bool
) -> Iterator[Section]:
    metrics = [_metrics(suite, limits)] if suite.metrics else []
    breakdown = list(_breakdown(suite, limits, rows))
    name = Name(suite.name)
    yield Section(
        title=Message("report.with_label", title=name, label=suite.label) if suite.label else name,
        lead=standing_of(suite),
        tables=[*metrics, *(t for each in breakdown for t in each.tables)] if folded else metrics,
        footnotes=[*noise_notes(suite), *chance_notes(limits)],
        folded=folded,
        unchanged=folded and _is_unchanged(suite),
    )
    yield from _classes(suite, limits, rows, folded=folded)
    if not folded:
        yield from breakdown


def _classes(
    suite: SuiteReport, limits: Sequence[Limit], rows: int, *, folded: bool
) -> Iterator[Section]:
    is_still = folded and _is_unchanged(suite)
    for section in class_section(suite, limits, rows):
        yield section._replace(folded=folded, unchanged=is_still)
    for section in matrix_section(suite):
        yield section._replace(folded=is_still, unchanged=is_still)


def _breakdown(suite: SuiteReport, limits: Sequence[Limit], rows: int) -> Iterator[Section]:
    ways = {"dimension": _dimensions(suite)}
    if not has_only_skills(suite):
        ways = {
            "category": _groups("category", suite.categories, suite, limits, rows),
            "layer": _groups("layer", suite.layers, suite, limits, rows),
            **ways,
        }
    if tables := [found for found in ways.values() if found]:
        by = [Message(f"report.group.{way}") for way in ways if ways[way]]
        title = Message("report.breakdown", suite=Name(suite.name), ways=by)
        yield Section(title=title, tables=tables, folded=True)


def metric_notes(suites: Sequence[SuiteReport]) -> Iterator[Message]:
    own = (n for s in suites for n in s.metrics if not (s.classes and class_metric(n)))
    names = {name.rpartition(".")[2].partition("@")[0] for name in own}
    if names & {"hit", "recall"}:
        yield Message("report.hit_and_recall")
    if any(metric.interval for suite in suites for metric in suite.metrics.values()):
        yield Message("report.interval")
    if "lift" in names and any(suite.skills for suite in suites):
        yield Message("skill_report.how_to_read_lift")
    if any(has_totals(suite) and (is_paid_for(suite) or suite.carried) for suite in suites):
        yield Message("skill_report.totals")


def _baseline(metric: Metric) -> str:
    return "" if metric.baseline is None else show(metric.baseline, metric.unit, metric.value)


def _threshold(name: str, metric: Metric, limits: Sequence[Limit]) -> Text:
    bounds = [
        Message("report.missed_bounds", bounds=bound) if is_missed(limit.state) else bound
        for limit in limits
        if limit.threshold.metric == name and (bound := bound_of(limit.threshold, metric))
    ]
    return Message("report.bounds", bounds=bounds) if bounds else ""


def _is_unchanged(suite: SuiteReport) -> bool:
    compared = suite.baseline is not None and suite.baseline.state in ("ran", "reused")
    return compared and not any(n for change, n in suite.changes.items() if change != "same")


def _metrics(suite: SuiteReport, limits: Sequence[Limit]) -> Table:
    ordered = sorted(suite.listed_metrics.items(), key=lambda item: item[0] != suite.headline)
    rows = [
        (
            name,
            counted_figure(m),
            interval_of(m),
            _baseline(m),
            change_of(m),
            _threshold(name, m, limits),
        )
        for name, m in ordered
        if not is_repetition(name, suite)
    ]
    header = columns("metric", "value", "interval", "baseline", "change", "threshold")
    return table(header, rows)._replace(splits=bool(suite.skills))


def _overview(suites: Sequence[SuiteReport], most: int) -> Table:
    rows = []
    for suite in suites[:most]:
        metric = suite.metrics.get(suite.headline, NOT_MEASURED)
        words = (suite.name, Message(f"report.suite_verdict.{verdict_of(suite)}"), suite.headline)
        rows.append((*words, counted_figure(metric), interval_of(metric), change_of(metric)))
    header = columns("suite", "verdict", "metric", "value", "interval", "change")
    return table(header, rows, left=3, omitted=len(suites) - len(rows))


def _groups(
    way: str, groups: Mapping[str, Group], suite: SuiteReport, limits: Sequence[Limit], most: int
) -> Table | None:
    if not set(groups) - {UNCATEGORISED}:
        return None
    everywhere = all(suite.headline in group.metrics for group in groups.values())
    name = suite.headline if everywhere else "pass_rate"
    metrics = {key: group.metrics.get(name, NOT_MEASURED) for key, group in groups.items()}
    keys = list(metrics)
    if len(keys) > most:
        keys = sorted(keys, key=lambda key: metrics[key].value or 0)[:most]
    header = [*columns(way), name, *columns("interval", "baseline", "change", "threshold")]
    own = [each for each in limits if (each.threshold.per, each.threshold.metric) == (way, name)]
    missed = {key for each in own for key, state in each.groups.items() if is_missed(state)}
    rows = [_group_row(key, metrics[key], missed=key in missed) for key in keys]
    return table(header, rows, omitted=len(groups) - len(rows))


def _group_row(key: str, metric: Metric, *, missed: bool) -> tuple[Text, ...]:
    name = Message("report.uncategorised") if key == UNCATEGORISED else key
    change = change_of(metric, with_interval=False)
    mark = Message("report.missed") if missed else ""
    return name, counted_figure(metric), interval_of(metric), _baseline(metric), change, mark


def _dimensions(suite: SuiteReport) -> Table | None:
    rows = [
        (
            name,
            f"{each.weight:g}",
            show(each.score, "score"),
            "" if each.baseline is None else show(each.baseline, "score", each.score),
        )
        for name, each in suite.dimensions.items()
    ]
    header = columns("dimension", "weight", "score", "baseline")
    return table(header, rows) if len(rows) > 1 else None
