"""`run` and `check`, as five stages: load, plan, execute, decide and show.

Each stage takes frozen values and returns frozen values, and none calls an earlier one.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from typing import TextIO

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
from hardgate.model.errors import InputError
from hardgate.redaction.redact import Redaction, redact
from hardgate.report.outputs import Finished, write_outputs
from hardgate.report.progress import Progress
from hardgate.store import run_folders


def gate(options: Options, log: TextIO) -> Finished:
    """Progress goes to `log`. Raises InputError where it could not run."""
    started = time.monotonic()
    options = resume.stored_options(options) if options.resume else options
    with started_run(options) as (loaded, runtime, signals):
        loaded = discover(loaded, runtime)
        plan = make_plan(loaded)
        out = loaded.workspace.folder / options.out if options.out else None
        folder = run_folders.make_folder(out, loaded.workspace.root, plan.draft.id)
        with closing(Journal(folder)) as journal:
            if options.resume:
                plan = plan._replace(draft=resume.resumed(plan.draft, loaded, folder))
                journal.recover()
            else:
                journal.begin(resume.header(loaded))
            run_folders.clear(folder, artifacts=not options.resume)
            results = execute(plan, runtime, journal, Progress(log))
            conclusion = decide(
                plan, results, seconds=time.monotonic() - started, folder=str(folder)
            )
            finished = write_outputs(folder, conclusion, journal.case_lines(conclusion.cases))
            if not results.interrupted:
                journal.discard()
        return finished._replace(signal=signals.received, masker=loaded.masker)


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
