"""`hardgate accept`: runs the check, and writes a record of what it wants explained.

It exits with 1 where something blocks that no record can accept.
"""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hardgate.commands.options import add_baseline_arguments, add_suite_arguments, options_from
from hardgate.commands.showing import print_lines, reason_line
from hardgate.messages import Keyword, Message, Name
from hardgate.model.changes import Item
from hardgate.model.codec import dump, fields_of
from hardgate.model.errors import StoppedError, refuse
from hardgate.model.report import Reason
from hardgate.pipeline import gate
from hardgate.store.records import CHANGES_FOLDER, write_record
from hardgate.suite.workspace import open_workspace

_WHY_NOT = {
    "regression_detected": Message("commands.accept.never"),
    "needs_scenarios": Message("commands.accept.no_cases"),
    "needs_trials": Message("commands.accept.no_result"),
    "needs_review": Message("commands.accept.no_verdict"),
    "not_comparable": Message("commands.accept.no_baseline"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_suite_arguments(parser)
    add_baseline_arguments(parser)
    parser.add_argument("--reason", required=True, metavar="TEXT")
    parser.add_argument("--request", metavar="URL")
    parser.add_argument("--out", metavar="DIR")


def execute(arguments: argparse.Namespace) -> int:
    if not (explanation := arguments.reason.strip()):
        raise refuse("usage", Message("commands.accept.no_reason"))
    options = replace(options_from(arguments, against_baseline=True), accepting=True)
    finished = gate(options, sys.stderr)
    if finished.signal:
        raise StoppedError
    reasons = finished.run.report.reasons
    accepted, refused = [r for r in reasons if r.item], [r for r in reasons if not r.item]
    record = None
    if items := list(dict.fromkeys(reason.item for reason in reasons if reason.item)):
        record = _write(
            arguments.paths, finished.masker.text(explanation), arguments.request, items
        )
    if arguments.json:
        document = {
            "verdict": "block" if refused else "pass",
            "record": record,
            "accepted": accepted,
            "reasons": [{**fields_of(reason), "why_not": _why_not(reason)} for reason in refused],
        }
        print(dump(document).decode())
    else:
        print_lines(_lines(record, accepted, refused))
    return 1 if refused else 0


def _write(paths: list[str], explanation: str, request: str | None, items: list[Item]) -> str:
    _, root, repository, _ = open_workspace(".", paths)
    if repository and repository.ignores(root / CHANGES_FOLDER / "record.yml"):
        raise refuse("ignored", Message("commands.accept.ignored", folder=Keyword(CHANGES_FOLDER)))
    return os.path.relpath(write_record(root, explanation, request, items))


def _why_not(reason: Reason) -> Message:
    return _WHY_NOT.get(reason.code, Message("commands.accept.only_inherited"))


def _lines(
    record: str | None, accepted: Sequence[Reason], refused: Sequence[Reason]
) -> Iterator[str | Message]:
    if record:
        yield Message("commands.accept.accepted")
        yield from (*map(reason_line, accepted), "")
        yield Message("commands.accept.wrote", record=Name(record))
    if record and refused:
        yield ""
    if refused:
        yield Message("commands.accept.refused")
    for reason in refused:
        yield from (reason_line(reason), f"    {_why_not(reason)}")
    if not (record or refused):
        yield Message("commands.accept.nothing")
