"""Gathers a suite's cases as written: in place and from files, with presets pulled in."""

import glob
import os
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from hardgate.formats.rows import read_rows
from hardgate.model.errors import Diagnostic, Diagnostics, InputError, Location, refuse, suggestion
from hardgate.model.located import LocatedDict, Row, place_of
from hardgate.model.validation import validate
from hardgate.model.values import Json, as_text
from hardgate.suite import schema
from hardgate.suite.settings import Settings, labels
from hardgate.templates.suite_files import SuiteFiles


def gather(settings: Settings, material: SuiteFiles, diagnostics: Diagnostics) -> Iterator[Row]:
    written = settings.get("cases", [])
    entries = written if isinstance(written, list) else [written]
    for index, entry in enumerate(entries):
        place = place_of(written, index, settings.place("cases"))
        with diagnostics.catching(place):
            if isinstance(entry, str):
                yield from _from_files({"file": entry}, material, diagnostics, place)
            elif _names_a_file(entry):
                if found := list(validate(entry, schema.CASE_FILE, "cases", place)):
                    raise InputError(found)
                yield from _from_files(entry, material, diagnostics, place)
            else:
                yield Row(entry, place_of(entry, None, place))


def _names_a_file(entry: Mapping[str, Json]) -> bool:
    """A case may have a field named `file` too; it then has an id, a check or other data."""
    if "file" not in entry or entry.keys() & schema.CASE.keys():
        return False
    return entry.keys() <= schema.TABLE.keys() or "fields" in entry


def _from_files(
    source: Mapping[str, Json], material: SuiteFiles, diagnostics: Diagnostics, place: Location
) -> Iterator[Row]:
    names = [source["file"]]
    if glob.has_magic(names[0]) and not material.is_file(names[0]):
        material.reads_folders = True
        names = sorted(glob.glob(names[0], root_dir=material.folder, recursive=True))
        names = [name for name in names if os.path.isfile(material.folder / name)]
    if not names:
        message = f"No case file matches `{source['file']}`."
        raise refuse("missing_file", message, "Give its path from the suite file's folder.")
    options: Json = {key: as_text(source[key]) for key in source if key not in ("file", "fields")}
    for name in names:
        with diagnostics.catching(place):
            rows = read_rows(material.locate(name), material.shown(name), **options)
            yield from _renamed(rows, source["fields"]) if source.get("fields") else rows


def _renamed(rows: list[Row], fields: Mapping[str, Json]) -> list[Row]:
    columns = {column for row in rows for column in row.fields}
    folded = {column.casefold(): column for column in columns}
    renames = {}
    for new, old in ((new, as_text(old)) for new, old in fields.items() if old is not None):
        renames[new] = old if old in columns else folded.get(old.casefold())
        if renames[new] is None:
            message = f"`{rows[0].place.file}` has no column `{old}`."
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
            remedy = suggestion(name, presets, "Define it under `presets`.")
            raise refuse("unknown_preset", f"There is no preset `{name}`.", remedy)
        if name in using:
            raise refuse("bad_preset", f"The preset `{name}` uses itself.", "Break the circle.")
        merged = merge(merged, with_presets(presets[name], presets, (*using, name)))
    return merge(merged, {key: value for key, value in case.items() if key != "use"})


class Overrides:
    """The suite's additions to cases, and which of them found their case."""

    def __init__(self, settings: Settings) -> None:
        self._written = settings.get("overrides", {})
        self._presets = settings.get("presets", {})
        self._place = settings.place("overrides")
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
        return {
            key: Diagnostic(
                "unknown_case",
                f"The override `{key}` matches no case.",
                suggestion(key, ids[:5000], "Fix the id, or remove the override."),
                place_of(self._written, key, self._place),
            )
            for key in self._written
            if key not in self._used
        }
