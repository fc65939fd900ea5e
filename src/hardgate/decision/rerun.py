"""The shell command that runs one case again."""

import posixpath
import shlex
from collections.abc import Mapping

from hardgate.model.values import Json, as_text


def rerun_command(file: str, case: str, variables: Mapping[str, Json], here: str = "") -> str:
    """It is to be run in the folder `here`, below the repository's root."""
    if not file.startswith("/"):
        file = posixpath.relpath(f"/{file}", f"/{here}")
    words = ["hardgate", "run", f"./{file}" if file.startswith("-") else file]
    words += [f"--case={case}"] if case.startswith("-") else ["--case", case]
    for name, value in variables.items():
        words += ["--var", f"{name}={as_text(value)}"]
    return shlex.join(words)
