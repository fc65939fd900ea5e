"""Puts a built site into one folder of a GitHub Pages branch."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

from hardgate.messages import Message, Name
from hardgate.model.errors import InputError, Location, refuse
from hardgate.store.branch import (
    Entry,
    Update,
    list_entries,
    store_files,
    store_text,
    update_branch,
)
from hardgate.store.git import GitError, Repository
from hardgate.store.history import BRANCH
from hardgate.store.remote import find_remote

_MARK = ".hardgate-site"
_NO_JEKYLL = ".nojekyll"
_PAGES_SETTINGS = (_NO_JEKYLL, "CNAME")


def publish_folder(
    repository: Repository,
    source: Path,
    *,
    branch: str,
    folder: str,
    remote: str = "origin",
    options: str = "",
) -> bool:
    """Replaces the folder's files, and no others. False where they were the same already.

    `options` notes how the site was built."""
    prefix = _prefix(folder)
    if branch == BRANCH or repository.ask("check-ref-format", f"refs/heads/{branch}") is None:
        raise refuse("bad_branch", Message("store.bad_branch", branch=Name(branch)))
    found = find_remote(repository, remote)
    if found is None:
        raise refuse("unknown_remote", Message("store.unknown_remote", remote=Name(remote)))
    try:
        site = _site_files(repository, source, prefix)
        site[prefix + _MARK] = store_text(repository, options)

        def replace_folder(files: dict[str, Entry]) -> Update:
            return Update(_with_site(files, site, prefix), "Update the Hardgate report")

        return update_branch(repository, found, branch, replace_folder).changed
    except GitError as error:
        message = Message("store.site_not_pushed", branch=Name(branch), cause=error.message)
        raise refuse("not_published", message) from None


def published_files(repository: Repository, *, branch: str, folder: str, options: str) -> set[str]:
    """Of the site on the remote. Empty unless it was built with the same options."""
    remote = find_remote(repository, "origin")
    with suppress(GitError, InputError):
        if tip := remote and remote.fetch_branch(branch):
            prefix = _prefix(folder)
            entries = list_entries(repository, tip, prefix or ".", sizes=False)
            mark = entries.get(prefix + _MARK)
            if mark and mark.id == store_text(repository, options).id:
                return {path.removeprefix(prefix) for path in entries}
    return set()


def _prefix(folder: str) -> str:
    parts = PurePosixPath(folder.strip("/")).parts
    if any(part.lower() in ("..", ".git") for part in parts):
        raise refuse("bad_folder", Message("store.bad_folder", folder=Name(folder)))
    return "".join(f"{part}/" for part in parts)


def _site_files(repository: Repository, source: Path, prefix: str) -> dict[str, Entry]:
    paths = sorted(path for path in source.rglob("*") if path.is_file() and not path.is_symlink())
    if not paths:
        raise refuse("no_site", Message("store.no_site"), place=Location(str(source)))
    names = (prefix + path.relative_to(source).as_posix() for path in paths)
    files = dict(zip(names, store_files(repository, paths), strict=True))
    return {prefix + _NO_JEKYLL: store_text(repository, "")} | files


def _with_site(files: dict[str, Entry], site: dict[str, Entry], prefix: str) -> dict[str, Entry]:
    replaced = {path for path in files if path.startswith(prefix) and path not in _PAGES_SETTINGS}
    in_the_way = [path for path in files if prefix.startswith(f"{path}/")]
    if in_the_way or (replaced and prefix + _MARK not in files):
        example = Name(min(in_the_way or replaced))
        raise refuse("folder_in_use", Message("store.folder_in_use", file=example))
    others = {path: entry for path, entry in files.items() if path not in replaced}
    # At the root, this file would switch off Jekyll for the user's own pages too.
    uses_jekyll = any(path.endswith((".md", "_config.yml")) for path in others)
    return ({} if uses_jekyll else {_NO_JEKYLL: site[prefix + _NO_JEKYLL]}) | others | site
