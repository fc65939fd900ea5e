"""Finds a secret in a text, however it was escaped, coloured or encoded on its way there."""

import re
import unicodedata
from binascii import b2a_base64
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from importlib import import_module
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from hardgate.grading import event_streams, patterns
from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.phrases import Phrases, caseless, needed_phrase
from hardgate.grading.text import ESCAPE_CODE, LINE_END, ZERO_WIDTH
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.suite import Secret

Span = tuple[int, int]
Place = tuple[Secret, Span]
_SHORTEST_ENCODED = 8
"""In bytes. The Base64 of less could stand in other data by chance."""
_MAY_BE_DISGUISED = lazy_pattern(r"[\\%&\r\x1b]")
_BASE64_END = lazy_pattern(r"[A-Za-z0-9+/_-]?=*")
_URL_SAFE = str.maketrans("+/", "-_")


class _Disguise(NamedTuple):
    written: re.Pattern[str]
    meant: Callable[[re.Match[str]], str] = lambda _: ""

    def undone(self, text: str) -> str:
        return self.written.sub(self.meant, text)

    def places_before(self, text: str, places: Sequence[Place]) -> list[Place]:
        """Where these places of the undone text lie in `text`."""
        before, after, shift = [(0, 0)], [(0, 0)], 0
        for found in self.written.finditer(text) if places else ():
            start, size = found.start() - shift, len(self.meant(found))
            before.append(found.span())
            after.append((start, start + size))
            shift += len(found[0]) - size

        def moved(position: int, side: int) -> int:
            bisect = bisect_left if side else bisect_right
            index = bisect(after, position, key=lambda span: span[0]) - 1
            beyond = position - after[index][1]
            return before[index][1] + beyond if beyond >= 0 else before[index][side]

        return [(secret, (moved(start, 0), moved(end, 1))) for secret, (start, end) in places]


