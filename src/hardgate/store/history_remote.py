"""Fetches the history branch, which the Action does before any package is installed."""

from contextlib import suppress

from hardgate.store.git import GitError, Repository
from hardgate.store.remote import Remote, find_remote

BRANCH = "hardgate-history"
_FETCH_RETRIES = 2


def fetch_history(repository: Repository) -> bool:
    """Whether the remote has a history, and it is here now."""
    remote = find_remote(repository)
    with suppress(GitError):
        return remote is not None and fetch_from(remote)
    return False


def history_has_moved(repository: Repository) -> bool:
    """Whether the remote's branch differs from the one last fetched, as far as it will say."""
    with suppress(GitError):
        if remote := find_remote(repository):
            fetched = repository.resolve(remote.tracking_ref(BRANCH))
            return remote.look_up(f"refs/heads/{BRANCH}") != fetched
    return False


def fetch_from(remote: Remote) -> bool:
    # Retention may replace the tip between our two requests.
    for _ in range(_FETCH_RETRIES):
        with suppress(GitError):
            return remote.fetch_files(BRANCH, whole=True) is not None
    return remote.fetch_files(BRANCH, whole=True) is not None
