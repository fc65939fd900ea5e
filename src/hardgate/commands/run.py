"""`hardgate run`."""

import argparse
import sys

from hardgate.commands.options import add_run_arguments, options_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    stored = parser.add_mutually_exclusive_group()
    stored.add_argument(
        "--regrade", metavar="RUN", help="grade that run's observations again; call no target"
    )
    stored.add_argument(
        "--failed", metavar="RUN", help="run only what failed or errored in that run"
    )


def execute(arguments: argparse.Namespace) -> int:
    from hardgate.commands.showing import show
    from hardgate.pipeline import gate

    return show(gate(options_from(arguments), sys.stderr), as_json=arguments.json)
