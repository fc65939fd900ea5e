"""`hardgate init`: a project's first suite and workflow. No file is ever overwritten."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata, resources
from pathlib import Path
from typing import NamedTuple

from hardgate.commands.lock_files import Install, find_installs
from hardgate.github.starter_workflows import UNKNOWN_ACTION, action_at, starter_workflows
from hardgate.model.errors import Location, refuse
from hardgate.store.ancestry import Ancestry
from hardgate.store.git import Repository, find_repository
from hardgate.suite.finding import SUFFIXES
from hardgate.suite.schema import suite_schema

_SCHEMA = ".hardgate/suite.schema.json"
_OWNED = ("/.hardgate/", "/.github/")
_CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_OWNER = re.compile(r"@[\w.-]+(/[\w.-]+)?|[\w.+-]+@[\w.-]+", re.ASCII)


class Started(NamedTuple):
    written: list[str]
    kept: list[str]
    next: list[str]
    setup: list[str]
    """What the starter's `setup` does, and why."""


def init(
    folder: Path, *, action: str | None, shards: int | None, fork_comments: bool, owner: str | None
) -> Started:
    if owner and not _OWNER.fullmatch(owner):
        raise refuse("bad_argument", f"`{owner}` is no owner.", "Write @USER or @ORG/TEAM.")
    folder = folder.resolve()
    repository = find_repository(next(p for p in (folder, *folder.parents) if p.is_dir()))
    root = repository.root if repository else folder
    asked = [flag for flag, given in (("--action", action), ("--shards", shards)) if given]
    action = action or _own_action() or UNKNOWN_ACTION
    workflows = starter_workflows(
        action, branch=_default_branch(repository), shards=shards, fork_comments=fork_comments
    )
    suite = folder / "evals/starter.eval.yml"
    # A project that has suites of its own gets no starter.
    has_own = repository and any(path != suite for path in repository.list_files(root, SUFFIXES))
    is_new = not (has_own or os.path.lexists(suite))
    installs = find_installs(suite.parent, root, repository) if is_new else []
    wanted = {} if has_own else _starter_suite(suite, root, installs)
    wanted[root / _SCHEMA] = json.dumps(suite_schema(), indent=1, ensure_ascii=False) + "\n"
    wanted |= {root / ".github/workflows" / name: text for name, text in workflows.items()}
    owners = "".join(f"{path} {owner or '@YOUR_ORG/maintainers'}\n" for path in _OWNED)
    # GitHub reads only the first that it finds, so a new one could switch off an old one.
    writes_owners = owner and not any((root / name).exists() for name in _CODEOWNERS)
    if writes_owners:
        wanted[root / _CODEOWNERS[0]] = owners

    started = Started([], [], ["Run `hardgate run`."], _explained(installs))
    for path, text in wanted.items():
        (started.written if _create(path, text) else started.kept).append(os.path.relpath(path))
    started.next[:0] = _before_running(installs, repository)
    started.next.extend(
        f"In the workflow, add a step that installs {install.tool} before Hardgate's."
        for install in installs
        if install.tool
    )
    gate = root / ".github/workflows/hardgate.yml"
    if asked and os.path.relpath(gate) in started.kept and not _holds(gate, wanted[gate]):
        started.next.insert(
            0,
            f"{' and '.join(asked)} changed nothing in {os.path.relpath(gate)}, which was there "
            "already. Remove it and run this again.",
        )
    if any(_holds(gate.with_name(name), UNKNOWN_ACTION) for name in workflows):
        started.next.append(
            f"In the workflow, replace `{UNKNOWN_ACTION}` with Hardgate's repository and commit."
        )
    started.next.append("Commit and push, then make the job `hardgate` a required check.")
    started.next.append("For the report site, choose the branch gh-pages under Settings > Pages.")
    if not writes_owners:
        started.next.append(
            f"So that a person approves each weakening, add to CODEOWNERS:\n{owners.rstrip()}"
        )
    started.next.append("In the branch's rules, require review from code owners.")
    return started


def _starter_suite(suite: Path, root: Path, installs: list[Install]) -> dict[Path, str]:
    starter = resources.files("hardgate.commands") / "starter"
    commands = "".join(
        f"    - [{', '.join(map(_as_yaml, command))}]\n"
        for install in installs
        for command in install.commands
    )
    heading = "  setup: # run once in each tree under test, in this file's folder\n"
    text = (
        (starter / "suite.yml")
        .read_text("utf-8")
        .replace("__SCHEMA__", os.path.relpath(root / _SCHEMA, suite.parent))
        .replace("__PYTHON__", next((one.python for one in installs if one.python), "python3"))
        .replace("__SETUP__", commands and heading + commands)
    )
    program = (starter / "program.py").read_text("utf-8")
    files = {suite: text, suite.with_name("starter_program.py"): program}
    if any(install.made.parent == suite.parent for install in installs):
        files[suite.with_name(".gitignore")] = "/.venv/\n"
    return files


def _as_yaml(word: str) -> str:
    return word if re.fullmatch(r"[\w./-]+", word) else json.dumps(word, ensure_ascii=False)


def _explained(installs: list[Install]) -> list[str]:
    lines = [
        f"For {os.path.relpath(install.lock)}, the starter's `setup` runs "
        + ", then ".join(f"`{shlex.join(command)}`" for command in install.commands)
        + "."
        for install in installs
    ]
    why = (
        "The baseline is a fresh checkout with nothing installed, so `setup` runs there and in "
        "your own tree. Where yours is ready, `--no-setup` skips it."
    )
    return [*lines, why] if lines else []


def _before_running(installs: list[Install], repository: Repository | None) -> Iterator[str]:
    for install in installs:
        if not shutil.which(program := install.commands[0][0]):
            yield f"Install {install.tool or program}, which `setup` needs."
        # uv's environment ignores itself. A path inside matches a rule for folders too.
        if repository and install.tool != "uv" and not repository.ignores(install.made / "any"):
            yield f"Add {os.path.relpath(install.made)} to .gitignore, as `setup` writes it."


def _create(path: Path, text: str) -> bool:
    if os.path.lexists(path):
        return False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise refuse(
            "cannot_write",
            f"This file cannot be written: {error.strerror}.",
            "Run `hardgate init` in a folder that you can write to.",
            Location(os.path.relpath(path)),
        ) from None
    return True


def _holds(path: Path, text: str) -> bool:
    try:
        return text.encode() in path.read_bytes()
    except OSError:
        return False


def _default_branch(repository: Repository | None) -> str:
    if repository is None:
        return "main"
    ancestry = Ancestry(repository)
    return ancestry.default_branch(may_ask_remote=False) or ancestry.current_branch() or "main"


def _own_action() -> str | None:
    """Where this copy of Hardgate came from: the URL that pip installed, or its own clone."""
    source = Path(__file__).resolve().parents[3]
    with suppress(metadata.PackageNotFoundError):
        # PEP 610
        origin = json.loads(metadata.distribution("hardgate").read_text("direct_url.json") or "{}")
        if "vcs_info" in origin:
            return action_at(origin["url"], origin["vcs_info"]["commit_id"])
        if origin.get("url", "").startswith("file://"):
            from urllib.parse import unquote

            source = Path(unquote(origin["url"].removeprefix("file://")))
    clone = find_repository(source) if (source / "action.yml").is_file() else None
    if clone is None or clone.root != source:
        return None
    return action_at(clone.ask("remote", "get-url", "origin") or "", clone.resolve("HEAD") or "")
