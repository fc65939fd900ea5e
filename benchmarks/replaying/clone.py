"""A scratch clone of a project, in which changes are made, tested and checked."""

import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from pathspec import GitIgnoreSpec

OFFLINE = ("unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
# A workflow's variables would choose another baseline, and personal git settings may sign commits.
ENVIRONMENT = {
    **{k: v for k, v in os.environ.items() if not k.startswith(("GIT", "HARDGATE_", "PYTEST_"))},
    **{f"GIT_{who}_NAME": "Replay" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "replay@example.test" for who in ("AUTHOR", "COMMITTER")},
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
}


class ReplayError(Exception):
    """Nothing can be measured."""


def git(folder: Path, *arguments: str | Path) -> str:
    done = subprocess.run(
        ["git", *arguments], cwd=folder, env=ENVIRONMENT, capture_output=True, errors="replace"
    )
    if done.returncode:
        raise ReplayError(done.stderr.strip())
    return done.stdout.rstrip("\n")


class Clone:
    def __init__(
        self,
        source: Path,
        scratch: Path,
        *,
        suite: Path,
        level: str | None,
        hardgate: Path,
        timeout: float,
        runs: Path,
    ) -> None:
        self.root = scratch / "project"
        self.suite = yaml.safe_load(suite.read_bytes()) | ({"ratchet": level} if level else {})
        globs = self.suite.get("guarded", [])
        self.guarded = GitIgnoreSpec.from_lines([globs] if isinstance(globs, str) else globs)
        self._source, self._suite_name = source, suite.name
        self._hardgate, self._timeout, self._runs = hardgate, timeout, runs
        git(scratch, "clone", "--quiet", "--shared", "--no-checkout", source, self.root)
        self.git("remote", "remove", "origin")
        # Or unshare's own exit 1 would count as a block.
        if not shutil.which("unshare") or self.offline(["true"]).returncode:
            raise ReplayError("no network namespace can be made; that needs unshare and ip")

    def git(self, *arguments: str) -> str:
        return git(self.root, *arguments)

    def history(self, last: str, count: int) -> list[str]:
        """Oldest first. A commit with no parent has no baseline, and is left out."""
        options = ("--first-parent", "--min-parents=1", "--reverse", f"--max-count={count}")
        commits = git(self._source, "rev-list", *options, last, "--").split()
        if not commits:
            raise ReplayError(f"{last} has no commit with a parent")
        return commits

    def files(self) -> list[str]:
        return self.git("ls-files", "-z").split("\0")[:-1]

    def start_from(self, commit: str) -> str:
        """Gives the baseline: that commit, with the suite."""
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        self.take_files_of(commit)
        return self._commit("Add the suite")

    def take_files_of(self, commit: str) -> None:
        self.git("read-tree", "--reset", "-u", commit)
        self.write({self._suite_name: yaml.safe_dump(self.suite, sort_keys=False)})

    def write(self, files: Mapping[str, str]) -> None:
        """They are staged, which tells them from what a test run leaves behind."""
        for name, text in files.items():
            (self.root / name).write_text(text, "utf-8")
        self.git("--literal-pathspecs", "add", "--force", "--", *files)

    def tidy(self) -> None:
        """Back to what is staged. Bytecode goes too, as it may outlive an edit of the same size."""
        self.git("checkout-index", "--all", "--force")
        self.git("clean", "-qffdx")

    def offline(
        self, argv: Sequence[str], env: Mapping[str, str] = {}, timeout: float | None = None
    ) -> subprocess.CompletedProcess[str]:
        with subprocess.Popen(
            [*OFFLINE, *argv],
            cwd=self.root,
            env={**ENVIRONMENT, **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                output = process.communicate(timeout=timeout)
            except BaseException:
                # Hardgate ends its own programs when asked. A mutant's workers may loop for ever.
                for number in (signal.SIGINT, signal.SIGKILL):
                    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                        os.killpg(process.pid, number)
                        process.wait(10)
                raise
        return subprocess.CompletedProcess(argv, process.returncode, *output)

    def check(self, base: str, name: str) -> dict[str, Any]:
        """Commits what is staged, and runs `hardgate check` on it."""
        self.tidy()
        edited = self.git("diff", "--cached", "--name-only", "--no-renames", "-z").split("\0")
        self._commit("The change")
        out, started = self._runs / name, time.monotonic()
        shutil.rmtree(out, ignore_errors=True)
        argv = [str(self._hardgate), "check", "--json", f"--base={base}", f"--out={out}"]
        try:
            done = self.offline([*argv, self._suite_name], timeout=self._timeout)
            report, code = json.loads(done.stdout), done.returncode
        except subprocess.TimeoutExpired:
            report, code = {"errors": [{"code": "timeout", "message": "It did not finish."}]}, 2
        except ValueError:
            report, code = {"errors": [{"code": "no_report", "message": done.stderr[-2000:]}]}, 2
        kept = ("code", "case", "message", "hides_failure")
        return {
            "guarded_edits": list(self.guarded.match_files(filter(None, edited))),
            "exit": code,
            "seconds": round(time.monotonic() - started, 1),
            "reasons": [
                {key: reason.get(key) for key in kept}
                for reason in report.get("reasons") or report.get("errors", ())
            ],
        }

    def _commit(self, message: str) -> str:
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")
