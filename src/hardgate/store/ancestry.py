"""Finds branches, parents and merge bases, fetching what a shallow clone lacks."""

import re
from contextlib import suppress

from hardgate.messages import Message
from hardgate.store.git import GitError, Repository
from hardgate.store.remote import find_remote, is_commit_id

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_DEEPENING = (32, 256, 2048, None)
_OWN_BRANCHES = ("hardgate-history", "gh-pages")


class Ancestry:
    """Methods raise GitError where a commit exists but cannot be had."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.remote = find_remote(repository)

    def current_branch(self) -> str | None:
        ref = self.repository.ask("symbolic-ref", "-q", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    def default_branch(self, *, may_ask_remote: bool) -> str | None:
        tracking = self.remote.tracking_ref("") if self.remote else "refs/heads/"
        listing = self.repository.ask(
            "for-each-ref", "--format=%(refname) %(symref)", "refs/heads/", tracking
        )
        refs = dict(line.split(" ") for line in (listing or "").split("\n") if line)
        if refs.get(f"{tracking}HEAD"):
            return refs[f"{tracking}HEAD"].removeprefix(tracking)
        for prefix in (tracking, "refs/heads/"):
            for name in _USUAL_DEFAULTS:
                if prefix + name in refs:
                    return name
        if self.remote and may_ask_remote and (named := self.remote.default_branch()):
            return named
        local = [ref.removeprefix("refs/heads/") for ref in refs if ref.startswith("refs/heads/")]
        local = [name for name in local if name not in _OWN_BRANCHES]
        if len(local) == 1 and (may_ask_remote or not self.remote):
            return local[0]
        configured = self.repository.ask("config", "init.defaultBranch")
        return configured if configured in local else None

    def branch_tips(self, branch: str, *, fresh: bool) -> list[str]:
        """The remote's tip and the local one. `fresh` asks the remote first."""
        tracked = self.remote and self.repository.resolve(self.remote.tracking_ref(branch))
        local = self.repository.resolve(f"refs/heads/{branch}")
        if self.remote and (fresh or not (tracked or local)):
            try:
                tracked = self.remote.fetch_branch(branch)
            except GitError:
                if not (tracked or local):
                    raise
        # The branch that is checked out holds the change itself.
        if tracked and branch == self.current_branch():
            return [tracked]
        return [tip for tip in (tracked, local) if tip]

    def find(self, name: str) -> str | None:
        """The commit that a user means by a name, here or on the remote."""
        if found := self.repository.resolve(name):
            return found
        if relative := re.fullmatch(r"(.+)([~^])(\d{0,6})", name):
            start = self.find(relative[1])
            return start and self._step(start, relative[2], int(relative[3] or 1))
        if self.remote is None:
            return None
        if is_commit_id(name):
            with suppress(GitError):
                return self.obtain(name)
            return None
        branch = name.removeprefix("refs/heads/").removeprefix(f"{self.remote.name}/")
        if self.repository.ask("check-ref-format", f"refs/heads/{branch}") is None:
            return None
        if tips := self.branch_tips(branch, fresh=False):
            return tips[0]
        tagged = self.remote.look_up(name if name.startswith("refs/") else f"refs/tags/{name}")
        return tagged and self.obtain(tagged)

    def _step(self, commit: str, operator: str, number: int) -> str | None:
        for index in [0] * number if operator == "~" else [number - 1] * bool(number):
            parents = self.repository.parents(commit)
            if index >= len(parents):
                return None
            commit = self.obtain(parents[index])
        return commit

    def obtain(self, commit: str) -> str:
        if self.remote:
            self.remote.fetch_commit(commit)
        elif not self.repository.resolve(commit):
            raise GitError(Message("store.git.no_remote"))
        return commit

    def merge_base(self, head: str, tips: list[str]) -> str | None:
        """The newest commit that `head` shares with any tip. None where they share nothing."""
        base, hiding = self._visible_merge_base(head, tips)
        for commits in _DEEPENING:
            if not hiding or self.remote is None:
                break
            self.remote.deepen(hiding, commits)
            base, hiding = self._visible_merge_base(head, tips)
        if hiding:
            raise GitError(Message("store.git.too_shallow"))
        return base

    def _visible_merge_base(self, head: str, tips: list[str]) -> tuple[str | None, frozenset[str]]:
        """With the cuts in a shallow history behind which a newer one may lie."""
        base = self.repository.ask("merge-base", head, *tips)
        cuts = self.repository.shallow_commits()
        if not cuts or base == head or [base] == tips:
            return base, frozenset()
        since = self.repository.git("rev-list", head, *tips, *([f"^{base}"] if base else []), "--")
        reached = cuts.intersection(since.decode().split())
        return base, frozenset(commit for commit in reached if self.repository.parents(commit))
