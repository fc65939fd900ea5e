"""Puts a built site into one folder of a GitHub Pages branch."""

from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from hardgate.messages import Message, Name
from hardgate.model.errors import InputError, Location, refuse
from hardgate.store.branch import (
    Files,
    TreeEntry,
    Update,
    list_entries,
    store_files,
    store_text,
    update_branch,
)
from hardgate.store.git import GitError, Repository
from hardgate.store.history_remote import BRANCH
from hardgate.store.remote import find_remote

_REMOTE = "origin"
_MARK = ".hardgate-site"
_NO_JEKYLL = ".nojekyll"
_PAGES_SETTINGS = (_NO_JEKYLL, "CNAME")


class PagesFolder(NamedTuple):
    repository: Repository
    branch: str
    folder: str
    options: str
    """Notes how the site was built."""

    def publish(self, source: Path) -> bool:
        """Replaces the folder's files, and no others. False where they were the same already."""
        repository, branch, prefix = self.repository, self.branch, _prefix(self.folder)
        if branch == BRANCH or repository.ask("check-ref-format", f"refs/heads/{branch}") is None:
            raise refuse("bad_branch", Message("store.bad_branch", branch=Name(branch)))
        remote = find_remote(repository, _REMOTE)
        if remote is None:
            raise refuse("unknown_remote", Message("store.unknown_remote", remote=Name(_REMOTE)))
        try:
            site = _site_files(repository, source, prefix)
            site[prefix + _MARK] = store_text(repository, self.options)
            updated = update_branch(repository, remote, branch, partial(_with_site, site, prefix))
        except GitError as error:
            message = Message("store.site_not_pushed", branch=Name(branch), cause=error.message)
            raise refuse("not_published", message) from None
        return updated.after != updated.before

    def published_files(self) -> set[str]:
        """Of the site on the remote. Empty unless it was built with the same options."""
        remote = find_remote(self.repository, _REMOTE)
        with suppress(GitError, InputError):
            if tip := remote and remote.fetch_branch(self.branch):
                prefix = _prefix(self.folder)
                entries = list_entries(self.repository, tip, prefix or ".", sizes=False)
                mark = entries.get(prefix + _MARK)
                if mark and mark.id == store_text(self.repository, self.options).id:
                    return {path.removeprefix(prefix) for path in entries}
        return set()


def _prefix(folder: str) -> str:
    parts = PurePosixPath(folder.strip("/")).parts
    if any(part.lower() in ("..", ".git") for part in parts):
        raise refuse("bad_folder", Message("store.bad_folder", folder=Name(folder)))
    return "".join(f"{part}/" for part in parts)


def _site_files(repository: Repository, source: Path, prefix: str) -> dict[str, TreeEntry]:
    paths = sorted(path for path in source.rglob("*") if path.is_file() and not path.is_symlink())
    if not paths:
        raise refuse("no_site", Message("store.no_site"), place=Location(str(source)))
    names = (prefix + path.relative_to(source).as_posix() for path in paths)
    files = dict(zip(names, store_files(repository, paths), strict=True))
    return {prefix + _NO_JEKYLL: store_text(repository, "")} | files


def _with_site(site: Files, prefix: str, files: Files) -> Update:
    replaced = {path for path in files if path.startswith(prefix) and path not in _PAGES_SETTINGS}
    in_the_way = [path for path in files if prefix.startswith(f"{path}/")]
    if in_the_way or (replaced and prefix + _MARK not in files):
        example = Name(min(in_the_way or replaced))
        raise refuse("folder_in_use", Message("store.folder_in_use", file=example))
    others = {path: entry for path, entry in files.items() if path not in replaced}
    # At the root, this file would switch off Jekyll for the user's own pages too.
    uses_jekyll = any(path.endswith((".md", "_config.yml")) for path in others)
    at_root = {} if uses_jekyll else {_NO_JEKYLL: site[prefix + _NO_JEKYLL]}
    return Update({**at_root, **others, **site}, "Update the Hardgate report")
