"""Finds the skills that a suite's globs name, and what each is called."""

import glob
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from hardgate.agents.skill_md import SkillFile, read_skill_file
from hardgate.clients.files import safe_name, shown_path
from hardgate.messages import Message, Name
from hardgate.model.errors import Location
from hardgate.model.keys import labels
from hardgate.model.skills import SKILL_FILE, is_skill_name
from hardgate.model.values import digest, field_at
from hardgate.store.git import find_repository
from hardgate.suite.settings import SuiteDocument
from hardgate.suite.skills.mistakes import Mistakes
from hardgate.suite.workspace import walk_files

_LISTED = frozenset(
    {"name", "description", "when_to_use", "paths", "argument_hint"}
    | {"disable_model_invocation", "user_invocable"}
)
"""The keys of the front matter that bear on whether an agent picks the skill."""
_CODEX_SETTINGS = "agents/openai.yaml"
_NAMELESS = "skill"


class SkillFolder(NamedTuple):
    path: Path
    name: str
    installed_as: str
    own_name: str
    """The one in its front matter."""
    listing: str
    place: Location

    def is_called(self, name: str) -> bool:
        """A plugin's skills are known as `PLUGIN:NAME`."""
        known = {self.name.lower(), self.own_name.lower()} - {""}
        return not known.isdisjoint({name.lower(), name.lower().rpartition(":")[2]})


def find_folders(document: SuiteDocument, mistakes: Mistakes) -> list[SkillFolder]:
    root, found = document.files.root, dict[str, SkillFolder]()
    for path in without_links(_matches(document, mistakes)):
        place = Location(shown_path(path / SKILL_FILE, root), 1)
        file = read_skill_file(path / SKILL_FILE, place.file or "")
        # The baseline's checkout has another name than the user's, so the root's cannot be used.
        name = (file.name or _NAMELESS) if path == root else path.name
        folder = SkillFolder(path, name, safe_name(name), file.name, _listing(file, path), place)
        if (first := found.setdefault(name.lower(), folder)) is not folder:
            one, other = (Name(shown_path(each.path, root)) for each in (first, folder))
            message = Message("skill_files.same_name", name=Name(name), one=one, other=other)
            document.add("repeated_id", message, "skills")
    return _under_own_names([*found.values()])


def skills_below(folder: Path) -> list[Path]:
    """Not those that git ignores, nor those that other skills' evals use as their input."""
    repository = find_repository(folder) if folder.is_dir() else None
    if repository and (folder == repository.root or not repository.ignores(folder)):
        files = repository.list_files(folder.resolve(), (SKILL_FILE,))
        paths = [folder / file.relative_to(folder.resolve()) for file in files]
    else:
        paths = sorted(walk_files(folder, (SKILL_FILE,)))
    return [
        path.parent
        for path in paths
        if path.name == SKILL_FILE
        and {"evals", "node_modules"}.isdisjoint(path.relative_to(folder).parts[:-2])
    ]


def without_links(folders: Sequence[Path]) -> list[Path]:
    """Each skill once, by its real path where that is among them."""
    real = {folder: Path(os.path.realpath(folder / SKILL_FILE)) for folder in folders}
    first: dict[Path, Path] = {}
    for folder in sorted(real, key=lambda each: (real[each] != each / SKILL_FILE, each)):
        first.setdefault(real[folder], folder)
    return sorted(first.values())


