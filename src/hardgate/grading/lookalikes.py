"""Names the character at which two texts differ, where a reader would not see it."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, product

from hardgate.grading import patterns
from hardgate.grading.claims import APOSTROPHES, HYPHENS, QUOTES
from hardgate.grading.text import ZERO_WIDTH, comparable, readable, strings_in
from hardgate.messages import Message
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, to_json

LOOKALIKE = "grading.lookalike"
"""How the ids of these messages start."""
_WHOLE = ("equals", "has_fields", "one_of", "ranking")
_IN_PART = ("contains", "contains_any", "contains_all", "in_order", "starts_with", "ends_with")
_LONGEST_TEXT, _MOST_PAIRS, _MOST_CHARACTERS, _CONTEXT = 100_000, 2000, 10, 20
_CYRILLIC = zip("авеіјкморсѕухԁһАВЕІЈКМНОРСЅТУХ", "aBeijkMopcsyxdhABEIJKMHOPCSTYX", strict=True)
_GREEK = zip("ανορυΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "avopuABEZHIKMNOPTYX", strict=True)
_LATIN_TWINS = {
    **dict(_CYRILLIC),
    **dict(_GREEK),
    **dict.fromkeys(HYPHENS, "-"),
    **dict.fromkeys(APOSTROPHES, "'"),
    **dict.fromkeys(QUOTES, '"'),
}
_UNUSUAL = lazy_pattern(r"[^\n -~]")
_SPACES = lazy_pattern(r"\s+")


def hidden_difference(predicate: str, expected: Json, actual: Json) -> Message | None:
    """For a check that failed, where it would have held on a text that looks the same."""
    texts = [text for text in strings_in(actual) if len(text[1]) <= _LONGEST_TEXT]
    if predicate == "matches" and isinstance(expected, str):
        return next((m for _, text in texts[:_CONTEXT] for m in _in_the_way(expected, text)), None)
    if predicate not in (*_WHOLE, *_IN_PART):
        return None
    in_part = predicate in _IN_PART and isinstance(actual, str)
    by_place = predicate in ("equals", "has_fields")
    if by_place:
        at = dict(texts)
        pairs = [(at[path], wanted) for path, wanted in strings_in(expected) if path in at]
    else:
        every = product(texts, strings_in(expected))
        pairs = [(text, wanted) for (_, text), (_, wanted) in islice(every, _MOST_PAIRS)]
    for text, wanted in (comparable(*pair) for pair in pairs):
        if in_part:
            text = _twin_in(text, wanted, predicate)
        if text != wanted and _outline(text) == _outline(wanted):
            return _first_difference(wanted, text)
    return None


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    is_control = unicodedata.category(character) in ("Cc", "Cf") and not character.isspace()
    if is_control or ZERO_WIDTH.match(character):
        return ""
    return _LATIN_TWINS.get(character) or unicodedata.normalize("NFKC", character)


def _outline(text: str) -> str:
    """The same for texts that look alike."""
    text = unicodedata.normalize("NFD", text)
    return _SPACES.sub(" ", _UNUSUAL.sub(lambda found: _plain(found[0]), text)).strip()


def _twin_in(text: str, wanted: str, predicate: str) -> str:
    """The part of the text that looks like `wanted`, or else `wanted` itself."""
    if predicate == "ends_with":
        text = text[-len(wanted) - _CONTEXT :]
    elif predicate != "starts_with" and wanted in text:
        return wanted
    if not (outline := _outline(wanted)) or not (
        span := patterns.folded_span(text, outline, _outline)
    ):
        return wanted
    start = 0 if predicate == "starts_with" else span[0]
    twin = text[start : None if predicate == "ends_with" else span[1]]
    # An outline has no outer spaces, so the part that was found has none either.
    return wanted if twin == wanted.strip() else twin


def _in_the_way(pattern: str, text: str) -> Iterator[Message]:
    text = readable(text, patterns.view_of_pattern(pattern))
    odd = (found for found in dict.fromkeys(_UNUSUAL.findall(text)) if _plain(found) != found)
    for character in islice(odd, _MOST_CHARACTERS):
        if patterns.search(pattern, text.replace(character, _plain(character))):
            yield Message("grading.lookalike.in_the_way", actual=_named(character))


def _first_difference(expected: str, actual: str) -> Message:
    pairs = enumerate(zip(expected, actual, strict=False))
    at = next((i for i, (a, b) in pairs if a != b), min(len(expected), len(actual)))
    wanted, found = expected[at : at + 1], actual[at : at + 1]
    place = Message("grading.lookalike.at_start")
    if at:
        place = Message("grading.lookalike.after", text=to_json(actual[max(at - _CONTEXT, 0) : at]))
    if not (wanted and found and _outline(wanted) == _outline(found)):
        if found and not _outline(found):
            return Message("grading.lookalike.extra", place=place, actual=_named(found))
        if wanted and not _outline(wanted):
            return Message("grading.lookalike.lacking", place=place, expected=_named(wanted))
    names = {"expected": _named(wanted), "actual": _named(found)}
    return Message("grading.lookalike.other", place=place, **names)


def _named(character: str) -> str:
    """Such as `U+202F NARROW NO-BREAK SPACE`. Control characters have no name."""
    name = unicodedata.name(character, "") or character.encode("unicode_escape").decode()
    return f"U+{ord(character):04X} {name}"
