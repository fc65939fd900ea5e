"""Gate a short example history, and build its report site."""

import argparse
import sys
from functools import partial
from pathlib import Path

from hardgate.commands.demo_story.play import demo


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("hardgate-demo"),
        metavar="DIR",
        help="where to put the repository and the site (default: %(default)s)",
    )


def execute(arguments: argparse.Namespace) -> int:
    say = partial(print, file=sys.stderr if arguments.json else sys.stdout, flush=True)
    demo(arguments.out, as_json=arguments.json, say=say)
    return 0
