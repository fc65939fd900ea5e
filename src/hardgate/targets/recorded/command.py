"""Runs the command that makes a recorded file, so that an older file cannot pass for its work."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from hardgate.clients.files import safe_name, shown_path
from hardgate.clients.processes import Processes
from hardgate.formats.source import Source
from hardgate.messages import Message, Name
from hardgate.model.errors import InputError, ProgramError, diagnose, refuse
from hardgate.model.observation import Call, Observation
from hardgate.model.values import as_text


@contextmanager
def regenerated(source: Source, call: Call, processes: Processes) -> Iterator[Observation | None]:
    """Gives the command's run, or None where there is no command. Read the file inside."""
    if not call.argv:
        yield None
        return
    with _folder_lock(call.cwd, processes):
        with _backed_up(source):
            run = _finished(source, call, processes)
            if not os.path.isfile(source.path):
                raise _not_written(source, run)
        yield run


@contextmanager
def regenerated_files(
    source: Source, call: Call, processes: Processes
) -> Iterator[tuple[Observation | None, list[Source]]]:
    """As `regenerated`, where `file` may be a glob. It also gives the files to read.

    A glob's older files stay where they are, as it may match some that the command needs.
    """
    pattern = as_text(call.settings["recorded"]["file"])
    if not is_glob(pattern):
        with regenerated(source, call, processes) as run:
            yield run, [source]
    elif call.argv:
        with _folder_lock(call.cwd, processes):
            before = _matches(pattern, source, call)
            run = _finished(source, call, processes)
            after = _matches(pattern, source, call)
            if not (written := [each for each in after if after[each] != before.get(each)]):
                raise _not_written(source, run)
            yield run, written
    elif found := _matches(pattern, source, call):
        yield None, list(found)
    else:
        raise refuse("missing_file", Message("recorded.no_match"), place=source.place())


def is_glob(file: str) -> bool:
    return "*" in file or "?" in file


def _matches(pattern: str, like: Source, call: Call) -> dict[Source, tuple[int, ...]]:
    """Each file once, however many links lead to it, with what tells that it was written."""
    found: dict[str, tuple[Source, tuple[int, ...]]] = {}
    for name in sorted(glob.glob(pattern, root_dir=call.cwd, recursive=True)):
        path = Path(os.path.normpath(call.cwd / name))
        if path.is_file():
            file, status = replace(like, path=path, shown=shown_path(path, call.root)), path.stat()
            stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            found.setdefault(os.path.realpath(path), (file, stamp))
    return dict(found.values())


def _finished(source: Source, call: Call, processes: Processes) -> Observation:
    run = processes.run_call(call)
    if run.error:
        remedy = Message("recorded.raise_timeout") if run.fault == "timeout" else None
        raise command_failed(source, run, Message("recorded.unfinished", cause=run.error), remedy)
    return run


def _not_written(source: Source, run: Observation) -> InputError:
    return command_failed(source, run, Message("recorded.not_written", code=run.exit_code or 0))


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
