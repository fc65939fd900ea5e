"""Gathers a suite's cases as written: in place and from files, with presets pulled in."""

import glob
import os
from collections.abc import Iterator, Mapping
from copy import copy
from fnmatch import fnmatchcase

from hardgate.clients.partial_trees import matches_on_disk
from hardgate.grading.checks import find_predicate
from hardgate.messages import Message, Name
from hardgate.model.errors import Diagnostic, diagnose, refuse, suggestion
from hardgate.model.keys import fields_of, labels
from hardgate.model.located import LocatedDict, Row, place_of, with_words
from hardgate.model.spec import CaseFile
from hardgate.model.validation import validated
from hardgate.model.values import Json, as_text
from hardgate.suite.cases import CASE_KEYS, read_spec
from hardgate.suite.settings import SuiteDocument
from hardgate.templates.suite_files import SuiteFiles

_LISTS_OF_WORDS = frozenset({"args", "env", "tags", "forbidden_claims"})


def gather(document: SuiteDocument) -> Iterator[Row]:
    written = document.sound("cases") or []
    for index, entry in enumerate(written if isinstance(written, list) else [written]):
        place = document.place("cases", index)
        with document.diagnostics.catching(place):
            if isinstance(entry, dict) and not _names_a_file(entry):
                yield Row(with_words(entry), place_of(entry, None, place))
                continue
            settings = {"file": entry} if isinstance(entry, str) else entry
            table = validated(settings, CaseFile, "cases", place)
            for name in _file_names(table.file, document.files):
                with document.diagnostics.catching(place):
                    rows = document.files.rows(name, table)
                    yield from _renamed(rows, table.fields) if table.fields else rows


def validate_parts(document: SuiteDocument) -> None:
    """A mistake in a preset or an override is shown there, whether or not a case uses it."""
    for key in ("presets", "overrides"):
        for name, part in getattr(document.spec, key).items():
            with document.catching():
                read_spec(_spelled(part), document.place(key, name))


def validate_idle_checks(document: SuiteDocument) -> None:
    """The keys of the checks in presets, which are otherwise read only where a case uses them."""
    for name, preset in document.spec.presets.items():
        for index, check in enumerate(preset.get("checks") or ()):
            with document.catching():
                place = document.place("presets", name, "checks", index)
                find_predicate(check, place, document.files.for_checks)


def _names_a_file(entry: Mapping[str, Json]) -> bool:
    """A case may have a field named `file` too; it then has an id, a check or other data."""
    if "file" not in entry or entry.keys() & CASE_KEYS.keys():
        return False
    return entry.keys() <= fields_of(CaseFile).keys() or "fields" in entry


def _file_names(pattern: str, files: SuiteFiles) -> list[str]:
    if not glob.has_magic(pattern) or files.is_file(pattern):
        return [pattern]
    files.reads_folders = True
    matches = matches_on_disk(pattern, files.folder)
    if names := [name for name in matches if os.path.isfile(files.folder / name)]:
        return names
    raise refuse("missing_file", Message("suite.no_case_file", pattern=Name(pattern)))


def _renamed(rows: list[Row], fields: Mapping[str, Json]) -> list[Row]:
    columns = {column for row in rows for column in row.fields}
    folded = {column.casefold(): column for column in columns}
    renames = {}
    for new, old in ((new, as_text(old)) for new, old in fields.items() if old is not None):
        renames[new] = old if old in columns else folded.get(old.casefold())
        if renames[new] is None:
            message = Message("suite.no_column", file=Name(rows[0].place.file), column=Name(old))
            raise refuse("unknown_column", message, suggestion(old, columns))
    gone = {*fields, *renames.values()}
    return [
        Row(
            {key: value for key, value in row.fields.items() if key not in gone}
            | {new: row.fields[old] for new, old in renames.items() if old in row.fields},
            row.place,
        )
        for row in rows
    ]


def merge(base: Mapping[str, Json], top: Mapping[str, Json]) -> dict[str, Json]:
    """Later wins, but `env` merges and `checks` append."""
    merged = LocatedDict({**base, **top})
    if isinstance(base, LocatedDict):
        merged.place = base.place
        merged.lines = {key: line for key, line in base.lines.items() if key not in top}
    if isinstance(base.get("env"), dict) and isinstance(top.get("env"), dict):
        merged["env"] = {**base["env"], **top["env"]}
    if isinstance(base.get("checks"), list) and isinstance(top.get("checks"), list):
        merged["checks"] = [*base["checks"], *top["checks"]]
    return merged


def _spelled(case: Mapping[str, Json]) -> Mapping[str, Json]:
    """YAML's `True` keeps its spelling in a case, and in its lists of words."""
    spelled: dict[str, Json] = with_words(case)
    for key in _LISTS_OF_WORDS & case.keys():
        if (inner := with_words(spelled[key])) is not spelled[key]:
            spelled = copy(spelled)
            spelled[key] = inner
    return spelled


def with_presets(
    case: Mapping[str, Json], presets: Mapping[str, Json], using: tuple[str, ...] = ()
) -> Mapping[str, Json]:
    case = _spelled(case)
    if not case.get("use"):
        return case
    merged: dict[str, Json] = {}
    for name in labels(case["use"]):
        if name not in presets:
            message = Message("suite.no_preset", name=Name(name))
            raise refuse("unknown_preset", message, suggestion(name, presets, message.remedy))
        if name in using:
            raise refuse("bad_preset", Message("suite.circular_preset", name=Name(name)))
        merged = merge(merged, with_presets(presets[name], presets, (*using, name)))
    return merge(merged, {key: value for key, value in case.items() if key != "use"})


class Overrides:
    """The suite's additions to cases, and which of them found their case."""

    def __init__(self, document: SuiteDocument) -> None:
        self._document = document
        self._written, self._presets = document.spec.overrides, document.spec.presets
        globs = sorted((key for key in self._written if "*" in key), key=lambda g: (len(g), g))
        # Brackets are common in test names, so only `*` is special.
        self._globs = [(key, glob.escape(key).replace("[*]", "*")) for key in globs]
        self._used: set[str] = set()

    def apply(
        self, case: Mapping[str, Json], case_id: str, *, globs: bool = True
    ) -> Mapping[str, Json]:
        if not self._written:
            return case
        matching = [key for key, pattern in self._globs if globs and fnmatchcase(case_id, pattern)]
        for key in dict.fromkeys([*matching, case_id]):
            if key in self._written:
                self._used.add(key)
                case = merge(case, with_presets(self._written[key], self._presets))
        return case

    def unused(self, ids: list[str]) -> dict[str, Diagnostic]:
        def idle(key: str) -> Diagnostic:
            message = Message("suite.idle_override", key=Name(key))
            remedy = suggestion(key, ids[:5000], message.remedy)
            return diagnose("unknown_case", message, remedy, self._document.place("overrides", key))

        return {key: idle(key) for key in self._written if key not in self._used}
