"""Compiles the templates in a value."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from hardgate.model.errors import InputError, Location
from hardgate.model.located import place_of
from hardgate.model.values import Json

Scope = Mapping[str, Json]
_NO_NAMES: frozenset[str] = frozenset()


class Template(NamedTuple):
    render: Callable[[Scope], Json]
    """Raises InputError."""
    names: frozenset[str] = _NO_NAMES
    constant: bool = False


def is_template(value: Json) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value)


def has_templates(value: Json) -> bool:
    if isinstance(value, dict):
        return any(map(has_templates, value.values()))
    return any(map(has_templates, value)) if isinstance(value, list) else is_template(value)


def compile_value(value: Json, place: Location) -> Template:
    """Every string inside it is a template; keys are not."""
    if not has_templates(value):
        return Template(lambda _: value, constant=True)
    if isinstance(value, str):
        return _placed(value, place)
    keys = list(value) if isinstance(value, dict) else range(len(value))
    parts = {key: compile_value(value[key], place_of(value, key, place)) for key in keys}
    names = _NO_NAMES.union(*(part.names for part in parts.values()))
    if isinstance(value, dict):
        return Template(lambda scope: {k: part.render(scope) for k, part in parts.items()}, names)
    return Template(lambda scope: [part.render(scope) for part in parts.values()], names)


def _placed(text: str, place: Location) -> Template:
    from hardgate.templates.jinja_env import compile_text

    try:
        evaluate, names = compile_text(text)
    except InputError as error:
        raise error.at(place) from None

    def render(scope: Scope) -> Json:
        try:
            return evaluate(scope)
        except InputError as error:
            raise error.at(place) from None

    return Template(render, names)
