"""`hardgate site`: builds the report site from run folders, or from the history."""

import argparse
import gc
import json
import sys
from functools import partial
from pathlib import Path

from hardgate.clients.files import fresh_folder
from hardgate.commands.stored_runs import add_source_arguments, deleted_files, gather_runs
from hardgate.messages import Message, Name
from hardgate.model.errors import Location, refuse
from hardgate.report.site.build import BuiltSite, write_site
from hardgate.report.site.folder import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    add = parser.add_argument
    add("--out", type=Path, metavar="DIR")
    add("--serve", action="store_true")
    add("--port", type=int, default=8000)
    add("--results-only", action="store_true")
    add("--with-history", action="store_true")


def execute(arguments: argparse.Namespace) -> int:
    if not (arguments.out or arguments.serve):
        raise refuse("missing_out", Message("commands.site.no_folder"))
    with fresh_folder() as scratch:
        out = arguments.out or scratch
        built = _build(arguments, out)
        for problem in built.skipped:
            print(Message("commands.site.skipped", problem=problem), file=sys.stderr)
        if arguments.serve:
            serve(out, arguments.port, partial(_announce, built, as_json=arguments.json))
        else:
            _announce(built, None, as_json=arguments.json)
    return 0


def _announce(built: BuiltSite, address: str | None, *, as_json: bool) -> None:
    home, skipped = str(built.home), list(map(str, built.skipped))
    document = {"index": home, "runs": built.runs, "skipped": skipped, "url": address}
    said = Message("commands.site.built", n=built.runs, address=Name(address or home))
    print(json.dumps(document) if as_json else said, flush=True)


def _build(arguments: argparse.Namespace, out: Path) -> BuiltSite:
    runs, problems = gather_runs(arguments, with_history=arguments.with_history)
    # Git's own message may hold the remote's address, so it stays off the site.
    damaged = {str(one.place): one.message for one in problems if one.code != "not_fetched"}
    unfetched = tuple(one.whole for one in problems if one.code == "not_fetched")
    # The summaries live to the end, and walking them again and again would slow the build.
    gc.freeze()
    try:
        built = write_site(
            runs,
            out,
            results_only=arguments.results_only,
            unreadable=damaged,
            deleted=deleted_files(runs),
        )
    except OSError as error:
        message = Message("commands.site.cannot_write", cause=str(error.strerror))
        raise refuse("cannot_write", message, place=Location(str(out))) from None
    finally:
        gc.unfreeze()
    return built._replace(skipped=unfetched + built.skipped)
