"""How the files that a suite reads differ between the two trees."""

import difflib
import filecmp
import hashlib
import json
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from hardgate.clients.partial_trees import on_disk
from hardgate.formats.documents import load_document
from hardgate.formats.json_files import parse_json_lines
from hardgate.formats.source import suffix_of
from hardgate.grading.checks import parts
from hardgate.model.changes import FileEdit
from hardgate.model.errors import InputError
from hardgate.model.limits import MEGABYTE
from hardgate.model.suite import Suite
from hardgate.model.values import digest
from hardgate.store.git import Repository

_MOST_BYTES = 5 * MEGABYTE
"""A larger file's edit is known by its whole content."""


def read_file_edits(old: Suite, new: Suite, repository: Repository) -> dict[str, FileEdit]:
    """Of the data files and scripts that both versions name."""
    now, names = {case.id: case for case in new.cases}, set[str]()
    for case in old.cases:
        if (other := now.get(case.id)) and other.digest != case.digest:
            files = case.data_files.items()
            names.update(name for name, was in files if other.data_files.get(name, was) != was)
            scripts = (p for check in case.checks for p in parts(check) if p.predicate == "script")
            names.update(word for script in scripts for word in script.argument)
    edits = {}
    for name in names:
        before, after = on_disk(old.folder / name), new.folder / name
        if os.path.isdir(before) and os.path.isdir(after):
            edits[name] = _diff_folders(name, before, after, _unignored(repository, after))
        elif os.path.isfile(before) and os.path.isfile(after) and not _same(before, after):
            edits[name] = diff_paths(name, before, after)
    return edits


def diff_paths(name: str, before: Path, after: Path) -> FileEdit:
    if before.is_dir() and after.is_dir():
        return _diff_folders(name, before, after, None)
    if not os.path.lexists(after):
        return FileEdit(name, "removed" if os.path.lexists(before) else "same")
    if not os.path.lexists(before):
        return FileEdit(name, "added", _content_digest(after))
    if _same(before, after):
        return FileEdit(name, "same")
    old, new = _data_lines(before), _data_lines(after)
    if old is None or new is None or old == new:
        is_data = old is not None and old == new
        old, new = ((read_small(path) or "").splitlines(True) for path in (before, after))
        patch = _patch(old, new) if old and new else _content_digest(after)
        return FileEdit(name, "reformatted" if is_data else "edited", patch)
    return FileEdit(name, "edited", _patch(old, new))


def read_small(path: Path) -> str | None:
    """Each byte is kept, whatever the encoding. None for all but a small regular file."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= _MOST_BYTES:
            return path.read_bytes().decode("utf-8", "surrogateescape")
    return None


def _diff_folders(name: str, before: Path, after: Path, kept: Collection[str] | None) -> FileEdit:
    """A new file counts only where it is `kept`."""
    old, new = set(_files_below(before)), set(_files_below(after))
    paths = sorted(old | {path for path in new if kept is None or path in kept})
    edits = [e for p in paths if (e := diff_paths(p, before / p, after / p)).state != "same"]
    if not edits:
        return FileEdit(name, "same")
    is_laid_out = all(edit.state == "reformatted" for edit in edits)
    patch = digest([(edit.path, edit.state, edit.patch) for edit in edits])
    return FileEdit(name, "reformatted" if is_laid_out else "edited", patch)


def _files_below(folder: Path) -> Iterator[str]:
    for path in folder.rglob("*"):
        inside = path.relative_to(folder)
        if path.is_file() and {".git", "__pycache__", ".DS_Store"}.isdisjoint(inside.parts):
            yield inside.as_posix()


def _unignored(repository: Repository, folder: Path) -> set[str] | None:
    """None where git does not list its files: outside the repository, or in a submodule."""
    folder = folder.resolve()
    files = repository.list_files(folder) if folder.is_relative_to(repository.root) else []
    return {path.relative_to(folder).as_posix() for path in files} or None


def _same(before: Path, after: Path) -> bool:
    return before.is_file() and after.is_file() and filecmp.cmp(before, after, shallow=False)


def _content_digest(path: Path) -> str:
    if not path.is_file():
        return digest(os.readlink(path) if path.is_symlink() else None)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def _data_lines(path: Path) -> list[str] | None:
    """A JSON or YAML file with one value on each line, however it was laid out."""
    suffix = suffix_of(path.name)
    if suffix not in ("json", "jsonl", "ndjson", "yml", "yaml") or not (text := read_small(path)):
        return None
    try:
        if suffix in ("jsonl", "ndjson"):
            data = [value for value, _ in parse_json_lines(text, path.name)]
        else:
            data = load_document(path, path.name)
    except InputError:
        return None
    return [line.rstrip(",") for line in json.dumps(data, indent=0, sort_keys=True).splitlines()]


def _patch(old: list[str], new: list[str]) -> str:
    """It leaves out where the lines lie, so that it survives other edits of the file."""
    start = _in_common(old, new)
    end = _in_common(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    went, came = list[str](), list[str]()
    for action, a, b, c, d in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if action != "equal":
            went += old[a:b]
            came += new[c:d]
    return digest([sorted(went), sorted(came)])


def _in_common(old: list[str], new: list[str]) -> int:
    """How many lines both start with. difflib is slow on long files."""
    return sum(takewhile(bool, map(str.__eq__, old, new)))
