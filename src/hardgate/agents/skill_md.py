"""A skill's SKILL.md, read as far as it can be. It is code under test, so no fault is raised."""

import codecs
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hardgate.formats.front_matter import split_front_matter
from hardgate.formats.source import decode, read_bytes, with_plain_line_ends
from hardgate.formats.yaml_files import parse_yaml
from hardgate.messages import Message
from hardgate.model.errors import Diagnostic, InputError, Location, diagnose
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, as_text

_NAME_LINE = lazy_pattern(r"""^name:[ \t]*["']?([^\s"']+)["']?[ \t]*$""", re.MULTILINE)


class SkillFile(NamedTuple):
    front_matter: str = ""
    """As it was written."""
    fields: Mapping[str, Json] | None = None
    """None where the front matter is missing or cannot be parsed."""
    body: str = ""
    problems: tuple[Diagnostic, ...] = ()

    @property
    def name(self) -> str:
        """A mistake elsewhere in the file does not change it."""
        if self.fields is None:
            found = _NAME_LINE.search(self.front_matter or self.body)
            return found[1] if found else ""
        name = self.fields.get("name")
        return "" if isinstance(name, dict | list | None) else as_text(name).strip()


def read_skill_file(path: Path, shown: str) -> SkillFile:
    try:
        content = read_bytes(path, shown)
        text = with_plain_line_ends(decode(content, shown))
    except InputError as error:
        return SkillFile(problems=error.diagnostics)
    top, (front_matter, body) = Location(shown, 1), split_front_matter(text)
    problems = [] if _is_plain_utf8(content) else [_problem("skill_files.not_utf8", top)]
    fields = None
    try:
        fields = parse_yaml(front_matter or "", shown)
        if not isinstance(fields, dict):
            fields = None
            problems.append(_problem("skill_files.no_front_matter", top))
    except InputError as error:
        problems += map(_with_usual_remedy, error.diagnostics)
    return SkillFile((front_matter or "").strip("\n"), fields, body, tuple(problems))


def _problem(key: str, place: Location) -> Diagnostic:
    return diagnose("bad_skill", Message(key), place=place)


def _is_plain_utf8(content: bytes) -> bool:
    """Agents read nothing else, and behind a byte-order mark they find no front matter."""
    is_utf8 = content.decode("utf-8", "ignore").encode() == content
    return is_utf8 and not content.startswith(codecs.BOM_UTF8)


def _with_usual_remedy(found: Diagnostic) -> Diagnostic:
    if found.remedy.id != "formats.yaml.check_syntax":
        return found
    return found._replace(remedy=Message("skill_files.quote_value"))
