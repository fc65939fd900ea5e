"""Change records: the files in `.hardgate/changes/` that say what was accepted, and why."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from hardgate.clients.files import write_whole
from hardgate.formats.source import decode, read_bytes
from hardgate.formats.yaml_files import parse_yaml
from hardgate.messages import Message, verbatim
from hardgate.model import changes
from hardgate.model.changes import ChangeRecord, Item
from hardgate.model.errors import Diagnostics, InputError, Location, refuse
from hardgate.model.keys import Label
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.validation import validated
from hardgate.model.values import Json, as_text, field_at
from hardgate.model.version import FORMAT
from hardgate.store.git import GitError, run_git
from hardgate.store.record_text import CHANGES_FOLDER, record_path, record_text, typed_reason

__all__ = ["CHANGES_FOLDER", "new_records", "write_record"]

_REASON_KEY = lazy_pattern(r"^reason:[ \t]*\|?", re.MULTILINE)


class _StoredItem(msgspec.Struct, frozen=True):
    digest: Label
    label: changes.Label
    what: Label
    size: float = 0
    failures: str = ""


class _StoredRecord(msgspec.Struct, frozen=True):
    format: int
    id: Label
    reason: Label
    items: Sequence[_StoredItem]


def new_records(root: Path, baseline_root: Path | None) -> tuple[ChangeRecord, ...]:
    """Those that the candidate has and the baseline does not. Renaming or editing an old one does
    not make it new: it comes back void, so that the report can say so."""
    earlier = {path.name: path for path in _files(baseline_root)} if baseline_root else {}
    touched = [path for path in _files(root) if not _is_same(path, earlier.get(path.name))]
    spent = {_id_of(path) for path in earlier.values()} - {None} if touched else set()
    records, diagnostics = [], Diagnostics()
    for path in touched:
        with diagnostics.catching():
            is_spent = path.name in earlier or _id_of(path) in spent
            records.append(_read_spent(path) if is_spent else _read(path))
    diagnostics.raise_any()
    return tuple(records)


def write_record(root: Path, reason: str, request: str | None, items: Sequence[Item]) -> Path:
    identity, now = os.urandom(4).hex(), time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    path = root / record_path(now, reason, identity)
    facts = {"reason": reason, "request": request, "author": _author(root), "written_at": now}
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, record_text(identity, items, **facts))
    return path


def _author(root: Path) -> str | None:
    """The name alone, since a report may be published."""
    if actor := os.environ.get("GITHUB_ACTOR"):
        return actor
    with suppress(GitError):
        # Git gives no name unless it has an address too.
        identity = run_git(root, "var", "GIT_AUTHOR_IDENT", env={"EMAIL": "unused"})
        return identity.decode("utf-8", "replace").partition(" <")[0]
    return None


def _files(root: Path) -> Iterator[Path]:
    return (p for p in sorted((root / CHANGES_FOLDER).glob("*")) if p.suffix in (".yml", ".yaml"))


def _is_same(path: Path, earlier: Path | None) -> bool:
    """Git may check one side out with other line endings."""
    if earlier is None:
        return False
    try:
        return path.read_bytes().splitlines() == earlier.read_bytes().splitlines()
    except OSError:
        return True


def _shown(path: Path) -> str:
    return f"{CHANGES_FOLDER}/{path.name}"


def _document(path: Path) -> Json:
    shown = _shown(path)
    text = decode(read_bytes(path, shown), shown)
    return _filled_form(text, shown) or parse_yaml(text, shown)


def _filled_form(text: str, shown: str) -> Json:
    """In a link's record all that follows `reason:` is the reason, even where typing over the
    placeholder lost the indent that YAML asks for."""
    head, *typed = _REASON_KEY.split(text, maxsplit=1)
    with suppress(InputError):
        form = parse_yaml(head, shown)
        if typed and isinstance(form, dict) and {"offered_at", "items"} <= form.keys():
            lines = (line.strip() for line in typed[0].splitlines())
            return {**form, "reason": "\n".join(lines).strip()}
    return None


def _id_of(path: Path) -> str | None:
    try:
        document = _document(path)
    except InputError:
        return None
    return as_text(document["id"]) if isinstance(document, dict) and "id" in document else None


def _read_spent(path: Path) -> ChangeRecord:
    """It accepts nothing, so damage to it stops no run."""
    try:
        record = _read(path)
    except InputError:
        record = ChangeRecord(file=_shown(path), reason="")
    return replace(record, void="spent", items=(), void_items=record.items or record.void_items)


def _read(path: Path) -> ChangeRecord:
    place, document = Location(_shown(path), 1), _document(path)
    version = field_at(document, "format")
    if isinstance(version, int) and version > FORMAT:
        raise refuse("future_format", Message("store.future_record"), place=place)
    if isinstance(document, dict) and not (_text_at(document, "reason") or "").strip():
        raise refuse("bad_record", Message("store.no_reason"), place=place)
    try:
        validated(document, _StoredRecord, "record", place)
    except InputError as error:
        remedy = Message("store.accept_again")
        found = (each._replace(code="bad_record", remedy=remedy) for each in error.diagnostics)
        raise InputError(found) from None
    items = tuple(
        Item(
            digest=as_text(item["digest"]),
            label=item["label"],
            suite=as_text(item["suite"]) if "suite" in item else None,
            what=verbatim(as_text(item["what"])),
            size=float(item["size"]) if "size" in item else None,
            failures=tuple(item["failures"].split()) if "failures" in item else None,
        )
        for item in document["items"]
    )
    written = as_text(document["reason"])
    record = ChangeRecord(
        file=_shown(path),
        reason=typed_reason(written) or written,
        request=_text_at(document, "request") or None,
        author=_text_at(document, "author") or None,
        written_at=_text_at(document, "written_at") or None,
        offered_at=_text_at(document, "offered_at") or None,
    )
    if typed_reason(written):
        return replace(record, items=items)
    return replace(record, void="placeholder", void_items=items)


def _text_at(document: Json, key: str) -> str | None:
    return None if document.get(key) is None else as_text(document[key])
