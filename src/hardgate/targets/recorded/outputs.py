"""A file of outputs as a target: a row answers the case that has its id."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from unicodedata import normalize

from msgspec.structs import replace

from hardgate.agents.traces import read_activity
from hardgate.agents.traces.transcript import TraceError
from hardgate.formats.registry import read_rows
from hardgate.formats.source import Source
from hardgate.formats.tables import column_name
from hardgate.grading.jsonpath import select
from hardgate.grading.recordings import ROW_ERROR
from hardgate.messages import Keyword, Message, Name, some
from hardgate.model.errors import InputError, Location, refuse, suggestion
from hardgate.model.located import Row
from hardgate.model.observation import Call, Observation
from hardgate.model.ports import RecordedCase
from hardgate.model.values import Json, as_text, is_number
from hardgate.targets.recorded.row_errors import error_in, is_blank, is_error_column, said_by

_DEFAULT_COLUMNS = {
    "id": "id",
    "output": "output",
    "trace": "trace",
    "category": "category",
    "error": None,  # By default, any column with a usual name for one.
    # Read only where `fields` names them, as a column's name does not tell its unit.
    "duration": None,
    "tokens": None,
    "cost": None,
}
_TABLES = ("csv", "tsv", "xlsx")
_ERROR_DEPTH = 3
"""Batch APIs put it as deep as `response.body.error`."""


class RecordedOutputs:
    def __init__(self, source: Source, kind: str, fields: Mapping[str, Json], cwd: Path) -> None:
        self._file, self._cwd = Name(source.shown), cwd
        self.doubts = source.doubts
        self.failed_command: InputError | None = None
        self.leaks: str | None = None
        """What the command printed of `never_print`'s entries."""
        self._columns, self._finds_errors = _columns(fields, kind), "error" not in fields
        rows = self._read(source, kind)
        if kind in _TABLES and (spelled := self._as_headed(rows, fields)):
            self._columns |= spelled
            rows = self._read(source, kind) if "output" in spelled else rows
        sound = [row for row in rows if not self._error(row)]
        for role, column in list(self._columns.items()):
            # A column of errors may be empty, and where all rows are errors so may any other.
            may_lack = role == "error" or (role != "id" and role in fields and not sound)
            if not may_lack and all(
                column not in row.fields and self._value(row, role) is None for row in rows
            ):
                self._drop_column(role, rows[0], named=role in fields)
        self._sound_shapes = {self._filled(row) for row in sound if "output" not in self._columns}
        self.has_answers = "output" in self._columns and "expected" in rows[0].fields
        self._rows: dict[str, list[Row]] = {}
        for row in rows:
            self._rows.setdefault(self._id(row), []).append(row)
        unread = self._unread_columns(rows[0])
        self.cases = {
            name: RecordedCase(name, len(trials), False, self._label(trials[0], "category"), unread)
            for name, trials in self._rows.items()
        }

    def observe(self, call: Call) -> Observation:
        rows = self._rows.get(call.case_id, [])
        if call.trial >= len(rows):
            key = "recorded.no_trial" if rows else "recorded.no_row"
            message = Message(key, file=self._file, trial=call.trial + 1)
            return Observation(fault="not_started", error=message)
        row = rows[call.trial]
        is_whole = "output" not in self._columns
        output = row.fields if is_whole else self._value(row, "output")
        error = self._instead_of_answer(row)
        if error and not is_whole:
            return Observation(fault="unavailable", error=error)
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
            captured=self.leaks,
            timed="duration" in amounts,
            error=error,  # With no fault: grading knows whether the checks ask for an error.
            **amounts,
        )
        trace = self._value(row, "trace")
        return seen if trace is None else self._with_trace(seen, trace, row.place)

    def texts(self) -> Iterator[str]:
        """Every row's output."""
        for row in (row for trials in self._rows.values() for row in trials):
            yield as_text(self._value(row, "output") if "output" in self._columns else row.fields)

    def close(self) -> None:
        """Nothing stays open."""

    def _read(self, source: Source, kind: str) -> list[Row]:
        verbatim = frozenset({self._columns["output"]} if "output" in self._columns else ())
        return read_rows(dataclasses.replace(source, verbatim=verbatim), kind)

    def _as_headed(self, rows: list[Row], fields: Mapping[str, Json]) -> dict[str, str]:
        """The headers that spell a default column in another way, such as `Output`."""
        headers = dict.fromkeys(name for row in rows for name in row.fields)
        return {
            role: header
            for header in reversed(headers)
            if (role := normalize("NFKC", header).lower()) in self._columns
            if role not in fields and role not in headers
        }

    def _unread_columns(self, row: Row) -> tuple[str, ...]:
        read = self._columns.values()
        paths = "".join(column for column in read if column.startswith("$"))
        unread = (name for name in row.fields if name not in read and name not in paths)
        return tuple(unread) if "output" in self._columns else ()

    def _error(self, row: Row, depth: int = 0) -> str | None:
        if not self._finds_errors:
            return said_by(self._value(row, "error"))
        others = {k: v for k, v in row.fields.items() if k not in self._columns.values()}
        return error_in(others, depth)

    def _instead_of_answer(self, row: Row) -> Message | None:
        """The error that the row holds, where it holds no answer."""
        if "output" in self._columns:
            cause = self._error(row, _ERROR_DEPTH) if is_blank(self._value(row, "output")) else None
        else:
            # A whole row is an answer if it has all that some row without an error has.
            cause = self._error(row)
            if cause and any(shape and shape <= self._filled(row) for shape in self._sound_shapes):
                return None
        return Message(ROW_ERROR, place=Name(row.place), cause=cause) if cause else None

    def _filled(self, row: Row) -> frozenset[str]:
        return frozenset(
            name
            for name, value in row.fields.items()
            if not (value in (None, "") or is_error_column(name) or name in self._columns.values())
        )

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
            activity = read_activity(trace, self._cwd)
            return replace(seen, trace=activity.trace, outcomes=activity.outcomes)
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
