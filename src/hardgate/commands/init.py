"""Write a starter suite and the workflow that gates pull requests with it."""

import argparse
import json
from pathlib import Path

from hardgate.commands.init_work import init
from hardgate.report.plain import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path(), help="the project (default: this folder)"
    )
    parser.add_argument(
        "--action",
        metavar="OWNER/REPO@REF",
        help="where the workflow finds Hardgate (default: where this copy came from)",
    )
    parser.add_argument("--shards", type=int, metavar="N", help="spread the cases over N jobs")
    parser.add_argument(
        "--fork-comments",
        action="store_true",
        help="also write the workflow that comments on pull requests from forks",
    )
    parser.add_argument(
        "--owner", metavar="@TEAM", help="write CODEOWNERS, so that they approve change records"
    )


def execute(arguments: argparse.Namespace) -> int:
    started = init(
        arguments.folder,
        action=arguments.action,
        shards=arguments.shards,
        fork_comments=arguments.fork_comments,
        owner=arguments.owner,
    )
    if arguments.json:
        print(json.dumps(started._asdict()))
        return 0
    lines = [f"Wrote {name}" for name in started.written]
    lines += [f"Kept {name} as it was" for name in started.kept]
    lines += ["", *started.setup] if started.setup else []
    lines += ["", "Next:"]
    for number, step in enumerate(started.next, 1):
        first, *rest = step.split("\n")
        lines += [f"  {number}. {first}", *(f"       {line}" for line in rest)]
    print(*map(plain, lines), sep="\n")
    return 0
