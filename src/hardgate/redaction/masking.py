"""Takes secrets, and paths that differ from run to run, out of all that is shown or stored."""

import dataclasses
import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from typing import Any, TypeVar, cast

from hardgate.grading import texts
from hardgate.grading.patterns import UnjudgedError
from hardgate.messages import Message
from hardgate.model.suite import Secret
from hardgate.model.values import as_text, digest, is_number
from hardgate.redaction import secret_parts

T = TypeVar("T")
MASK = "***"
_CONTINUES = re.compile(r"[A-Za-z0-9_\-]")
_OURS = frozenset(
    {
        *("status", "code", "verdict", "fault", "predicate", "change", "edit", "classification"),
        *("key", "digest", "output_digest", "review", "version", "commit", "head_commit", "split"),
        *("bound", "per", "unit", "state", "outcome", "explain", "store", "kind", "shown"),
        *(
            "started_at",
            "committed_at",
            "counts",
            "changes",
            "values",
            "metric",
            "headline",
        ),
    }
)
"""Fields of the model that hold our own words, which a user's pattern must not garble."""
_USERS_VALUES = frozenset(
    {
        "expected",
        "actual",
        "data",
        "request",
        "requests",
        "arguments",
        "vars",
        "conditions",
        "judge",
    }
)
"""Fields that hold users' JSON, where a key or a number can be a secret too."""


class Masker:
    def __init__(self, secrets: Iterable[Secret]) -> None:
        self.secrets = tuple(dict.fromkeys(secrets))
        self._literals = [secret.text for secret in self.secrets if not secret.is_pattern]

    @cached_property
    def thorough(self) -> "Masker":
        """Also masks the parts of a secret, such as one of its lines. A part may be an ordinary
        word, so this is only for text that is shown, and not judged or compared."""
        parts = [part for secret in self.secrets for part in secret_parts.parts_of(secret)]
        return Masker([*self.secrets, *parts]) if parts else self

    def text(self, text: str) -> str:
        return self._masked(text, [])

    def cut_text(self, text: str) -> str:
        """For a stream that was cut short, and so may end in the first part of a secret."""
        text = text.rstrip("\ufffd")
        return self._masked(text, list(secret_parts.at_end(self._literals, text)))

    def for_pieces_of(self, streams: Iterable[str]) -> "Masker":
        """For what was trimmed or cut out of these streams, such as a last line."""
        pieces: list[Secret] = []
        for stream in streams:
            with suppress(UnjudgedError):
                for start, end in self._spans(stream, 0):
                    pieces += secret_parts.of_match(stream[start:end])
        return Masker(pieces)

    def name(self, name: str) -> str:
        """For ids, which must stay apart when masked."""
        masked = self.text(name) if self.secrets else name
        return name if masked == name else f"{masked}-{digest(name)[:4]}"

    def everywhere(self, item: T) -> T:
        return rewrite(item, self.text) if self.secrets else item

    def _masked(self, text: str, known: list[tuple[int, int]]) -> str:
        try:
            found = known + self._spans(text, texts.ESCAPE_DEPTH)
        except UnjudgedError:
            return MASK
        pieces, position = [], 0
        for start, end in sorted(found):
            if start >= position:
                pieces += [text[position:start], MASK]
            position = max(position, end)
        return "".join([*pieces, text[position:]]) if pieces else text

    def _spans(self, text: str, depth: int) -> list[tuple[int, int]]:
        found = [span for secret in self.secrets for span in texts.secret_spans(secret, text)]
        if "…" in text:
            found += secret_parts.before_ellipses(self._literals, text)
        if depth and self.secrets and "\\" in text:
            plain = texts.ESCAPE.sub(texts.unescape_one, text)
            if plain != text and (inner := self._spans(plain, depth - 1)):
                offsets = _offsets_before_unescaping(text)
                found += [(offsets[start], offsets[end]) for start, end in inner]
        return found


def _offsets_before_unescaping(text: str) -> list[int]:
    offsets: list[int] = []
    position = 0
    for escape in texts.ESCAPE.finditer(text):
        offsets += range(position, escape.start() + len(texts.unescape_one(escape)))
        position = escape.end()
    return [*offsets, *range(position, len(text) + 1)]


def path_replacer(names: Mapping[str, str]) -> Callable[[str], str]:
    """Replaces each whole path, also as JSON writes it, by its name."""

    forms = [
        (form, names[path])
        for path in sorted(names, key=len, reverse=True)
        for form in ((path,) if path.isascii() else (path, json.dumps(path)[1:-1]))
        if len(form) > 1
    ]

    def replace(text: str) -> str:
        for form, name in forms:
            if form in text:
                text = _replace_whole(text, form, name)
        return text

    return replace


def _replace_whole(text: str, path: str, name: str) -> str:
    first, *rest = text.split(path)
    pieces = [first]
    for after in rest:
        # `/app` is not the root in `https://host/app` or `/apple`, but is in
        # `-I/app` and `\\n/app`.
        before = pieces[-1][-2:]
        inside = before[-1:].isalnum() and before.isascii() and before[0] not in "\\-"
        pieces += [path if inside or _CONTINUES.match(after) else name, after]
    return "".join(pieces)


def rewrite(item: T, change: Callable[[str], str]) -> T:
    """Applies `change` to the users' text in a model object or JSON value. What it leaves as it
    was is not copied."""
    return cast(T, _rewrite(item, change, not dataclasses.is_dataclass(item)))


@cache
def _text_fields(kind: type) -> tuple[tuple[str, bool], ...]:
    plain = (int, float, bool, int | None, float | None, bool | None)
    fields = (f for f in dataclasses.fields(kind) if f.name not in _OURS and f.type not in plain)
    return tuple((field.name, field.name in _USERS_VALUES) for field in fields)


def _rewrite(item: Any, change: Callable[[str], str], users: bool) -> Any:
    if isinstance(item, Message):
        return item.map(lambda text: type(text)(change(text)))
    if isinstance(item, str):
        return change(item)
    if not item:
        return item
    if isinstance(item, list | tuple):
        items = [_rewrite(part, change, users) for part in item]
        if all(new is old for new, old in zip(items, item, strict=True)):
            return item
        return items if isinstance(item, list) else tuple(items)
    if isinstance(item, dict):
        entries: dict[str, Any] = {}
        for key, part in item.items():
            name = change(key)
            # Two keys that are masked alike must both stay: one may be a failed gate.
            entries[f"{name}-{len(entries)}" if name in entries else name] = _rewrite(
                part, change, users
            )
        return item if entries == item else entries
    if isinstance(item, int | float):
        spelled = as_text(item) if users and is_number(item) else ""
        return item if not spelled or change(spelled) == spelled else change(spelled)
    changed = {}
    kind: type = type(item)
    for name, holds_json in _text_fields(kind):
        old = getattr(item, name)
        if old and (new := _rewrite(old, change, holds_json)) is not old:
            changed[name] = new
    return dataclasses.replace(item, **changed) if changed else item
