"""`hardgate run`: runs suites with no baseline."""

import argparse
import sys

from hardgate.commands.options import add_run_arguments, options_from
from hardgate.commands.showing import show
from hardgate.pipeline import gate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    parser.add_argument("--all", action="store_true")
    stored = parser.add_mutually_exclusive_group()
    stored.add_argument("--regrade", metavar="RUN")
    stored.add_argument("--failed", metavar="RUN")


def execute(arguments: argparse.Namespace) -> int:
    return show(gate(options_from(arguments), sys.stderr), as_json=arguments.json)
