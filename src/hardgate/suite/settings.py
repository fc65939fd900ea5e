"""Reads a suite's top-level keys into their types: its spec, its target and its vars."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hardgate.grading.subjects import MISSING, parse_json
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import Diagnostic, Diagnostics, Location, diagnose, refuse, suggestion
from hardgate.model.keys import keys_of
from hardgate.model.located import place_at
from hardgate.model.spec import SuiteSpec
from hardgate.model.suite import SuiteTarget
from hardgate.model.validation import read_keys
from hardgate.model.values import Json, WrittenFloat, to_json
from hardgate.targets.kinds import KINDS, TARGET_KEYS, find_kind

EXTENSION_PREFIX = "x-"


class SuiteDocument(NamedTuple):
    file: str
    written: Mapping[str, Json]
    spec: SuiteSpec
    """A key with a mistake reads as absent here, so that the rest can still be checked."""
    broken: frozenset[str] = frozenset()

    def place(self, *keys: str | int) -> Location:
        return place_at(self.written, keys, Location(self.file, 1))

    def sound(self, key: str) -> Json:
        """A key as it was written, for its templates. None where it is absent or broken."""
        return None if key in self.broken else self.written.get(key)


def read_document(written: Json, file: str, diagnostics: Diagnostics) -> SuiteDocument:
    top, known = Location(file, 1), keys_of(SuiteSpec)
    if not isinstance(written, dict):
        raise refuse("bad_suite", Message("suite.no_suite"), place=top)
    values = read_keys(written, SuiteSpec, "", top, diagnostics)
    broken = {
        key
        for key in written
        if key.lstrip("$") not in values and not key.startswith(EXTENSION_PREFIX)
    }
    document = SuiteDocument(file, written, SuiteSpec(**values), frozenset(broken))
    for key in (
        key for key in written if key not in known and not key.startswith(EXTENSION_PREFIX)
    ):
        remedy = (
            Message("suite.move_under_target") if key in TARGET_KEYS else suggestion(key, known)
        )
        unknown = Message("suite.unknown_key", key=Name(key))
        diagnostics.add("unknown_key", unknown, remedy, document.place(key))
    return document


def read_target(document: SuiteDocument, diagnostics: Diagnostics) -> SuiteTarget:
    """One with a mistake reads as an empty command."""
    settings, before = document.spec.target, diagnostics.seen
    kinds = [kind for key in settings if (kind := find_kind(key))]
    for key in settings:
        place = document.place("target", key)
        if key not in TARGET_KEYS and not find_kind(key):
            unknown = Message("validation.unknown_key", owner=Keyword("target"), key=Name(key))
            diagnostics.add("unknown_key", unknown, suggestion(key, TARGET_KEYS), place)
        elif len(kinds) == 1 and key != kinds[0].name and key not in keys_of(kinds[0].spec):
            takers = [Keyword(name) for name, kind in KINDS.items() if key in keys_of(kind.spec)]
            ignored = Message(
                "suite.ignored_key", kind=Name(kinds[0].name), key=Name(key), kinds=takers
            )
            diagnostics.add("bad_target", ignored, place=place)
    if len(kinds) == 1:
        read_keys(settings, kinds[0].spec, "target", document.place("target"), diagnostics)
        with diagnostics.catching(document.place("target", kinds[0].name)):
            if diagnostics.seen == before:
                return SuiteTarget(kinds[0], kinds[0].prepare(settings))
    elif diagnostics.seen == before and "target" not in document.broken:
        message = (
            Message("suite.many_kinds", kinds=[Name(kind.name) for kind in kinds])
            if kinds
            else Message("suite.no_kind" if "target" in document.written else "suite.no_target")
        )
        remedy = Message("suite.one_kind", kinds=[*map(Keyword, KINDS)])
        diagnostics.add("bad_target", message, remedy, document.place("target"))
    return SuiteTarget(KINDS["command"], {})


def read_vars(written: Mapping[str, Json], given: Mapping[str, str]) -> dict[str, Json]:
    """One that has no value reads as empty, so that the rest can still be checked."""
    variables = {name: "" if value is None else value for name, value in written.items()}
    for name, text in given.items():
        variables[name] = text if isinstance(written.get(name), str) else _typed(text)
    return variables


def unset_vars(document: SuiteDocument, given: Mapping[str, str]) -> Iterator[Diagnostic]:
    for name, value in document.spec.vars.items():
        if value is None and name not in given:
            message = Message("suite.missing_var", name=Name(name))
            yield diagnose("missing_var", message, place=document.place("vars", name))


def _typed(text: str) -> Json:
    """As YAML would read it, but a target always gets the same spelling."""
    value = parse_json(text)
    if isinstance(value, float):
        return WrittenFloat(value).spelled(text)
    return value if value is not MISSING and value is not None and to_json(value) == text else text
