"""`hardgate publish`: adds a run's folder to the history branch."""

import argparse
import re
import sys
from pathlib import Path

from hardgate.messages import Keyword, Message, Name
from hardgate.model import codec
from hardgate.model.errors import refuse, suggestion
from hardgate.model.limits import MEGABYTE
from hardgate.store.git import GitError, Repository, find_repository
from hardgate.store.history_remote import BRANCH
from hardgate.store.publishing import Publication, Retention, publish_run
from hardgate.store.remote import Remote, find_remote, remote_names
from hardgate.store.runs import open_run

_UNITS = {"": 1, "k": 1024, "m": MEGABYTE, "g": 1024 * MEGABYTE}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, usual = parser.add_argument, Retention()
    add("run", type=Path, metavar="RUN")
    add("--remote", metavar="NAME")
    add("--keep", type=_count, default=usual.keep, metavar="N")
    add("--max-size", type=_size, default=f"{usual.max_bytes // MEGABYTE}MB", metavar="SIZE")


def execute(arguments: argparse.Namespace) -> int:
    limits = Retention(arguments.keep, arguments.max_size)
    done = publish(arguments.run, Path.cwd(), arguments.remote, limits)
    if done.warning:
        print(Message("commands.publish.warning", warning=done.warning), file=sys.stderr)
    if arguments.json:
        print(codec.dump(done).decode())
        return 0
    where = Message(
        "commands.publish.remote_branch" if done.remote else "commands.publish.local_branch",
        branch=Name(done.branch),
        remote=Name(done.remote),
    )
    print(Message("commands.publish.added" if done.added else "commands.publish.had", where=where))
    if not done.has_cases:
        print(Message("commands.publish.no_cases"))
    runs, whole, size = done.runs, done.runs_with_cases, done.size / 1024
    print(Message("commands.publish.totals", runs=runs, whole=whole, size=size))
    return 0


def publish(run_folder: Path, folder: Path, remote: str | None, limits: Retention) -> Publication:
    """Into the repository around `folder`."""
    run = open_run(run_folder)
    repository = find_repository(folder)
    if repository is None:
        raise refuse("not_a_repository", Message("commands.publish.no_repository"))
    try:
        return publish_run(repository, run, _remote(repository, remote), limits)
    except OSError as error:
        cause = error.message if isinstance(error, GitError) else str(error)
        message = Message("commands.publish.refused", branch=Keyword(BRANCH), cause=cause)
        raise refuse("not_published", message) from None


def _remote(repository: Repository, name: str | None) -> Remote | None:
    remote, names = find_remote(repository, name), remote_names(repository)
    if remote is None and (name or names):
        message = Message("commands.publish.no_remote", name=Name(name or "origin"))
        known = Message("commands.publish.remotes", names=list(map(Name, names)))
        remedy = suggestion(name or "origin", names, known) if names else message.remedy
        raise refuse("unknown_remote", message, remedy)
    return remote


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(Message("commands.publish.not_count"))
    return int(text)


def _size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmg]?)(?:i?b)?", text.lower())
    size = int(float(found[1]) * _UNITS[found[2]]) if found else 0
    # A bare 100 is far more likely to mean megabytes, and would empty the history.
    if size < 10 * 1024:
        raise argparse.ArgumentTypeError(Message("commands.publish.not_size"))
    return size
