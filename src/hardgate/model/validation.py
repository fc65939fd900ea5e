"""Reads what users wrote into its declared type, and lists every mistake with its line.

msgspec stops at the first error, so containers are taken apart and converted key by key.
"""

import math
import operator
from collections.abc import Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

import msgspec

from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import Diagnostics, Location, suggestion
from hardgate.model.keys import fields_of
from hardgate.model.located import place_of
from hardgate.model.values import Json, as_text, is_number, type_name

_JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    type(None): "null",
    Sequence: "array",
    Mapping: "object",
    Any: "any",
}


class _Option(NamedTuple):
    """One member of a union."""

    bare: Any
    metas: tuple[msgspec.Meta, ...]
    json_type: str
    constrained: Any
    """The bare type with its `metas`."""

    @property
    def schema(self) -> Mapping[str, Json]:
        return self.given("extra_json_schema") or {}

    def given(self, name: str) -> Any:
        return next((v for meta in self.metas if (v := getattr(meta, name)) is not None), None)


def validate(value: Json, hint: Any, name: str, place: Location, found: Diagnostics) -> Any:
    """The typed value, which means nothing where a diagnostic was added. Numbers keep their
    spelling, and a part that is declared as `Any` stays the object that was written."""
    actual = type_name(value)
    option, kinds = _fitting(hint, actual, actual == "number" and value % 1 == 0)
    if option is None:
        named = (kind for kind in kinds if kind != "integer" or "number" not in kinds)
        wanted = [Message(f"validation.type.{kind}") for kind in dict.fromkeys(named)]
        actual_type = Message(f"validation.type.{actual}")
        wrong = Message("validation.wrong_type", key=Name(name), wanted=wanted, actual=actual_type)
        found.add("bad_value", wrong, _usage(_options(hint)[0], value), place)
    elif problem := _problem(value, option, name):
        found.add("bad_value", problem, _usage(option, value), place)
    elif isinstance(value, dict | list) and "$ref" not in option.schema:
        # Checks and cases, which the schema refers to, have readers of their own.
        return _container(value, option.bare, name, place, found)
    elif option.bare is int and "number" not in kinds:
        return int(value)
    return value


def read_keys(
    written: Mapping[str, Json], spec: Any, name: str, place: Location, found: Diagnostics
) -> dict[str, Any]:
    """The sound ones among the keys that the Struct declares, by the names of its fields."""
    fields, values = fields_of(spec), {}
    for key in (key for key in written if key in fields):
        before, path = found.seen, f"{name}.{key}".lstrip(".")
        value = validate(written[key], fields[key].type, path, place_of(written, key, place), found)
        if found.seen == before:
            values[fields[key].name] = value
    return values


def validated(value: Json, hint: Any, name: str, place: Location) -> Any:
    """The same as `validate`, but it raises InputError."""
    found = Diagnostics()
    typed = validate(value, hint, name, place, found)
    found.raise_any()
    return typed


@cache
def _fitting(hint: Any, json_type: str, is_whole: bool) -> tuple[_Option | None, Sequence[str]]:
    """The first option that takes such a value, and the JSON types of them all."""
    options, fitting = _options(hint), ("any", json_type, "integer" if is_whole else "")
    first = next((option for option in options if option.json_type in fitting), None)
    return first, [option.json_type for option in options]


@cache
def _options(hint: Any, metas: tuple[msgspec.Meta, ...] = ()) -> tuple[_Option, ...]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _options(arguments[0], (*metas, *arguments[1:]))
    if origin in (Union, UnionType):
        members = (member for member in arguments if member is not msgspec.UnsetType)
        return tuple(option for member in members for option in _options(member, metas))
    kind = type(arguments[0]) if origin is Literal else origin or hint
    constrained = Annotated[(hint, *metas)] if metas else hint
    return (_Option(hint, metas, _JSON_TYPES.get(kind, "object"), constrained),)


def _problem(value: Json, option: _Option, name: str) -> Message | None:
    """What is wrong with the value itself, whatever it holds."""
    if isinstance(value, float) and not math.isfinite(value):
        return Message("validation.not_finite", key=Name(name), value=str(float(value)))
    if isinstance(value, dict | list):
        least = option.given("min_length") or option.schema.get("minProperties", 0)
        if least <= len(value) <= (option.given("max_length") or len(value)):
            return None
        problem = "validation.item_count" if value else "validation.empty"
        return Message(problem, key=Name(name), n=len(value))
    if option.bare is Any:
        return None
    try:
        plain = int(value) if option.bare is int else value + 0 if is_number(value) else value
        msgspec.convert(plain, option.constrained)
    except (msgspec.ValidationError, UnicodeError):
        key = Name(name)
        for bound, holds in (("ge", operator.ge), ("gt", operator.gt), ("le", operator.le)):
            if (limit := option.given(bound)) is not None and not holds(value, limit):
                return Message(f"validation.bound.{bound}", key=key, limit=limit)
        if value == "":
            return Message("validation.empty", key=key)
        return Message("validation.cannot_be", key=key, value=as_text(value))
    return None


def _container(value: Json, bare: Any, name: str, place: Location, found: Diagnostics) -> Any:
    if isinstance(bare, msgspec.StructMeta):
        return _struct(value, bare, name, place, found)
    inner = Any if bare is Any else get_args(bare)[-1]
    items = {
        key: validate(
            value[key],
            inner,
            f"{name}.{key}" if isinstance(key, str) else name,
            place_of(value, key, place),
            found,
        )
        for key in (value if isinstance(value, dict) else range(len(value)))
    }
    if all(item is value[key] for key, item in items.items()):
        return value
    return items if isinstance(value, dict) else list(items.values())


def _struct(written: Json, spec: Any, name: str, place: Location, found: Diagnostics) -> Any:
    fields, before = fields_of(spec), found.seen
    for key, field in fields.items():
        if field.required and key not in written:
            missing = Message("validation.missing_key", owner=Name(name), key=Keyword(key))
            found.add("missing_key", missing, _usage(_options(field.type)[0], ""), place)
    for key in written if spec.__struct_config__.forbid_unknown_fields else ():
        if key not in fields:
            unknown = Message("validation.unknown_key", owner=Name(name), key=Name(key))
            found.add(
                "unknown_key", unknown, suggestion(key, fields), place_of(written, key, place)
            )
    values = read_keys(written, spec, name, place, found)
    return spec(**values) if found.seen == before else None


def _usage(option: _Option, value: Json) -> Message:
    if get_origin(option.bare) is Literal:
        return suggestion(as_text(value), map(as_text, get_args(option.bare)))
    if examples := option.given("examples"):
        return Message("validation.write_like", example=Keyword(as_text(examples[0])))
    if description := option.given("description"):
        return Message("validation.correct_key", meaning=Keyword(description))
    return Message("validation.correct_it")
