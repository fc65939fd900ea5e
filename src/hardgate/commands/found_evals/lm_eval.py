"""lm-evaluation-harness: its configs of whole runs, or else a project's own tasks."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from hardgate.commands.found_evals.found import (
    FoundEvals,
    first_tasks,
    keys_in,
    locked_program,
    results_folder,
    suite_names,
)
from hardgate.commands.found_tests.project import Project
from hardgate.messages import Keyword, Message

_TOOL = "lm-eval"
_KEY = re.compile(r"^(\w+):", re.MULTILINE)
_TASK = re.compile(r"^task: *[\"']?([\w.-]+)", re.MULTILINE)
_OF_A_RUN = frozenset({"model_args", "num_fewshot", "include_path", "log_samples", "batch_size"})
_OF_A_TASK = frozenset({"dataset_path", "doc_to_text", "doc_to_target"})


def lm_evals(project: Project) -> Iterator[FoundEvals]:
    """Task files use YAML tags of their own, so only their top-level keys are read."""
    texts = {file: project.text(file) for file in project.files if file.suffix in (".yaml", ".yml")}
    keys = {file: set(_KEY.findall(text)) for file, text in texts.items()}
    runs = [file for file in texts if {"model", "tasks"} <= keys[file] and keys[file] & _OF_A_RUN]
    for file, name in zip(runs, suite_names(_TOOL, runs), strict=True):
        yield _found(project, name, ["--config", str(file)], keys_in(texts[file]))
    tasks = {
        found[1]: str(file.parent)
        for file, text in texts.items()
        if keys[file] & _OF_A_TASK and (found := _TASK.search(text))
    }
    if tasks and not runs:
        names, steps = first_tasks(list(tasks), _TOOL)
        folder = posixpath.commonpath(list(tasks.values())) or "."
        options = [
            "--model_args",
            "YOUR_MODEL",
            "--include_path",
            folder,
            "--tasks",
            ",".join(names),
        ]
        step = Message(
            "eval_log.init.replace_model", word=Keyword("YOUR_MODEL"), suite=Keyword(_TOOL)
        )
        yield _found(project, _TOOL, ["--model", "hf", *options], [])._replace(steps=[*steps, step])


def _found(project: Project, name: str, options: Sequence[str], keys: Sequence[str]) -> FoundEvals:
    locked, folder = locked_program(project, _TOOL, "lm_eval", python=True), results_folder(name)
    return FoundEvals(
        name=name,
        format=_TOOL,
        command=[locked or "lm_eval", *options, "--log_samples", "--output_path", folder],
        file=f"{folder}/**/samples_*.jsonl",
        pass_env=["HF_*", "CUDA_*"],
        keys=keys,
        install=None if locked else "pip install 'lm-eval[api]'",
    )
