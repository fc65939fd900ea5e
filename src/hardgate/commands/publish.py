"""Add a run to the history branch."""

import argparse
import re
import sys
from pathlib import Path

from hardgate.commands.publish_work import publish
from hardgate.model import codec
from hardgate.model.limits import MEGABYTE
from hardgate.store.retention import DEFAULT_KEEP, DEFAULT_MAX_BYTES, Retention

_UNITS = {"": 1, "k": 1024, "m": MEGABYTE, "g": 1024 * MEGABYTE}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument(
        "--remote", metavar="NAME", help="default: origin; with no remote, a local branch"
    )
    parser.add_argument(
        "--keep",
        type=_count,
        default=DEFAULT_KEEP,
        metavar="N",
        help="how many runs keep their cases; older ones keep a summary (default: %(default)s)",
    )
    parser.add_argument(
        "--max-size",
        type=_size,
        default=f"{DEFAULT_MAX_BYTES // MEGABYTE}MB",
        metavar="SIZE",
        help=f"of the branch, such as 500KB (default: {DEFAULT_MAX_BYTES // MEGABYTE}MB)",
    )


def execute(arguments: argparse.Namespace) -> int:
    limits = Retention(arguments.keep, arguments.max_size)
    done = publish(arguments.run, remote=arguments.remote, limits=limits)
    if done.warning:
        print(f"warning: {done.warning}", file=sys.stderr)
    if arguments.json:
        print(codec.dump(done).decode())
        return 0
    where = f"{done.branch} on {done.remote}" if done.remote else f"the local branch {done.branch}"
    print(f"Added the run to {where}." if done.added else f"The run is already in {where}.")
    if not done.has_cases:
        print("Its cases were left out, as they do not fit within --keep and --max-size.")
    print(f"Runs: {done.runs}, with cases: {done.runs_with_cases}, {done.size / 1024:,.0f} KB.")
    return 0


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def _size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmg]?)(?:i?b)?", text.lower())
    size = int(float(found[1]) * _UNITS[found[2]]) if found else 0
    # A bare 100 is far more likely to mean megabytes, and would empty the history.
    if size < 10 * 1024:
        raise argparse.ArgumentTypeError("give a size with its unit, 10KB or more, such as 50MB")
    return size
