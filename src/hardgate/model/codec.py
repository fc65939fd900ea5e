"""Turns the stored dataclasses into JSON and back, and describes them as JSON Schema."""

import collections.abc
import dataclasses
import json
import types
import typing
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any, Literal, TypeVar, get_args, get_origin

from hardgate.model.values import Json, type_name

T = TypeVar("T")
_SCALARS = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
_UNIONS = (types.UnionType, typing.Union)


class ShapeError(ValueError):
    """Stored JSON does not have the shape of its dataclass."""


@cache
def _layout(kind: type) -> tuple[list[str], Callable[[Any], Any], list[str]]:
    fields = dataclasses.fields(kind)
    names = [field.name for field in fields]
    inline = [field.name for field in fields if field.metadata.get("inline")]
    return names, attrgetter(*names), inline


def fields_of(item: Any) -> dict[str, Any]:
    """A dataclass's own fields by name, with their values as they are."""
    kind: type = type(item)
    names, values, _ = _layout(kind)
    return dict(zip(names, values(item), strict=True))


def shallow(item: Any) -> dict[str, Any]:
    """The same as it is stored: an inline field gives way to its own fields."""
    kind: type = type(item)
    names, values, inline = _layout(kind)
    found = dict(zip(names, values(item)))  # noqa: B905
    for name in inline:
        found.update(shallow(found.pop(name)))
    return found


_encode = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, default=shallow, separators=(",", ":")
).encode


def dump(item: Any) -> bytes:
    """One line of UTF-8 JSON. A lone surrogate is written as its JSON escape."""
    line = _encode(item)
    if not line.isascii():
        # Other programs split lines at these too.
        for character in "\x85\u2028\u2029":
            line = line.replace(character, f"\\u{ord(character):04x}")
    return line.encode("utf-8", "backslashreplace")


def to_document(item: Any) -> Json:
    return json.loads(_encode(item))


def load(kind: type[T], document: Json) -> T:
    """Unknown keys are ignored, and missing ones take their defaults."""
    return typing.cast(T, _loader(typing.cast(Any, kind))(document))


def _expect(value: Json, kinds: tuple[type, ...]) -> Json:
    if type(value) not in kinds:
        raise ShapeError(f"expected {kinds[0].__name__}, found {type_name(value)}")
    return value


@cache
def _loader(hint: Any) -> Callable[[Json], Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return lambda value: value
    if hint in _SCALARS:
        kinds = (float, int) if hint is float else (hint,)
        return lambda value: value if type(value) in kinds else _expect(value, kinds)
    if origin is Literal:
        return lambda value: _one_of(value, arguments)
    if origin in _UNIONS:
        present = _loader(arguments[0])
        return lambda value: None if value is None else present(value)
    if origin is tuple:
        return _tuple_loader(arguments)
    if origin is collections.abc.Mapping:
        entry = _loader(arguments[1])
        return lambda value: {key: entry(item) for key, item in _expect(value, (dict,)).items()}
    return lambda value: _load_dataclass(hint, _expect(value, (dict,)))


def _one_of(value: Json, allowed: tuple[Any, ...]) -> Json:
    if value not in allowed:
        raise ShapeError(f"expected one of {', '.join(allowed)}")
    return value


def _tuple_loader(arguments: tuple[Any, ...]) -> Callable[[Json], tuple[Any, ...]]:
    if arguments[-1] is ...:
        entry = _loader(arguments[0])
        return lambda value: tuple(map(entry, _expect(value, (list,))))
    entries = [_loader(argument) for argument in arguments]

    def load_fixed(value: Json) -> tuple[Any, ...]:
        if len(_expect(value, (list,))) != len(entries):
            raise ShapeError(f"expected {len(entries)} items")
        return tuple(entry(item) for entry, item in zip(entries, value, strict=True))

    return load_fixed


@cache
def _field_loaders(kind: type) -> list[tuple[str, bool, Callable[[Json], Any]]]:
    hints = typing.get_type_hints(kind)
    return [
        (field.name, bool(field.metadata.get("inline")), _loader(hints[field.name]))
        for field in dataclasses.fields(kind)
    ]


def _load_dataclass(kind: type, document: dict[str, Json]) -> Any:
    values = {}
    name = ""
    try:
        for name, inline, loader in _field_loaders(kind):
            if inline:
                values[name] = loader(document)
            elif name in document:
                values[name] = loader(document[name])
    except ShapeError as error:
        raise ShapeError(f"{name}: {error}") from None
    try:
        return kind(**values)
    except TypeError as error:
        raise ShapeError(f"a field is missing ({error})") from None


def schema_of(hint: Any, definitions: dict[str, Json]) -> Json:
    """The JSON Schema of a type. Dataclasses are added to `definitions`, for `$defs`."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return {}
    if hint in _SCALARS:
        return {"type": _SCALARS[hint]}
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in _UNIONS:
        return {"anyOf": [schema_of(argument, definitions) for argument in arguments]}
    if origin is tuple and arguments[-1] is ...:
        return {"type": "array", "items": schema_of(arguments[0], definitions)}
    if origin is tuple:
        items = [schema_of(argument, definitions) for argument in arguments]
        return {"type": "array", "prefixItems": items, "minItems": len(items), "items": False}
    if origin is collections.abc.Mapping:
        return {"type": "object", "additionalProperties": schema_of(arguments[1], definitions)}
    if hint.__name__ not in definitions:
        definitions[hint.__name__] = {}
        definitions[hint.__name__] = _object_schema(hint, definitions)
    return {"$ref": f"#/$defs/{hint.__name__}"}


def _object_schema(kind: type, definitions: dict[str, Json]) -> Json:
    hints = typing.get_type_hints(kind)
    properties: dict[str, Json] = {}
    for field in dataclasses.fields(kind):
        if field.metadata.get("inline"):
            properties.update(_object_schema(hints[field.name], definitions)["properties"])
        else:
            properties[field.name] = schema_of(hints[field.name], definitions)
    return {"type": "object", "properties": properties, "required": list(properties)}
