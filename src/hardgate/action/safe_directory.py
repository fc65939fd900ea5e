"""Makes git accept the job's checkout where another user owns it, as in a container job."""

from pathlib import Path

from hardgate.baseline.checkout import submodules
from hardgate.messages import Message
from hardgate.model.errors import InputError, refuse
from hardgate.store.git import GitError, find_repository, run_git


def trust_checkout(folder: Path, workspace: Path | None) -> None:
    """Only the global settings reach every version of git, and the programs under test. In a
    container they last as long as the job."""
    folder = folder.resolve()
    root = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
    if root is None or workspace is None or not root.is_relative_to(workspace):
        return
    try:
        find_repository(root)
    except InputError:
        _trust(root)
        repository = find_repository(root)
        for path in submodules(repository) if repository else ():
            trust_checkout(root / path, workspace)


def _trust(root: Path) -> None:
    try:
        run_git(root, "config", "--global", "--add", "safe.directory", str(root))
    except GitError as error:
        raise refuse("git_failed", Message("action.untrusted", cause=error.message)) from None
