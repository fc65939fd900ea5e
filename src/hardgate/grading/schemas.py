"""JSON Schema for the `schema` predicate. No `$ref` is ever fetched."""

from collections.abc import Iterator
from typing import Any

from hardgate.grading import patterns
from hardgate.grading.patterns import UnjudgedError
from hardgate.messages import Message
from hardgate.model.errors import refuse
from hardgate.model.values import Json, digest

_validators: dict[str, Any] = {}


def compile_schema(schema: Json) -> Any:
    key = digest(schema)
    if key not in _validators:
        _validators[key] = _build(schema)
    return _validators[key]


def violation(schema: Json, value: Json) -> str | None:
    """Where and why the value breaks the schema, in the library's words, which quote it."""
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    try:
        error = best_match(compile_schema(schema).iter_errors(value))
    except (Unresolvable, RecursionError) as problem:
        raise UnjudgedError(Message("grading.broken_ref", error=str(problem))) from None
    return None if error is None else f"{error.json_path}: {error.message}"


def _build(schema: Json) -> Any:
    import jsonschema
    import referencing

    def timed_pattern(_: Any, pattern: str, instance: Json, __: Json) -> Iterator[Any]:
        if isinstance(instance, str) and not patterns.search(pattern, instance):
            yield jsonschema.ValidationError(f"{instance!r} does not match {pattern!r}")

    def timed_keys(validator: Any, parts: Json, instance: Json, _: Json) -> Iterator[Any]:
        for pattern, part in parts.items() if isinstance(instance, dict) else ():
            for key in (key for key in instance if patterns.search(pattern, key)):
                yield from validator.descend(instance[key], part, path=key, schema_path=pattern)

    def timed_rest(validator: Any, rest: Json, instance: Json, parent: Json) -> Any:
        if isinstance(instance, dict) and (known := parent.get("patternProperties")):
            instance = {
                key: value
                for key, value in instance.items()
                if not any(patterns.search(pattern, key) for pattern in known)
            }
            parent = {"properties": parent.get("properties", {})}
        return kind.VALIDATORS["additionalProperties"](validator, rest, instance, parent)

    try:
        kind: Any = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        kind.check_schema(schema)
    except (jsonschema.SchemaError, TypeError, AttributeError) as error:
        cause = str(getattr(error, "message", error))
        raise refuse("bad_schema", Message("grading.bad_schema", error=cause)) from None
    for reference in _references(schema):
        if not reference.startswith("#"):
            raise refuse("bad_schema", Message("grading.remote_ref", reference=reference))
    extend: Any = jsonschema.validators.extend
    timed = {
        "pattern": timed_pattern,
        "patternProperties": timed_keys,
        "additionalProperties": timed_rest,
    }
    return extend(kind, timed)(schema, registry=referencing.Registry())


def _references(schema: Json) -> Iterator[str]:
    if isinstance(schema, dict):
        if isinstance(schema.get("$ref"), str):
            yield schema["$ref"]
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            yield from _references(part)
