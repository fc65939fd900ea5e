"""Makes a small repository, gates its commits with the real commands, and builds its site."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from hardgate.commands.demo_story.folder import REPOSITORY, SITE, claimed
from hardgate.commands.demo_story.story import STORY, Contender, Step, files_at
from hardgate.model.errors import refuse
from hardgate.model.values import clip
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


def demo(out: Path, *, as_json: bool, say: Callable[[str], None]) -> None:
    """The last commit's report goes to stdout; all else goes to `say`."""
    if not shutil.which("git"):
        raise refuse("no_git", "The demo needs git, which was not found.", "Install git.")
    site = out.resolve() / SITE
    with claimed(out, say):
        say(f"Checking {len(STORY)} commits of a new repository, {out / REPOSITORY}\n")
        repository = _Repository(out.resolve() / REPOSITORY)
        *passing, blocked = STORY
        width = max(len(step.subject) for step in passing)
        for position, step in enumerate(passing):
            repository.commit(step, files_at(position))
            for contender in step.contenders:
                repository.run(contender)
            repository.check(position)
            say(f"  PASS  {step.subject:{width}}  {step.shows}")
        repository.commit(blocked, files_at(len(passing)))
        say(f'\nThe last one, "{blocked.subject}", {blocked.shows}:\n\n$ hardgate check')
        repository.check(len(passing), *["--json"] * as_json, blocked=True)
        repository.hardgate("site", "--out", str(site))
    say("\nThe demo worked: that change was meant to be blocked.")
    say(f"Open the report site: {(site / 'index.html').as_uri()}")
    say(f"Try it yourself:      cd {shlex.quote(str(out / REPOSITORY))} && {_own_command()} check")


def _own_command() -> str:
    """An install in a virtual environment that is not activated is not on PATH."""
    installed = Path(sys.executable).with_name("hardgate")
    found = shutil.which("hardgate")
    if not installed.is_file():
        return shlex.join([sys.executable, "-m", "hardgate"])
    return "hardgate" if found and installed.samefile(found) else shlex.quote(str(installed))


class _Repository:
    def __init__(self, root: Path) -> None:
        self._root, self._environment = root, _environment()
        root.mkdir()
        self._git("init", "--template=")
        self._git("symbolic-ref", "HEAD", "refs/heads/main")
        for name, value in _GIT_SETTINGS.items():
            self._git("config", name, value)
        self.commit(Step("Start the project", ""), _FIRST_FILES)

    def commit(self, step: Step, files: dict[str, str]) -> None:
        if step.branch:
            self._git("checkout", "-b", step.branch)
        for name, text in files.items():
            path = self._root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        if step.accept:
            self.hardgate("accept", "--reason", step.accept)
        self._git("add", "--all")
        self._git("commit", "--message", step.subject)

    def check(self, position: int, *flags: str, blocked: bool = False) -> None:
        """Checks HEAD and publishes the run. Only a block is printed."""
        run = f"{RUNS_FOLDER}/demo-{position + 1}"
        self.hardgate("check", "--out", run, *flags, code=_BLOCKED * blocked, shown=blocked)
        self.hardgate("publish", run)

    def run(self, contender: Contender) -> None:
        run = f"{RUNS_FOLDER}/{contender.label.replace(' ', '-')}"
        flags = ("--label", contender.label, "--var", contender.var, "--out", run)
        self.hardgate("run", contender.folder, *flags, code=0 if contender.passes else _BLOCKED)
        self.hardgate("publish", run)

    def hardgate(self, *arguments: str, code: int = 0, shown: bool = False) -> None:
        self._run([sys.executable, "-m", "hardgate", *arguments], code, shown=shown)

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
            raise refuse(
                "demo_failed",
                f"`{shlex.join(argv)}` exited with {done.returncode}: {clip(said, 1000)}",
                f"Run it in {self._root} to see more.",
            )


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
