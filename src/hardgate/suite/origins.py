"""Where the `expected` of each case is written: in its row, a preset or an override.

The loader's own steps are taken on rows whose values say where they came from.
"""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from hardgate.formats.registry import case_format
from hardgate.formats.rewriting.nodes import Keys
from hardgate.formats.source import Source, suffix_of
from hardgate.grading.implied import EXPECTED
from hardgate.model.keys import labels
from hardgate.model.located import Row
from hardgate.model.spec import CaseFile
from hardgate.model.suite import Suite
from hardgate.model.values import Json, as_text
from hardgate.suite.rows import Overrides, gather, with_presets
from hardgate.suite.settings import SuiteDocument
from hardgate.templates.suite_files import SuiteFiles


class Origin(NamedTuple):
    source: Source
    format: str
    row: int | None
    """Its index in a case file. None in the suite's own file."""
    keys: Keys
    """From the row, else from the top of the suite."""
    value: Json = None


class _MarkedFiles(SuiteFiles):
    def rows(self, name: str, table: CaseFile) -> list[Row]:
        options = {key: as_text(getattr(table, key)) or None for key in ("at", "sheet", "encoding")}
        source = self._source(name, column_names=labels(table.column_names) or None, **options)
        format = case_format(source, table.format, as_table=True)
        return [
            Row({k: Origin(source, format, index, (k,), v) for k, v in fields.items()}, place)
            for index, (fields, place) in enumerate(super().rows(name, table))
        ]


def expected_origins(suite: Suite) -> dict[str, Origin]:
    """By the id of each case that has one."""
    source = Source(suite.path, suite.file)
    format = "json" if suffix_of(suite.path.name) == "json" else "yaml"

    def marked(part: Json, *keys: str | int) -> Json:
        if not (isinstance(part, Mapping) and EXPECTED in part):
            return part
        return {**part, EXPECTED: Origin(source, format, None, (*keys, EXPECTED))}

    document = SuiteDocument(suite.written, suite.file, _MarkedFiles(suite.folder, suite.root))
    parts = {
        key: {name: marked(part, key, name) for name, part in getattr(suite.spec, key).items()}
        for key in ("presets", "overrides")
    }
    document.spec = msgspec.structs.replace(document.spec, **parts)
    if isinstance(cases := suite.written.get("cases"), list):
        cases = [marked(case, "cases", index) for index, case in enumerate(cases)]
    document.written = {**suite.written, "cases": marked(cases, "cases")}
    rows = [{}] * len(suite.cases) if suite.finds_cases else [r.fields for r in gather(document)]
    overrides, origins = Overrides(document), {}
    for case, row in zip(suite.cases, rows, strict=True):
        use = row.get("use")
        row = {**row, "use": use.value if isinstance(use, Origin) else use}
        if origin := overrides.apply(with_presets(row, parts["presets"]), case.id).get(EXPECTED):
            origins[case.id] = origin
    return origins
