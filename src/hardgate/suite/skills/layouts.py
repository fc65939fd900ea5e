"""Finds the evals files of skills, in them and beside them, and says whose each is."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hardgate.clients.files import shown_path
from hardgate.messages import Message, Name
from hardgate.model.errors import Location
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import field_at
from hardgate.suite.settings import SuiteDocument
from hardgate.suite.skills.folders import SkillFolder, holds_skill, names_in

_TASKS = lazy_pattern(
    r"evals\.(json|ya?ml)|(task|behaviou?r(al)?|functional|output)[-_]evals?\.json"
)
_TRIGGERS = lazy_pattern(
    r"((evals?[-_.])?trigger(s|ing)?([-_.](evals?|queries|cases|tests?))?([-_]set)?"
    r"|eval[-_](queries|set))\.json"
)
_MAY_HOLD_EVALS = lazy_pattern(
    r"(?!.*(result|report|baseline|benchmark|metadata|schema|config))"
    r".*(eval|trigger|queries|activation).*\.(jsonl?|ya?ml)(?<!\.eval\.yml)(?<!\.eval\.yaml)"
)
_IN_SKILL = ("evals", "eval", "tests", ".")
_BY_NAME = ("*evals/*", "*/evals/*", "test*/*", "test*/*/evals", "evals/*/evals")
"""From a folder above a skill. The last `*` is the skill's name."""


class EvalsFile(NamedTuple):
    path: Path
    name: str
    """From the suite's folder."""
    shown: str

    @property
    def is_for_triggers(self) -> bool:
        return not _TASKS.fullmatch(self.path.name.lower())


class Layout:
    def __init__(self, document: SuiteDocument, skills: Sequence[SkillFolder]) -> None:
        self._document, self._files, self._root = document, document.files, document.files.root
        self.owned: dict[str, list[EvalsFile]] = {skill.name: [] for skill in skills}
        """By the skill's name, the nearest first."""
        self.unread: dict[EvalsFile, Message] = {}
        """Files that may hold evals, and why each is not read."""
        self.answers: set[str] = set()
        """All of them, whoever's they are."""
        below = defaultdict[Path, list[SkillFolder]](list)
        for skill in skills:
            paths = (skill.path, skill.path.resolve())
            for folder in {each for path in paths for each in (path, *path.parents)}:
                below[folder] += [skill] * folder.is_relative_to(self._root)
        self._seen: set[tuple[str, str]] = set()
        for folder in sorted(below, key=lambda each: (-len(each.parts), each)):
            if below[folder]:
                self._look_in(folder, below[folder])

    def _look_in(self, top: Path, skills: Sequence[SkillFolder]) -> None:
        own = next((skill for skill in skills if top in (skill.path, skill.path.resolve())), None)
        others = [skill for skill in skills if skill is not own]
        for name in _IN_SKILL if own else ("evals",):
            self._share(top / name, others, own, is_known=holds_skill(top))
        if not others:
            return
        for folder, name in _named_folders(top):
            named = next((skill for skill in others if skill.is_called(name)), None)
            if named or (folder.parent == top / "evals" and not holds_skill(top)):
                self._share(folder, [] if named else others, named, name=name, beside=others)

    def _share(
        self,
        folder: Path,
        skills: Sequence[SkillFolder],
        default: SkillFolder | None,
        *,
        name: str = "",
        beside: Sequence[SkillFolder] = (),
        is_known: bool = False,
    ) -> None:
        """A file is for the one of `skills` that it or its neighbour names, else for `default`.

        The folder is called after the skill `name`. `is_known` says that it lies in a skill.
        """
        is_for_evals = folder.name.endswith("evals") or folder.name == "eval" or bool(name)
        files = [*self._files_in(folder, is_for_evals=is_for_evals)]
        said = {file: self._skill_name(file) if skills else "" for file in files}
        shared = next(filter(None, said.values()), name)
        for file in files:
            wanted = said[file] or shared
            is_default = default and default.is_called(wanted)
            owner = next((s for s in skills if s.is_called(wanted) and not is_default), default)
            if owner is None and not (wanted or is_known) and _is_alone(skills):
                owner = skills[0]
            if owner:
                self._give(file, owner)
            elif not (is_known or _is_left_out(wanted, beside or skills)):
                message = Message("skill_files.unknown_owner", name=Name(wanted))
                self.unread[file] = message if wanted else Message("skill_files.no_owner")

    def _give(self, file: EvalsFile, owner: SkillFolder) -> None:
        self.unread.pop(file, None)
        if (once := (owner.name, os.path.realpath(file.path))) not in self._seen:
            self._seen.add(once)
            self.owned[owner.name].append(file)

    def _files_in(self, folder: Path, *, is_for_evals: bool) -> Iterator[EvalsFile]:
        """Outside a folder for evals, `triggers.json` may be anything."""
        for name in sorted(names_in(folder), key=lambda name: name != "evals.json"):
            path, word = Path(os.path.normpath(folder / name)), name.lower()
            file = self._file(path)
            shown = file.shown
            is_read = _TASKS.fullmatch(word) or _TRIGGERS.fullmatch(word)
            if is_read and (is_for_evals or "eval" in word):
                self.answers.add(shown)
                if Path(os.path.realpath(path)).is_relative_to(self._root.resolve()):
                    yield file
                else:
                    message = Message("skill_files.evals_outside")
                    self._document.diagnostics.add("bad_evals", message, place=Location(shown))
            elif is_for_evals and _MAY_HOLD_EVALS.fullmatch(word) and os.path.isfile(path):
                self.answers.add(shown)
                self.unread[file] = Message("skill_files.other_file")
            elif is_for_evals and word.endswith("-workspace"):
                # skill-creator saves the queries there, among the results of its runs.
                for saved in (n for n in names_in(path) if _TRIGGERS.fullmatch(n.lower())):
                    self.unread[self._file(path / saved)] = Message("skill_files.other_file")

    def _file(self, path: Path) -> EvalsFile:
        name = os.path.relpath(path, self._files.folder)
        return EvalsFile(path, name, shown_path(path, self._root))

    def _skill_name(self, file: EvalsFile) -> str:
        with self._document.diagnostics.catching(Location(file.shown)):
            written = self._files.document(file.name)
            names = (field_at(written, key) for key in ("skill_name", "skillName", "skill"))
            return next((name.strip() for name in names if isinstance(name, str)), "")
        return ""


def _named_folders(top: Path) -> Iterator[tuple[Path, str]]:
    """Those that lie in a skill are that skill's own affair."""
    for pattern in _BY_NAME:
        for match in sorted(glob.glob(f"{pattern}/", root_dir=top)):
            parts = Path(match).parts
            if not any(holds_skill(top.joinpath(*parts[: n + 1])) for n in range(len(parts))):
                yield top / match, parts[-1 if pattern.endswith("*") else -2]


def _is_alone(skills: Sequence[SkillFolder]) -> bool:
    """Also among its neighbours that the suite leaves out."""
    folder = skills[0].path.parent if len(skills) == 1 else None
    return folder is not None and sum(holds_skill(folder / n) for n in names_in(folder)) == 1


def _is_left_out(name: str, skills: Sequence[SkillFolder]) -> bool:
    """It is a skill beside these, which another suite may run."""
    parents = {skill.path.parent for skill in skills}
    return any(name in names_in(parent) and holds_skill(parent / name) for parent in parents)
