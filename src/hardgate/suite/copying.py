"""Copies one case as it was written, and adds a case to a file without disturbing the rest."""

import os
import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hardgate.clients.files import write_whole
from hardgate.formats.json_files import parse_json
from hardgate.formats.yaml_files import dump_yaml, parse_yaml
from hardgate.messages import Message, Name
from hardgate.model.errors import InputError, Location, refuse
from hardgate.model.located import Row
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, digest, to_json
from hardgate.suite import rows
from hardgate.suite.identity import identify
from hardgate.suite.loader import load_suite
from hardgate.suite.settings import SuiteDocument
from hardgate.templates.suite_files import SuiteFiles

_NOT_COPIED = ("id", "known_miss", "skip")
_BOM = "\ufeff"


class CaseCopy(NamedTuple):
    """A case under its new id."""

    suite: Suite
    original: Case
    written: Mapping[str, Json]
    variables: Mapping[str, str]

    def load(self, instead: Mapping[str, Json] | None = None) -> Suite:
        """The suite as it is on disk now, or with this as its only case."""
        only = None if instead is None else [Row(dict(instead), self.original.place)]
        suite = self.suite
        return load_suite(suite.path, suite.root, self.variables, arm=suite.arm, instead=only)

    def append(self, path: Path, shown: str, case: Mapping[str, Json]) -> list[Message]:
        """Undone where the suite would read the case as another, as through renamed columns."""
        wanted, file = self.load(case).cases[0], Path(os.path.realpath(path))
        before = file.read_bytes().decode("utf-8") if file.exists() else None
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, with_case_added(path, shown, case))
        try:
            suite = self.load()
            if all(read.resolve() != file for read in suite.reads.files):
                return [Message("commands.append.not_read", file=Name(shown))]
            if any((one.id, one.digest) == (wanted.id, wanted.digest) for one in suite.cases):
                return []
            cause = Message("commands.append.misread")
        except InputError as error:
            cause = error.diagnostics[0].message
        if before is None:
            file.unlink()
        else:
            write_whole(file, before)
        message = Message("commands.append.not_added", cause=cause)
        raise refuse("cannot_append", message, place=Location(shown))


def written_copy(suite: Suite, case: Case, new_id: str) -> dict[str, Json]:
    """With what `overrides` adds under its old id, and without any excuse for failing."""
    document = SuiteDocument(suite.written, suite.file, SuiteFiles(suite.folder, suite.root))
    presets = suite.spec.presets
    listed = [row.fields for row in rows.gather(document)]
    ids = identify([rows.with_presets(fields, presets) for fields in listed], suite.hidden)
    written: Mapping[str, Json] = listed[ids.index(case.id)]
    if new_id != case.id and (override := suite.spec.overrides.get(case.id)):
        written = rows.merge(written, rows.with_presets(override, presets))
    return {"id": new_id} | {key: value for key, value in written.items() if key not in _NOT_COPIED}


def with_case_added(path: Path, shown: str, case: Mapping[str, Json]) -> str:
    """The file's new text. It is read back, so that nothing else in it can have changed."""
    suffix = path.suffix.lower()
    if suffix not in (".yml", ".yaml", ".json", ".jsonl", ".ndjson"):
        raise _refusal(Message("commands.append.other_format"), shown)
    try:
        whole = path.read_bytes().decode("utf-8") if path.exists() else ""
    except UnicodeDecodeError:
        raise _refusal(Message("commands.append.not_utf8"), shown) from None
    mark, text = _BOM * whole.startswith(_BOM), whole.removeprefix(_BOM)
    newline = "\r\n" if "\r\n" in text else "\n"
    text += newline if text and not text.endswith("\n") else ""
    if suffix in (".jsonl", ".ndjson"):
        return mark + text + to_json(case) + newline
    parse, edits = (parse_json, _json_edits) if suffix == ".json" else (parse_yaml, _yaml_edits)
    wanted = _with_case(parse(text, shown) if text.strip() else None, case)
    for before, added, after in edits(text, case) if wanted else ():
        edited = before + added.replace("\n", newline) + after
        with suppress(InputError):
            if digest(parse(edited, shown)) == digest(wanted):
                return mark + edited
    raise _refusal(Message("commands.append.no_list"), shown)


def _refusal(message: Message, file: str) -> InputError:
    return refuse("cannot_append", message, Message("commands.append.paste"), Location(file))


def _with_case(document: Json, case: Mapping[str, Json]) -> Json:
    if document is None or isinstance(document, list):
        return [*(document or ()), case]
    if isinstance(document, dict) and isinstance(document.get("cases"), list):
        return {**document, "cases": [*document["cases"], case]}
    return None


def _json_edits(text: str, case: Mapping[str, Json]) -> Iterator[tuple[str, str, str]]:
    before, bracket, after = (text if text.strip() else "[]\n").rpartition("]")
    for comma in (",", ""):
        yield before.rstrip(), f"{comma}\n  {to_json(case)}\n", bracket + after


def _yaml_edits(text: str, case: Mapping[str, Json]) -> Iterator[tuple[str, str, str]]:
    """At the end of the list, which in a suite file is where the key after `cases` starts."""
    start, end = 0, len(text)
    if key := re.search(r"(?m)^cases:", text):
        start = key.end()
        following = re.compile(r"(?m)^(?:#.*\n|\r?\n)*[^\s#-]").search(text, start)
        end = following.start() if following else end
    item = re.compile(r"(?m)^( *)-\s").search(text, start)
    added = textwrap.indent(dump_yaml([case]), item[1] if item else "")
    yield text[:end], added, text[end:]
