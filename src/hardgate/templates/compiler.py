"""Renders the templates in a value. Only `{{ name }}` is handled here; the rest goes to Jinja."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from hardgate.model.errors import InputError, Location, refuse, suggestion
from hardgate.model.located import place_of
from hardgate.model.values import Json, as_text
from hardgate.templates.limits import allow

Scope = Mapping[str, Json]
_PLAIN_NAME = re.compile(r"\{\{ *(?!(?:[Tt]rue|[Ff]alse|[Nn]one|not|self) *\})([^\W\d]\w*) *\}\}")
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


def undefined(name: str, scope: Scope) -> InputError:
    otherwise = "Give it in each case or under `vars`, or use `| default(...)`."
    return refuse("undefined_name", f"`{name}` is not defined.", suggestion(name, scope, otherwise))


def _placed(text: str, place: Location) -> Template:
    try:
        template = _compile_text(text)
    except InputError as error:
        raise error.at(place) from None

    def render(scope: Scope) -> Json:
        try:
            return template.render(scope)
        except InputError as error:
            raise error.at(place) from None

    return Template(render, template.names)


@lru_cache(maxsize=8192)
def _compile_text(text: str) -> Template:
    pieces = _PLAIN_NAME.split(text)
    literals, names = pieces[::2], pieces[1::2]
    if any(is_template(literal) or literal.endswith("{") for literal in literals):
        from hardgate.templates.jinja_env import compile_text

        return Template(*compile_text(text, undefined))

    def render(scope: Scope) -> Json:
        try:
            values = [scope[name] for name in names]
        except KeyError as error:
            raise undefined(error.args[0], scope) from None
        if any(map(callable, values)):
            raise undefined(next(n for n in names if callable(scope[n])), {})
        if literals == ["", ""]:
            return values[0]
        texts = list(map(as_text, values))
        allow(sum(map(len, texts)))
        return literals[0] + "".join(v + t for v, t in zip(texts, literals[1:], strict=True))

    return Template(render, frozenset(names))