def holds_skill(folder: Path) -> bool:
    """Asks for the exact name, also where the system ignores the case of letters."""
    return os.path.isfile(folder / SKILL_FILE) and SKILL_FILE in names_in(folder)


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def _matches(document: SuiteDocument, mistakes: Mistakes) -> list[Path]:
    base, root = document.files.folder, document.files.root
    patterns, chosen = labels(document.spec.skills), dict[Path, Location]()
    for index, pattern in enumerate(patterns):
        place = document.place("skills", index)
        parts = PurePosixPath(pattern.removeprefix("!").replace("\\", "/")).parts
        parts = parts[:-1] if parts[-1:] == (SKILL_FILE,) else parts
        matched = [Path(os.path.normpath(path)) for path in _expand(base, parts)]
        if pattern.startswith("!"):
            chosen = {p: at for p, at in chosen.items() if not _lies_in(p, matched, base)}
            continue
        chosen |= dict.fromkeys(matched, place)
        if not any(map(holds_skill, matched)):
            inside = [path for path in matched if _is_inside(path, root)]
            mistakes.refuse("missing_file", _no_match(pattern, inside, base), place)
    skills = []
    for path, place in chosen.items():
        if not holds_skill(path):
            _note_near_miss(path, root, mistakes)
        elif _is_inside(path, root) and _is_inside(path / SKILL_FILE, root):
            skills.append(path)
        else:
            message = Message("skill_files.skill_outside", path=Name(os.path.relpath(path, base)))
            mistakes.refuse("bad_value", message, place)
    if patterns and not (skills or document.diagnostics.seen):
        mistakes.refuse(
            "empty_suite", Message("skill_files.all_left_out"), document.place("skills")
        )
    return skills


def _expand(folder: Path, parts: Sequence[str]) -> Iterator[Path]:
    """As a shell does, but `**` enters hidden folders and leads only to skills."""
    if not parts:
        yield from [folder] * os.path.isdir(folder)
    elif parts[0] == "**":
        folder = Path(os.path.normpath(folder))
        above = {each for path in skills_below(folder) for each in (path, *path.parents)}
        for each in sorted(each for each in above if each.is_relative_to(folder)):
            yield from _expand(each, parts[1:])
    else:
        is_literal = os.path.lexists(folder / parts[0]) or "\0" in parts[0]
        for name in [parts[0]] if is_literal else sorted(glob.glob(parts[0], root_dir=folder)):
            if os.path.isdir(folder / name):
                yield from _expand(folder / name, parts[1:])


def _lies_in(path: Path, folders: Sequence[Path], base: Path) -> bool:
    """`!.` leaves out the skill in the suite's folder, and not all those below it."""
    return any(path == each or (each != base and each in path.parents) for each in folders)


def _is_inside(path: Path, root: Path) -> bool:
    return path.is_relative_to(root) and Path(os.path.realpath(path)).is_relative_to(root.resolve())


def _no_match(pattern: str, matched: Sequence[Path], base: Path) -> Message:
    near = (skill for folder in (*matched[:20], base) for skill in skills_below(folder))
    if (skill := next(near, None)) is None:
        return Message("skill_files.no_match", pattern=Name(pattern))
    path = Name(os.path.relpath(skill, base))
    return Message("skill_files.no_match_here", pattern=Name(pattern), path=path)


def _note_near_miss(folder: Path, root: Path, mistakes: Mistakes) -> None:
    for name in names_in(folder):
        if name.lower() == SKILL_FILE.lower():
            place = Location(shown_path(folder / name, root))
            mistakes.note(Message("skill_files.not_a_skill"), place)


def _listing(file: SkillFile, folder: Path) -> str:
    fields = file.fields or {}
    listed = {k: v for k, v in fields.items() if k.replace("-", "_") in _LISTED}
    # Without a description that it can read, Claude Code lists the start of the body.
    unread = (
        None if fields.get("description") and not file.problems else [file.front_matter, file.body]
    )
    settings = folder / _CODEX_SETTINGS
    is_there = os.path.isfile(settings) and os.access(settings, os.R_OK)
    of_codex = settings.read_text("utf-8", "replace") if is_there else None
    return digest([listed, field_at(fields, "metadata", "short-description"), unread, of_codex])


def _under_own_names(folders: Sequence[SkillFolder]) -> list[SkillFolder]:
    """Codex goes by the front matter and Claude Code by the folder, so both are made the same."""
    claims = Counter(name for f in folders for name in {f.installed_as.lower(), f.own_name})
    return [
        folder._replace(installed_as=safe_name(folder.own_name))
        if is_skill_name(folder.own_name) and claims[folder.own_name] == 1
        else folder
        for folder in folders
    ]
