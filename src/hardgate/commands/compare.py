"""`hardgate compare`."""

import argparse
from dataclasses import replace
from pathlib import Path

from hardgate.commands.compare_work import compare, table_row
from hardgate.commands.options import varied
from hardgate.commands.showing import show
from hardgate.report.plain import plain
from hardgate.report.runs_table import render_runs_table

_REASONS_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baseline", type=Path, metavar="A", help="the baseline's run folder")
    add("candidates", type=Path, nargs="+", metavar="B", help="the runs to hold against it")
    add(
        "--vary",
        action="append",
        default=[],
        metavar="FIELD",
        help="what may differ: a condition, suite, judge, platform or selection",
    )
    add("--out", type=Path, metavar="DIR", help="where to write the comparison")


def execute(arguments: argparse.Namespace) -> int:
    paths = [arguments.baseline, *arguments.candidates]
    runs, decisions = compare(paths, varied(arguments.vary), arguments.out)
    rows = [table_row(run) for run in runs]
    if not arguments.json:
        print(
            render_runs_table([run.report for run in runs], list(map(str, paths))).rstrip("\n"),
            end="\n\n",
        )
    if len(decisions) == 1:
        return show(decisions[0], as_json=arguments.json, runs=rows)
    named = list(
        zip(arguments.candidates, (decision.run.report for decision in decisions), strict=True)
    )
    reasons = [
        replace(r, message=f"{path}: {r.message}") for path, report in named for r in report.reasons
    ]
    if arguments.json:
        show(
            decisions[-1],
            as_json=True,
            runs=rows,
            reasons=reasons,
            verdict="block" if reasons else "pass",
        )
    for path, report in () if arguments.json else named:
        print(plain(f"{report.verdict.upper()}  {path} against {arguments.baseline}"))
        for reason in report.reasons[:_REASONS_SHOWN]:
            where = " / ".join(filter(None, (reason.suite, reason.case)))
            print(plain(f"  {reason.code}  {where}: {reason.message}"))
        if len(report.reasons) > _REASONS_SHOWN:
            print(f"  ... and {len(report.reasons) - _REASONS_SHOWN} more")
    return 1 if reasons else 0
