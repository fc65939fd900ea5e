"""`hardgate join`: puts the shards of a run together, and decides as the whole run would have."""

import argparse
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from hardgate.commands.showing import show
from hardgate.commands.stored_runs import decide_stored, folders_of
from hardgate.engine.fingerprint import differences
from hardgate.engine.selection import is_filtered
from hardgate.messages import Message, Name
from hardgate.model.errors import Diagnostics, Location
from hardgate.model.report import Reason, Report, Spending, SuiteReport
from hardgate.model.values import Json, digest
from hardgate.store.run_folders import ARTIFACTS
from hardgate.store.runs import Run, open_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN")
    parser.add_argument("--out", type=Path, metavar="DIR")


def execute(arguments: argparse.Namespace) -> int:
    runs = [open_run(folder) for folder in folders_of(arguments.runs)]
    _refuse_strangers(runs)
    runs.sort(key=lambda run: run.report.selection.shard or ())
    reports = [run.report for run in runs]
    first = reports[0]
    selection, lost = replace(first.selection, shard=None, split=None), tuple(_lost(reports))
    troubled = (r.baseline for r in reports if r.baseline and r.baseline.problem)
    draft = replace(
        first,
        selection=selection,
        partial=is_filtered(selection) or bool(selection.regraded or lost),
        reasons=lost,
        fingerprint=None,
        started_at=min(report.started_at for report in reports),
        duration=max(report.duration for report in reports),
        baseline=next(troubled, first.baseline),
        suites=tuple(map(_joined_suite, zip(*(report.suites for report in reports), strict=True))),
    )
    cases = (case for run in runs for case in run.cases())
    finished = decide_stored(draft, cases, sources=runs, out=arguments.out)
    for run in runs:
        if (part := Path(run.where, ARTIFACTS)).is_dir():
            shutil.copytree(part, finished.folder / ARTIFACTS, dirs_exist_ok=True, symlinks=True)
    return show(finished, as_json=arguments.json)


def _identity(report: Report, *, by_files: bool) -> dict[str, Json]:
    """What the shards of one run have in common. Each key has its message in the catalogue."""
    selection = report.selection
    filters = [selection.cases, selection.tags, selection.layers]
    return {
        "command": report.command,
        "commit": [report.candidate.commit, by_files or report.candidate.dirty],
        "baseline": report.baseline and report.baseline.commit,
        "version": [report.version, report.grading],
        "label": report.label,
        "vars": [report.vars, report.vary],
        "shards": selection.shard and selection.shard[1],
        "filter": [*filters, selection.regraded, selection.failed_in],
        "suites": [(s.name, s.version, s.target, s.conditions, s.judge) for s in report.suites],
        "split": selection.split,
    }


def _refuse_strangers(runs: Sequence[Run]) -> None:
    diagnostics, seen = Diagnostics(), dict[int, str]()
    prints = [run.report.fingerprint for run in runs if run.report.fingerprint]
    # Shards that Hardgate 0.1 stored say only whether their tree was edited.
    by_files = len(prints) == len(runs)
    written = {file for fingerprint in prints for file in fingerprint.written}
    wanted, first = _identity(runs[0].report, by_files=by_files), Name(runs[0].where)
    for run in runs:
        place, shard = Location(run.where), run.report.selection.shard
        own, fingerprint = _identity(run.report, by_files=by_files), run.report.fingerprint
        unlike = [key for key in own if digest(own[key]) != digest(wanted[key])]
        other = (
            list(differences(prints[0], fingerprint, written)) if by_files and fingerprint else []
        )
        if shard is None:
            diagnostics.add("foreign_shard", Message("commands.join.no_shard"), place=place)
        elif other and unlike[:1] in ([], ["vars"], ["suites"]):
            for what in other:
                message = Message("parts.cannot_join", first=first, what=what)
                diagnostics.add("foreign_shard", message, place=place)
        elif unlike:
            message = Message(f"commands.join.another.{unlike[0]}", first=first)
            diagnostics.add("foreign_shard", message, Message("commands.join.run_alike"), place)
        elif shard[0] in seen:
            message = Message("commands.join.repeated", n=shard[0], other=Name(seen[shard[0]]))
            diagnostics.add("repeated_shard", message, place=place)
        else:
            seen[shard[0]] = run.where
    diagnostics.raise_any()


def _lost(reports: Sequence[Report]) -> Iterator[Reason]:
    shards = {report.selection.shard: report for report in reports if report.selection.shard}
    total = next(iter(shards))[1]
    for number in range(1, total + 1):
        report = shards.get((number, total))
        if report is None or any(reason.code == "needs_trials" for reason in report.reasons):
            message = Message(
                "commands.join.unfinished" if report else "commands.join.missing",
                n=number,
                total=total,
            )
            yield Reason(code="needs_trials", suite=None, message=message, next=message.remedy)


def _joined_suite(parts: Sequence[SuiteReport]) -> SuiteReport:
    bases = [part.baseline for part in parts if part.baseline]
    baseline = None
    if bases:
        rank = {"unavailable": 0, "reused": 1}
        baseline = replace(
            min(bases, key=lambda base: rank.get(base.state, len(rank))),
            reused_cases=sum(base.reused_cases for base in bases),
            cases=tuple(case for base in bases for case in base.cases),
            tried=tuple(case for base in bases for case in base.tried),
            untried=next(filter(None, (base.untried for base in bases)), None),
        )
    spent = [part.spent for part in parts if part.spent]
    return replace(
        parts[0],
        selected=sum(part.selected for part in parts),
        baseline=baseline,
        spent=sum(spent, Spending()) if spent else None,
    )
