"""`hardgate readme`: writes the baseline table into a README, or checks that it is current."""

import argparse
import difflib
import json
import shutil
from pathlib import Path

from hardgate.clients.files import replacing
from hardgate.commands.stored_runs import add_source_arguments, deleted_files, gather_runs
from hardgate.messages import Message, Name
from hardgate.model.errors import InputError, Location, refuse
from hardgate.report.site.readme import baseline_table, with_table
from hardgate.report.site.series import all_series, unmerged_suites


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    add = parser.add_argument
    add("--file", type=Path, default=Path("README.md"))
    add("--check", action="store_true")


def execute(arguments: argparse.Namespace) -> int:
    file = Name(arguments.file)
    difference = _update(arguments.file, _table(arguments), write=not arguments.check)
    is_stale = arguments.check and bool(difference)
    if arguments.json:
        print(json.dumps({"file": file, "stale": is_stale, "diff": difference}))
    elif is_stale:
        print(difference + str(Message("commands.readme.stale", file=file)))
    elif difference:
        print(Message("commands.readme.updated", file=file))
    else:
        print(Message("commands.readme.current", file=file))
    return int(is_stale)


def _table(arguments: argparse.Namespace) -> list[str]:
    found = gather_runs(arguments)
    # With a run missing, an old table could pass for a current one.
    if found.problems:
        raise InputError(found.problems)
    reports = [run.report for run in found.runs]
    unmerged = unmerged_suites(reports)
    known = all_series(reports, deleted_files(found.runs))
    series = [one for name, one in known.items() if name not in unmerged]
    baselines = [one.latest for one in series if one.latest.is_whole and not one.removed]
    if not baselines:
        raise refuse("no_runs", Message("commands.readme.no_runs"))
    return baseline_table(baselines)


def _update(file: Path, table: list[str], *, write: bool) -> str:
    """Gives the edit as a unified diff, which is empty where the table was current."""
    try:
        old = file.read_bytes().decode()
        # A check is about results, so a heading that an earlier version worded is no fault.
        new = with_table(old, table, str(file), keep_heading=not write)
        if write and new != old:
            with replacing(file.resolve()) as replacement:
                replacement.write(new.encode())
                shutil.copymode(file, replacement.name)
    except (OSError, UnicodeDecodeError) as error:
        message = Message("commands.readme.cannot_update", cause=str(error))
        raise refuse("unreadable_file", message, place=Location(str(file))) from None
    sides = old.splitlines(True), new.splitlines(True)
    return "".join(difflib.unified_diff(*sides, str(file), "current", n=0))
