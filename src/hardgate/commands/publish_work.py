"""`hardgate publish`: adds a run's folder to the history branch."""

from pathlib import Path

from hardgate.model.errors import refuse, suggestion
from hardgate.store.git import Repository, find_repository
from hardgate.store.history import BRANCH
from hardgate.store.publishing import Publication, publish_run
from hardgate.store.remote import Remote, find_remote, remote_names
from hardgate.store.retention import Retention
from hardgate.store.runs import open_run


def publish(
    run_folder: Path,
    *,
    remote: str | None = None,
    limits: Retention | None = None,
    folder: Path | None = None,
) -> Publication:
    """Into the repository around `folder`, by default the current one."""
    run = open_run(run_folder)
    repository = find_repository(folder or Path.cwd())
    if repository is None:
        raise refuse(
            "not_a_repository",
            "The history is a git branch, and this folder is in no git repository.",
            "Run `hardgate publish` inside the repository that was tested.",
        )
    try:
        return publish_run(repository, run, _remote(repository, remote), limits or Retention())
    except OSError as error:
        raise refuse(
            "not_published",
            f"The run could not be added to {BRANCH}: {error}.",
            "Check that you may push to that branch. In a workflow the job "
            "needs `contents: write`, which a fork's pull request never has.",
        ) from None


def _remote(repository: Repository, name: str | None) -> Remote | None:
    remote, names = find_remote(repository, name), remote_names(repository)
    if remote is None and (name or names):
        raise refuse(
            "unknown_remote",
            f"This repository has no remote `{name or 'origin'}`.",
            suggestion(name or "origin", names, f"Give `--remote` one of: {', '.join(names)}.")
            if names
            else "Add it with `git remote add`, or leave `--remote` out to use a local branch.",
        )
    return remote
