"""`hardgate update`: rewrites failing `expected` values to the actual ones, and records why.

It exits with 1 where a case still fails.
"""

import argparse
import sys
from typing import TextIO

from msgspec.structs import replace

from hardgate.commands.options import add_suite_arguments, options_from
from hardgate.commands.showing import print_lines
from hardgate.commands.update.asking import choose
from hardgate.commands.update.observing import observe_failures
from hardgate.commands.update.placing import Change, Files
from hardgate.commands.update.proposals import Left, Proposal, propose
from hardgate.commands.update.rewriting import Explanation, Written, write
from hardgate.commands.update.summary import Summary
from hardgate.engine.discover import discover
from hardgate.engine.lineage import with_lineage
from hardgate.engine.loaded import Loaded
from hardgate.engine.plan import make_plan
from hardgate.engine.runtime import Runtime
from hardgate.messages import Message
from hardgate.model.errors import refuse
from hardgate.model.values import json_line
from hardgate.pipeline import started_run
from hardgate.redaction.redact import Redaction, redact
from hardgate.report.progress import Progress
from hardgate.store.record_text import typed_reason
from hardgate.suite.workspace import open_workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_suite_arguments(parser)
    parser.add_argument("--base", metavar="REF")
    parser.add_argument("--reason", required=True, metavar="TEXT")
    parser.add_argument("--request", metavar="URL")
    parser.add_argument("-y", "--yes", action="store_true")


def execute(arguments: argparse.Namespace) -> int:
    if not (reason := arguments.reason.strip()):
        raise refuse("usage", Message("update.no_reason"))
    if not typed_reason(reason):
        raise refuse("usage", Message("records.placeholder_given"))
    in_git = bool(arguments.base or open_workspace(".", arguments.paths).repository)
    options = replace(options_from(arguments, against_baseline=in_git), reuse=False)
    screen, named = sys.stderr if arguments.json else sys.stdout, bool(arguments.case)
    with started_run(options) as (loaded, runtime, signals):
        files, redaction = Files(loaded), Redaction(loaded.masker)
        loaded = _discovered(loaded, runtime)
        failures = observe_failures(make_plan(loaded), runtime, Progress(sys.stderr))
        found = [propose(failure, named=named) for failure in failures]
        proposals = [each for each in found if isinstance(each, Proposal)]
        changes, unplaced = files.place(proposals, [suite for suite, _ in loaded.suites])
        # No program runs now, so the first Ctrl-C must end the wait for an answer.
        signals.processes = None
        runtime.processes.raise_if_stopped()
        chosen, declined = _answers(changes, redaction, screen, takes_all=arguments.yes)
        signals.processes = runtime.processes
        why = Explanation(reason, arguments.request)
        written = write(chosen, files, loaded, runtime, why) if chosen else Written()
    left = [each for each in found if isinstance(each, Left)]
    left = sorted([*left, *unplaced, *declined, *written.failing], key=lambda each: each.why.id)
    summary = Summary(chosen, left, written, excuses_misses=not named)
    if arguments.json:
        print(json_line(summary.document(redaction)).decode())
    else:
        print_lines(redact(line, redaction) for line in summary.lines())
    return 1 if summary.fails else 0


def _discovered(loaded: Loaded, runtime: Runtime) -> Loaded:
    """Without its tree, the baseline's recordings are not made."""
    baseline = loaded.baseline
    found = discover(loaded._replace(baseline=baseline and baseline._replace(tree=None)), runtime)
    suites = [suite for suite, _ in found.suites]
    return found._replace(baseline=baseline and with_lineage(baseline, suites))


def _answers(
    changes: list[Change], redaction: Redaction, screen: TextIO, *, takes_all: bool
) -> tuple[list[Change], list[Left]]:
    try:
        chosen = choose(changes, redaction, screen, takes_all=takes_all)
        why = Message("update.left.declined")
    except EOFError:
        chosen, why = [], Message("update.left.unanswered")
    taken = set(map(id, chosen))
    declined = (change for change in changes if id(change) not in taken)
    return chosen, [Left(each.failure, why) for change in declined for each in change.proposals]
