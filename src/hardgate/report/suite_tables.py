"""A suite's figures as tables, and the notes that say how to read them."""

from collections.abc import Iterator, Mapping, Sequence

from hardgate.decision.figures import show, show_change
from hardgate.model.report import UNCATEGORISED, Group, Metric, SuiteReport
from hardgate.report.sections import Section, Table

_BOUND_WORDS = {"min": "min", "max": "max", "max_drop": "max drop", "max_rise": "max rise"}
_ROWS_PER_ENTRY = 3
"""A row is one line and a list's entry about three, so tables may be longer."""


def suite_sections(suites: Sequence[SuiteReport], most: int) -> Iterator[Section]:
    rows = most * _ROWS_PER_ENTRY
    several = len(suites) > 1
    ordered = sorted(suites, key=lambda suite: suite.verdict == "pass")
    if several:
        yield Section(title="Suites", tables=[_overview(ordered, rows)])
    for suite in ordered[:rows]:
        yield from _suite(suite, rows, folded=several and suite.verdict == "pass")


def _suite(suite: SuiteReport, rows: int, *, folded: bool) -> Iterator[Section]:
    metrics = [_metrics(suite)] if suite.metrics else []
    breakdown = [
        *_groups("Category", suite.categories, suite, rows),
        *_groups("Layer", suite.layers, suite, rows),
        *_dimensions(suite),
    ]
    yield Section(
        title=f"{suite.name}{f' ({suite.label})' if suite.label else ''}",
        lead=_standing(suite),
        tables=metrics + breakdown if folded else metrics,
        footnotes=list(_noise(suite)),
        folded=folded,
        unchanged=folded and _is_unchanged(suite),
    )
    if breakdown and not folded:
        by = ", ".join(table.header[0].lower() for table in breakdown)
        yield Section(title=f"{suite.name} by {by}", tables=breakdown, folded=True)


def metric_notes(suites: Sequence[SuiteReport]) -> Iterator[str]:
    names = {name.rpartition(".")[2].partition("@")[0] for s in suites for name in s.metrics}
    if names & {"hit", "recall"}:
        yield (
            "`hit@k` is the share of cases with any relevant item in the top k, which many teams "
            "call Recall@k. `recall@k` is the share of all relevant items that are in the top k."
        )
    if any(metric.interval for suite in suites for metric in suite.metrics.values()):
        yield "A 95% interval is where the value is likely to lie over many more cases like these."


def value_of(metric: Metric) -> str:
    text = metric.shown or show(metric.value, metric.unit, metric.min, metric.max)
    whole = metric.total is not None and float(metric.total).is_integer()
    if metric.unit == "rate" and whole and metric.cases:
        return f"{text} ({metric.total:.0f}/{metric.cases})"
    return text


def _interval(metric: Metric) -> str:
    return " to ".join(show(end, metric.unit) for end in metric.interval or ())


def _baseline(metric: Metric) -> str:
    return "" if metric.baseline is None else show(metric.baseline, metric.unit, metric.value)


def _change(metric: Metric, *, with_interval: bool = True) -> str:
    difference = metric.difference
    if difference is None:
        return ""
    text = show_change(difference.value, metric.unit)
    if with_interval and difference.interval and difference.value:
        ends = (show_change(end, metric.unit).removesuffix(" pts") for end in difference.interval)
        text += f" ({' to '.join(ends)})"
    return text


def _threshold(name: str, metric: Metric, suite: SuiteReport) -> str:
    bounds = [
        f"{_BOUND_WORDS[each.bound]} {_limit(each.bound, each.limit, metric)}"
        + (f" per {each.per}" if each.per else "")
        for each in suite.policy.thresholds
        if each.metric == name
    ]
    return ("MISSED " if metric.met is False else "") + ", ".join(bounds)


def _limit(bound: str, size: float, metric: Metric) -> str:
    if bound in ("min", "max"):
        return show(size, metric.unit, metric.value)
    return show_change(size, metric.unit).lstrip("+")


def _is_unchanged(suite: SuiteReport) -> bool:
    compared = suite.baseline is not None and suite.baseline.state in ("ran", "reused")
    return compared and not any(n for change, n in suite.changes.items() if change != "same")


