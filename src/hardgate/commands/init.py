"""`hardgate init`: a project's first suite and workflow. No file is ever overwritten."""

import argparse
import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from hardgate.commands.found_evals import find_evals
from hardgate.commands.found_evals.found import RESULTS_SUFFIX, FoundEvals, results_folder
from hardgate.commands.found_skills import VENDORS, agent_of, find_skills
from hardgate.commands.found_tests import find_tests
from hardgate.commands.found_tests.project import (
    REPORT_SUFFIX,
    SUITES_FOLDER,
    FoundTests,
    Project,
    list_files,
    report_of,
)
from hardgate.commands.lock_files import Install, find_installs
from hardgate.commands.showing import print_lines
from hardgate.commands.starter_suites import (
    SCHEMA,
    evals_suite,
    skills_suite,
    starter_suite,
    tests_suite,
)
from hardgate.github.starter_workflows import (
    UNKNOWN_ACTION,
    AgentStep,
    action_at,
    secret_variable,
    starter_workflows,
)
from hardgate.messages import Keyword, Message, Name
from hardgate.model.codec import dump
from hardgate.model.errors import Location, refuse
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.suite import SUFFIXES
from hardgate.store.ancestry import Ancestry
from hardgate.store.git import Repository, find_repository
from hardgate.suite.schema import suite_schema
from hardgate.targets.agent.target import AGENTS

_OWNED = ("/.hardgate/", "/.github/")
_CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_OWNER = lazy_pattern(r"@[\w.-]+(/[\w.-]+)?|[\w.+-]+@[\w.-]+", re.ASCII)


class _Suites(NamedTuple):
    files: dict[Path, str]
    installs: list[Install]
    """Of the suites that are new, as are the tests."""
    tests: list[FoundTests]
    agent: str
    """The one that runs the repository's skills, if any does."""
    skill_steps: list[Message]
    evals: list[FoundEvals]
    """Of other tools."""
    is_only_starter: bool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path())
    parser.add_argument("--action", metavar="OWNER/REPO@REF")
    parser.add_argument("--shards", type=int, metavar="N")
    parser.add_argument("--fork-comments", action="store_true")
    parser.add_argument("--owner", metavar="@TEAM")
    parser.add_argument("--agent", choices=VENDORS)


def execute(arguments: argparse.Namespace) -> int:
    owner, folder = arguments.owner, arguments.folder.resolve()
    if owner and not _OWNER.fullmatch(owner):
        raise refuse("bad_argument", Message("commands.init.no_owner", owner=owner))
    repository = find_repository(next(p for p in (folder, *folder.parents) if p.is_dir()))
    root = repository.root if repository else folder
    suites = _suites(folder, root, repository, arguments.agent)
    wanted, name = suites.files, suites.agent
    agent = AgentStep(AGENTS[name].package, VENDORS[name].key) if name else None
    workflows = starter_workflows(
        arguments.action or _own_action() or UNKNOWN_ACTION,
        branch=_default_branch(repository),
        shards=arguments.shards,
        fork_comments=arguments.fork_comments,
        agent=agent,
        installs=list(dict.fromkeys(each.install for each in suites.evals if each.install)),
        keys=[key for each in suites.evals for key in each.keys],
    )
    wanted[root / SCHEMA] = json.dumps(suite_schema(), indent=1, ensure_ascii=False) + "\n"
    wanted |= {root / ".github/workflows" / name: text for name, text in workflows.items()}
    owners = "".join(f"{path} {owner or '@YOUR_ORG/maintainers'}\n" for path in _OWNED)
    # GitHub reads only the first that it finds, so a new one could switch off an old one.
    writes_owners = owner and not any((root / name).exists() for name in _CODEOWNERS)
    if writes_owners:
        wanted[root / _CODEOWNERS[0]] = owners

    written = [os.path.relpath(path) for path, text in wanted.items() if _create(path, text)]
    kept = [name for name in map(os.path.relpath, wanted) if name not in written]

    steps = [*suites.skill_steps, *_first_steps(suites, folder, repository)]
    gate = root / ".github/workflows/hardgate.yml"
    asked = [Keyword(f"--{flag}") for flag in ("action", "shards") if vars(arguments)[flag]]
    if asked and not _holds(gate, wanted[gate]):
        file = Name(os.path.relpath(gate))
        steps.insert(0, Message("commands.init.flags_unused", flags=asked, file=file))
    if agent and not _holds(gate, agent.package):
        lines = {"command": Keyword(agent.command), "variable": Keyword(agent.variable)}
        steps.append(Message("commands.init.skills.add_step", **lines))
    if agent:
        steps.append(Message("commands.init.skills.add_secret", key=Keyword(agent.key)))
    steps += _workflow_steps(suites.evals, gate)
    if any(_holds(gate.with_name(name), UNKNOWN_ACTION) for name in workflows):
        steps.append(Message("commands.init.name_action", placeholder=Keyword(UNKNOWN_ACTION)))
    steps += [Message("commands.init.require_check"), Message("commands.init.choose_pages")]
    if not writes_owners:
        steps.append(Message("commands.init.add_owners", lines=owners.rstrip()))
    steps.append(Message("commands.init.require_review"))
    setup = list(_explained(suites.installs))
    if arguments.json:
        print(dump({"written": written, "kept": kept, "next": steps, "setup": setup}).decode())
    else:
        print_lines(_lines(written, kept, setup, steps))
    return 0


