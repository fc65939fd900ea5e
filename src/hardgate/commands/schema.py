"""`hardgate schema`."""

import argparse
import json

from hardgate.commands.schema_work import SCHEMAS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "of", nargs="?", choices=list(SCHEMAS), default="suite", help="(default: suite)"
    )


def execute(arguments: argparse.Namespace) -> int:
    print(json.dumps(SCHEMAS[arguments.of](), indent=1))
    return 0
