"""`hardgate join`."""

import argparse
from pathlib import Path

from hardgate.commands.join_work import join
from hardgate.commands.showing import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", type=Path, nargs="+", metavar="RUN", help="the shards' folders, or a folder of them"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="where to write the joined run")


def execute(arguments: argparse.Namespace) -> int:
    return show(join(arguments.runs, arguments.out), as_json=arguments.json)
