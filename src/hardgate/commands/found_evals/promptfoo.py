"""promptfoo's configs. Each gets a suite."""

import re
from collections.abc import Iterator

from hardgate.commands.found_evals.found import (
    FoundEvals,
    keys_in,
    locked_program,
    results_folder,
    suite_names,
)
from hardgate.commands.found_tests.project import Project

_USUAL = "promptfooconfig"
_CONFIG = re.compile(rf"(?:.+[.-])?{_USUAL}(?:[._-].+)?\.(?:ya?ml|json|[cm]?[jt]s)")
_SCHEMA = "promptfoo.dev/config-schema.json"


def promptfoo_evals(project: Project) -> Iterator[FoundEvals]:
    configs = [
        file
        for file in project.files
        if _CONFIG.fullmatch(file.name)
        or (file.suffix in (".yaml", ".yml") and _SCHEMA in project.text(file)[:200])
    ]
    locked = locked_program(project, "promptfoo", "promptfoo", python=False) if configs else None
    for config, name in zip(configs, suite_names("promptfoo", configs, _USUAL), strict=True):
        file = f"{results_folder(name)}/results.json"
        quiet = ["--no-cache", "--no-share", "--no-table"]
        yield FoundEvals(
            name=name,
            format="promptfoo",
            command=[locked or "promptfoo", "eval", "-c", str(config), *quiet, "-o", file],
            file=file,
            pass_env=["PROMPTFOO_*"],
            keys=keys_in(project.text(config)),
            install=None if locked else "npm install --global promptfoo",
        )
