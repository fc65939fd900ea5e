"""An agent skill, and the cases that its evals give."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from hardgate.model.errors import Location

Layer = Literal["lint", "trigger", "task"]
LAYERS: tuple[Layer, ...] = ("lint", "trigger", "task")
SKILL_FILE = "SKILL.md"
LINT_RULES = ("front_matter", "links")
CLAUDE_SKILLS, AGENTS_SKILLS = ".claude/skills", ".agents/skills"
"""Where Claude Code looks for a project's skills, and where Codex and other agents do."""
PLUGIN_ROOT = "${CLAUDE_PLUGIN_ROOT}"
"""In a plugin's skill, Claude Code replaces this with the folder that holds `skills`."""
LITTER = frozenset({".git", ".hardgate", "__pycache__", ".DS_Store"})
"""No trial is given these, from a skill's folder or from a folder that a task attaches."""


def is_skill_name(text: str) -> bool:
    """Words of digits and letters that are not capitals, in any script, joined by hyphens."""
    return text == text.lower() and all(word.isalnum() for word in text.split("-"))


class Skill(NamedTuple):
    name: str
    """Its cases' category, and the start of their ids."""
    folder: str
    """From the root of the tree, with forward slashes. It is `.` for the root itself."""
    installed_as: str
    """The name of its folder in a trial, by which the agent knows it."""
    eval_files: tuple[str, ...] = ()
    """From the root. They hold the answers, so no agent is given them."""
    listing: str = ""
    """A digest of what an agent knows of it before it fires, such as its description."""


class Statement(NamedTuple):
    """What the judge must find true of a task's outcome. It is never a template."""

    text: str
    place: Location


class SkillCase(NamedTuple):
    """What a case of a skill has beyond its fields."""

    skill: Skill
    layer: Layer
    should_trigger: bool | None = None
    statements: tuple[Statement, ...] = ()
    attached: Mapping[str, str] = {}
    """From a file's name in the trial's folder to its path from the suite's folder. A folder
    is listed file by file."""
