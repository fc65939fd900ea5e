"""`hardgate init`: a project's first suite and workflow. No file is ever overwritten."""

import argparse
import json
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib import metadata, resources
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from hardgate.commands.found_skills import VENDORS, SkillsLayout, agent_of, find_skills
from hardgate.commands.found_tests import find_tests
from hardgate.commands.found_tests.project import (
    REPORT_SUFFIX,
    SUITES_FOLDER,
    FoundTests,
    report_of,
)
from hardgate.commands.lock_files import Install, find_installs
from hardgate.commands.showing import print_lines
from hardgate.github.starter_workflows import (
    UNKNOWN_ACTION,
    AgentStep,
    action_at,
    starter_workflows,
)
from hardgate.messages import Keyword, Message, Name
from hardgate.model.codec import dump
from hardgate.model.errors import Location, refuse
from hardgate.model.suite import SUFFIXES
from hardgate.store.ancestry import Ancestry
from hardgate.store.git import Repository, find_repository
from hardgate.suite.schema import suite_schema
from hardgate.targets.agent.target import AGENTS

_SCHEMA = ".hardgate/suite.schema.json"
_OWNED = ("/.hardgate/", "/.github/")
_CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_OWNER = re.compile(r"@[\w.-]+(/[\w.-]+)?|[\w.+-]+@[\w.-]+", re.ASCII)
_CODEX_ADVICE = (
    "# Codex may show its model only a skill's name. To test descriptions too, give `target`\n"
    "#   args: [--disable, omit_skill_descriptions]\n"
)


class _Suites(NamedTuple):
    files: dict[Path, str]
    installs: list[Install]
    """Of the suites that are new, as are the tests."""
    tests: list[FoundTests]
    agent: str
    """The one that runs the repository's skills, if any does."""
    skill_steps: list[Message]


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
    wanted, installs, tests, name, _ = suites
    agent = AgentStep(AGENTS[name].package, VENDORS[name].key) if name else None
    workflows = starter_workflows(
        arguments.action or _own_action() or UNKNOWN_ACTION,
        branch=_default_branch(repository),
        shards=arguments.shards,
        fork_comments=arguments.fork_comments,
        agent=agent,
    )
    wanted[root / _SCHEMA] = json.dumps(suite_schema(), indent=1, ensure_ascii=False) + "\n"
    wanted |= {root / ".github/workflows" / name: text for name, text in workflows.items()}
    owners = "".join(f"{path} {owner or '@YOUR_ORG/maintainers'}\n" for path in _OWNED)
    # GitHub reads only the first that it finds, so a new one could switch off an old one.
    writes_owners = owner and not any((root / name).exists() for name in _CODEOWNERS)
    if writes_owners:
        wanted[root / _CODEOWNERS[0]] = owners

    written = [os.path.relpath(path) for path, text in wanted.items() if _create(path, text)]
    kept = [name for name in map(os.path.relpath, wanted) if name not in written]

    steps = [*suites.skill_steps, *_first_steps(installs, tests, folder, repository)]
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
    if any(_holds(gate.with_name(name), UNKNOWN_ACTION) for name in workflows):
        steps.append(Message("commands.init.name_action", placeholder=Keyword(UNKNOWN_ACTION)))
    steps += [Message("commands.init.require_check"), Message("commands.init.choose_pages")]
    if not writes_owners:
        steps.append(Message("commands.init.add_owners", lines=owners.rstrip()))
    steps.append(Message("commands.init.require_review"))
    setup = list(_explained(installs))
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
    found = {
        home / f"{t.runner}.eval.yml": t for t in find_tests(home.parent, repository, installs)
    }
    suites = repository.list_files(root, SUFFIXES) if repository else []
    own = [path for path in suites if path != starter and path not in found]
    skills, agent, skill_steps = _skills(
        folder, root, own, asked, is_program=bool(installs or found)
    )
    if any(re.search(rb"(?i)junit|\.xml\b", path.read_bytes()) for path in own):
        found = {}  # Its tests have a suite already.
    # A project that has suites of its own gets no starter.
    files = {} if own or skills else _starter_suite(starter, root, installs)
    files |= {path: _tests_suite(t, path, root, installs) for path, t in found.items() if t.command}
    is_new = any(path.name.endswith(SUFFIXES) and not os.path.lexists(path) for path in files)
    ignored = "/.venv/\n" * any(install.made.parent == home for install in installs)
    # Also for tests that cannot be run yet, as this file is written only once.
    ignored += f"/*{REPORT_SUFFIX}\n" * bool(found)
    if files and ignored:
        files[home / ".gitignore"] = ignored
    tests = [each for path, each in found.items() if not os.path.lexists(path)]
    return _Suites(files | skills, installs if is_new else [], tests, agent, skill_steps)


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
    return {suite: _skills_suite(layout, agent, suite, root)}, agent, steps


