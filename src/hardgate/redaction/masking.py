"""Takes secrets, their parts, and paths that differ from run to run out of a text."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from urllib.parse import quote

from hardgate.grading import leaks, patterns
from hardgate.grading.phrases import Phrases
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.suite import Secret, Suite
from hardgate.model.values import digest

MASK = "***"
_CONTINUES = lazy_pattern(r"[A-Za-z0-9_\-]")
_MASKED_ID = lazy_pattern(r"(.*\*{3}.*)-(?:[0-9a-f]{4}){1,5}", re.DOTALL)
_SHORTEST_LINE, _SHORTEST_CLIPPED, _SHORTEST_CODE, _SHORTEST_FRAGMENT = 8, 6, 4, 3
_LETTERS_AND_DIGITS = lazy_pattern(r"(?=.*\d)(?=.*[A-Za-z])")
_ASSIGNMENT = lazy_pattern(r"""(?:export )?[\w.-]+\s*(?:=|: )\s*["']?(.+?)["']?""")
_JSON_STRING = lazy_pattern(r'"((?>[^"\\]|\\.)*+)"(\s*:)?')
_MOST_LINES = 200
_FRAME = lazy_pattern(
    r"""-----(BEGIN|END) [A-Z0-9 ]+-----|\[[A-Za-z_ .-]+\]"""
    r"""|[A-Za-z_"' .-]+:\s*[{\[|]?|[-=#{}\[\](),;\s]*"""
)
"""Lines that any file of the same format has: PEM armour, a section, a bare key, punctuation."""


class Masker:
    def __init__(self, secrets: Iterable[Secret]) -> None:
        self.secrets = tuple(dict.fromkeys(secrets))
        self._literals = [secret.text for secret in self.secrets if not secret.is_pattern]
        self._ids: dict[str, str | None] = {}
        """The name that has each masked form."""

    @cached_property
    def thorough(self) -> "Masker":
        """Also masks the parts of a secret, such as one of its lines. A part may be an ordinary
        word, so this is only for text that is shown, and not judged or compared."""
        parts = [part for secret in self.secrets for part in _parts_of(secret)]
        return Masker([*self.secrets, *parts]) if parts else self

    @cached_property
    def finder(self) -> leaks.SecretFinder:
        return leaks.finder_of(self.secrets)

    @cached_property
    def _written(self) -> list[str]:
        return [form for literal in self._literals for form in _written_forms(literal)]

    @cached_property
    def _clipped(self) -> tuple[Phrases, dict[str, list[str]]]:
        """The written forms, by as much of their start as a clipped one must show."""
        by_start: dict[str, list[str]] = {}
        for form in self._written:
            if len(form) > _SHORTEST_CLIPPED:
                by_start.setdefault(form[:_SHORTEST_CLIPPED], []).append(form)
        return Phrases(by_start), by_start

    def text(self, text: str) -> str:
        return self._masked(text, [])

    def cut_text(self, text: str) -> str:
        """For a stream that was cut short, and so may end in the first part of a secret."""
        text = text.rstrip("\ufffd")
        return self._masked(text, list(_cut_off_at_end(self._written, text)))

    def for_pieces_of(self, streams: Iterable[str]) -> "Masker":
        """For what was trimmed or cut out of these streams, such as a last line."""
        pieces: list[Secret] = []
        for stream in streams:
            with suppress(patterns.UnjudgedError):
                for start, end in self._spans(stream):
                    pieces += _ends_of(stream[start:end])
        return Masker(pieces)

    def name(self, name: str) -> str:
        """For ids, which must stay apart when masked. Masking one again changes nothing."""
        if not (forms := self._forms(name)):
            return name
        return next(form for form in forms if self._ids.setdefault(form, name) == name)

    def reserve_names(self, suites: Iterable[Suite]) -> None:
        """Where two ids would get one form, neither gets it. So an id's form depends neither on
        which of them a thread meets first, nor on which of them a shard runs."""
        names = {name for suite in suites for name in _ids_of(suite)} if self.secrets else set()
        for name in names:
            for form in self._forms(name):
                if self._ids.setdefault(form, name) != name:
                    self._ids[form] = None

    def _forms(self, name: str) -> list[str]:
        """Shortest first. There are none where the name needs no masking."""
        masked = self.text(name) if self.secrets else name
        if masked == name:
            return []
        if (done := _MASKED_ID.fullmatch(name)) and self.text(done[1]) == done[1]:
            return []
        # A long digest would give a short secret away, so it grows only where two ids clash.
        suffix = digest(name)
        return [f"{masked}-{suffix[:size]}" for size in range(4, 21, 4)]

    def _masked(self, text: str, known: list[tuple[int, int]]) -> str:
        try:
            masked = _without(text, known + self._spans(text))
            # The pieces of a secret that events cut apart could be put together again.
            pieces = self.finder.in_pieces(masked)
            return MASK if any(each.places or each.too_slow for each in pieces) else masked
        except patterns.UnjudgedError:
            return MASK

    def _spans(self, text: str) -> list[tuple[int, int]]:
        found = self.finder.spans(text) if self.secrets else []
        if "…" in text:
            found += _cut_off_at_ellipses(*self._clipped, text)
        return found


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*pieces, text[position:]]) if pieces else text


