"""The table of predicates. It also yields the suite's JSON Schema and the reference page."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, get_args

from msgspec import Meta
from msgspec.structs import replace

from hardgate.grading import comparing, multisets, patterns
from hardgate.grading.schemas import violation
from hardgate.grading.subjects import MISSING, Subject, parse_json
from hardgate.grading.text import readable
from hardgate.model.keys import Amount, CheckAsWritten, Count, Label, Number, Spec, Text
from hardgate.model.suite import Check
from hardgate.model.values import Json, as_text, is_number, type_name

Test = Callable[[Subject, Json, bool], bool | None]
"""Takes the subject, the argument and `ignore_case`. None: it does not apply to such a value."""

TypeName = Literal["string", "number", "integer", "boolean", "null", "array", "object"]
_FILLED = Meta(min_length=1)
_Item = Label | bool | Sequence[Any] | Mapping[str, Any] | None
_Items = Annotated[Sequence[_Item], _FILLED]
_Values = Annotated[Sequence[Any], _FILLED]
_Fields = Annotated[Mapping[str, Any], _FILLED]
_Checks = Annotated[Sequence[CheckAsWritten], _FILLED]
_Check = Annotated[Mapping[str, Any], Meta(extra_json_schema={"$ref": "#/$defs/check"})]
_DEFAULT_TOLERANCE = 1e-6


class Predicate(NamedTuple):
    meaning: str
    argument: Any
    """Its type."""
    test: Test | None = None
    """None for those that hold other checks or need a judge."""
    negated: bool = False


class Near(Spec, frozen=True):
    value: Number
    tolerance: Amount = _DEFAULT_TOLERANCE


class Lengths(Spec, frozen=True):
    min: Count = 0
    max: Count = 0


class Similarity(Spec, frozen=True):
    to: Label
    min: Annotated[float, Meta(gt=0, le=1)]


def _has_fields(subject: Subject, fields: Json, ignore_case: bool) -> bool | None:
    data = subject.data
    return comparing.has_fields(data, fields, ignore_case) if isinstance(data, dict) else None


def _contains(
    combine: Callable[..., bool], subject: Subject, items: Json, fold: bool
) -> bool | None:
    found = [comparing.contains(subject, item, fold) for item in items]
    return None if None in found else combine(found)


def _matches(subject: Subject, pattern: Json, ignore_case: bool) -> bool | None:
    if subject.value is None or isinstance(subject.value, dict):
        return None
    items = subject.value if isinstance(subject.value, list) else [subject.value]
    search = partial(patterns.search_readable, as_text(pattern), trim=subject.kind == "stream")
    return any(search(as_text(item), ignore_case) for item in items)


def _one_of(subject: Subject, options: Json, ignore_case: bool) -> bool | None:
    # A whole list is none of some names, so `not_one_of` would hold whatever the list held.
    if isinstance(subject.value, list) and not any(isinstance(o, list) for o in options):
        return None
    return any(comparing.equals(subject, option, ignore_case) for option in options)


def _numeric(test: Callable[[Json, Json], bool]) -> Test:
    return lambda subject, bound, _: test(data, bound) if is_number(data := subject.data) else None


def interval_of(wanted: Json) -> tuple[Fraction, Fraction]:
    """The numbers that `close_to` allows."""
    if isinstance(wanted, dict):
        wanted = [wanted["value"], wanted.get("tolerance", _DEFAULT_TOLERANCE)]
    pair = wanted if isinstance(wanted, list) else (wanted, _DEFAULT_TOLERANCE)
    value, tolerance = (Fraction(repr(n + 0)) for n in pair)
    return value - tolerance, value + tolerance


def _close_to(actual: float, wanted: Json) -> bool:
    least, most = interval_of(wanted)
    return least <= Fraction(repr(actual + 0)) <= most


def length_of(subject: Subject) -> int | None:
    if isinstance(subject.value, str):
        return len(replace(subject, value=readable(subject.value)).trimmed)
    return len(subject.value) if isinstance(subject.value, list | dict) else None


def _length(subject: Subject, wanted: Json, _: bool) -> bool | None:
    size = length_of(subject)
    if size is None:
        return None
    if not isinstance(wanted, dict):
        return bool(size == wanted)
    return bool(wanted.get("min", 0) <= size <= wanted.get("max", size))


def _type(subject: Subject, wanted: Json, _: bool) -> bool:
    data = subject.data
    names = {type_name(data)} | ({"integer"} if is_number(data) and data == int(data) else set())
    return any(
        as_text(name) in names for name in (wanted if isinstance(wanted, list) else [wanted])
    )


def _exists(subject: Subject, wanted: Json, _: bool) -> bool:
    no_match = subject.kind in ("matches", "unfounded") and not subject.value
    return bool(wanted == (subject.value is not MISSING and not no_match))


def _json(subject: Subject, wanted: Json, _: bool) -> bool:
    valid = not isinstance(subject.value, str) or parse_json(subject.value) is not MISSING
    return bool(valid == wanted)


_NEGATABLE = {
    "equals": Predicate("Equals this value.", Any, comparing.equals),
    "has_fields": Predicate(
        "Is a mapping with these fields. It and its nested mappings may have other fields too.",
        _Fields,
        _has_fields,
    ),
    "contains": Predicate(
        "Contains this substring, list item or mapping key.", _Item, comparing.contains
    ),
    "contains_any": Predicate("Contains at least one of these.", _Items, partial(_contains, any)),
    "matches": Predicate(
        "Contains a match for this regular expression. On a list, any item may match.",
        Label,
        _matches,
    ),
    "one_of": Predicate("Equals one of these values.", _Values, _one_of),
}

PREDICATES: dict[str, Predicate] = {
    **_NEGATABLE,
    **{
        f"not_{name}": positive._replace(meaning=f"Negates `{name}`.", negated=True)
        for name, positive in _NEGATABLE.items()
    },
    "contains_all": Predicate("Contains all of these.", _Items, partial(_contains, all)),
    "in_order": Predicate(
        "Contains these in this order, with gaps allowed.", _Items, comparing.in_order
    ),
    "same_items": Predicate(
        "Is a list of exactly these items, in any order.", Sequence[Any], multisets.same_items
    ),
    "starts_with": Predicate(
        "Starts with this text.", Label, partial(comparing.has_affix, at_end=False)
    ),
    "ends_with": Predicate(
        "Ends with this text.", Label, partial(comparing.has_affix, at_end=True)
    ),
    "min": Predicate(
        "Is a number greater than or equal to this.", Number, _numeric(lambda a, b: a >= b)
    ),
    "max": Predicate(
        "Is a number less than or equal to this.", Number, _numeric(lambda a, b: a <= b)
    ),
    "close_to": Predicate(
        "Is a number within 0.000001 of `N`. Use `[N, tolerance]` or `{value, tolerance}` "
        "for another tolerance.",
        Number | Annotated[Sequence[Number], Meta(min_length=2, max_length=2)] | Near,
        _numeric(_close_to),
    ),
    "length": Predicate(
        "Has `N` characters, items or keys. Use `{min, max}` for a range.",
        Count | Annotated[Lengths, Meta(extra_json_schema={"minProperties": 1})],
        _length,
    ),
    "type": Predicate(
        f"Has this JSON type, or one in this list. The types are {', '.join(get_args(TypeName))}.",
        TypeName | None | Annotated[Sequence[TypeName | None], _FILLED],
        _type,
    ),
    "exists": Predicate("Is present (`true`) or absent (`false`).", bool, _exists),
    "json": Predicate("Is exactly one JSON document (`true`), or is not (`false`).", bool, _json),
    "schema": Predicate(
        "Is valid under this JSON Schema, given inline or as a file path.",
        _Fields | Text,
        lambda subject, schema, _: violation(schema, subject.data) is None,
    ),
    "each": Predicate(
        "Is a non-empty list whose items all pass this check. Inside the check, `$` is the item.",
        _Check | _Checks,
    ),
    "any_of": Predicate("Passes at least one of these checks.", _Checks),
    "all_of": Predicate("Passes all of these checks.", _Checks),
    "script": Predicate(
        "Passes this command, which reads the case and output as JSON on stdin and prints "
        '`{"pass": true}`.',
        _Values,
    ),
    "rubric": Predicate("Meets this criterion, according to the suite's `judge`.", Label),
    "not_rubric": Predicate(
        "Does not meet this criterion, according to the suite's `judge`.", Label
    ),
    "similar": Predicate(
        "Is close to a text by edit distance. Give `{to: TEXT, min: N}`, with `N` from 0 to 1.",
        Similarity,
    ),
    "manual": Predicate(
        "Meets this criterion, according to a person who ran `hardgate review`.", Label
    ),
}

YIELD_TO_PLUGINS = frozenset({"same_items"})
"""A plug-in keeps these names, since it may be older than they are."""
COMPOUND = frozenset({"each", "any_of", "all_of"})
RUBRICS = frozenset({"rubric", "not_rubric"})
SEARCHES = frozenset(
    {"contains", "contains_any", "contains_all", "not_contains", "not_contains_any"}
)
"""They look for a part of a text, but for a whole item of a list."""


def built_in(check: Check) -> Predicate | None:
    return None if check.is_plugin else PREDICATES.get(check.predicate)
