"""Finds the files that an eval attaches, and keeps them inside the repository."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hardgate.clients.files import shown_path
from hardgate.messages import Message, Name
from hardgate.model.errors import InputError, MessageError
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.skills import LITTER, SKILL_FILE
from hardgate.model.values import Json, as_text, to_json
from hardgate.suite.skills.evals import Eval
from hardgate.suite.skills.folders import SkillFolder, names_in
from hardgate.suite.skills.layouts import EvalsFile
from hardgate.suite.skills.mistakes import Mistakes
from hardgate.suite.skills.spellings import value_among
from hardgate.suite.skills.trial_names import Attachment, Parts, overlap, trial_names
from hardgate.templates.suite_files import SuiteFiles

_PATH = ("source", "src", "path", "file", "filename", "name")
_DESTINATION = ("dest", "destination", "target")
_ABSOLUTE = lazy_pattern(r"/|~/|[A-Za-z]:/|file:")
_LISTED = 30
_HEADING = "Attached files, in the working directory:"
"""It is part of the case, so it is the same in every language."""


class Attached(NamedTuple):
    prompt: str
    """With the list of the files."""
    copied: Mapping[str, str] = {}
    """From a name in the trial's folder to a path from the suite's."""
    inline: Mapping[str, str] = {}
    """From such a name to the file's text."""


class _Found(NamedTuple):
    attachment: Attachment
    path: Path
    fixed_name: Parts = ()


