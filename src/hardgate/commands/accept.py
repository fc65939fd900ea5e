"""`hardgate accept`. Exit 1 where something blocks that no record can accept."""

import argparse
import os
import sys

from hardgate.commands.accept_work import Acceptance, accept
from hardgate.commands.options import add_baseline_arguments, add_suite_arguments, options_from
from hardgate.model.codec import dump, fields_of
from hardgate.model.report import Reason
from hardgate.report.plain import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_suite_arguments(parser)
    add_baseline_arguments(parser)
    parser.add_argument("--reason", required=True, metavar="TEXT", help="why the change is right")
    parser.add_argument(
        "--request", metavar="URL", help="the issue or pull request that asked for it"
    )
    parser.add_argument("--out", metavar="DIR", help="the folder for the check that this runs")


def execute(arguments: argparse.Namespace) -> int:
    options = options_from(arguments, against_baseline=True)
    done = accept(options, arguments.reason, arguments.request, sys.stderr)
    record = os.path.relpath(done.record) if done.record else None
    if arguments.json:
        refused = [{**fields_of(reason), "why_not": why} for reason, why in done.refused]
        verdict = "block" if refused else "pass"
        document = {
            "verdict": verdict,
            "record": record,
            "accepted": done.accepted,
            "reasons": refused,
        }
        print(dump(document).decode())
    else:
        print("\n".join(map(plain, _lines(done, record))))
    return 1 if done.refused else 0


def _lines(done: Acceptance, record: str | None) -> list[str]:
    lines = []
    if record:
        lines += ["Accepted:", *(f"  {_line(reason)}" for reason in done.accepted), ""]
        lines.append(f"Wrote {record}. Commit it with the change, for a maintainer to review.")
    if done.refused:
        lines += ["", "Not accepted, so `hardgate check` still blocks:"][not record :]
        for reason, why in done.refused:
            lines += [f"  {_line(reason)}", f"    {why}"]
    return lines or ["Nothing to accept: `hardgate check` passes. No record was written."]


def _line(reason: Reason) -> str:
    where = " / ".join(filter(None, (reason.suite, reason.case)))
    return f"{reason.code}  {where}: {reason.message}"
