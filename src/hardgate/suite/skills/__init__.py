"""Reads the skills that a suite names, with their evals as their authors wrote them."""

from collections.abc import Mapping
from typing import NamedTuple

from hardgate.clients.partial_trees import on_disk
from hardgate.model.located import Row
from hardgate.model.skills import Skill, SkillCase
from hardgate.suite.settings import SuiteDocument


class FoundSkills(NamedTuple):
    skills: tuple[Skill, ...] = ()
    rows: tuple[Row, ...] = ()
    """Each has `id`, `category`, `layer` and `prompt`."""
    cases: Mapping[str, SkillCase] = {}
    """By id."""


def read_skills(document: SuiteDocument, *, is_baseline: bool) -> FoundSkills:
    """Mistakes go to the document. A baseline's cannot be corrected, so fewer count there."""
    if not document.spec.skills:
        return FoundSkills()
    from hardgate.suite.skills.reader import SkillsReader

    # A skill may name any file, and its evals may lie anywhere.
    on_disk(document.files.root)
    document.files.reads_folders = True
    found = SkillsReader(document, is_baseline=is_baseline).read()
    return FoundSkills(
        tuple(case.skill for _, case in found if case.layer == "lint"),
        tuple(row for row, _ in found),
        {row.fields["id"]: case for row, case in found},
    )
