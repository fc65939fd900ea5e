"""Compiles the templates in a value or a check."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from hardgate.grading.checks import Outside, build_check
from hardgate.messages import Message
from hardgate.model.errors import Location, refuse
from hardgate.model.located import place_of
from hardgate.model.suite import Check
from hardgate.model.values import Json, WrittenWord
from hardgate.templates.words import with_sought_words, without_words

Scope = Mapping[str, Json]
_LIST_PREDICATES = ("contains_all", "not_contains_any", "not_one_of", "in_order")


class Template(NamedTuple):
    render: Callable[[Scope], Json]
    """Raises InputError."""
    names: frozenset[str] = frozenset()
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
        from hardgate.templates.jinja_env import compile_text

        return Template(*compile_text(value, place))
    keys = list(value) if isinstance(value, dict) else range(len(value))
    parts = {key: compile_value(value[key], place_of(value, key, place)) for key in keys}
    names = frozenset[str]().union(*(part.names for part in parts.values()))
    if isinstance(value, dict):
        return Template(lambda scope: {k: part.render(scope) for k, part in parts.items()}, names)
    return Template(lambda scope: [part.render(scope) for part in parts.values()], names)


class CheckTemplate:
    """Where its `when` is false, the rest is not rendered."""

    def __init__(self, written: Mapping[str, Json], place: Location) -> None:
        self.written, self.place = written, place_of(written, None, place)
        when = written.get("when", True)
        if not (isinstance(when, bool | dict) or is_template(when)):
            raise refuse("bad_check", Message("suite.bad_when"), place=self.place)
        if (spelled := with_sought_words(written)) is not written:
            written = without_words(spelled)
        whole = compile_value(written, self.place)
        self.names, self.constant = whole.names, whole.constant
        self._when = compile_value(isinstance(when, dict) or when, self.place)
        self._body = whole
        if is_template(when):
            self._body = compile_value({**written, "when": True}, self.place)

    def applies(self, scope: Scope) -> bool:
        value = self._when.render(scope)
        return bool(value) and not (isinstance(value, str) and value.strip().lower() == "false")

    def build(self, scope: Scope, outside: Outside) -> Check | None:
        """None where a template gave an empty list of things to look for."""
        body = self._body.render(scope)
        if any(body.get(p) == [] and is_template(self.written[p]) for p in _LIST_PREDICATES):
            return None
        if any(isinstance(scope.get(name), WrittenWord) for name in self.names):
            body = without_words(body)
        return build_check(body, self.place, outside)