def _skills_suite(layout: SkillsLayout, agent: str, suite: Path, root: Path) -> str:
    [first, *others], vendor = layout.globs, VENDORS[agent]
    only = (
        first
        if re.fullmatch(r"\.?[a-z][\w.-]*(/[\w.*-]+)+", first)
        else json.dumps(first, ensure_ascii=False)
    )
    quoted = json.dumps(layout.globs, ensure_ascii=False)
    return _filled(
        "skills.yml",
        suite,
        root,
        [],
        (),
        SKILLS=quoted if others else only,
        AGENT=agent,
        ADVICE=_CODEX_ADVICE * (agent == "codex"),
        PROVIDER=vendor.provider,
        JUDGE=vendor.judge,
        CONTROL="control: true # also run each task without its skill\n" * layout.has_tasks,
        THRESHOLDS=", ".join(layout.thresholds),
        BUDGET=str(layout.budget),
        LINT="" if layout.passes_lint else "# Turn this on once `--layer lint` passes.\n# ",
    )


def _starter_suite(suite: Path, root: Path, installs: list[Install]) -> dict[Path, str]:
    python = next((one.python for one in installs if one.python), "python3")
    text = _filled("suite.yml", suite, root, installs, (), PYTHON=python)
    return {suite: text, suite.with_name("starter_program.py"): _template("program.py")}


def _tests_suite(tests: FoundTests, suite: Path, root: Path, installs: list[Install]) -> str:
    env = "".join(f"    {name}: {json.dumps(value)}\n" for name, value in tests.env.items())
    return _filled(
        "tests.yml",
        suite,
        root,
        installs,
        tests.setup,
        RUNNER=tests.runner,
        ENV=env and f"  env:\n{env}",
        COMMAND=_as_list(tests.command),
        REPORT=report_of(tests.runner),
        GUARDED="".join(f"  - {_as_yaml(f'../{glob}')}\n" for glob in tests.guarded),
    )


def _filled(
    name: str,
    suite: Path,
    root: Path,
    installs: list[Install],
    more_setup: Iterable[Sequence[str]],
    **parts: str,
) -> str:
    """Every suite starts its `setup` alike, so that a run installs just once."""
    commands = [*(command for install in installs for command in install.commands), *more_setup]
    setup = "".join(f"    - {_as_list(command)}\n" for command in commands)
    heading = "  setup: # run once in each tree under test, in this file's folder\n"
    parts["SETUP"] = setup and heading + setup
    parts["SCHEMA"] = os.path.relpath(root / _SCHEMA, suite.parent)
    return re.sub(r"__([A-Z]+)__", lambda found: parts[found[1]], _template(name))


def _template(name: str) -> str:
    return (resources.files("hardgate.commands") / "starter" / name).read_text("utf-8")


def _as_list(words: Iterable[str]) -> str:
    return f"[{', '.join(map(_as_yaml, words))}]"


def _as_yaml(word: str) -> str:
    return word if re.fullmatch(r"[\w./=-]+", word) else json.dumps(word, ensure_ascii=False)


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


def _first_steps(
    installs: list[Install], tests: list[FoundTests], folder: Path, repository: Repository | None
) -> Iterator[Message]:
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
    yield Message("commands.init.tests.run" if runnable else "commands.init.run")
    yield from (step for each in runnable for step in each.steps)
    yield from (Message("commands.init.add_step", tool=one.tool) for one in installs if one.tool)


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
