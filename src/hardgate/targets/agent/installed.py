"""The skills that lie in a trial's folder, whether `skills` or `copy` put them there."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.skills import SKILL_FILE

_FRONT_MATTER = lazy_pattern(r"\s*---(.*?)^---", re.DOTALL | re.MULTILINE)


class InstalledSkill(NamedTuple):
    folder: str
    name: str
    """That of its front matter, by which an agent may call it too."""
    has_command: bool
    """A user may call it by name."""
    has_paths: bool
    """Claude Code offers it only once the agent has touched a file that they match."""


def installed_skills(folder: Path) -> list[InstalledSkill]:
    files = sorted(path for path in folder.glob(f"*/{SKILL_FILE}") if os.path.isfile(path))
    return [_read(path) for path in files]


def front_matter_value(text: str, key: str) -> str | None:
    """Line by line, since the agents take front matter that is no valid YAML."""
    front = _FRONT_MATTER.match(text)
    found = front and re.search(rf"^{key}:[ \t]*[\"']?([^\s\"']*)", front[1], re.MULTILINE)
    return found[1] if found else None


def _read(path: Path) -> InstalledSkill:
    text, folder = path.read_text("utf-8-sig", "replace"), path.parent.name
    has_command = (front_matter_value(text, "user-invocable") or "true").lower() == "true"
    has_paths = front_matter_value(text, "paths") is not None
    name = front_matter_value(text, "name") or folder
    return InstalledSkill(folder, name, has_command, has_paths)
