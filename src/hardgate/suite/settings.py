"""A suite file's top-level keys, checked against the schema one by one."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hardgate.grading.texts import MISSING, parse_json
from hardgate.model.errors import Diagnostic, Diagnostics, Location, refuse, suggestion
from hardgate.model.located import place_of
from hardgate.model.validation import validate
from hardgate.model.values import Json, WrittenFloat, as_text, to_json
from hardgate.suite import schema

_WORD = re.compile(r"(?:\{\{.*?\}\}|\S)+")
_ONLY_FOR = {
    "trace": ("command",),
    "stdin": ("command",),
    "input": ("worker", "python"),
    "startup": ("worker", "python"),
    "interpreter": ("python",),
}


class Settings(NamedTuple):
    written: Mapping[str, Json]
    file: str
    broken: frozenset[str]
    """Keys with a mistake. They read as absent, so that the rest can still be checked."""

    def get(self, key: str, default: Json = None) -> Json:
        return default if key in self.broken else self.written.get(key, default)

    def place(self, key: str) -> Location:
        return place_of(self.written, key, Location(self.file, 1))


def labels(written: Json) -> tuple[str, ...]:
    """One label or a list of them, as text."""
    return tuple(map(as_text, written if isinstance(written, list | tuple) else [written]))


def read_settings(document: Json, file: str, diagnostics: Diagnostics) -> Settings:
    if not isinstance(document, dict):
        message = "This is no suite: a suite is a mapping with a `target` and `cases`."
        raise refuse(
            "bad_suite", message, "`hardgate init` writes one to start from.", Location(file, 1)
        )
    broken = set()
    for key, value in document.items():
        place, before = place_of(document, key, Location(file, 1)), diagnostics.seen
        if key in schema.SUITE:
            shape = _target_schema(value) if key == "target" else schema.SUITE[key]
            diagnostics.extend(validate(value, shape, key, place))
        elif not key.startswith("x-"):
            inside = "Move it under `target`." if key in schema.TARGET else ""
            remedy = inside or suggestion(key, schema.SUITE)
            diagnostics.add("unknown_key", f"`{key}` is no key of a suite.", remedy, place)
        if diagnostics.seen > before:
            broken.add(key)
    return Settings(document, file, frozenset(broken))


def _plugin_kinds(target: Json) -> list[str]:
    unknown = (
        [key for key in target if key not in schema.TARGET] if isinstance(target, dict) else []
    )
    if not unknown:
        return []
    from hardgate.clients.plugins import plugin_names

    return [key for key in unknown if key in plugin_names("targets")]


def _target_schema(target: Json) -> Json:
    plugins: Json = {kind: {} for kind in _plugin_kinds(target)}
    return {**schema.SUITE["target"], "properties": {**schema.TARGET, **plugins}}


def read_target(settings: Settings) -> tuple[str, Mapping[str, Json]]:
    """Its kind, and its settings."""
    if "target" in settings.broken:
        return "command", {}
    target = settings.get("target", {})
    kinds = [key for key in target if key in schema.KINDS] + _plugin_kinds(target)
    if len(kinds) != 1:
        message = f"`target` has {' and '.join(kinds) or 'nothing to run'}."
        remedy = f"Give it exactly one of: {', '.join(schema.KINDS)}."
        missing = "The suite has no `target`." if "target" not in settings.written else ""
        raise refuse("bad_target", missing or message, remedy, settings.place("target"))
    kind, place = kinds[0], place_of(target, kinds[0], settings.place("target"))
    if kind == "command" and isinstance(target[kind], str) and not target[kind].startswith("{{"):
        remedy = (
            f"Write `{to_json(_WORD.findall(target[kind]))}`, or `[sh, -c, ...]` to use a shell."
        )
        raise refuse("bad_target", "`command` must be a list: no shell splits it.", remedy, place)
    for key in (
        key for key in target if kind in schema.KINDS and kind not in _ONLY_FOR.get(key, (kind,))
    ):
        remedy = f"Remove it: only {' and '.join(_ONLY_FOR[key])} targets take it."
        raise refuse(
            "bad_target",
            f"A `{kind}` target ignores `{key}`.",
            remedy,
            place_of(target, key, place),
        )
    if kind == "python" and ":" not in target[kind]:
        raise refuse("bad_target", "`python` names no function.", "Write `module:function`.", place)
    if kind == "recorded" and isinstance(target[kind], str):
        return kind, {**target, kind: {"file": target[kind]}}
    return kind, target


def read_vars(settings: Settings, given: Mapping[str, str]) -> dict[str, Json]:
    """One that has no value reads as empty, so that the rest can still be checked."""
    written = settings.get("vars", {})
    variables = {name: "" if value is None else value for name, value in written.items()}
    for name, text in given.items():
        variables[name] = text if isinstance(written.get(name), str) else _typed(text)
    return variables


def unset_vars(settings: Settings, given: Mapping[str, str]) -> Iterator[Diagnostic]:
    written = settings.get("vars", {})
    for name in (name for name in written if written[name] is None and name not in given):
        place = place_of(written, name, settings.place("vars"))
        yield Diagnostic(
            "missing_var", f"`{name}` has no value.", f"Pass `--var {name}=VALUE`.", place
        )


def _typed(text: str) -> Json:
    """As YAML would read it, but a target always gets the same spelling."""
    value = parse_json(text)
    if isinstance(value, float):
        return WrittenFloat(value).spelled(text)
    return value if value is not MISSING and value is not None and to_json(value) == text else text
