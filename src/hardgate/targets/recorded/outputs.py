"""A file of outputs as a target: a row answers the case that has its id."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from hardgate.formats.cells import column_name
from hardgate.formats.rows import read_rows
from hardgate.formats.source import Source
from hardgate.formats.trec import read_run
from hardgate.model.errors import Location, refuse, suggestion
from hardgate.model.located import Row
from hardgate.model.observation import Call, Observation
from hardgate.model.ports import RecordedCase
from hardgate.model.values import Json, as_text, clip, is_number

_USUAL_COLUMNS = {
    "id": "id",
    "output": "output",
    "trace": "trace",
    "category": "category",
    # Read only where `fields` names them, as a column's name does not tell its unit.
    "duration": None,
    "tokens": None,
    "cost": None,
}
_TABLES = ("csv", "tsv", "xlsx")


class RecordedOutputs:
    def __init__(self, source: Source, kind: str, fields: Mapping[str, Json], cwd: Path) -> None:
        self._shown, self._cwd = source.shown, cwd
        self._columns = _columns(fields, kind)
        rows = self._read(source, kind)
        for role, column in list(self._columns.items()):
            if all(column not in row.fields and self._value(row, role) is None for row in rows):
                self._do_without(role, rows[0], named=role in fields)
        self.has_answers = "output" in self._columns and "expected" in rows[0].fields
        self._rows: dict[str, list[Row]] = {}
        for row in rows:
            self._rows.setdefault(self._id(row), []).append(row)
        self.cases = {
            name: RecordedCase(name, len(trials), category=self._label(trials[0], "category"))
            for name, trials in self._rows.items()
        }

    def observe(self, call: Call) -> Observation:
        rows = self._rows.get(call.case_id, [])
        if call.trial >= len(rows):
            missing = f"trial {call.trial + 1} of this id" if rows else "this id"
            return Observation(fault="not_started", error=f"{self._shown} has no row for {missing}")
        row = rows[call.trial]
        output = self._value(row, "output") if "output" in self._columns else row.fields
        if output is None:
            return Observation(fault="not_started", error=f"the row at {row.place} has no output")
        amounts = {}
        for role in ("duration", "tokens", "cost"):
            if role in self._columns:
                amounts[role] = amount = self._value(row, role)
                if not (is_number(amount) and 0 <= amount < math.inf):
                    problem = f"the {role} at {row.place} is not a number from 0 up"
                    return Observation(fault="unavailable", error=problem)
        seen = Observation(
            stdout=as_text(output),
            structured=not isinstance(output, str),
            timed="duration" in amounts,
            **amounts,
        )
        trace = self._value(row, "trace")
        return seen if trace is None else self._with_trace(seen, trace, row.place)

    def close(self) -> None:
        """Nothing stays open."""

    def _read(self, source: Source, kind: str) -> list[Row]:
        if kind != "trec":
            return read_rows(
                source.path,
                source.shown,
                format=kind,
                at=source.at,
                sheet=source.sheet,
                encoding=source.encoding,
                verbatim=frozenset({self._columns["output"]} if "output" in self._columns else ()),
            )
        if rows := list(read_run(source)):
            return rows
        raise refuse("empty_file", "The run has no lines.", "Make it again.", source.place())

    def _do_without(self, role: str, first: Row, *, named: bool) -> None:
        """No row has the column of `role`."""
        column = self._columns[role]
        near = [name for name in first.fields if name.strip().lower() == column.lower()]
        if named or role == "id" or (near and role == "output"):
            found, known = near[0] if near else "NAME", clip(", ".join(first.fields), 200)
            raise refuse(
                "unknown_field",
                f"No row has the field `{column}`; the first has {known}.",
                f"Name the right one, as in `fields: {{{role}: {found}}}`.",
                first.place,
            )
        del self._columns[role]

    def _value(self, row: Row, role: str) -> Json:
        column = self._columns.get(role)
        if column is None or column in row.fields or not column.startswith("$"):
            return row.fields.get(column) if column else None
        from hardgate.grading.jsonpath import select

        matches = select(column, row.fields)
        return matches[0] if len(matches) == 1 else matches or None

    def _label(self, row: Row, role: str) -> str | None:
        value = self._value(row, role)
        return None if value is None or isinstance(value, list | dict) else as_text(value)

    def _id(self, row: Row) -> str:
        if name := self._label(row, "id"):
            return name
        message = f"This row has no text or number in `{self._columns['id']}`."
        raise refuse("bad_rows", message, "Give each row the id of its case.", row.place)

    def _with_trace(self, seen: Observation, trace: Json, place: Location) -> Observation:
        from hardgate.agents.traces import TraceError, read_trace

        try:
            return replace(seen, trace=read_trace(trace, self._cwd))
        except TraceError as error:
            return replace(seen, fault="unavailable", error=f"the trace at {place}: {error}")


def _columns(fields: Mapping[str, Json], kind: str) -> dict[str, str]:
    """The column or JSONPath for each role. A null in `fields` does without that role."""
    for role in fields:
        if role not in _USUAL_COLUMNS:
            message = f"`{role}` is not a field of a recorded row."
            raise refuse("unknown_key", message, suggestion(role, _USUAL_COLUMNS))
    named = {**_USUAL_COLUMNS, **fields}
    if named["id"] is None:
        raise refuse("bad_value", "Recorded rows need an `id`.", "Name its column in `fields`.")
    columns = {role: as_text(column) for role, column in named.items() if column is not None}
    if kind in _TABLES:
        return {role: column_name(column) for role, column in columns.items()}
    return columns
