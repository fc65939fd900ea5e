"""The text of each suite that `hardgate init` writes."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from importlib import resources
from pathlib import Path

from hardgate.commands.found_evals.found import FoundEvals
from hardgate.commands.found_skills import VENDORS, SkillsLayout
from hardgate.commands.found_tests.project import FoundTests, report_of
from hardgate.commands.lock_files import Install

SCHEMA = ".hardgate/suite.schema.json"
_CODEX_ADVICE = (
    "# Codex may show its model only a skill's name. To test descriptions too, give `target`\n"
    "#   args: [--disable, omit_skill_descriptions]\n"
)


def skills_suite(layout: SkillsLayout, agent: str, suite: Path, root: Path) -> str:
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


def starter_suite(suite: Path, root: Path, installs: list[Install]) -> dict[Path, str]:
    python = next((one.python for one in installs if one.python), "python3")
    text = _filled("suite.yml", suite, root, installs, (), PYTHON=python)
    return {suite: text, suite.with_name("starter_program.py"): _template("program.py")}


def tests_suite(tests: FoundTests, suite: Path, root: Path, installs: list[Install]) -> str:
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


def evals_suite(evals: FoundEvals, suite: Path, root: Path, installs: list[Install]) -> str:
    # promptfoo expects every test to pass. The other tools measure a rate.
    floor = "thresholds: {pass_rate: {min: 0.5}} # set it a little below today's rate\n"
    return _filled(
        "evals.yml",
        suite,
        root,
        installs,
        (),
        NAME=_as_yaml(evals.name),
        FORMAT=evals.format,
        PASS=_as_list(["*_API_KEY", "*_BASE_URL", *evals.pass_env]),
        COMMAND=_as_list(evals.command),
        FILE=_as_yaml(evals.file),
        FLOOR=floor * (evals.format != "promptfoo"),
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
    parts["SCHEMA"] = os.path.relpath(root / SCHEMA, suite.parent)
    return re.sub(r"__([A-Z]+)__", lambda found: parts[found[1]], _template(name))


def _template(name: str) -> str:
    return (resources.files("hardgate.commands") / "starter" / name).read_text("utf-8")


def _as_list(words: Iterable[str]) -> str:
    return f"[{', '.join(map(_as_yaml, words))}]"


def _as_yaml(word: str) -> str:
    return word if re.fullmatch(r"[\w./=-]+", word) else json.dumps(word, ensure_ascii=False)
