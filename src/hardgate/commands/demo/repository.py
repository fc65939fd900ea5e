"""The demo's git repository, and the real commands that run in it."""

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hardgate.commands.demo.story import Contender, DemoCommit
from hardgate.messages import Message, Name, current_language, verbatim
from hardgate.model.errors import refuse
from hardgate.store.runs import RUNS_FOLDER

_BLOCKED = 1
_FOREIGN_PREFIXES = ("GIT_", "GITHUB_", "RUNNER_", "HARDGATE_")
_FIRST_FILES = {
    "README.md": "Made by `hardgate demo`. Edit anything, and run `hardgate check`.\n",
    ".gitignore": "__pycache__/\n",
}
_GIT_SETTINGS = {
    "user.name": "Hardgate demo",
    "user.email": "demo@example.test",
    "commit.gpgSign": "false",
    "core.hooksPath": os.devnull,
    "core.excludesFile": os.devnull,
    "core.attributesFile": os.devnull,
    "gc.auto": "0",
}


class DemoRepository:
    def __init__(self, root: Path) -> None:
        self._root, self._environment = root, _environment()
        root.mkdir()
        self._git("init", "--template=")
        self._git("symbolic-ref", "HEAD", "refs/heads/main")
        for name, value in _GIT_SETTINGS.items():
            self._git("config", name, value)
        self.commit(DemoCommit(Message("demo.first_commit"), verbatim("")), _FIRST_FILES)

    def commit(self, step: DemoCommit, files: dict[str, str]) -> None:
        if step.branch:
            self._git("checkout", "-b", step.branch)
        for name, text in files.items():
            path = self._root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        if step.accept:
            self.hardgate("accept", "--reason", str(step.accept))
        self._git("add", "--all")
        self._git("commit", "--message", str(step.subject))

    def check(self, position: int, *flags: str, blocked: bool = False) -> None:
        """Checks HEAD and publishes the run. Only a block is printed."""
        run = f"{RUNS_FOLDER}/demo-{position + 1}"
        self.hardgate("check", "--out", run, *flags, code=_BLOCKED * blocked, shown=blocked)
        self.hardgate("publish", run)

    def run(self, contenders: Sequence[Contender]) -> None:
        """Runs them side by side, and publishes each in turn."""
        with ThreadPoolExecutor() as pool:
            for run in pool.map(self._labelled_run, contenders):
                self.hardgate("publish", run)

    def _labelled_run(self, contender: Contender) -> str:
        run = f"{RUNS_FOLDER}/{contender.label.replace(' ', '-')}"
        flags = ("--label", contender.label, "--var", contender.var, "--out", run)
        self.hardgate("run", contender.folder, *flags, code=0 if contender.passes else _BLOCKED)
        return run

    def hardgate(self, *arguments: str, code: int = 0, shown: bool = False) -> None:
        program = [sys.executable, "-m", "hardgate", "--language", current_language()]
        self._run([*program, *arguments], code, shown=shown)

    def _git(self, *arguments: str) -> None:
        self._run(["git", *arguments], 0)

    def _run(self, argv: list[str], code: int, *, shown: bool = False) -> None:
        """Any exit code but `code` stops the demo."""
        done = subprocess.run(
            argv,
            cwd=self._root,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=None if shown else subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        if done.returncode != code:
            said = ((done.stdout or b"") + done.stderr).decode("utf-8", "replace").strip()
            command, folder = shlex.join(argv), Name(self._root)
            message = Message(
                "demo.failed", command=command, code=done.returncode, said=said, folder=folder
            )
            raise refuse("demo_failed", message)


def _environment() -> dict[str, str]:
    """The caller's, without the repository, git settings or Actions job that it describes."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_FOREIGN_PREFIXES) or name == "GIT_EXEC_PATH"
    }
    if folders := kept.get("PYTHONPATH"):
        kept["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, folders.split(os.pathsep)))
    return kept | {
        # The examples call `python3`, and this one is known to be recent enough.
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
    }
