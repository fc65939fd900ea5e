"""Finds the address of a file that belongs to the running action, such as a page of its manual.

`github.action_repository` and `github.action_ref` name the outer action when one composite action
uses another (actions/runner#2473). GITHUB_ACTION_PATH is always the inner one's folder.
"""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from hardgate.github.api import Api, ApiError
from hardgate.store.git import GitError, run_git


def own_file_url(environment: Mapping[str, str], name: str) -> str | None:
    """`name` starts from the top of Hardgate's repository. None unless the address is certain."""
    action, server = environment.get("GITHUB_ACTION_PATH"), environment.get("GITHUB_SERVER_URL")
    if not (action and server):
        return None
    # The action for forks is one folder down. Links are not resolved, as a runner may link the
    # folder to its cache.
    files = (top / name for top in (Path(action), Path(action).parent))
    file = next(filter(Path.is_file, files), None)
    found = file and (_downloaded(environment, file) or _checked_out(environment, file))
    return f"{server.rstrip('/')}/{quote(found, errors='replace')}" if found else None


def _downloaded(environment: Mapping[str, str], file: Path) -> str | None:
    """The runner unpacks `OWNER/REPO@REF` into _actions/OWNER/REPO/REF, beside RUNNER_TEMP."""
    actions = Path(environment.get("RUNNER_TEMP", "")).parent / "_actions"
    if not file.is_relative_to(actions):
        return None
    owner, repository, *ref_and_path = file.relative_to(actions).parts
    # An Enterprise server may have fetched the action from github.com.
    if environment["GITHUB_SERVER_URL"] != "https://github.com":
        try:
            Api.of_job(environment).call("GET", f"/repos/{owner}/{repository}")
        except ApiError:
            return None
    return "/".join([owner, repository, "blob", *ref_and_path])


def _checked_out(environment: Mapping[str, str], file: Path) -> str | None:
    """For `uses: ./PATH`. A submodule or a second checkout is not in the workflow's commit."""
    workspace, commit = environment.get("GITHUB_WORKSPACE"), environment.get("GITHUB_SHA")
    if not (workspace and commit and file.is_relative_to(workspace)):
        return None
    path = file.relative_to(workspace).as_posix()
    try:
        run_git(Path(workspace), "cat-file", "-e", f"{commit}:{path}")
    except GitError:
        return None
    return f"{environment.get('GITHUB_REPOSITORY')}/blob/{commit}/{path}"
