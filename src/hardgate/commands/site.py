"""Build the report site from run folders, or from the history."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from hardgate.commands.options import add_history_arguments
from hardgate.commands.site_work import build_site
from hardgate.decision.failure_messages import count
from hardgate.messages import current_language
from hardgate.model.errors import refuse
from hardgate.report.site.server import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "runs",
        nargs="*",
        type=Path,
        metavar="RUN",
        help="run folders, or folders of them (default: the history, else .hardgate/runs)",
    )
    add("--out", type=Path, metavar="DIR", help="a new or empty folder, or an earlier site")
    add("--serve", action="store_true", help="show the site on this machine until Ctrl-C")
    add("--port", type=int, default=8000, help="for --serve (default: 8000; 0 picks a free one)")
    add("--results-only", action="store_true", help="leave all inputs and outputs off the site")
    add("--with-history", action="store_true", help="add the history to the named runs")
    add_history_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    if arguments.out:
        return _build(arguments, arguments.out)
    if not arguments.serve:
        remedy = "Add --out DIR, or --serve to look at it without keeping it."
        raise refuse("missing_out", "The site needs a folder.", remedy)
    with tempfile.TemporaryDirectory(prefix="hardgate-site-") as out:
        return _build(arguments, Path(out))


def _build(arguments: argparse.Namespace, out: Path) -> int:
    built = build_site(
        arguments.runs,
        out,
        language=current_language(),
        results_only=arguments.results_only,
        with_history=arguments.with_history,
        fetch=not arguments.no_fetch,
        remote=arguments.remote,
    )
    for problem in built.skipped:
        print(f"Skipped {problem}", file=sys.stderr)

    def announce(address: str | None = None) -> None:
        if arguments.json:
            print(
                json.dumps(
                    {
                        "index": str(built.home),
                        "runs": built.runs,
                        "skipped": built.skipped,
                        "url": address,
                    }
                )
            )
        else:
            print(f"Built the site from {count(built.runs, 'run')}: {address or built.home}")
        sys.stdout.flush()

    if arguments.serve:
        serve(out, arguments.port, announce)
    else:
        announce()
    return 0
