"""`run` and `check`, as five stages: load, plan, execute, decide and show.

Each stage takes frozen values and returns frozen values, and none calls an earlier one.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from pathlib import Path
from typing import TextIO

from msgspec.structs import replace

from hardgate.clients.processes import Processes
from hardgate.engine import resume
from hardgate.engine.discover import discover
from hardgate.engine.execute import execute
from hardgate.engine.journal import Journal
from hardgate.engine.load import load
from hardgate.engine.loaded import Loaded
from hardgate.engine.options import Options
from hardgate.engine.plan import make_plan
from hardgate.engine.report_builder import decide
from hardgate.engine.runtime import Runtime
from hardgate.engine.signals import Signals
from hardgate.engine.tree_watch import TreeWatch
from hardgate.messages import Message
from hardgate.model.errors import InputError, Location, refuse
from hardgate.model.report import Fingerprint, Report
from hardgate.redaction.redact import Redaction, redact
from hardgate.report.outputs import Finished, write_outputs
from hardgate.report.progress import Progress
from hardgate.store import run_folders

_ONLY_SHARD = (1, 1)


def gate(options: Options, log: TextIO) -> Finished:
    """Progress goes to `log`. Raises InputError where it could not run."""
    started = time.monotonic()
    _withdraw_earlier_run(options)
    options = resume.stored_options(options) if options.resume else options
    with started_run(_as_whole(options)) as (loaded, runtime, signals):
        watch = TreeWatch(loaded)
        loaded = discover(loaded, runtime)
        watch.after_setup()
        plan = make_plan(loaded)
        out = loaded.workspace.folder / options.out if options.out else None
        folder = run_folders.make_folder(out, loaded.workspace.root, plan.draft.id)
        with closing(Journal(folder)) as journal:
            if options.resume:
                plan = plan._replace(draft=resume.resumed(plan.draft, loaded, journal, watch))
            else:
                journal.begin(resume.header(loaded, options, watch.fingerprint))
            run_folders.clear(folder, artifacts=not options.resume)
            with watch.watching(journal, runtime.processes.stopped):
                results = execute(plan, runtime, journal, Progress(log))
            conclusion = decide(
                plan, results, seconds=time.monotonic() - started, folder=str(folder)
            )
            if shard := options.selection.shard:
                fingerprint = redact(watch.fingerprint, Redaction(loaded.masker))
                conclusion = conclusion._replace(
                    report=_as_shard(conclusion.report, shard, fingerprint)
                )
            finished = write_outputs(folder, conclusion, journal.case_lines(conclusion.cases))
            if not results.interrupted:
                journal.discard()
        return finished._replace(signal=signals.received, masker=loaded.masker)


def _withdraw_earlier_run(options: Options) -> None:
    if options.out:
        start, read = Path(options.folder), (options.resume, options.regrade, options.failed)
        # Its observations are read while the new run is written.
        if options.regrade and run_folders.is_among(start / options.out, [start / options.regrade]):
            raise refuse("usage", Message("commands.out_is_read"), place=Location(options.out))
        run_folders.withdraw(start / options.out, [start / path for path in read if path])


def _as_whole(options: Options) -> Options:
    """One shard of one is run and judged as a whole run. It is a shard only to `join`."""
    if options.selection.shard != _ONLY_SHARD:
        return options
    return replace(options, selection=replace(options.selection, shard=None))


def _as_shard(report: Report, shard: tuple[int, int], fingerprint: Fingerprint) -> Report:
    selection = replace(report.selection, shard=shard, split=report.selection.split or "whole")
    return replace(
        report, selection=selection, fingerprint=None if shard == _ONLY_SHARD else fingerprint
    )


@contextmanager
def started_run(options: Options) -> Iterator[tuple[Loaded, Runtime, Signals]]:
    """Loads, and at the end stops all that was started. Errors leave it masked."""
    with ExitStack() as stack:
        # A plug-in runs in this process, and must not print into a JSON report.
        stack.enter_context(redirect_stdout(sys.stderr))
        signals = Signals(stack)
        loaded = load(options, stack)
        signals.processes = stack.enter_context(closing(Processes()))
        try:
            yield loaded, Runtime(loaded, signals.processes), signals
        except InputError as error:
            raise InputError(redact(error.diagnostics, Redaction(loaded.masker))) from None
