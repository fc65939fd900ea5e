"""Change records: the files in `.hardgate/changes/` that say what was accepted, and why."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from hardgate.clients.files import write_whole
from hardgate.formats.documents import load_document
from hardgate.messages import Message, verbatim
from hardgate.model import changes
from hardgate.model.changes import ChangeRecord, Item
from hardgate.model.errors import Diagnostics, InputError, Location, refuse
from hardgate.model.keys import Label
from hardgate.model.validation import validated
from hardgate.model.values import Json, as_text, field_at, to_json
from hardgate.model.version import FORMAT

CHANGES_FOLDER = ".hardgate/changes"


class _StoredItem(msgspec.Struct, frozen=True):
    digest: Label
    label: changes.Label
    what: Label
    size: float = 0


class _StoredRecord(msgspec.Struct, frozen=True):
    format: int
    id: Label
    reason: Label
    items: Sequence[_StoredItem]


def new_records(root: Path, baseline_root: Path | None) -> tuple[ChangeRecord, ...]:
    """Those that the candidate has and the baseline does not. Renaming or editing an old one does
    not make it new."""
    earlier = list(_files(baseline_root)) if baseline_root else []
    names = {path.name for path in earlier}
    fresh = [path for path in _files(root) if path.name not in names]
    spent = {_id_of(path) for path in earlier} if fresh else set()
    records, diagnostics = [], Diagnostics()
    for path in fresh:
        with diagnostics.catching():
            if _id_of(path) not in spent - {None}:
                records.append(_read(path))
    diagnostics.raise_any()
    return tuple(records)


def write_record(root: Path, reason: str, request: str | None, items: Sequence[Item]) -> Path:
    identity, day = os.urandom(4).hex(), time.strftime("%Y-%m-%d", time.gmtime())
    words = "-".join(re.findall(r"[a-z0-9]+", reason.lower())[:5])[:40]
    lines = [f"format: {FORMAT}", f'id: "{identity}"', f"reason: {_quoted(reason)}"]
    lines += [f"request: {_quoted(request)}"] if request else []
    lines.append("items:")
    for item in items:
        size = "" if item.size is None else f", size: {item.size!r}"
        suite = f"suite: {_quoted(item.suite)}, " if item.suite else ""
        facts = f'label: {item.label}{size}, digest: "{item.digest}"'
        lines.append(f"  - {{{suite}what: {_quoted(str(item.what))}, {facts}}}")
    path = root / CHANGES_FOLDER / f"{'-'.join(filter(None, (day, words, identity)))}.yml"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, "\n".join(lines) + "\n")
    return path


def _quoted(text: str) -> str:
    """JSON is YAML, once the characters that YAML forbids or folds are escaped too."""
    unsafe = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
    quoted = re.sub("[\ud800-\udfff]", "\ufffd", to_json(text))
    return unsafe.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)


def _files(root: Path) -> Iterator[Path]:
    return (p for p in sorted((root / CHANGES_FOLDER).glob("*")) if p.suffix in (".yml", ".yaml"))


def _id_of(path: Path) -> str | None:
    try:
        document = load_document(path, path.name)
    except InputError:
        return None
    return as_text(document["id"]) if isinstance(document, dict) and "id" in document else None


def _read(path: Path) -> ChangeRecord:
    place = Location(f"{CHANGES_FOLDER}/{path.name}", 1)
    document: Json = load_document(path, f"{CHANGES_FOLDER}/{path.name}")
    version = field_at(document, "format")
    if isinstance(version, int) and version > FORMAT:
        raise refuse("future_format", Message("store.future_record"), place=place)
    remedy = Message("store.accept_again")
    try:
        validated(document, _StoredRecord, "record", place)
    except InputError as error:
        found = (each._replace(code="bad_record", remedy=remedy) for each in error.diagnostics)
        raise InputError(found) from None
    if not as_text(document["reason"]).strip():
        raise refuse("bad_record", Message("store.no_reason"), remedy, place)
    items = (
        Item(
            digest=as_text(item["digest"]),
            label=item["label"],
            suite=as_text(item["suite"]) if "suite" in item else None,
            what=verbatim(as_text(item["what"])),
            size=float(item["size"]) if "size" in item else None,
        )
        for item in document["items"]
    )
    request = as_text(document["request"]) if document.get("request") else None
    return ChangeRecord(
        file=str(place.file),
        reason=as_text(document["reason"]),
        request=request,
        items=tuple(items),
    )
