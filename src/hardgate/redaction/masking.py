"""Takes secrets, and paths that differ from run to run, out of a text."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property

from hardgate.grading import patterns
from hardgate.grading.patterns import UnjudgedError
from hardgate.model.suite import Secret
from hardgate.model.values import digest
from hardgate.redaction import secret_parts

MASK = "***"
_CONTINUES = re.compile(r"[A-Za-z0-9_\-]")
_MASKED_ID = re.compile(r"(.*\*{3}.*)-(?:[0-9a-f]{4}){1,5}", re.DOTALL)


class Masker:
    def __init__(self, secrets: Iterable[Secret]) -> None:
        self.secrets = tuple(dict.fromkeys(secrets))
        self._literals = [secret.text for secret in self.secrets if not secret.is_pattern]
        self._ids: dict[str, str] = {}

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
        """For ids, which must stay apart when masked. Masking one again changes nothing."""
        masked = self.text(name) if self.secrets else name
        if masked == name:
            return name
        if (done := _MASKED_ID.fullmatch(name)) and self.text(done[1]) == done[1]:
            return name
        # A long digest would give a short secret away, so it grows only where two ids clash.
        forms = (f"{masked}-{digest(name)[:size]}" for size in range(4, 21, 4))
        return next(form for form in forms if self._ids.setdefault(form, name) == name)

    def _masked(self, text: str, known: list[tuple[int, int]]) -> str:
        try:
            found = known + self._spans(text, patterns.ESCAPE_DEPTH)
        except UnjudgedError:
            return MASK
        pieces, position = [], 0
        for start, end in sorted(found):
            if start >= position:
                pieces += [text[position:start], MASK]
            position = max(position, end)
        return "".join([*pieces, text[position:]]) if pieces else text

    def _spans(self, text: str, depth: int) -> list[tuple[int, int]]:
        found = [span for secret in self.secrets for span in patterns.secret_spans(secret, text)]
        if "…" in text:
            found += secret_parts.before_ellipses(self._literals, text)
        if depth and self.secrets and "\\" in text:
            plain = patterns.ESCAPE.sub(patterns.unescape_one, text)
            if plain != text and (inner := self._spans(plain, depth - 1)):
                offsets = _offsets_before_unescaping(text)
                found += [(offsets[start], offsets[end]) for start, end in inner]
        return found


def _offsets_before_unescaping(text: str) -> list[int]:
    offsets: list[int] = []
    position = 0
    for escape in patterns.ESCAPE.finditer(text):
        offsets += range(position, escape.start() + len(patterns.unescape_one(escape)))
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