def _is_repetition(name: str, suite: SuiteReport) -> bool:
    """With one check to a case, `pass_rate` and `score` only say the headline again."""
    if name not in ("pass_rate", "score") or name == suite.headline:
        return False
    if suite.headline not in suite.metrics or any(
        t.metric == name for t in suite.policy.thresholds
    ):
        return False
    return _as_shares(suite.metrics[name]) == _as_shares(suite.metrics[suite.headline])


def _as_shares(metric: Metric) -> list[float | None]:
    scale = 100 if metric.unit == "score" else 1
    return [value and round(value / scale, 9) for value in (metric.value, metric.baseline)]


def _metrics(suite: SuiteReport) -> Table:
    ordered = sorted(suite.metrics.items(), key=lambda item: item[0] != suite.headline)
    return Table(
        header=("Metric", "Value", "95% interval", "Baseline", "Change", "Threshold"),
        rows=[
            (name, value_of(m), _interval(m), _baseline(m), _change(m), _threshold(name, m, suite))
            for name, m in ordered
            if not _is_repetition(name, suite)
        ],
    ).without_empty_columns()


def _overview(suites: Sequence[SuiteReport], most: int) -> Table:
    rows = []
    for suite in suites[:most]:
        metric = suite.metrics.get(suite.headline, Metric(value=None))
        verdict = "advisory" if suite.advisories and suite.verdict == "pass" else suite.verdict
        figures = (value_of(metric), _interval(metric), _change(metric))
        rows.append((suite.name, verdict, suite.headline, *figures))
    return Table(
        header=("Suite", "Verdict", "Metric", "Value", "95% interval", "Change"),
        rows=rows,
        left=3,
        omitted=len(suites) - len(rows),
    ).without_empty_columns()


def _groups(
    label: str, groups: Mapping[str, Group], suite: SuiteReport, most: int
) -> Iterator[Table]:
    if not set(groups) - {UNCATEGORISED}:
        return
    everywhere = all(suite.headline in group.metrics for group in groups.values())
    name = suite.headline if everywhere else "pass_rate"
    metrics = {key: group.metrics.get(name, Metric(value=None)) for key, group in groups.items()}
    keys = list(metrics)
    if len(keys) > most:
        keys = sorted(keys, key=lambda key: metrics[key].value or 0)[:most]
    yield Table(
        header=(label, name, "95% interval", "Baseline", "Change", "Threshold"),
        rows=[_group_row(key, metrics[key]) for key in keys],
        omitted=len(groups) - len(keys),
    ).without_empty_columns()


def _group_row(key: str, metric: Metric) -> tuple[str, ...]:
    change = _change(metric, with_interval=False)
    missed = "MISSED" if metric.met is False else ""
    return key, value_of(metric), _interval(metric), _baseline(metric), change, missed


def _dimensions(suite: SuiteReport) -> Iterator[Table]:
    if len(suite.dimensions) > 1:
        yield Table(
            header=("Dimension", "Weight", "Score", "Baseline"),
            rows=[
                (
                    name,
                    f"{each.weight:g}",
                    show(each.score, "score"),
                    "" if each.baseline is None else show(each.baseline, "score", each.score),
                )
                for name, each in suite.dimensions.items()
            ],
        ).without_empty_columns()


def _standing(suite: SuiteReport) -> str:
    if suite.baseline and suite.baseline.state == "new":
        return "This suite is new: the baseline lacks it, so only the absolute rules apply."
    if suite.baseline and suite.baseline.state == "unavailable":
        return f"It has no baseline: {suite.baseline.problem}"
    return ""


def _noise(suite: SuiteReport) -> Iterator[str]:
    metric = suite.metrics.get(suite.headline)
    if metric is None or metric.difference is None:
        return
    difference = metric.difference
    if difference.value and suite.baseline and suite.baseline.cases:
        yield "Cases were edited: Baseline is the old code under the edited suite."
    if difference.cases != metric.cases:
        yield f"Change is measured on the {difference.cases:,} cases that both sides have."
    if not suite.policy.noisy:
        return
    if difference.value and difference.interval:
        low, high = difference.interval
        if low <= 0 <= high:
            yield f"The change in `{suite.headline}` could be chance: its interval includes zero."
    if difference.detectable:
        size = show_change(difference.detectable, metric.unit).lstrip("+")
        yield f"With this many cases, a real change smaller than {size} can easily go unseen."
