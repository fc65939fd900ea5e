"""`hardgate demo`: gates a short example history with the real commands, and builds its site."""

import argparse
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

import wcwidth

from hardgate.commands.demo.folder import REPOSITORY, SITE, claimed
from hardgate.commands.demo.repository import DemoRepository
from hardgate.commands.demo.story import STORY, files_at
from hardgate.messages import Message, Name
from hardgate.model.errors import refuse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("hardgate-demo"), metavar="DIR")


def execute(arguments: argparse.Namespace) -> int:
    """With `--json`, stdout holds only the last commit's report."""
    if not shutil.which("git"):
        raise refuse("no_git", Message("demo.no_git"))
    say = partial(print, file=sys.stderr if arguments.json else sys.stdout, flush=True)
    root, site = arguments.out / REPOSITORY, arguments.out.resolve() / SITE
    with claimed(arguments.out, say):
        say(Message("demo.start", n=len(STORY), folder=Name(root)), end="\n\n")
        repository = DemoRepository(root.resolve())
        *passing, blocked = STORY
        width = max(wcwidth.width(str(step.subject)) for step in passing)
        for position, step in enumerate(passing):
            repository.commit(step, files_at(position))
            for contender in step.contenders:
                repository.run(contender)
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
