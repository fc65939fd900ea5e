"""Runs the command that makes a recorded file, so that an older file cannot pass for its work."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hardgate.clients.files import safe_name
from hardgate.clients.processes import Processes
from hardgate.formats.source import Source
from hardgate.messages import Message, Name
from hardgate.model.errors import InputError, ProgramError, diagnose, refuse
from hardgate.model.observation import Call, Observation


@contextmanager
def regenerated(source: Source, call: Call, processes: Processes) -> Iterator[Observation | None]:
    """Gives the command's run, or None where there is no command. Read the file inside."""
    if not call.argv:
        yield None
        return
    with _folder_lock(call.cwd, processes):
        with _backed_up(source):
            run = processes.run_call(call)
            if run.error:
                remedy = Message("recorded.raise_timeout") if run.fault == "timeout" else None
                message = Message("recorded.unfinished", cause=run.error)
                raise command_failed(source, run, message, remedy)
            if not os.path.isfile(source.path):
                message = Message("recorded.not_written", code=run.exit_code or 0)
                raise command_failed(source, run, message)
        yield run


def command_failed(
    source: Source, run: Observation, message: Message, remedy: Message | None = None
) -> InputError:
    diagnostic = diagnose("not_recorded", message, remedy, source.place())
    return ProgramError(diagnostic, run.stderr if run.stderr.strip() else run.stdout)


@contextmanager
def _backed_up(source: Source) -> Iterator[None]:
    """The old file comes back unless a new one took its place.

    Comparing times would not do: a command that appends would present old rows as new. The
    name is fixed, so the next run finds a file that a killed run left aside.
    """
    try:
        path = Path(os.path.realpath(source.path))
        backup = path.parent / f".{safe_name(path.name)}.previous"
        if path.is_file():
            path.replace(backup)
        elif path.exists():
            raise refuse("bad_rows", Message("recorded.no_file"), place=source.place())
    except (OSError, ValueError) as error:
        message = Message("recorded.not_moved", cause=str(error))
        raise refuse("bad_rows", message, place=source.place()) from None
    try:
        yield
    except BaseException:
        if backup.exists():
            backup.replace(path)
        raise
    backup.unlink(missing_ok=True)


@contextmanager
def _folder_lock(folder: Path, processes: Processes) -> Iterator[None]:
    """Two runs in one checkout would otherwise read each other's half-written file."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        message = Message("recorded.no_folder", folder=Name(folder.name), cause=str(error.strerror))
        raise refuse("not_recorded", message) from None
    try:
        with suppress(OSError):  # A file system with no locks.
            processes.wait_for_lock(descriptor)
        yield
    finally:
        os.close(descriptor)