def _lines(
    written: list[str], kept: list[str], setup: list[Message], steps: list[Message]
) -> Iterator[str | Message]:
    yield from (Message("commands.init.wrote", file=Name(name)) for name in written)
    yield from (Message("commands.init.kept", file=Name(name)) for name in kept)
    if setup:
        yield ""
        yield from setup
    yield from ("", Message("commands.init.next"))
    for number, step in enumerate(steps, 1):
        first, *rest = str(step).split("\n")
        yield from (f"  {number}. {first}", *(f"       {line}" for line in rest))


def _suites(folder: Path, root: Path, repository: Repository | None, asked: str | None) -> _Suites:
    """`asked` is the value of --agent."""
    home = folder / SUITES_FOLDER
    starter, installs = home / "starter.eval.yml", find_installs(home, root, repository)
    project = Project(folder, root, list_files(folder, repository), installs)
    found = {home / f"{tests.runner}.eval.yml": tests for tests in find_tests(project)}
    evals = {home / f"{each.name}.eval.yml": each for each in find_evals(project)}
    suites = repository.list_files(root, SUFFIXES) if repository else []
    own = [path for path in suites if path not in (starter, *found, *evals)]
    skills, agent, skill_steps = _skills(
        folder, root, own, asked, is_program=bool(installs or found or evals)
    )
    if any(re.search(rb"(?i)junit|\.xml\b", path.read_bytes()) for path in own):
        found = {}  # Its tests have a suite already.
    # A project that has suites of its own gets no starter.
    files = {} if own or skills or evals else starter_suite(starter, root, installs)
    files |= {path: tests_suite(t, path, root, installs) for path, t in found.items() if t.command}
    evals = {path: each for path, each in evals.items() if not _has_suite(each, own)}
    files |= {path: evals_suite(each, path, root, installs) for path, each in evals.items()}
    is_new = any(path.name.endswith(SUFFIXES) and not os.path.lexists(path) for path in files)
    ignored = "/.venv/\n" * any(install.made.parent == home for install in installs)
    # Also for tests that cannot be run yet, as this file is written only once.
    ignored += f"/*{REPORT_SUFFIX}\n" * bool(found)
    ignored += f"/*{RESULTS_SUFFIX}/\n" * bool(evals)
    if files and ignored:
        files[home / ".gitignore"] = ignored
    tests = [each for path, each in found.items() if not os.path.lexists(path)]
    fresh = [each for path, each in evals.items() if not os.path.lexists(path)]
    is_only_starter = is_new and starter in files and not found
    new_installs = installs if is_new else []
    return _Suites(files | skills, new_installs, tests, agent, skill_steps, fresh, is_only_starter)


def _has_suite(evals: FoundEvals, own: list[Path]) -> bool:
    return any(re.search(rf"format\W+{evals.format}\b".encode(), p.read_bytes()) for p in own)


