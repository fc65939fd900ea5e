"""A file of outputs as a target: a row answers the case that has its id."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from hardgate.agents.traces import read_trace
from hardgate.agents.traces.transcript import TraceError
from hardgate.formats.registry import read_rows
from hardgate.formats.source import Source
from hardgate.formats.tables import column_name
from hardgate.grading.jsonpath import select
from hardgate.messages import Keyword, Message, Name, some
from hardgate.model.errors import Location, refuse, suggestion
from hardgate.model.located import Row
from hardgate.model.observation import Call, Observation
from hardgate.model.ports import RecordedCase
from hardgate.model.values import Json, as_text, is_number

_DEFAULT_COLUMNS = {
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
        self._file, self._cwd = Name(source.shown), cwd
        self.doubts = source.doubts
        self._columns = _columns(fields, kind)
        verbatim = frozenset({self._columns["output"]} if "output" in self._columns else ())
        rows = read_rows(replace(source, verbatim=verbatim), kind)
        for role, column in list(self._columns.items()):
            if all(column not in row.fields and self._value(row, role) is None for row in rows):
                self._drop_column(role, rows[0], named=role in fields)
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
            key = "recorded.no_trial" if rows else "recorded.no_row"
            message = Message(key, file=self._file, trial=call.trial + 1)
            return Observation(fault="not_started", error=message)
        row = rows[call.trial]
        output = self._value(row, "output") if "output" in self._columns else row.fields
        if output is None:
            message = Message("recorded.no_output", place=Name(row.place))
            return Observation(fault="not_started", error=message)
        amounts = {}
        for role in ("duration", "tokens", "cost"):
            if role in self._columns:
                amounts[role] = amount = self._value(row, role)
                if not (is_number(amount) and 0 <= amount < math.inf):
                    message = Message(
                        "recorded.bad_amount", role=Keyword(role), place=Name(row.place)
                    )
                    return Observation(fault="unavailable", error=message)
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

    def _drop_column(self, role: str, first: Row, *, named: bool) -> None:
        """No row has the column of `role`."""
        column = self._columns[role]
        near = [name for name in first.fields if name.strip().lower() == column.lower()]
        if named or role == "id" or (near and role == "output"):
            message = Message(
                "recorded.no_field",
                column=Name(column),
                known=some(first.fields, 20),
                role=Keyword(role),
                example=near[0] if near else Keyword("NAME"),
            )
            raise refuse("unknown_field", message, place=first.place)
        del self._columns[role]

    def _value(self, row: Row, role: str) -> Json:
        column = self._columns.get(role)
        if column is None or column in row.fields or not column.startswith("$"):
            return row.fields.get(column) if column else None
        matches = select(column, row.fields)
        return matches[0] if len(matches) == 1 else matches or None

    def _label(self, row: Row, role: str) -> str | None:
        value = self._value(row, role)
        return None if value is None or isinstance(value, list | dict) else as_text(value)

    def _id(self, row: Row) -> str:
        if name := self._label(row, "id"):
            return name
        message = Message("recorded.no_id", column=Name(self._columns["id"]))
        raise refuse("bad_rows", message, place=row.place)

    def _with_trace(self, seen: Observation, trace: Json, place: Location) -> Observation:
        try:
            return replace(seen, trace=read_trace(trace, self._cwd))
        except TraceError as error:
            message = Message("recorded.bad_trace", place=Name(place), cause=error.message)
            return replace(seen, fault="unavailable", error=message)


def _columns(fields: Mapping[str, Json], kind: str) -> dict[str, str]:
    """The column or JSONPath for each role. A null in `fields` does without that role."""
    for role in fields:
        if role not in _DEFAULT_COLUMNS:
            message = Message("recorded.unknown_role", role=Name(role))
            raise refuse("unknown_key", message, suggestion(role, _DEFAULT_COLUMNS))
    named = {**_DEFAULT_COLUMNS, **fields}
    if named["id"] is None:
        raise refuse("bad_value", Message("recorded.needs_id"))
    columns = {role: as_text(column) for role, column in named.items() if column is not None}
    if kind in _TABLES:
        return {role: column_name(column) for role, column in columns.items()}
    return columns
