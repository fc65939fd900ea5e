"""Runs the command that makes a recorded file, so that an older file cannot pass for its work."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hardgate.clients.files import safe_name
from hardgate.clients.processes import Processes
from hardgate.formats.source import Source
from hardgate.model.errors import Diagnostic, InputError, ProgramError, refuse
from hardgate.model.observation import Call, Observation


@contextmanager
def made_afresh(source: Source, call: Call, processes: Processes) -> Iterator[Observation | None]:
    """Gives the command's run, or None where there is no command. Read the file inside."""
    if not call.argv:
        yield None
        return
    with _alone_in(call.cwd, processes):
        with _set_aside(source):
            run = processes.run_call(call)
            if run.fault:
                remedy = "Raise the target's `timeout`." if run.fault == "timeout" else "Fix it."
                raise command_failed(source, run, f"did not finish: {run.error}", remedy)
            if not os.path.isfile(source.path):
                problem = f"exited with {run.exit_code} and did not write this file"
                raise command_failed(source, run, problem, "Have it write the path in `file`.")
        yield run


def command_failed(source: Source, run: Observation, problem: str, remedy: str) -> InputError:
    mistake = Diagnostic(
        "not_recorded", f"The `recorded` command {problem}.", remedy, source.place()
    )
    return ProgramError(mistake, run.stderr if run.stderr.strip() else run.stdout)


@contextmanager
def _set_aside(source: Source) -> Iterator[None]:
    """The old file comes back unless a new one took its place.

    Comparing times would not do: a command that appends would present old rows as new. The
    name is fixed, so the next run finds a file that a killed run left aside.
    """
    try:
        path = Path(os.path.realpath(source.path))
        aside = path.parent / f".{safe_name(path.name)}.previous"
        if path.is_file():
            path.replace(aside)
        elif path.exists():
            raise source.refuse("This is not a regular file.", "Name the command's output file.")
    except (OSError, ValueError) as error:
        message = f"The file of an earlier run cannot be moved out of the way: {error}."
        raise source.refuse(message, "Check the path and its folder's permissions.") from None
    try:
        yield
    except BaseException:
        if aside.exists():
            aside.replace(path)
        raise
    aside.unlink(missing_ok=True)


@contextmanager
def _alone_in(folder: Path, processes: Processes) -> Iterator[None]:
    """Two runs in one checkout would otherwise read each other's half-written file."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        message = f"The folder `{folder.name}` cannot be opened: {error.strerror}."
        raise refuse("not_recorded", message, "Check the target's `cwd`.") from None
    try:
        with suppress(OSError):  # A file system with no locks.
            processes.wait_for_lock(descriptor)
        yield
    finally:
        os.close(descriptor)
