"""A git repository, read without changing its files, index or branches."""

import os
import re
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from hardgate.messages import Keyword, Message
from hardgate.model.errors import Location, MessageError, refuse
from hardgate.model.revisions import Revision

# Git sets these for hooks. Left in place, they would aim every command at the user's index.
_LOCATING = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
)
_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
_SECONDS = 900
_DATED_ANCESTORS = 100


class GitError(MessageError, OSError):
    """A git command failed. The message is a clause on one line, in git's words if it had any."""


def run_git(
    folder: Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> bytes:
    inherited = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    try:
        done = subprocess.run(
            ["git", "-c", f"core.hooksPath={os.devnull}", *arguments],
            cwd=folder,
            env={**inherited, **_QUIET, **(env or {})},
            input=stdin,
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise GitError(Message("store.git.timed_out", seconds=_SECONDS)) from None
    except (OSError, ValueError) as error:
        raise GitError(Message("store.git.not_started", cause=str(error))) from None
    if done.returncode:
        raise GitError(_complaint(done.stderr, done.returncode))
    return done.stdout


def _complaint(stderr: bytes, code: int) -> Message:
    lines = stderr.decode("utf-8", "replace").splitlines()
    text = " ".join(line.removeprefix("fatal: ") for line in lines if not line.startswith("hint:"))
    text = re.sub(r"://[^/@\s]+@", "://", " ".join(text.split())).rstrip(".")
    return Message("store.git.said", text=text) if text else Message("store.git.exited", code=code)


def _moment(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def split_paths(listing: bytes) -> list[str]:
    return os.fsdecode(listing).split("\0")[:-1]


@dataclass(frozen=True, kw_only=True, slots=True)
class Repository:
    root: Path
    git_folder: Path
    common_folder: Path
    """What linked work trees share: objects, refs and settings."""

    def git(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> bytes:
        return run_git(self.root, *arguments, stdin=stdin, env=env)

    def ask(self, *arguments: str, env: Mapping[str, str] | None = None) -> str | None:
        """The answer of a command whose failure means "there is none"."""
        try:
            return os.fsdecode(self.git(*arguments, env=env)).rstrip("\n")
        except GitError:
            return None

    def revision(self) -> Revision:
        """The working tree. Any untracked file that is not ignored makes it dirty."""
        status = self._read(
            "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "-unormal"
        )
        lines = status.decode("utf-8", "replace").split("\n")[:-1]
        headers = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
        commit, branch = headers["branch.oid"], headers["branch.head"]
        described = Revision() if commit == "(initial)" else self.describe(commit)
        branch_name = None if branch == "(detached)" else branch
        return replace(described, branch=branch_name, dirty=len(lines) > len(headers))

    def describe(self, commit: str) -> Revision:
        form = ("--encoding=UTF-8", "--format=%P%n%ct %s")
        shown = self._read("rev-list", f"-{_DATED_ANCESTORS}", *form, commit, "--")
        # Each commit has three lines: its id, its parents, and its time with its subject.
        lines = shown.decode("utf-8", "replace").split("\n")
        times = [int(line.partition(" ")[0] or 0) for line in lines[2::3]]
        return Revision(
            commit=commit,
            subject=lines[2].partition(" ")[2],
            committed_at=_moment(times[0]),
            not_before=_moment(max(times)) if max(times) > times[0] else None,
            parent=lines[1].partition(" ")[0] or None,
        )

    def list_files(self, folder: Path, suffixes: tuple[str, ...] = ("",)) -> list[Path]:
        """The files below a folder that exist and are not ignored, tracked or not."""
        pathspec = f":(literal){folder}"
        listing = self._read(
            "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", pathspec
        )
        names = sorted({name for name in split_paths(listing) if name.endswith(suffixes)})
        return [path for name in names if (path := self.root / name).is_file()]

    def ignores(self, path: Path) -> bool:
        return self.ask("check-ignore", "-q", "--", str(self.root / path)) is not None

    def has_edits(self, counted: frozenset[Path]) -> bool:
        """Whether a tracked file differs from HEAD, or one of `counted` is untracked."""
        outside_records = (".", ":(exclude).hardgate/changes")
        if self._read("status", "--porcelain", "-uno", "--", *outside_records):
            return True
        paths = {Path(os.path.normpath(self.root / path)) for path in counted}
        return any(self.root / name in paths for name in self.untracked())

    def has_untracked(self) -> bool:
        return any(not name.startswith(".hardgate/") for name in self.untracked())

    def untracked(self) -> list[str]:
        return split_paths(self._read("ls-files", "-z", "--others", "--exclude-standard"))

    def resolve(self, name: str) -> str | None:
        """The commit that a name stands for, if this clone holds it."""
        arguments = ("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")
        return self.ask(*arguments, env={"GIT_NO_LAZY_FETCH": "1"})

    def parents(self, commit: str) -> list[str]:
        """Read from the commit itself, as a shallow clone hides them from other commands."""
        header = self._read("cat-file", "commit", commit).partition(b"\n\n")[0]
        return [line[7:].decode() for line in header.split(b"\n") if line.startswith(b"parent ")]

    def shallow_commits(self) -> frozenset[str]:
        """Where this clone's history is cut off. A full clone has none."""
        try:
            return frozenset((self.common_folder / "shallow").read_text("ascii").split())
        except FileNotFoundError:
            return frozenset()

    def _read(self, *arguments: str) -> bytes:
        try:
            return self.git(*arguments)
        except GitError as error:
            message = Message(
                "store.git_failed", command=Keyword(arguments[0]), cause=error.message
            )
            raise refuse("git_failed", message, place=Location(str(self.root))) from None


def find_repository(folder: Path) -> Repository | None:
    """The repository whose working tree holds a folder. None also where git is not installed."""
    folder = folder.resolve()
    if not any((above / ".git").exists() for above in (folder, *folder.parents)):
        return None
    try:
        found = run_git(folder, "rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir")
    except GitError as error:
        if "safe.directory" not in str(error.message.arguments.get("text")):
            return None
        raise refuse(
            "git_failed", Message("store.untrusted"), place=Location(str(folder))
        ) from None
    root, own, common = ((folder / line).resolve() for line in os.fsdecode(found).split("\n")[:3])
    return Repository(root=root, git_folder=own, common_folder=common)
