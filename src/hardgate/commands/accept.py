"""`hardgate accept`: writes a record of what a new or a stored check wants explained.

It exits with 1 where something blocks that no record can accept.
"""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from msgspec.structs import replace

from hardgate.commands.options import add_baseline_arguments, add_suite_arguments, options_from
from hardgate.commands.showing import print_lines, reason_line
from hardgate.decision.records import acceptable_items, unfit_to_accept
from hardgate.engine.load import load
from hardgate.engine.options import Options
from hardgate.messages import Keyword, Message, Name
from hardgate.model.changes import Item
from hardgate.model.codec import dump, fields_of
from hardgate.model.errors import InputError, Location, StoppedError, refuse
from hardgate.model.report import Reason, Report
from hardgate.model.suite import Suite
from hardgate.model.values import as_text
from hardgate.pipeline import gate
from hardgate.redaction.masking import Masker
from hardgate.store.named_run import named_report
from hardgate.store.record_text import CHANGES_FOLDER, typed_reason
from hardgate.store.records import write_record
from hardgate.suite.workspace import Workspace, open_workspace

_WHY_NOT = {
    "regression_detected": Message("commands.accept.never"),
    "needs_scenarios": Message("commands.accept.no_cases"),
    "needs_trials": Message("commands.accept.no_result"),
    "needs_review": Message("commands.accept.no_verdict"),
    "not_comparable": Message("commands.accept.no_baseline"),
}
_WITH_A_STORED_RUN = ("source", "reason", "request", "json", "language")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_suite_arguments(parser)
    add_baseline_arguments(parser)
    parser.add_argument("--reason", required=True, metavar="TEXT")
    parser.add_argument("--request", metavar="URL")
    parser.add_argument("--out", metavar="DIR")
    parser.add_argument("--from", dest="source", metavar="RUN")


def execute(arguments: argparse.Namespace) -> int:
    if not (explanation := arguments.reason.strip()):
        raise refuse("usage", Message("commands.accept.no_reason"))
    if not typed_reason(explanation):
        raise refuse("usage", Message("records.placeholder_given"))
    is_stored = arguments.source is not None
    report, masker = _stored_check(arguments) if is_stored else _new_check(arguments)
    reasons = report.reasons
    accepted, refused = [r for r in reasons if r.item], [r for r in reasons if not r.item]
    record = None
    if items := acceptable_items(report):
        record = _write(arguments.paths, masker.text(explanation), arguments.request, items)
    if arguments.json:
        document = {
            "verdict": "block" if refused else "pass",
            "record": record,
            "accepted": accepted,
            "reasons": [{**fields_of(reason), "why_not": _why_not(reason)} for reason in refused],
        }
        print(dump(document).decode())
    elif reasons:
        print_lines(_lines(record, accepted, refused))
    else:
        print(Message("records.nothing" if is_stored else "commands.accept.nothing"))
    return 1 if refused else 0


def _new_check(arguments: argparse.Namespace) -> tuple[Report, Masker]:
    options = replace(options_from(arguments, against_baseline=True), accepting=True)
    finished = gate(options, sys.stderr)
    if finished.signal:
        raise StoppedError
    return finished.run.report, finished.masker


def _stored_check(arguments: argparse.Namespace) -> tuple[Report, Masker]:
    given = [n for n, value in vars(arguments).items() if value and n not in _WITH_A_STORED_RUN]
    if given:
        flags = [Keyword("PATH" if n == "paths" else f"`--{n.replace('_', '-')}`") for n in given]
        raise refuse("usage", Message("records.not_with_from", flags=flags))
    workspace = open_workspace(".", ())
    report = named_report(arguments.source, workspace.root)
    if flaw := unfit_to_accept(report):
        raise refuse("unfit_run", flaw, place=Location(arguments.source))
    head = workspace.repository.resolve("HEAD") if workspace.repository else None
    commits = [commit for commit in (report.origin.head_commit, report.candidate.commit) if commit]
    if commits and head not in commits and acceptable_items(report):
        print_lines([Message("records.other_commit", commit=Name(commits[0][:10]))], sys.stderr)
    return report, _vetted_masker(report, workspace)


def _vetted_masker(report: Report, workspace: Workspace) -> Masker:
    """Reads the run's suites as they are here, and runs nothing. Where they cannot be read, as for
    want of a secret, the run alone is enough."""
    files = (workspace.root / suite.file for suite in report.suites)
    paths = tuple(str(file) for file in files if file.is_file())
    variables = {name: as_text(value) for name, value in report.vars.items()}
    try:
        with ExitStack() as stack:
            loaded = load(Options(paths=paths, variables=variables), stack)
    except InputError:
        return Masker(())
    for suite, _ in loaded.suites:
        _refuse_idle_override(suite, report)
    return loaded.masker


def _refuse_idle_override(suite: Suite, report: Report) -> None:
    """Once merged, an override of a removed case would stop every run."""
    removals = (
        e for e in report.edits if (e.suite, e.kind) == (suite.name, "case") and e.weakening
    )
    gone = {id_ for edit in removals for id_ in edit.cases} - {case.id for case in suite.cases}
    if idle := sorted(gone & suite.spec.overrides.keys()):
        message = Message("records.idle_override", case=Name(idle[0]))
        raise refuse("unknown_case", message, place=suite.place("overrides"))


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
