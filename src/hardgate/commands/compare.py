"""`hardgate compare`: holds stored runs against the first of them."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hardgate.commands.options import varied
from hardgate.commands.run_comparison import compare, table_row
from hardgate.commands.showing import print_lines, reason_line, show
from hardgate.messages import Message, Name
from hardgate.model.report import Reason, Report
from hardgate.report.runs_table import render_runs_table

_REASONS_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baseline", type=Path, metavar="A")
    add("candidates", type=Path, nargs="+", metavar="B")
    add("--vary", action="append", default=[], metavar="FIELD")
    add("--out", type=Path, metavar="DIR")


def execute(arguments: argparse.Namespace) -> int:
    paths = [arguments.baseline, *arguments.candidates]
    runs, decisions = compare(paths, varied(arguments.vary), arguments.out)
    rows = [table_row(run) for run in runs]
    if not arguments.json:
        table = render_runs_table([run.report for run in runs], list(map(str, paths)))
        print(table.rstrip("\n"), end="\n\n")
    if len(decisions) == 1:
        return show(decisions[0], as_json=arguments.json, runs=rows)
    reasons: list[Reason] = []
    for path, decision in zip(map(Name, arguments.candidates), decisions, strict=True):
        report = decision.run.report
        reasons += (
            replace(reason, message=Message("common.placed", place=path, message=reason.message))
            for reason in report.reasons
        )
        if not arguments.json:
            print_lines(_lines(report, path, Name(arguments.baseline)))
    if arguments.json:
        verdict = "block" if reasons else "pass"
        show(decisions[-1], as_json=True, runs=rows, reasons=reasons, verdict=verdict)
    return 1 if reasons else 0


def _lines(report: Report, candidate: Name, baseline: Name) -> Iterator[str | Message]:
    yield Message(
        "commands.compare.passes" if report.verdict == "pass" else "commands.compare.blocks",
        candidate=candidate,
        baseline=baseline,
    )
    yield from map(reason_line, report.reasons[:_REASONS_SHOWN])
    if len(report.reasons) > _REASONS_SHOWN:
        yield f"  {Message('commands.compare.more', n=len(report.reasons) - _REASONS_SHOWN)}"
