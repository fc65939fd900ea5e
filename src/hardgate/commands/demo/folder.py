"""The demo's folder. A second demo replaces what the first one left, and only that."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from hardgate.clients.files import write_whole
from hardgate.messages import Message, Name
from hardgate.model.errors import Location, refuse

REPOSITORY, SITE = "repository", "site"
_RECEIPT = ".hardgate-demo.json"


@contextmanager
def claimed(folder: Path, say: Callable[[Message], None]) -> Iterator[None]:
    """Clears the way for both parts, and afterwards notes what they hold."""
    try:
        _clear(folder, say)
    except OSError as error:
        problem = Message("demo.unusable", cause=str(error.strerror or error))
        raise refuse("unusable_out", problem, place=Location(str(folder))) from None
    try:
        yield
    finally:
        receipt = {part: _fingerprint(folder / part) for part in (REPOSITORY, SITE)}
        write_whole(folder / _RECEIPT, json.dumps(receipt))


def _clear(folder: Path, say: Callable[[Message], None]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / _RECEIPT).is_file():
        if any(folder.iterdir()):
            raise refuse("unusable_out", Message("demo.in_use"), place=Location(str(folder)))
        write_whole(folder / _RECEIPT, "{}")
        # Keeps the demo's suites and files out of any repository around it.
        write_whole(folder / ".gitignore", "*\n")
    receipt = (folder / _RECEIPT).read_bytes()
    for part in (folder / REPOSITORY, folder / SITE):
        if not os.path.lexists(part):
            continue
        if part.is_dir() and not part.is_symlink() and _fingerprint(part).encode() in receipt:
            shutil.rmtree(part)
        else:
            names = (folder / f"{part.name}-kept-{number}" for number in count(1))
            kept = part.rename(next(name for name in names if not os.path.lexists(name)))
            say(Message("demo.kept", part=Name(part), kept=Name(kept)))


def _fingerprint(part: Path) -> str:
    found = hashlib.sha256()
    for path in sorted(part.rglob("*")):
        name = path.relative_to(part).as_posix()
        # Even `git status` rewrites the index.
        if name != ".git/index":
            content = path.read_bytes() if path.is_file() else b""
            found.update(os.fsencode(name) + b"\0" + hashlib.sha256(content).digest())
    return found.hexdigest()
