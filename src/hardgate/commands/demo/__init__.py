"""`hardgate demo`: gates a short example history with the real commands, and builds its site."""

import argparse
import hashlib
import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

import wcwidth

from hardgate.clients.files import write_whole
from hardgate.commands.demo.repository import DemoRepository
from hardgate.commands.demo.story import STORY, files_at
from hardgate.messages import Message, Name
from hardgate.model.errors import Location, refuse

_REPOSITORY, _SITE = "repository", "site"
_RECEIPT = ".hardgate-demo.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("hardgate-demo"), metavar="DIR")


def execute(arguments: argparse.Namespace) -> int:
    """With `--json`, stdout holds only the last commit's report."""
    if not shutil.which("git"):
        raise refuse("no_git", Message("demo.no_git"))
    say = partial(print, file=sys.stderr if arguments.json else sys.stdout, flush=True)
    root, site = arguments.out / _REPOSITORY, arguments.out.resolve() / _SITE
    with claimed(arguments.out, say):
        say(Message("demo.start", n=len(STORY), folder=Name(root)), end="\n\n")
        repository = DemoRepository(root.resolve())
        *passing, blocked = STORY
        width = max(wcwidth.width(str(step.subject)) for step in passing)
        for position, step in enumerate(passing):
            repository.commit(step, files_at(position))
            repository.run(step.contenders)
            repository.check(position)
            subject = wcwidth.ljust(str(step.subject), width)
            say(" ", Message("demo.passed", subject=subject, shows=step.shows))
        repository.commit(blocked, files_at(len(passing)))
        last = Message("demo.last", subject=blocked.subject, shows=blocked.shows)
        say(f"\n{last}\n\n$ hardgate check")
        repository.check(len(passing), *["--json"] * arguments.json, blocked=True)
        repository.hardgate("site", "--out", str(site))
    command = f"cd {shlex.quote(str(root))} && {_own_command()} check"
    say(f"\n{Message('demo.worked')}")
    say(Message("demo.open_site", address=Name((site / "index.html").as_uri())))
    say(Message("demo.try_it", command=command))
    return 0


def _own_command() -> str:
    """An install in a virtual environment that is not activated is not on PATH."""
    installed = Path(sys.executable).with_name("hardgate")
    found = shutil.which("hardgate")
    if not installed.is_file():
        return shlex.join([sys.executable, "-m", "hardgate"])
    return "hardgate" if found and installed.samefile(found) else shlex.quote(str(installed))


@contextmanager
def claimed(folder: Path, say: Callable[[Message], None]) -> Iterator[None]:
    """Clears the way for both parts, and afterwards notes what they hold, so that a second demo
    replaces what the first one left, and only that."""
    try:
        _clear(folder, say)
    except OSError as error:
        problem = Message("demo.unusable", cause=str(error.strerror or error))
        raise refuse("unusable_out", problem, place=Location(str(folder))) from None
    try:
        yield
    finally:
        receipt = {part: _fingerprint(folder / part) for part in (_REPOSITORY, _SITE)}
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
    for part in (folder / _REPOSITORY, folder / _SITE):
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
