"""Several runs side by side, one table for each suite."""

from collections.abc import Mapping, Sequence
from itertools import chain, repeat

from hardgate.decision.provenance import agent_names
from hardgate.messages import Message, Name, some
from hardgate.model.report import Report, Spending, SuiteReport, Usage
from hardgate.report.metric_cells import NOT_MEASURED, figure, interval_of
from hardgate.report.plain import plain
from hardgate.report.run_account import money
from hardgate.report.sections import Text, columns, table
from hardgate.report.terminal import table_lines

_WORDS = ("run", "label", "agent", "hardgate", "commit", "version", "time")
_FIGURES = (
    "valid",
    "pass",
    "fail",
    "error",
    "invalid",
    "pass_rate",
    "interval",
    "carried",
    "paid",
    "judge_paid",
)
_HEADER = columns(*_WORDS, *_FIGURES)


def render_runs_table(
    reports: Sequence[Report], names: Sequence[str], renamed: Sequence[Mapping[str, str]] = ()
) -> str:
    """`renamed` gives, for each run, what the first calls its suites."""
    suites: dict[str, list[tuple[str, Report, SuiteReport]]] = {}
    for name, report, former in zip(names, reports, chain(renamed, repeat({})), strict=False):
        for suite in report.suites:
            suites.setdefault(former.get(suite.name, suite.name), []).append((name, report, suite))
    lines = []
    for runs in suites.values():
        title = " → ".join(dict.fromkeys(suite.name for _, _, suite in runs))
        rows = [_row(*run) for run in runs]
        lines += [plain(title), *table_lines(table(_HEADER, rows, left=len(_WORDS)))]
        if len({suite.version for _, _, suite in runs}) > 1:
            lines.append(f"  {Message('report.versions_differ')}")
        having = {name for name, _, _ in runs}
        if lacking := [Name(name) for name in names if name not in having]:
            lines.append(plain(f"  {Message('report.not_in', runs=lacking)}"))
        lines.append("")
    return "\n".join(lines)


def _row(name: str, report: Report, suite: SuiteReport) -> tuple[Text, ...]:
    passed, failed, errors, invalid = (
        suite.counts.get(status, 0) for status in ("pass", "fail", "error", "invalid")
    )
    rate = suite.metrics.get("pass_rate", NOT_MEASURED)
    spent = suite.spent or Spending()
    commit = Name((report.candidate.commit or "")[:10])
    return (
        # Run folders differ at the end of their paths.
        name if len(name) <= 40 else f"…{name[-39:]}",
        report.label or suite.label or "",
        some(agent_names(suite.agents), 2) if suite.agents else "",
        report.version,
        Message("report.with_edits", commit=commit)
        if commit and report.candidate.dirty
        else commit,
        suite.version[:10],
        report.started_at.replace("T", " ")[:16],
        str(passed + failed + errors),
        str(passed),
        str(failed),
        str(errors or ""),
        str(invalid),
        figure(rate),
        interval_of(rate),
        str(suite.carried_count or ""),
        *map(_paid, (spent.target, spent.judge)),
    )


def _paid(usage: Usage) -> Text:
    if usage.cost is None:
        return ""
    cost = money(usage.cost)
    return Message("skill_report.at_least", cost=cost) if usage.unpriced else cost