def _skills(
    folder: Path, root: Path, own: list[Path], asked: str | None, *, is_program: bool
) -> tuple[dict[Path, str], str, list[Message]]:
    """Their suite, its agent and the next steps. A program may hold skills that it only uses."""
    suite = folder / "skills.eval.yml"
    if (agent := agent_of([suite, *own])) is not None:
        unused = [Message("commands.init.skills.other_agent", name=Keyword(asked))] if asked else []
        kept = {suite: ""} if suite.exists() else {}
        return kept, agent, unused * (asked != agent)
    if (layout := find_skills(folder, root)) is None:
        if asked:
            raise refuse("bad_argument", Message("commands.init.skills.none"))
        return {}, "", []
    if (is_program or own) and not (asked or layout.is_published):
        return {}, "", [Message("commands.init.skills.passed_over")]
    agent = asked or next(iter(VENDORS))
    install = Keyword(AgentStep(AGENTS[agent].package, "").command)
    steps = [
        Message("commands.init.skills.set_up", command=install, key=Keyword(VENDORS[agent].key))
    ]
    if not layout.has_evals:
        path = Name(os.path.relpath(layout.first / "evals/evals.json"))
        steps.append(Message("commands.init.skills.write_evals", path=path))
    steps.append(Message("commands.init.skills.plan"))
    return {suite: skills_suite(layout, agent, suite, root)}, agent, steps


def _explained(installs: list[Install]) -> Iterator[Message]:
    for install in installs:
        first, *rest = map(shlex.join, install.commands)
        yield Message(
            "commands.init.runs_two" if rest else "commands.init.runs_one",
            lock=Name(os.path.relpath(install.lock)),
            first=first,
            then=rest,
        )
    if installs:
        yield Message("commands.init.why_setup")


def _first_steps(suites: _Suites, folder: Path, repository: Repository | None) -> Iterator[Message]:
    installs, tests = suites.installs, suites.tests
    for install in installs:
        if not shutil.which(program := install.commands[0][0]):
            yield Message("commands.init.install", tool=install.tool or Keyword(program))
        # uv's environment ignores itself. A path inside matches a rule for folders too.
        if repository and program != "uv" and not repository.ignores(install.made / "any"):
            yield Message("commands.init.ignore", path=Name(os.path.relpath(install.made)))
    runnable = [each for each in tests if each.command]
    yield from (step for each in tests if not each.command for step in each.steps)
    for report in (folder / report_of(each.runner) for each in runnable):
        if repository and not repository.ignores(report):
            yield Message("commands.init.tests.ignore", path=Name(os.path.relpath(report)))
    yield from _evals_steps(suites.evals, folder, repository)
    if runnable or not suites.evals:
        yield Message("commands.init.tests.run" if runnable else "commands.init.run")
    if suites.is_only_starter:
        yield Message("commands.init.only_starter")
    yield from (step for each in runnable for step in each.steps)
    yield from (Message("commands.init.add_step", tool=one.tool) for one in installs if one.tool)


def _evals_steps(
    evals: list[FoundEvals], folder: Path, repository: Repository | None
) -> Iterator[Message]:
    absent = (each.install for each in evals if not shutil.which(each.command[0]))
    for command in dict.fromkeys(filter(None, absent)):
        yield Message("eval_log.init.install", command=Keyword(command))
    for each in evals:
        yield from each.steps
        results = folder / results_folder(each.name)
        if repository and not repository.ignores(results / "any"):
            yield Message("eval_log.init.ignore", path=Name(os.path.relpath(results)))
    if evals and repository and (folder / ".env").is_file() and repository.ignores(folder / ".env"):
        yield Message("eval_log.init.export")
    if evals:
        yield Message("eval_log.init.run")


def _workflow_steps(evals: list[FoundEvals], gate: Path) -> Iterator[Message]:
    """A workflow that was there already has neither the tools nor their keys."""
    for command in dict.fromkeys(each.install for each in evals):
        if command and not _holds(gate, command):
            yield Message("eval_log.init.add_step", command=Keyword(command))
    for key in dict.fromkeys(key for each in evals for key in each.keys):
        if not _holds(gate, key):
            yield Message("eval_log.init.add_key", variable=Keyword(secret_variable(key)))
        yield Message("commands.init.skills.add_secret", key=Keyword(key))


def _create(path: Path, text: str) -> bool:
    if os.path.lexists(path):
        return False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        message = Message("commands.init.cannot_write", cause=str(error.strerror))
        raise refuse("cannot_write", message, place=Location(os.path.relpath(path))) from None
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
            source = Path(unquote(origin["url"].removeprefix("file://")))
    clone = find_repository(source) if (source / "action.yml").is_file() else None
    if clone is None or clone.root != source:
        return None
    return action_at(clone.ask("remote", "get-url", "origin") or "", clone.resolve("HEAD") or "")