class Attacher:
    def __init__(
        self,
        files: SuiteFiles,
        skill: SkillFolder,
        file: EvalsFile,
        answers: Collection[str],
        mistakes: Mistakes,
    ) -> None:
        """`answers` are the real paths of the evals files."""
        self._files, self._answers, self._mistakes = files, answers, mistakes
        self._root, self._skill_file = files.root, os.path.realpath(skill.path / SKILL_FILE)
        home = file.path.parent
        near = [skill.path, home.parent] if skill.path in file.path.parents else [home.parent]
        stores = [home, home / "files", home / "fixtures"]
        bases = [*near, *stores, skill.path, skill.path.parent, files.root]
        self._bases = [base for base in dict.fromkeys(bases) if base.is_relative_to(files.root)]

    def attach(self, eval_: Eval) -> Attached:
        found, inline = list[_Found](), dict[Parts, str]()
        for entry in (entry for value in eval_.files for entry in _entries(value)):
            try:
                path, content, name = _read_entry(entry)
                if content is not None:
                    inline[_name_in_trial(path)] = content
                elif os.path.realpath(source := self._locate(path)) == self._skill_file:
                    self._mistakes.note(Message("skill_files.attaches_itself"), eval_.place)
                else:
                    parts = tuple(p for p in _normal(path).split("/") if p not in (".", ".."))
                    attachment = Attachment(parts, tuple(self._inside(source, path)))
                    found.append(_Found(attachment, source, _name_in_trial(name) if name else ()))
            except MessageError as error:
                self._mistakes.refuse("bad_attachment", error.message, eval_.place)
        return self._placed(found, inline, eval_)

    def _placed(self, found: list[_Found], inline: dict[Parts, str], eval_: Eval) -> Attached:
        names = trial_names([each.attachment for each in found], eval_.prompt)
        copied, listed, clashes = dict[Parts, Path](), ["/".join(name) for name in inline], False
        for (attachment, path, fixed_name), chosen in zip(found, names, strict=True):
            name = fixed_name or chosen
            for file in attachment.inside:
                source = path.joinpath(*file)
                clashes |= copied.setdefault((*name, *file), source) != source
            listed += {"/".join((*name, *f[:1])) + "/" * (len(f) > 1) for f in attachment.inside}
        if clashes or copied.keys() & inline.keys() or overlap([*copied, *inline]):
            self._mistakes.refuse("bad_attachment", Message("skill_files.clash"), eval_.place)
            return Attached(eval_.prompt)
        listed = sorted(set(listed))
        lines = [f"- {name}" for name in listed[:_LISTED]] + ["- …"] * (len(listed) > _LISTED)
        return Attached(
            "\n".join([eval_.prompt, "", _HEADING, *lines]) if lines else eval_.prompt,
            {"/".join(name): self._from_suite(path) for name, path in copied.items()},
            {"/".join(name): text for name, text in inline.items()},
        )

    def _from_suite(self, path: Path) -> str:
        return os.path.relpath(path, self._files.folder)

    def _locate(self, written: str) -> Path:
        """Authors write a path from the skill, from the evals or from the root."""
        paths = [Path(os.path.normpath(base / _normal(written))) for base in self._bases]
        inside = [path for path in paths if path.is_relative_to(self._root)]
        if not _ABSOLUTE.match(_normal(written)):
            for path in inside:
                if os.path.exists(path) or self._borrowed(path):
                    return path
            if paths[0] in inside:
                looked = Name(shown_path(paths[0], self._root))
                raise MessageError(
                    Message("skill_files.no_file", path=Name(written), looked=looked)
                )
        raise MessageError(Message("skill_files.file_outside", path=Name(written)))

    def _borrowed(self, path: Path) -> Path | None:
        """A baseline has the candidate's copy of what git ignores."""
        with suppress(InputError):
            if self._mistakes.is_baseline and not os.path.lexists(path):
                return self._files.locate(self._from_suite(path))
        return None

    def _inside(self, path: Path, written: str) -> Iterator[Parts]:
        if os.path.realpath(path) in self._answers:
            raise MessageError(Message("skill_files.attaches_answers", path=Name(written)))
        borrowed = self._borrowed(path)
        return self._walk(borrowed or path, borrowed or self._root.resolve(), written, ())

    def _walk(self, path: Path, top: Path, shown: str, above: tuple[Path, ...]) -> Iterator[Parts]:
        """Git's own folder counts as outside, since it can hold a token."""
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(top) or ".git" in real.relative_to(top).parts:
            raise MessageError(Message("skill_files.file_outside", path=Name(shown)))
        if real.is_dir():
            for name in names_in(real) if real not in above else ():
                if name not in LITTER:
                    inner = self._walk(
                        real / name, top, posixpath.join(shown, name), (*above, real)
                    )
                    yield from ((name, *parts) for parts in inner)
        elif not real.is_file():
            raise MessageError(Message("skill_files.not_a_file", path=Name(shown)))
        elif str(real) not in self._answers and str(real) != self._skill_file:
            yield ()


def _entries(value: Json) -> list[Json]:
    """A mapping that is not one entry goes from names to texts."""
    if isinstance(value, dict) and value_among(value, _PATH) is None:
        return [{"path": name, "content": content} for name, content in value.items()]
    return value if isinstance(value, list) else [value]


def _read_entry(entry: Json) -> tuple[str, str | None, str | None]:
    """Its path, its text where that is given, and the name that it is to have."""
    fields = entry if isinstance(entry, dict) else {"path": entry}
    path, name = value_among(fields, _PATH), value_among(fields, _DESTINATION)
    if not (
        isinstance(path, str) and isinstance(name, str | None) and _is_path(path + (name or ""))
    ):
        raise MessageError(Message("skill_files.bad_file", value=to_json(entry)))
    content = fields.get("content", fields.get("contents"))
    return path, None if content is None else as_text(content), name


def _is_path(text: str) -> bool:
    return bool(text.strip()) and not re.search(r"[\x00-\x1f\ud800-\udfff]", text)


def _normal(path: str) -> str:
    return posixpath.normpath(path.strip().replace("\\", "/"))


def _name_in_trial(written: str) -> Parts:
    parts = tuple(_normal(written).split("/"))
    if _ABSOLUTE.match(_normal(written)) or parts[0] in (".", ".."):
        raise MessageError(Message("skill_files.name_outside", path=Name(written)))
    return parts
