"""Gathers a suite's cases as written: in place and from files, with presets pulled in."""

import glob
import os
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from hardgate.messages import Message, Name
from hardgate.model.errors import Diagnostic, Diagnostics, Location, diagnose, refuse, suggestion
from hardgate.model.keys import fields_of, labels
from hardgate.model.located import LocatedDict, Row, place_of
from hardgate.model.spec import TableFile
from hardgate.model.validation import validated
from hardgate.model.values import Json, as_text
from hardgate.suite.cases import CASE_KEYS, read_spec
from hardgate.suite.settings import SuiteDocument
from hardgate.templates.suite_files import SuiteFiles


def gather(document: SuiteDocument, files: SuiteFiles, diagnostics: Diagnostics) -> Iterator[Row]:
    written = document.sound("cases") or []
    for index, entry in enumerate(written if isinstance(written, list) else [written]):
        place = document.place("cases", index)
        with diagnostics.catching(place):
            if isinstance(entry, str):
                yield from _from_files(TableFile(entry), files, diagnostics, place)
            elif _names_a_file(entry):
                source = validated(entry, TableFile, "cases", place)
                yield from _from_files(source, files, diagnostics, place)
            else:
                yield Row(entry, place_of(entry, None, place))


def validate_parts(document: SuiteDocument, diagnostics: Diagnostics) -> None:
    """A mistake in a preset or an override is shown there, whether or not a case uses it."""
    for key in ("presets", "overrides"):
        for name, part in getattr(document.spec, key).items():
            with diagnostics.catching():
                read_spec(part, document.place(key, name))


def _names_a_file(entry: Mapping[str, Json]) -> bool:
    """A case may have a field named `file` too; it then has an id, a check or other data."""
    if "file" not in entry or entry.keys() & CASE_KEYS.keys():
        return False
    return entry.keys() <= fields_of(TableFile).keys() or "fields" in entry


def _from_files(
    source: TableFile, files: SuiteFiles, diagnostics: Diagnostics, place: Location
) -> Iterator[Row]:
    names = [source.file]
    if glob.has_magic(source.file) and not files.is_file(source.file):
        files.reads_folders = True
        names = sorted(glob.glob(source.file, root_dir=files.folder, recursive=True))
        names = [name for name in names if os.path.isfile(files.folder / name)]
    if not names:
        raise refuse("missing_file", Message("suite.no_case_file", pattern=Name(source.file)))
    given = {key: as_text(getattr(source, key)) for key in ("format", "at", "sheet", "encoding")}
    options: Json = {key: value for key, value in given.items() if value}
    for name in names:
        with diagnostics.catching(place):
            rows = files.rows(name, **options)
            yield from _renamed(rows, source.fields) if source.fields else rows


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
        merged.place, merged.lines = (
            base.place,
            {k: n for k, n in base.lines.items() if k not in top},
        )
    if isinstance(base.get("env"), dict) and isinstance(top.get("env"), dict):
        merged["env"] = {**base["env"], **top["env"]}
    if isinstance(base.get("checks"), list) and isinstance(top.get("checks"), list):
        merged["checks"] = [*base["checks"], *top["checks"]]
    return merged


def with_presets(
    case: Mapping[str, Json], presets: Mapping[str, Json], using: tuple[str, ...] = ()
) -> Mapping[str, Json]:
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
        self._globs = [key for key in self._written if "*" in key]
        self._used: set[str] = set()

    def apply(self, case: Mapping[str, Json], case_id: str) -> Mapping[str, Json]:
        # Brackets are common in test names, so only `*` is special.
        matching = (
            g for g in self._globs if fnmatchcase(case_id, glob.escape(g).replace("[*]", "*"))
        )
        for key in dict.fromkeys([*sorted(matching, key=lambda g: (len(g), g)), case_id]):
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