_JSON = _Disguise(patterns.ESCAPE, patterns.unescape_one)
_UNSEEN = _Disguise(lazy_pattern(f"{ESCAPE_CODE.pattern}|{ZERO_WIDTH.pattern}"))
_PERCENT = _Disguise(
    lazy_pattern(r"%[0-7][0-9a-f]|%[c-f][0-9a-f](?:%[89ab][0-9a-f]){1,3}", re.IGNORECASE),
    lambda found: unquote(found[0]),
)
_HTML = _Disguise(
    lazy_pattern(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"),
    lambda found: import_module("html").unescape(found[0]),
)
_DISGUISES = (
    _UNSEEN,
    *(_JSON, _UNSEEN) * patterns.ESCAPE_DEPTH,
    _HTML,
    # An address inside an address is encoded twice.
    *(_PERCENT, _PERCENT, _JSON),
    _Disguise(LINE_END, lambda _: "\n"),
    _Disguise(
        lazy_pattern(r".[\u0300-\u036f\u1160-\u11ff\u3099\u309a]+"),
        lambda found: unicodedata.normalize("NFC", found[0]),
    ),
)
_WRAPPING = _Disguise(lazy_pattern(r"\n(?<=[A-Za-z0-9+/_-]{60}\n)[ \t]*"))
"""`base64`, MIME and PEM break their lines after 60 characters or more."""


class Findings(NamedTuple):
    places: list[Place]
    too_slow: dict[Secret, UnjudgedError]
    """The patterns that ran out of time."""


class _Index:
    """The secrets, by the phrases that `forms` gives for each."""

    def __init__(self, forms: Callable[[Secret], Iterable[str]], secrets: Iterable[Secret]) -> None:
        self._owners: dict[str, list[Secret]] = {}
        for secret in secrets:
            for form in forms(secret):
                self._owners.setdefault(form, []).append(secret)
        self.phrases = Phrases(self._owners)

    def places(self, text: str) -> Iterator[Place]:
        for form, start in self.phrases.apart(text):
            yield from ((secret, (start, start + len(form))) for secret in self._owners[form])

    def suspects(self, text: str) -> list[Secret]:
        """Those with a phrase in the `caseless` text. The empty phrase is in every text."""
        found = self.phrases.everywhere(caseless(text)) if self.phrases else ()
        forms = dict.fromkeys(chain([""], (form for form, _ in found)))
        return [secret for form in forms for secret in self._owners.get(form, ())]


class SecretFinder:
    """Reads a text once, however many secrets there are. A pattern is tried only on a text that
    has the phrase which it needs."""

    def __init__(self, secrets: Sequence[Secret]) -> None:
        self._secrets = secrets
        self._written = _Index(_literal_forms, secrets)
        self._encoded = _Index(_telling_base64, secrets)
        self._patterns = _Index(lambda s: [needed_phrase(s.text)] if s.is_pattern else [], secrets)

    def spans(self, text: str) -> list[Span]:
        return [span for _, span in self.places(text)]

    def places(self, text: str) -> list[Place]:
        """Raises UnjudgedError if a pattern is too slow."""
        places, too_slow = self.search(text, stops=True)
        for error in too_slow.values():
            raise error
        return places

    def search(self, text: str, *, stops: bool = False) -> Findings:
        """Where a secret stands whole, and covers at least one character. If it `stops`, it tries
        no pattern after one that was too slow."""
        too_slow: dict[Secret, UnjudgedError] = {}

        def matches(text: str) -> Iterator[Place]:
            for secret in self._patterns.suspects(text):
                if secret in too_slow or (stops and too_slow):
                    continue
                try:
                    yield from ((secret, span) for span in patterns.spans(secret.text, text))
                except UnjudgedError as error:
                    too_slow[secret] = error

        def undisguised(text: str, disguises: Sequence[_Disguise]) -> list[Place]:
            found = [*self._written.places(text), *matches(text), *self._in_base64(text)]
            for index, disguise in enumerate(disguises):
                if (plain := disguise.undone(text)) != text:
                    inner = undisguised(plain, disguises[index + 1 :])
                    return found + disguise.places_before(text, inner)
            return found

        is_plain = not self._secrets or (text.isascii() and not _MAY_BE_DISGUISED.search(text))
        return Findings(undisguised(text, () if is_plain else _DISGUISES), too_slow)

    def in_pieces(self, text: str) -> Iterator[Findings]:
        """What its events hold in pieces. In JSON Lines that may be no stream, the values of a
        field could spell a short secret or match a pattern by chance."""
        if wholes := event_streams.joined(text) if self._secrets else []:
            finder = self if event_streams.is_event_stream(text) else self._telling
            yield from (finder.search(whole, stops=True) for whole in wholes)

    @cached_property
    def _telling(self) -> "SecretFinder":
        return SecretFinder([secret for secret in self._secrets if _telling_base64(secret)])

    def _in_base64(self, text: str) -> list[Place]:
        """With the last character, which holds the secret's last bits."""
        unwrapped, found = _WRAPPING.undone(text) if self._encoded.phrases else "", []
        for secret, (start, end) in self._encoded.places(unwrapped):
            rest = _BASE64_END.match(unwrapped, end)
            found.append((secret, (start, rest.end() if rest else end)))
        return _WRAPPING.places_before(text, found)


@lru_cache(maxsize=16)
def finder_of(secrets: tuple[Secret, ...]) -> SecretFinder:
    """Grading and masking share it, and so do both versions of a suite."""
    return SecretFinder(secrets)


def base64_forms(text: str) -> list[str]:
    """The characters that it alone decides, at each of the three offsets in a longer text."""
    content, forms = text.strip().encode("utf-8", "replace"), []
    for offset in range(3):
        encoded = b2a_base64(bytes(offset) + content).decode()
        form = encoded[(0, 2, 3)[offset] : (offset + len(content)) * 4 // 3]
        forms += [form, form.translate(_URL_SAFE)]
    return list(dict.fromkeys(forms))


def _literal_forms(secret: Secret) -> Iterable[str]:
    """A terminal or a Windows tool changes the line ends, and a web form writes a space as `+`."""
    if secret.is_pattern:
        return ()
    text = secret.text
    unified = unicodedata.normalize("NFC", text.replace("\r\n", "\n"))
    return {text, unified, unified.replace(" ", "+") if text.strip() else text}


def _telling_base64(secret: Secret) -> list[str]:
    size = len(secret.text.strip().encode("utf-8", "replace"))
    return [] if secret.is_pattern or size < _SHORTEST_ENCODED else base64_forms(secret.text)
