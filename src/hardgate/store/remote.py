"""Fetches from a remote and pushes to it, without making a full clone shallow."""

import fcntl
import os
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from hardgate.messages import Message, Name
from hardgate.store.git import GitError, Repository

TOKEN_VARIABLE = "HARDGATE_TOKEN"
_FETCH = (
    *("-c", "gc.auto=0", "-c", "maintenance.auto=false", "fetch", "--quiet"),
    *("--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap="),
)


def is_commit_id(text: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", text) is not None


def git_credentials(repository: Repository, env: Mapping[str, str]) -> dict[str, str]:
    """Variables that give git HARDGATE_TOKEN, for the GitHub server alone and in no file.

    Empty where the checkout has credentials of its own: a second header would be refused."""
    token, server = env.get(TOKEN_VARIABLE), env.get("GITHUB_SERVER_URL", "").rstrip("/")
    if not token or not server:
        return {}
    headers = repository.ask("config", "--get-urlmatch", "http.extraheader", f"{server}/")
    if "authorization:" in (headers or "").lower():
        return {}
    secret = b64encode(os.fsencode(f"x-access-token:{token}")).decode()
    count = int(env.get("GIT_CONFIG_COUNT") or 0)
    return {
        "GIT_CONFIG_COUNT": str(count + 1),
        f"GIT_CONFIG_KEY_{count}": f"http.{server}/.extraheader",
        f"GIT_CONFIG_VALUE_{count}": f"AUTHORIZATION: basic {secret}",
    }


@dataclass(frozen=True, slots=True)
class Remote:
    """Each method raises GitError where the remote cannot be reached or refuses."""

    repository: Repository
    name: str

    def tracking_ref(self, branch: str) -> str:
        return f"refs/remotes/{self.name}/{branch}"

    def default_branch(self) -> str | None:
        listing = os.fsdecode(self._git("ls-remote", "--symref", "--", self.name, "HEAD"))
        found = re.search(r"^ref: refs/heads/(.+)\tHEAD$", listing, re.MULTILINE)
        return found[1] if found else None

    def look_up(self, ref: str) -> str | None:
        """The commit that a full ref names there now."""
        listing = os.fsdecode(self._git("ls-remote", "--", self.name, ref, f"{ref}^{{}}"))
        found = {name: commit for commit, name in re.findall(r"(\w+)\t(.+)", listing)}
        return found.get(f"{ref}^{{}}") or found.get(ref)

    def fetch_commit(self, commit: str, *, whole: bool = False) -> None:
        """`whole` brings its ancestors and contents also into a shallow or partial clone."""
        with self._alone():
            if self.repository.resolve(commit):
                return
            options = ["--no-filter"] if whole else []
            if not whole and self.repository.shallow_commits():
                options.append("--depth=1")
            self._git(*_FETCH, *options, "--", self.name, commit)
        if not self.repository.resolve(commit):
            raise GitError(Message("store.git.no_commit", commit=Name(commit)))

    def fetch_branch(self, branch: str, *, whole: bool = False) -> str | None:
        """The tip, which the remote-tracking ref then names. None where there is no such branch."""
        tip = self.look_up(f"refs/heads/{branch}")
        if tip:
            self.fetch_commit(tip, whole=whole)
        self._remember(branch, tip)
        return tip

    def fetch_files(self, branch: str, *, whole: bool) -> str | None:
        """The same, with what a partial clone lacks of the tip, in one request for all files."""
        tip = self.fetch_branch(branch, whole=whole)
        if tip is None:
            return None
        listing = self.repository.git("rev-list", "-1", "--objects", "--missing=print", tip)
        if missing := re.findall(rb"^\?(\w+)$", listing, re.MULTILINE):
            options = ("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--stdin")
            self._git(*options, "--", self.name, stdin=b"\n".join(missing) + b"\n")
        return tip

    def deepen(self, cut_off: frozenset[str], commits: int | None) -> None:
        """Fetches so many more ancestors of a shallow clone's oldest commits, or all of them."""
        amount = f"--deepen={commits}" if commits else "--unshallow"
        with self._alone():
            if self.repository.shallow_commits():
                self._git(*_FETCH, amount, "--", self.name, *sorted(cut_off))

    def push(self, branch: str, commit: str, *, replacing: str | None) -> None:
        """Moves the branch only if it is still at `replacing`, so no one's work is lost."""
        ref = f"refs/heads/{branch}"
        self._git(
            *("push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed"),
            *("--recurse-submodules=no", f"--force-with-lease={ref}:{replacing or ''}"),
            *("--", self.name, f"{commit}:{ref}"),
        )
        self._remember(branch, commit)

    def _remember(self, branch: str, tip: str | None) -> None:
        ref = self.tracking_ref(branch)
        with self._alone():
            self.repository.ask("update-ref", *((ref, tip) if tip else ("-d", ref)))

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        credentials = git_credentials(self.repository, os.environ)
        return self.repository.git(*arguments, stdin=stdin, env=credentials)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Git fails at once on another process's lock file, so runs in one clone take turns."""
        descriptor = os.open(self.repository.common_folder, os.O_RDONLY)
        try:
            with suppress(OSError):  # Some network file systems cannot lock a folder.
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


def remote_names(repository: Repository) -> list[str]:
    return (repository.ask("remote") or "").split()


def find_remote(repository: Repository, name: str | None = None) -> Remote | None:
    """The named remote; by default `origin`, or the only one."""
    names = remote_names(repository)
    if name is None:
        name = names[0] if len(names) == 1 else "origin"
    return Remote(repository, name) if name in names else None
