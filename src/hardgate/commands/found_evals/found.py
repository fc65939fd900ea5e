"""What a search for another tool's evals gives, and what the searches share."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from hardgate.commands.found_tests.project import SUITES_FOLDER, Project
from hardgate.messages import Keyword, Message

RESULTS_SUFFIX = ".results"
_MOST_TASKS = 20
_KEYS = {
    **{name: f"{name.upper()}_API_KEY" for name in ("openai", "anthropic", "google", "mistral")},
    **{name: f"{name.upper()}_API_KEY" for name in ("deepseek", "groq", "openrouter", "together")},
    "llm-rubric": "OPENAI_API_KEY",
}
_PROVIDER = re.compile(rf"\b({'|'.join(_KEYS)})(?=[:/-]|$)|\b(\w+_API_KEY)\b", re.MULTILINE)


class FoundEvals(NamedTuple):
    name: str
    """Of its suite."""
    format: str
    command: Sequence[str]
    """From the project's folder, as is `file`."""
    file: str
    pass_env: Sequence[str]
    """The tool's own settings."""
    keys: Sequence[str]
    """The API keys that its providers seem to need."""
    install: str | None = None
    """The command that installs the tool, where no lock file lists it."""
    steps: Sequence[Message] = ()


def results_folder(name: str) -> str:
    return f"{SUITES_FOLDER}/{name}{RESULTS_SUFFIX}"


def suite_names(tool: str, configs: Sequence[PurePosixPath], usual: str = "") -> Iterator[str]:
    """`usual` is the part of a config's name that says nothing."""
    for config in configs:
        words = re.findall(r"\w+", str(config.with_suffix("")).replace(usual, ""))
        yield "-".join([tool, *words] if configs[1:] else [tool])


def first_tasks(tasks: Sequence[str], suite: str) -> tuple[Sequence[str], list[Message]]:
    """With a step that says so, where they are not all."""
    step = Message("eval_log.init.too_many", n=len(tasks), most=_MOST_TASKS, suite=Keyword(suite))
    return tasks[:_MOST_TASKS], [step] * (len(tasks) > _MOST_TASKS)


def keys_in(text: str) -> list[str]:
    return sorted({_KEYS.get(provider, key) for provider, key in _PROVIDER.findall(text)})


def locked_program(project: Project, package: str, program: str, *, python: bool) -> str | None:
    """Its path from the project's folder, where `setup` installs it."""
    listed = re.compile(rf"(?<![\w-]){package.replace('-', '[-_]')}(?![\w-])", re.IGNORECASE)
    for install in (each for each in project.installs if bool(each.python) == python):
        # Yarn's own way to find packages makes no node_modules.
        if install.made.is_relative_to(install.lock.parent / ".yarn"):
            continue
        if listed.search(project.text(str(install.lock))):
            path = install.made / ("bin" if python else ".bin") / program
            return os.path.relpath(path, project.folder)
    return None
