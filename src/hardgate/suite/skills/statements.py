"""Reads what must be true of a task's outcome, as the statements that the judge is given."""

from collections.abc import Iterator, Mapping

from hardgate.messages import Message, Name
from hardgate.model.errors import Location
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.located import place_of
from hardgate.model.skills import Statement
from hardgate.model.values import Json, as_text, to_json
from hardgate.suite.skills.mistakes import Mistakes
from hardgate.suite.skills.spellings import OUTCOME, STATEMENTS, keys_among, snake_case

_WORDS = ("text", "assertion", "expectation", "statement", "criterion", "description", "check")
_LABELS = frozenset(
    {"id", "name", "label", "weight", "points", "severity", "priority", "required", "critical"}
    | {"category", "tags", "note", "notes", "rationale", "trap", "passed", "evidence"}
)
_KINDS = frozenset({"type", "kind"})
_BEARS_ON_TEXT = lazy_pattern(r"contain|includ|regex|absent|exclu|forbid|negat|(\b|_)not?(\b|_)")
"""With a type such as `not_contains`, the text may be only what to look for."""


def read_statements(
    written: Mapping[str, Json], place: Location, mistakes: Mistakes
) -> tuple[Statement, ...]:
    found: dict[str, Statement] = {}
    for key in keys_among(written, STATEMENTS) or keys_among(written, OUTCOME):
        for item, at in _items(written, key, place):
            if text := _text_of(item):
                found.setdefault(text, Statement(text, at))
            else:
                message = Message("skill_files.bad_statement", key=Name(key), value=to_json(item))
                mistakes.refuse("bad_evals", message, at)
    return tuple(found.values())


def has_typed_checks(written: Mapping[str, Json]) -> bool:
    """Such as `{"type": "regex", "pattern": "..."}`, which its author's own program ran."""
    return any(
        isinstance(item, dict) and _details(item).keys() > _KINDS & item.keys() > set()
        for key in keys_among(written, STATEMENTS)
        for item, _ in _items(written, key, Location())
    )


def _items(
    written: Mapping[str, Json], key: str, place: Location
) -> Iterator[tuple[Json, Location]]:
    value, place = written[key], place_of(written, key, place)
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield item, place_of(item, None, place_of(value, index, place))
    else:
        yield as_text(value) if snake_case(key) in OUTCOME else value, place


def _text_of(item: Json) -> str:
    """An object's other keys follow its words, so that the judge sees all that it demands."""
    if not isinstance(item, dict):
        return item.strip() if isinstance(item, str) else ""
    key, details = _words_key(item), _details(item)
    words = item[key].strip() if key else ""
    if details.keys() <= _KINDS and not (words and _BEARS_ON_TEXT.search(to_json(details))):
        return words
    return f"{words} {to_json(dict(sorted(details.items())))}".strip()


def _words_key(item: Mapping[str, Json]) -> str | None:
    return next((k for k in keys_among(item, (*_WORDS, "name")) if isinstance(item[k], str)), None)


def _details(item: Mapping[str, Json]) -> dict[str, Json]:
    words = _words_key(item)
    return {
        key: value
        for key, value in item.items()
        if key != words and snake_case(key) not in _LABELS and value not in (None, "", [], {})
    }
