"""Write the baseline table into a README, or check that it is current."""

import argparse
import json
from pathlib import Path

from hardgate.commands.options import add_history_arguments
from hardgate.commands.readme_work import update_readme
from hardgate.messages import current_language


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "runs",
        nargs="*",
        type=Path,
        metavar="RUN",
        help="run folders (default: the history, else .hardgate/runs)",
    )
    add("--file", type=Path, default=Path("README.md"), help="the file (default: README.md)")
    add("--check", action="store_true", help="write nothing; exit 1 if the table is out of date")
    add_history_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    difference = update_readme(
        arguments.runs,
        arguments.file,
        write=not arguments.check,
        language=current_language(),
        fetch=not arguments.no_fetch,
        remote=arguments.remote,
    )
    is_stale = arguments.check and bool(difference)
    if arguments.json:
        print(json.dumps({"file": str(arguments.file), "stale": is_stale, "diff": difference}))
    elif is_stale:
        print(f"{difference}{arguments.file} is out of date. Run this again without --check.")
    else:
        print(f"{arguments.file} is {'updated' if difference else 'up to date'}.")
    return int(is_stale)