def _ids_of(suite: Suite) -> Iterator[str]:
    yield suite.name
    for case in suite.cases:
        yield from filter(None, (case.id, case.gate, case.category, case.scenario, case.layer))
        yield from (name for check in case.checks for name in (check.gate, check.layer) if name)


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


def _parts_of(secret: Secret) -> Iterator[Secret]:
    """Each line or value that tells something by itself, and the whole however its lines are
    joined."""
    if secret.is_pattern:
        return
    if len(secret.text) < _SHORTEST_LINE:
        # Too short for its Base64 to prove a leak.
        encoded = leaks.base64_forms(secret.text)
        yield from (Secret(form) for form in encoded if len(form) > _SHORTEST_CODE)
    lines = _lines(secret.text)
    if 1 < len(lines) <= _MOST_LINES and len(_telling(lines, _SHORTEST_LINE)) < len(lines):
        yield Secret(r"\s++".join(map(re.escape, lines)), is_pattern=True)
    # A key is often stored on one line, with its line breaks escaped or inside JSON.
    texts = [secret.text.replace("\\n", "\n"), *_json_strings(secret.text)]
    parts = [*lines, *(line.strip() for text in texts for line in text.splitlines())]
    parts += [found[1] for line in lines if (found := _ASSIGNMENT.fullmatch(line))]
    for part in _telling(list(dict.fromkeys(parts)), _SHORTEST_CODE):
        if len(part) >= _SHORTEST_LINE and part != secret.text:
            yield Secret(part)
        elif len(part) < _SHORTEST_LINE and _LETTERS_AND_DIGITS.match(part):
            yield _as_word(part)


def _ends_of(match: str) -> Iterator[Secret]:
    """The ends of a secret that was printed whole, which a first or last line would show."""
    lines = _lines(match)
    for line in _telling(lines[:1] + lines[-1:], _SHORTEST_FRAGMENT):
        yield _as_word(line) if len(line) < _SHORTEST_LINE else Secret(line)


def _written_forms(literal: str) -> set[str]:
    """As it may stand in a text that was cut, where no decoder could finish it."""
    escaped = (json.dumps(literal, ensure_ascii=only)[1:-1] for only in (True, False))
    encoded = (quote(literal, safe="", errors="replace"), leaks.base64_forms(literal)[0])
    return {literal, literal.replace("\n", "\r\n"), *escaped, *encoded}


def _cut_off_at_end(forms: Iterable[str], text: str) -> Iterator[tuple[int, int]]:
    """Where the text ends in the start of a secret."""
    for form in forms:
        sizes = range(min(len(form), len(text)), _SHORTEST_FRAGMENT - 1, -1)
        if size := next((size for size in sizes if text.endswith(form[:size])), 0):
            yield len(text) - size, len(text)


def _cut_off_at_ellipses(
    starts: Phrases, forms: Mapping[str, list[str]], text: str
) -> Iterator[tuple[int, int]]:
    """Where a message clipped a value in the middle of a secret."""
    for head, start in starts.everywhere(text):
        for form in forms[head]:
            found = text[start : start + len(form)]
            shared = os.path.commonprefix([form, found])  # noqa: RUF071 (these are not paths)
            if text.startswith("…", start + len(shared)):
                yield start, start + len(shared)


def _as_word(text: str) -> Secret:
    return Secret(rf"(?<!\w){re.escape(text)}(?!\w)", is_pattern=True)


def _json_strings(text: str) -> list[str]:
    """The values, and not the keys, of a secret that is a JSON document."""
    found = _JSON_STRING.finditer(text) if text.lstrip().startswith(("{", "[")) else ()
    return [patterns.ESCAPE.sub(patterns.unescape_one, each[1]) for each in found if not each[2]]


def _lines(text: str) -> list[str]:
    """Empty where the text is one line with nothing to trim."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return [] if lines == [text] else lines


def _telling(lines: list[str], shortest: int) -> list[str]:
    return [line for line in lines if len(line) >= shortest and not _FRAME.fullmatch(line)]
