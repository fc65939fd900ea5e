"""The files of a skill that an agent gets: all but its evals, and shared ones that it names."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote

from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.skills import LITTER, PLUGIN_ROOT, SKILL_FILE, Skill
from hardgate.model.suite import SUFFIXES

_LEFT_OUT_AT_TOP = lazy_pattern(r"evals|\.github|.+-workspace")
"""skill-creator keeps graded answers in a workspace."""
_ABOUT_PROJECT = lazy_pattern(r"(README|CHANGELOG|CONTRIBUTING|LICENSE|\.git)[^/]*", re.IGNORECASE)
_NO_PART = (
    {"pyvenv.cfg"},
    {"hardgate-site.json"},
    {"report.json", "cases.jsonl"},
    {"unfinished.jsonl"},
)
"""The marks of an environment, and of our own sites and runs, which quote the statements."""
_UPWARDS = lazy_pattern(r"(?<![\w.])(?:\.\./)+[\w./%-]*\w")
_IN_PLUGIN = lazy_pattern(re.escape(PLUGIN_ROOT) + r'"?/([\w./%-]*\w)')
_PAGES = (".md", ".sh", ".py", ".js", ".mjs", ".cjs", ".ts")
"""Instructions and scripts, which may name further files."""
_LINK = lazy_pattern(r"\]\(([^\s)#:]+)[)#\s]")
_LOADED_UNASKED = lazy_pattern(r"(CLAUDE|AGENTS)\b.*\.md|settings\b.*\.json|\.mcp\.json")
_HIGHEST = 3


def files_of(skill: Skill, root: Path, answers: Collection[str] = ()) -> dict[str, Path]:
    """By their names from the skill's folder, each at its real path. A link is followed while it
    stays in the tree at `root`. The paths in `answers` are left out, wherever a link finds them."""
    top = root.resolve()
    withheld = {(top / name).resolve() for name in (*answers, *skill.eval_files)}
    files = dict(_walk(top / skill.folder, "", top, ()))
    if skill.folder == "." and SKILL_FILE in files:
        # Where the whole repository is the skill, these are about the repository.
        text = _text(files[SKILL_FILE])
        files = {n: p for n, p in files.items() if not _ABOUT_PROJECT.fullmatch(n) or n in text}
    pages = [name for name in files if name.endswith(_PAGES) and not _ABOUT_PROJECT.fullmatch(name)]
    while pages:
        for name in _named_outside(page := pages.pop(), _text(files[page])):
            found = {n: p for n, p in _shared(top / skill.folder, name, top) if n not in files}
            files |= found
            pages += (name for name in found if name.endswith(_PAGES))
    return {name: path for name, path in files.items() if path not in withheld}


def is_shared(name: str) -> bool:
    """Whether one of a skill's files lies outside its folder."""
    return name.startswith("../")


def _named_outside(page: str, text: str) -> Iterator[str]:
    """The paths above the skill that a page names, as skills that share a reference do."""
    from_page = {*_UPWARDS.findall(text), *(_LINK.findall(text) if is_shared(page) else ())}
    for written in (
        *(posixpath.join(posixpath.dirname(page), path) for path in from_page),
        *(f"../../{path}" for path in _IN_PLUGIN.findall(text)),
    ):
        name = posixpath.normpath(unquote(written))
        # From higher up, a file would leave the trial's folder.
        if is_shared(name) and name.split("/").count("..") <= _HIGHEST and "\0" not in name:
            yield name


def _shared(folder: Path, name: str, root: Path) -> Iterator[tuple[str, Path]]:
    path = Path(os.path.normpath(folder / name))
    if folder.is_relative_to(path) or path.is_relative_to(folder) or not os.path.exists(path):
        return
    if any(_is_no_part(above) for above in path.parents if root in above.parents):
        return
    for found, real in _walk(path, name, root, ()):
        parts = found.split("/")
        is_left_out = any(part in LITTER or _LEFT_OUT_AT_TOP.fullmatch(part) for part in parts)
        if not (is_left_out or _LOADED_UNASKED.fullmatch(parts[-1])):
            yield found, real


def _is_no_part(folder: Path) -> bool:
    return any(all(os.path.exists(folder / name) for name in marks) for marks in _NO_PART)


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if os.access(path, os.R_OK) else ""


def _walk(path: Path, name: str, root: Path, above: tuple[Path, ...]) -> Iterator[tuple[str, Path]]:
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(root) or real in above or real.name.endswith(SUFFIXES):
        return
    if os.path.isfile(real):
        yield name, real
    if not os.path.isdir(real) or (name and _is_no_part(real)):
        return
    for entry in sorted(set(os.listdir(real)) - LITTER):
        if name or not _LEFT_OUT_AT_TOP.fullmatch(entry):
            yield from _walk(real / entry, f"{name}/{entry}".lstrip("/"), root, (*above, real))
