"""A grid of text, from CSV or a workbook, as rows under its header, and what its cells mean."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from hardgate.formats.json_files import parse_if_json
from hardgate.formats.source import MOST_DIAGNOSTICS, Source
from hardgate.messages import Keyword, Message
from hardgate.model import limits
from hardgate.model.errors import Diagnostics, Location, refuse
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.located import Row
from hardgate.model.values import (
    Json,
    WrittenDict,
    WrittenFloat,
    WrittenInt,
    WrittenList,
    WrittenWord,
    is_number,
)

HEADER_WITHIN = 20
_TOTALS = frozenset({"total", "totals", "grand total", "合计", "总计", "合計", "總計"})
_FIELD_NAME = lazy_pattern(r"[a-z_][a-z0-9_]*")
_LABELS = frozenset({"id", "category", "scenario", "layer", "note"})
_SWITCHES = frozenset({"gate", "skip", "on_demand", "known_miss"})
_COLLECTIONS = frozenset(
    {"tags", "use", "args", "env", "files", "checks", "verify", "forbidden_claims"}
)
RESERVED = _LABELS | _SWITCHES | _COLLECTIONS | {"stdin", "expected"}

_BOOLEANS = {
    "true": True,
    "false": False,
    "TRUE": WrittenWord(True).spelled("TRUE"),
    "FALSE": WrittenWord(False).spelled("FALSE"),
}
# As text, `no` under `skip` would be the reason for skipping the case.
_SWITCH_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "on", "1", "1.0", "x", "是", "wahr", "vrai"), True),
    **dict.fromkeys(("false", "no", "n", "off", "0", "0.0", "否", "不", "falsch", "faux"), False),
}
_PLACEHOLDERS = frozenset({"-", "–", "—", "/", "n/a", "na", "nan", "none", "null", "无", "無"})
_JSON_STARTS = frozenset("-0123456789[{")
_WRITTEN = {int: WrittenInt, float: WrittenFloat, list: WrittenList, dict: WrittenDict}
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))


class Line(NamedTuple):
    number: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]

    @property
    def names_reserved_key(self) -> bool:
        return any(column_name(cell) in RESERVED for cell in self.cells if len(cell) < 40)


def with_content(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if any(map(str.strip, line.cells)))


def header_index(first_lines: Sequence[Line]) -> int:
    """Titles may stand above the header. They are narrower than it."""
    widest = 0
    for index, line in enumerate(first_lines):
        width = len(line.filled)
        if width > widest and line.names_reserved_key:
            return index
        if not line.cells[0].startswith("# "):
            widest = max(widest, width)
    if _FIELD_NAME.fullmatch(first_lines[0].cells[0].strip()):
        return 0
    for index, line in enumerate(first_lines[:-1]):
        if len(line.filled) > 1 and not line.cells[0].startswith("# "):
            return index
    return 0


def rows_of_table(lines: Iterable[Line], source: Source) -> list[Row]:
    lines = with_content(lines)
    if not (first_lines := _from_header(lines, source)):
        return []
    header = first_lines[0]
    names, titles = _names(header, source), header.filled
    diagnostics, rows = Diagnostics(), []
    for line in chain(first_lines[1:], lines):
        if _repeats(line.cells, titles):
            continue
        with diagnostics.catching():
            place = source.place(line.number)
            rows.append(Row(_fields(line, names, place, source), place))
        if diagnostics.seen >= MOST_DIAGNOSTICS or len(rows) > limits.CASES:
            break
    diagnostics.raise_any()
    if len(rows) > 2 and _is_total(rows[-1], rows[:-1]):
        raise source.refuse(Message("formats.total_row"), line=rows[-1].place.line)
    return rows


def count_rows(records: Iterator[list[str]], source: Source) -> int:
    """As many as `rows_of_table` gives."""
    lines = with_content(Line(number, cells) for number, cells in enumerate(records, 1))
    if not (first_lines := _from_header(lines, source)):
        return 0
    titles, rest = first_lines[0].filled, chain((line.cells for line in first_lines[1:]), records)
    return sum(1 for cells in rest if "".join(cells).strip() and not _repeats(cells, titles))


def _from_header(lines: Iterator[Line], source: Source) -> list[Line]:
    """Takes the first few lines, and leaves out the titles above the header."""
    first_lines = list(islice(lines, HEADER_WITHIN))
    if first_lines and source.column_names:
        return [_given_header(source.column_names, first_lines, source), *first_lines]
    return first_lines and first_lines[header_index(first_lines) :]


def column_names(lines: Iterable[Line], source: Source) -> list[str]:
    """Of a table that has rows, as they name their fields."""
    if source.column_names:
        return [column_name(name) for name in source.column_names]
    first_lines = list(islice(with_content(lines), HEADER_WITHIN))
    return _names(first_lines[header_index(first_lines)], source)


def _given_header(names: Sequence[str], first_lines: Sequence[Line], source: Source) -> Line:
    """With a name too many, the last one would be no field, and an answer there not be checked."""
    widest = max(first_lines, key=lambda line: len(line.cells))
    if len(widest.cells) < len(names):
        message = Message("formats.fewer_columns", n=len(widest.cells), names=len(names))
        raise source.refuse(message, line=widest.number)
    return Line(first_lines[0].number, names)


def _is_total(last: Row, others: list[Row]) -> bool:
    label = next(iter(last.fields.values()), None)
    if not isinstance(label, str) or label.strip(" :：").lower() not in _TOTALS:
        return False
    for name, total in last.fields.items():
        amounts = (row.fields[name] for row in others if _is_amount(row.fields.get(name)))
        if _is_amount(total) and math.isclose(total, sum(amounts)):
            return True
    return False


def _is_amount(value: Json) -> bool:
    return is_number(value) and abs(value) < 1e100


def _repeats(cells: Sequence[str], titles: list[str]) -> bool:
    """Joined files and printed pages repeat the header."""
    return (
        len(titles) > 1
        and titles[1] in cells
        and [cell.lstrip("\ufeff") for cell in cells if cell.strip()] == titles
    )


def _names(header: Line, source: Source) -> list[str]:
    names = [column_name(cell) for cell in header.cells]
    first_column: dict[str, int] = {}
    for column, name in enumerate(names, 1):
        if name and first_column.setdefault(name, column) != column:
            first = first_column[name]
            message = Message("formats.repeated_column", a=first, b=column, name=name)
            raise source.refuse(message, line=header.number)
    return names


def _fields(line: Line, names: list[str], place: Location, source: Source) -> dict[str, Json]:
    fields: dict[str, Json] = {}
    for column, text in enumerate(line.cells):
        name = names[column] if column < len(names) else ""
        if name in source.verbatim:
            fields[name] = text
        elif name:
            if (value := cell_value(text, name, place)) is not None:
                fields[name] = value
        # pandas and R write row numbers under an empty name.
        elif text.strip() and not (column == 0 and text.isdigit()):
            message = Message("formats.unnamed_column", column=column + 1, text=text)
            raise source.refuse(message, line=line.number)
    return fields


def column_name(header: str) -> str:
    """Trimmed. `ID` and `Known Miss` are the reserved keys; other names keep their letters."""
    name = unicodedata.normalize("NFC", header.translate(_INVISIBLE).strip())
    key = re.sub(r"[\s\-]+", "_", unicodedata.normalize("NFKC", name).lower())
    return key if key in RESERVED else name


def cell_value(text: str, column: str, place: Location) -> Json:
    """None for an empty cell. Valid JSON becomes its value, and remembers how it was written."""
    trimmed = text.strip()
    if not trimmed:
        return None
    if column in _LABELS:
        return trimmed
    if column in _SWITCHES:
        if trimmed.lower() in _PLACEHOLDERS:
            return None
        if trimmed.lower() in _SWITCH_WORDS:
            return _SWITCH_WORDS[trimmed.lower()]
    if column in ("tags", "use") and trimmed[0] not in "[{":
        return _split(trimmed, ",，;；|、\n")
    if column == "forbidden_claims" and trimmed[0] not in "[{":
        return _claims(trimmed, place)
    return _typed(text, column, place)


def _typed(text: str, column: str, place: Location) -> Json:
    trimmed = text.strip()
    if trimmed in _BOOLEANS:
        return _BOOLEANS[trimmed]
    if trimmed[0] not in _JSON_STARTS or trimmed == "-Infinity":
        return text
    value = parse_if_json(trimmed, place)
    if value is None and column in _COLLECTIONS and trimmed[0] in "[{":
        message = Message("formats.cell_not_json", column=Keyword(column), text=trimmed)
        raise refuse("bad_rows", message, place=place)
    return text if value is None or isinstance(value, str) else _spelled(value, text)


def _claims(text: str, place: Location) -> list[str]:
    """Several claims taken for one would be a hard gate that can never fail."""
    if re.search("[;；|、]", text):
        raise refuse("bad_rows", Message("formats.unclear_claims", text=text), place=place)
    return _split(text, "\n")


def _split(text: str, separators: str) -> list[str]:
    return [part.strip() for part in re.split(f"[{separators}]", text) if part.strip()]


def _spelled(value: Json, text: str) -> Json:
    if type(value) in (int, float) and repr(value) == text:
        return value
    return _WRITTEN.get(type(value), WrittenFloat)(value).spelled(text)
