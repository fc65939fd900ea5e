"""Replaces several files together, or none of them."""

import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hardgate.clients.files import UNFINISHED
from hardgate.messages import Message
from hardgate.model.errors import InputError, Location, refuse


@contextmanager
def replaced(old: Mapping[Path, bytes], new: Mapping[Path, bytes]) -> Iterator[None]:
    """The files hold their new content inside the block, and keep it unless that raises.

    All is written beside them first, so that going either way takes no room on the disk.
    """
    with ExitStack() as spares:
        staged = {path: _staged(path, content, spares) for path, content in new.items()}
        refuse_if_edited({path: old[path] for path in new})
        with ExitStack() as undo:
            for path, (fresh, backup) in staged.items():
                undo.callback(_restore, path, fresh, backup, new[path])
                fresh.replace(path)
            yield
            undo.pop_all()


def refuse_if_edited(contents: Mapping[Path, bytes]) -> None:
    for path, content in contents.items():
        if not _holds(path, content):
            raise refuse("edited_meanwhile", Message("update.edited"), place=_place(path))


def _staged(path: Path, content: bytes, spares: ExitStack) -> tuple[Path, Path]:
    fresh, backup = (path.with_name(f".{os.urandom(6).hex()}{UNFINISHED}") for _ in range(2))
    for spare in (fresh, backup):
        spares.callback(_remove, spare)
    try:
        status = path.stat()
        # Renaming would replace a read-only file too.
        if not (status.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
            raise refuse("cannot_write", Message("update.read_only"), place=_place(path))
        shutil.copy2(path, backup)
        shutil.copy(path, fresh)
        fresh.write_bytes(content)
    except FileNotFoundError:
        raise refuse("edited_meanwhile", Message("update.edited"), place=_place(path)) from None
    except OSError as error:
        raise cannot_write(error, path) from None
    for spare in (fresh, backup):
        with suppress(OSError):
            os.chown(spare, status.st_uid, status.st_gid)
    return fresh, backup


def cannot_write(error: OSError, path: Path) -> InputError:
    message = Message("update.cannot_write", cause=str(error.strerror))
    return refuse("cannot_write", message, place=_place(path))


def _restore(path: Path, fresh: Path, backup: Path, written: bytes) -> None:
    """Not where it was never replaced, or someone has saved it since."""
    if not fresh.exists() and _holds(path, written):
        backup.replace(path)


def _remove(spare: Path) -> None:
    with suppress(OSError):
        spare.unlink()


def _holds(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content
    except OSError:
        return False


def _place(path: Path) -> Location:
    return Location(os.path.relpath(path))
