"""`hardgate check`: runs the working tree against its baseline."""

import argparse
import sys

from hardgate.commands.options import add_baseline_arguments, add_run_arguments, options_from
from hardgate.commands.showing import show
from hardgate.pipeline import gate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    add_baseline_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    options = options_from(arguments, against_baseline=True)
    return show(gate(options, sys.stderr), as_json=arguments.json)
