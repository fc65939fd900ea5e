"""The `setup` commands that install what a project's lock files list."""

import json
import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hardgate.messages import Keyword, Message
from hardgate.model.values import as_text, field_at
from hardgate.store.git import Repository

_NODE_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "npm-shrinkwrap.json": "npm",
    "package-lock.json": "npm",
}


class Install(NamedTuple):
    lock: Path
    commands: list[list[str]]
    """They run in the suite's folder."""
    made: Path
    """What they write, which git should ignore."""
    python: str | None = None
    """The interpreter that has the packages, from the suite's folder."""
    tool: Keyword | Message | None = None
    """What must be installed first, where GitHub's runners do not come with it."""


def find_installs(suite_folder: Path, root: Path, repository: Repository | None) -> list[Install]:
    """For Node and for Python, the lock file nearest above the suite: a workspace has just one."""
    folders = [folder for folder in suite_folder.parents if folder.is_relative_to(root)]
    installs = []
    for read in (_node, _python):
        for folder in folders:
            # The baseline's checkout would lack a file that git ignores.
            names = {
                name
                for name in (*_NODE_LOCKS, "uv.lock", "requirements.txt")
                if (folder / name).is_file()
                and not (repository and repository.ignores(folder / name))
            }
            if install := read(folder, names, suite_folder):
                installs.append(install)
                break
    return installs


def _node(folder: Path, names: set[str], suite_folder: Path) -> Install | None:
    locks = [name for name in _NODE_LOCKS if name in names]
    if not (locks and (folder / "package.json").is_file()):
        return None
    # A project that changed its tool often keeps the old lock file.
    declared = _package_manager(folder)
    lock = folder / next((name for name in locks if _NODE_LOCKS[name] == declared), locks[0])
    up, modules = os.path.relpath(folder, suite_folder), folder / "node_modules"
    if _NODE_LOCKS[lock.name] == "npm":
        return Install(lock, [["npm", "ci", "--prefix", up]], modules)
    if _NODE_LOCKS[lock.name] == "pnpm":
        pnpm = ["pnpm", "--dir", up, "install", "--frozen-lockfile"]
        return Install(lock, [pnpm], modules, tool=Keyword("pnpm"))
    yarn = ["yarn", "--cwd", up, "install"]
    if b"\n__metadata:" not in b"\n" + lock.read_bytes():
        return Install(lock, [[*yarn, "--frozen-lockfile"]], modules)
    state = folder / ".yarn/install-state.gz"
    return Install(lock, [[*yarn, "--immutable"]], state, tool=Message("commands.init.modern_yarn"))


def _package_manager(folder: Path) -> str:
    with suppress(OSError, ValueError, RecursionError):
        manifest = json.loads((folder / "package.json").read_bytes())
        return as_text(field_at(manifest, "packageManager")).partition("@")[0]
    return ""


def _python(folder: Path, names: set[str], suite_folder: Path) -> Install | None:
    up = os.path.relpath(folder, suite_folder)
    if "uv.lock" in names and (folder / "pyproject.toml").is_file():
        # Without --inexact, uv would remove the user's extras, and perhaps Hardgate, from .venv.
        sync = ["uv", "sync", "--project", up, "--locked", "--inexact"]
        return Install(
            folder / "uv.lock", [sync], folder / ".venv", f"{up}/.venv/bin/python", Keyword("uv")
        )
    if "requirements.txt" not in names:
        return None
    # An environment of the suite's own spares the user's, and keeps the two trees apart.
    own = suite_folder / ".venv"
    python = shlex.quote(os.path.relpath(own / "bin/python", folder))
    # pip reads a line such as `-e .` from its working folder, and has no flag for another.
    install = f"cd {up} && {python} -m pip install -r requirements.txt"
    commands = [["python3", "-m", "venv", ".venv"], ["sh", "-c", install]]
    return Install(folder / "requirements.txt", commands, own, ".venv/bin/python")
