"""Holds a value against one of our own schemas, and words each mistake with its line.

jsonschema takes longer to load than a small suite takes to run, and its messages give no remedy.
This reads only the keywords that our schemas use; a test holds the two against each other.
"""

import math
from collections.abc import Iterator

from hardgate.model.errors import Diagnostic, Location, suggestion
from hardgate.model.located import place_of
from hardgate.model.values import Json, as_text, clip, is_number, type_name

_WORDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "null": "empty",
    "array": "a list",
    "object": "a mapping",
}


def validate(value: Json, schema: Json, name: str, place: Location) -> Iterator[Diagnostic]:
    """A `$ref` is not followed: checks and cases have readers of their own."""
    if "anyOf" in schema:
        options = [option for option in schema["anyOf"] if _has_type(value, option)]
        attempts = [list(validate(value, o, name, place)) for o in options or schema["anyOf"]]
        yield from min(attempts, key=len)
    elif not _has_type(value, schema):
        wanted = " or ".join(_WORDS[kind] for kind in _types(schema))
        yield _bad(name, f"must be {wanted}, but is {_WORDS[type_name(value)]}", schema, place)
    elif "enum" in schema and value not in schema["enum"]:
        known = [as_text(option) for option in schema["enum"] if option is not None]
        message = f"`{name}` cannot be `{clip(as_text(value), 60)}`."
        yield Diagnostic("bad_value", message, suggestion(as_text(value), known), place)
    elif isinstance(value, dict):
        yield from _mapping_misfits(value, schema, name, place)
    elif isinstance(value, list):
        yield from _list_misfits(value, schema, name, place)
    elif problem := _scalar_problem(value, schema):
        yield _bad(name, problem, schema, place)


def _types(schema: Json) -> list[str]:
    kinds = schema.get("type", [])
    return [kinds] if isinstance(kinds, str) else list(kinds)


def _has_type(value: Json, schema: Json) -> bool:
    if "type" not in schema:
        return True
    kinds = _types(schema)
    return type_name(value) in kinds or ("integer" in kinds and is_number(value) and value % 1 == 0)


def _scalar_problem(value: Json, schema: Json) -> str | None:
    if isinstance(value, str):
        return "is empty" if len(value) < schema.get("minLength", 0) else None
    if not is_number(value):
        return None
    if isinstance(value, float) and not math.isfinite(value):
        return f"must be a finite number, but is {value}"
    if value < schema.get("minimum", value):
        return f"must be at least {schema['minimum']}"
    if value > schema.get("maximum", value):
        return f"must be at most the limit of {schema['maximum']:,}"
    if "exclusiveMinimum" in schema and value <= schema["exclusiveMinimum"]:
        return f"must be more than {schema['exclusiveMinimum']}"
    return None


def _list_misfits(
    value: list[Json], schema: Json, name: str, place: Location
) -> Iterator[Diagnostic]:
    if not schema.get("minItems", 0) <= len(value) <= schema.get("maxItems", len(value)):
        problem = f"cannot have {len(value)} items" if value else "is empty"
        yield _bad(name, problem, schema, place)
    for index, item in enumerate(value):
        yield from validate(item, schema.get("items", {}), name, place_of(value, index, place))


def _mapping_misfits(
    value: dict[str, Json], schema: Json, name: str, place: Location
) -> Iterator[Diagnostic]:
    known, others = schema.get("properties", {}), schema.get("additionalProperties", {})
    if len(value) < schema.get("minProperties", 0):
        yield _bad(name, "is empty", schema, place)
    for key in schema.get("required", ()):
        if key not in value:
            owner = f"`{name}`" if name else "The suite"
            yield Diagnostic("missing_key", f"{owner} has no `{key}`.", _usage(known[key]), place)
    for key, item in value.items():
        at = place_of(value, key, place)
        if key in known or others is not False:
            yield from validate(item, known.get(key, others), f"{name}.{key}".lstrip("."), at)
        else:
            owner = f"`{name}`" if name else "a suite"
            yield Diagnostic(
                "unknown_key", f"`{key}` is no key of {owner}.", suggestion(key, known), at
            )


def _bad(name: str, problem: str, schema: Json, place: Location) -> Diagnostic:
    subject = f"`{name}`" if name else "A suite"
    return Diagnostic("bad_value", f"{subject} {problem}.", _usage(schema), place)


def _usage(schema: Json) -> str:
    if "examples" in schema:
        return f"Write it like `{as_text(schema['examples'][0])}`."
    return f"Correct it. {schema.get('description', '')}".strip()
