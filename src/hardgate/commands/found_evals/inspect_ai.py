"""The files that define tasks for Inspect. They share one suite."""

import os
import re
from collections.abc import Iterator

from hardgate.commands.found_evals.found import (
    FoundEvals,
    first_tasks,
    keys_in,
    locked_program,
    results_folder,
)
from hardgate.commands.found_tests.project import Project
from hardgate.messages import Keyword, Message

_NAME, _MODEL = "inspect", "INSPECT_EVAL_MODEL"
_TASK = re.compile(r"^@(?:inspect_ai\.)?task\b", re.MULTILINE)
_OWN_MODEL = re.compile(r"\bTask\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*?\bmodel ?=")
_IN_DOTENV = re.compile(rf"^(?:export )?{_MODEL} ?= ?[\"']?([\w./:@-]+)", re.MULTILINE)


def inspect_evals(project: Project) -> Iterator[FoundEvals]:
    sources = (f for f in project.files if f.suffix == ".py" and not f.name.startswith("test_"))
    texts = ((str(file), project.text(file)) for file in sources)
    tasks = {file: text for file, text in texts if "inspect_ai" in text and _TASK.search(text)}
    if not tasks:
        return
    has_model = all(map(_OWN_MODEL.search, tasks.values()))
    # The baseline's checkout has no .env, and a job has none of this shell's variables.
    named = [os.environ.get(_MODEL), *_IN_DOTENV.findall(project.text(".env"))]
    model = None if has_model else next(filter(None, named), None)
    locked = locked_program(project, "inspect-ai", "inspect", python=True)
    folder, keys = results_folder(_NAME), keys_in(" ".join([model or "", *tasks.values()]))
    options = [*(["--model", model] if model else []), "--display", "plain", "--log-dir", folder]
    sdks = [sdk for sdk in ("openai", "anthropic") if f"{sdk.upper()}_API_KEY" in keys]
    step = Message("eval_log.init.name_model", flag=Keyword("--model"), suite=Keyword(_NAME))
    files, steps = first_tasks(list(tasks), _NAME)
    yield FoundEvals(
        name=_NAME,
        format="inspect",
        command=[locked or "inspect", "eval", *files, *options, "--log-format", "eval"],
        file=f"{folder}/*.eval",
        pass_env=["INSPECT_*", "HF_*"],
        keys=keys,
        install=None if locked else " ".join(["pip install inspect-ai", *sdks]),
        steps=steps if has_model or model else [*steps, step],
    )
