"""Holds a skill to the Agent Skills specification."""

import os
import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from hardgate.agents.skill_md import read_skill_file
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import Diagnostic, Location, diagnose
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.located import place_of
from hardgate.model.observation import Observation, Trace
from hardgate.model.skills import SKILL_FILE, Skill, is_skill_name
from hardgate.model.values import Json, as_text

_LONGEST = {"name": 64, "description": 1024, "compatibility": 500}
_REQUIRED = ("name", "description")
_OWN_FOLDER = lazy_pattern(r"^(\{baseDir\}|\$\{?(CLAUDE_)?SKILL_(DIR|ROOT)\}?)/")
_AFTER_PATH = lazy_pattern(r"[#?].*|:\d+(-\d+)?$")
_NO_PATH = lazy_pattern(
    r"^[/~@]|^www\.|[:{}<>\[\]$*|…]|\.\.\.|\bpath/to/|^[\w.-]+\.(com|org|io)(/|$)"
)
"""An address, a place outside the skill, or a blank for the agent to fill in."""
_USUAL_FOLDERS = ("references", "reference", "scripts", "assets")
_MOST_PROBLEMS = 20


def lint(skill: Skill, root: Path) -> Observation:
    """`root` is that of the tree under test. The output is the front matter, as it was written."""
    shown = posixpath.normpath(f"{skill.folder}/{SKILL_FILE}")
    file = read_skill_file(root / shown, shown)
    of_fields = () if file.fields is None else _field_problems(file.fields, skill, shown)
    problems = {
        "front_matter": [*file.problems, *of_fields],
        "links": [*_link_problems(file.body, root / skill.folder, root, shown)],
    }
    said = {rule: tuple(p.whole for p in each[:_MOST_PROBLEMS]) for rule, each in problems.items()}
    return Observation(stdout=file.front_matter, lint=said, trace=Trace(), timed=False)


def _field_problems(fields: Mapping[str, Json], skill: Skill, shown: str) -> Iterator[Diagnostic]:
    """Other keys pass, as agents have their own and ignore the rest."""
    for key in (*_LONGEST, "license", "allowed-tools", "metadata"):
        if message := _field_problem(key, fields.get(key), skill):
            yield diagnose("bad_skill", message, place=place_of(fields, key, Location(shown, 1)))


def _field_problem(key: str, value: Json, skill: Skill) -> Message | None:
    text = "" if value is None else as_text(value).strip()
    if not text:
        return Message("skill_files.no_field", key=Keyword(key)) if key in _REQUIRED else None
    if key == "metadata":
        return None if isinstance(value, dict) else Message("skill_files.metadata_not_mapping")
    if isinstance(value, dict) or (isinstance(value, list) and key != "allowed-tools"):
        return Message("skill_files.field_not_text", key=Keyword(key))
    if len(text) > _LONGEST.get(key, len(text)):
        return Message("skill_files.long_field", key=Keyword(key), n=len(text), limit=_LONGEST[key])
    return _name_problem(text, skill) if key == "name" else None


def _name_problem(name: str, skill: Skill) -> Message | None:
    if not is_skill_name(name):
        return Message("skill_files.bad_name", name=Name(name))
    # The root's own name is whatever the repository was cloned as.
    folder = posixpath.basename(skill.folder)
    if folder != "." and normalize("NFKC", folder) != normalize("NFKC", name):
        return Message("skill_files.other_name", name=Name(name), folder=Name(folder))
    return None


def _link_problems(body: str, folder: Path, root: Path, shown: str) -> Iterator[Diagnostic]:
    from hardgate.formats.markdown_links import links_in

    for target, line in dict.fromkeys(links_in(body)):
        written = _AFTER_PATH.sub("", _OWN_FOLDER.sub("./", target.replace("\\", "/")))
        path = posixpath.normpath(unquote(written))
        if _NO_PATH.search(unquote(written)) or path.split("/")[0] in (".", ".."):
            continue
        found = _on_disk(path, folder) or _on_disk(posixpath.normpath(written), folder)
        message = Message("skill_files.dead_link", path=Name(path))
        if found is None:
            if not _names_a_file(path):
                continue
        elif not Path(os.path.realpath(folder / found)).is_relative_to(os.path.realpath(root)):
            message = Message("skill_files.link_outside", path=Name(path))
        elif normalize("NFC", found) in (normalize("NFC", path), posixpath.normpath(written)):
            continue
        else:
            message = Message("skill_files.link_case", path=Name(path), found=Name(found))
        yield diagnose("bad_skill", message, place=Location(shown, line))


def _names_a_file(path: str) -> bool:
    """`[title](url)` shows the agent what to write."""
    return bool(posixpath.splitext(path)[1]) or path.split("/")[0] in _USUAL_FOLDERS


def _on_disk(path: str, folder: Path) -> str | None:
    """The path in the case of letters that its file has, which some systems do not tell apart."""
    found: list[str] = []
    for part in path.split("/"):
        try:
            names = os.listdir(folder.joinpath(*found))
        except OSError:
            return None
        alike = sorted(name for name in names if _folded(name) == _folded(part))
        if not alike:
            return None
        found.append(part if part in alike else alike[0])
    return "/".join(found) if os.path.exists(folder.joinpath(*found)) else None


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()
