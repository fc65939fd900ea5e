"""Finds a repository's agent skills, so that `init` can write the suite that runs their evals."""

import glob
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from hardgate.agents.skill_lint import lint
from hardgate.agents.skill_md import read_skill_file
from hardgate.formats.documents import load_document
from hardgate.model.errors import InputError
from hardgate.model.skills import SKILL_FILE, SkillCase
from hardgate.model.values import as_text, field_at
from hardgate.suite.settings import SuiteDocument
from hardgate.suite.skills import read_skills
from hardgate.suite.skills.folders import skills_below, without_links
from hardgate.templates.suite_files import SuiteFiles


class Vendor(NamedTuple):
    """An agent's maker gives the judge too, so that one key is enough."""

    provider: str
    judge: str

    @property
    def key(self) -> str:
        return f"{self.provider.upper()}_API_KEY"


VENDORS = {
    "claude-code": Vendor("anthropic", "claude-sonnet-5-6"),
    "codex": Vendor("openai", "gpt-5.5"),
}
_TEST_DATA = frozenset({"fixtures", "__fixtures__", "testdata"})


class SkillsLayout(NamedTuple):
    globs: tuple[str, ...]
    first: Path
    cases: tuple[SkillCase, ...]
    has_evals: bool
    is_published: bool
    """Some have evals and lie in no hidden folder, where a project keeps those that it uses."""
    passes_lint: bool

    @property
    def has_tasks(self) -> bool:
        return any(case.layer == "task" for case in self.cases)

    @property
    def budget(self) -> int:
        """Calls for re-runs: about five more for each case, so that chance does not use them up."""
        return 200 + 100 * (len(self.cases) // 20)

    @property
    def thresholds(self) -> list[str]:
        recall = ["trigger_recall: 0.8"] * any(case.should_trigger for case in self.cases)
        return ["pass_rate: {min: 0.8, per: layer}", *recall, *["lift: 0.1"] * self.has_tasks]


def find_skills(folder: Path, root: Path) -> SkillsLayout | None:
    """Of two skills with one name, it takes the one that is more likely the source."""
    paths = [PurePosixPath(p.relative_to(folder)) for p in without_links(skills_below(folder))]
    paths = [path for path in paths if _TEST_DATA.isdisjoint(path.parts[:-1])]
    by_name: dict[str, PurePosixPath] = {}
    for path in sorted(paths, key=lambda p: _rank(p, folder)):
        name = (folder / path).name
        if folder / path == root:
            name = read_skill_file(root / SKILL_FILE, SKILL_FILE).name
        by_name.setdefault(name.lower(), path)
    if not (chosen := [*by_name.values()]):
        return None
    written = {"skills": [glob.escape(str(path)) for path in chosen]}
    document = SuiteDocument(written, "", SuiteFiles(folder, root))
    cases = tuple(read_skills(document, is_baseline=True).cases.values())
    # A file that cannot be read gives no case. The first run says what is wrong with it.
    with_evals = {
        root / case.skill.folder
        for case in cases
        if case.layer != "lint" or (document.diagnostics.seen and case.skill.eval_files)
    }
    tested = [path for path in chosen if folder / path in with_evals]
    visible = [path for path in chosen if not _is_hidden(path)]
    globs = _globs(tested or visible or chosen, chosen)
    copies = (path for path in paths if path not in chosen)
    globs += [f"!{glob.escape(str(p))}" for p in copies if any(_matches(g, p) for g in globs)]
    is_published = not set(tested).isdisjoint(visible)
    found = (lint(case.skill, root).lint or {} for case in cases if case.layer == "lint")
    passes_lint = not any(problems for by_rule in found for problems in by_rule.values())
    first = folder / chosen[0]
    return SkillsLayout(tuple(globs), first, cases, bool(tested), is_published, passes_lint)


def agent_of(suites: Sequence[Path]) -> str | None:
    """That of the first suite with `skills`. It is empty for an agent that the user starts."""
    for path in suites:
        with suppress(InputError):
            if field_at(suite := load_document(path, path.name), "skills"):
                name = as_text(field_at(suite, "target", "agent"))
                return name if name in VENDORS else ""
    return None


def _is_hidden(path: PurePosixPath) -> bool:
    return str(path).startswith(".") and bool(path.parts)


def _rank(path: PurePosixPath, folder: Path) -> tuple[bool, bool, int]:
    return not os.path.isdir(folder / path / "evals"), _is_hidden(path), len(path.parts)


def _globs(wanted: Sequence[PurePosixPath], known: Sequence[PurePosixPath]) -> list[str]:
    """With the neighbours of those that are wanted, and with skills that are added later."""

    def stands_alone(path: PurePosixPath) -> bool:
        return not path.parts or path.name[0] == "." or len(path.parts) == len(known) == 1

    alone = {glob.escape(str(path)) for path in wanted if stands_alone(path)}
    homes = {(*map(glob.escape, p.parts[:-1]), "*") for p in wanted if not stands_alone(p)}
    shared = Counter(wider for home in homes for wider in _widened(home))
    for home in sorted(homes):
        widest = max(_widened(home), key=shared.__getitem__, default=home)
        alone.add("/".join(widest if shared[widest] > 1 else home))
    return sorted(alone)


def _widened(home: tuple[str, ...]) -> list[tuple[str, ...]]:
    """As `plugins/*/skills/*` is of one plugin's skills."""
    places = [n for n in range(1, len(home) - 1) if not home[n].startswith(".")]
    return [(*home[:n], "*", *home[n + 1 :]) for n in places]


def _matches(pattern: str, path: PurePosixPath) -> bool:
    return (
        pattern != "."
        and len(PurePosixPath(pattern).parts) == len(path.parts)
        and path.match(pattern)
    )
