"""A word such as `TRUE` is its spelling where text is wanted, and its value elsewhere."""

import re
from collections.abc import Callable, Iterator, Mapping
from operator import is_

from hardgate.grading.predicates import COMPOUND
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.located import with_words
from hardgate.model.values import Json, WrittenWord, plain

_TAKES_TEXT = lazy_pattern(r"(not_)?(matches|rubric)|(starts|ends)_with|script|similar|manual|name")
_LOOKS_FOR = lazy_pattern(r"(not_)?contains.*|in_order")
_CONTAINS = ("contains", "contains_any")
_SENT_AS_JSON = ("input", "body")
_LONE_NAME = lazy_pattern(r"\{\{\s*\w+\s*\}\}")


def words_as_text(value: Json, *, nulls: bool = True) -> Json:
    return _replaced(value, lambda word: word.text if nulls or word.value is not None else None)


def words_as_values(value: Json) -> Json:
    return _replaced(value, plain)


def _replaced(value: Json, by: Callable[[WrittenWord], Json]) -> Json:
    """A list or mapping that holds no word stays the object that it is."""
    if isinstance(value, WrittenWord):
        return by(value)
    if not isinstance(value, dict | list):
        return value
    keys = value if isinstance(value, dict) else range(len(value))
    items = {key: _replaced(value[key], by) for key in keys}
    if all(item is value[key] for key, item in items.items()):
        return value
    return items if isinstance(value, dict) else list(items.values())


def without_words(check: Json, *, on_text: bool = True) -> Json:
    """A rendered check, or a list of them, as plain JSON. `on_text` is of the default subject."""
    if isinstance(check, list):
        return [without_words(each, on_text=on_text) for each in check]
    if not isinstance(check, dict):
        return plain(check)
    on_text = not str(check["at"]).startswith("$") if "at" in check else on_text
    settled: dict[str, Json] = {}
    for key, argument in check.items():
        text, value = words_as_text(argument), words_as_values(argument)
        if _LOOKS_FOR.fullmatch(key):
            text = _sought(argument)
        if key in COMPOUND or key == "when":
            settled[key] = without_words(argument, on_text=on_text and key != "each")
        elif value is not argument and text != value and (several := _either(key, on_text=on_text)):
            # Like a number, a word is its spelling and its value.
            is_list = key == several and isinstance(argument, list)
            settled[several] = [*text, *value] if is_list else [text, value]
            settled.setdefault("name", f"{check.get('at', 'output')} {key}")
        else:
            settled[key] = (
                text if _TAKES_TEXT.fullmatch(key) or _LOOKS_FOR.fullmatch(key) else value
            )
    return settled


def _either(key: str, *, on_text: bool) -> str | None:
    """The predicate that takes several options, where a word may stand in either form."""
    positive = key.removeprefix("not_")
    if positive in _CONTAINS:
        return key.removesuffix(positive) + "contains_any"
    is_equality = on_text and positive in ("equals", "one_of")
    return key.removesuffix(positive) + "one_of" if is_equality else None


def with_sought_words(check: Json) -> Json:
    """A check as it was written, in which YAML's `False` or `NULL` keeps its spelling where a text
    is searched for it. It stays the object that it is where it has no such word."""
    if isinstance(check, list):
        items = [*map(with_sought_words, check)]
        return check if all(map(is_, items, check)) else items
    if not isinstance(check, dict):
        return check
    spelled = dict(check)
    for key, argument in with_words(check).items():
        if key in COMPOUND or key == "when":
            spelled[key] = with_sought_words(check[key])
        elif key.removeprefix("not_") in _CONTAINS and not isinstance(argument, dict):
            spelled[key] = with_words(argument)
    return check if all(spelled[key] is check[key] for key in check) else spelled


def _sought(item: Json) -> Json:
    """A mapping is looked for among JSON values, such as a tool's calls."""
    if isinstance(item, list):
        return [*map(_sought, item)]
    return words_as_values(item) if isinstance(item, dict) else words_as_text(item)


def names_in_text(written: Json, *, as_json: bool = False) -> Iterator[str]:
    """At least the names that its templates may turn into text."""
    if isinstance(written, Mapping):
        for key, value in written.items():
            yield from names_in_text(value, as_json=as_json or key in _SENT_AS_JSON)
    elif isinstance(written, list):
        for item in written:
            yield from names_in_text(item, as_json=as_json)
    elif isinstance(written, str) and not (as_json and _LONE_NAME.fullmatch(written)):
        for expression in re.findall(r"(?s)\{[{%].*?[}%]\}", written):
            yield from re.findall(r"\w+", expression)
