"""One sheet of an XLSX workbook, read as the text that it would be saved as in CSV."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from hardgate.formats.source import Source, read_bytes, too_large, with_plain_line_ends
from hardgate.formats.tables import Line, rows_of_table
from hardgate.messages import Message, Name
from hardgate.model import limits
from hardgate.model.errors import InputError, refuse, suggestion
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.located import Row

_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")
_ESCAPED_CONTROL = lazy_pattern(r"_x(00[01][0-9A-F])_")
_FIXED_DIGITS = lazy_pattern(r"(0+)(?:\.(0+))?")
_EXACT_DIGITS = 15
_MOST_CELLS = 20 * limits.CASES


def read_xlsx(source: Source) -> list[Row]:
    content = read_bytes(source.path, source.shown)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles and extensions.
            lines = _read_sheet(content, source)
    except InputError:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged part.
        raise source.refuse(Message("formats.xlsx.damaged")) from None
    return rows_of_table(lines, source)


def _read_sheet(content: bytes, source: Source) -> list[Line]:
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in archive.infolist()) > limits.FILE_BYTES:
        raise too_large(source.shown)
    sheet = _chosen_sheet(_open(content, values=True), source)
    markup = archive.read(sheet._worksheet_path)
    formulas = set()
    if _FORMULA.search(markup):
        written = _open(content, values=False)[sheet.title]
        cells = (cell for row in _rows(written, source) for cell in row)
        formulas = {cell.coordinate for cell in cells if cell.data_type == "f"}
    grid = [[_text(cell, formulas, source) for cell in row] for row in _rows(sheet, source)]
    _fill_merged(grid, markup)
    return [Line(number, cells) for number, cells in enumerate(grid, 1)]


def _open(content: bytes, *, values: bool) -> Any:
    file = io.BytesIO(content)
    return openpyxl.load_workbook(file, read_only=True, data_only=values, keep_links=False)


def _chosen_sheet(book: Any, source: Source) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if source.sheet is not None:
        if source.sheet not in sheets:
            message = Message("formats.xlsx.no_sheet", sheet=Name(source.sheet))
            raise source.refuse(message, remedy=suggestion(source.sheet, sheets))
        return sheets[source.sheet]
    visible = (name for name, sheet in sheets.items() if sheet.sheet_state == "visible")
    widths = {name: _width_up_to_two(sheets[name], source) for name in visible}
    # Beside a table, a sheet with one column holds notes.
    used = [name for name, width in widths.items() if width == max(1, *widths.values())]
    if len(used) > 1:
        raise source.refuse(Message("formats.xlsx.several_sheets", sheets=list(used)))
    return sheets[used[0]] if used else book.worksheets[0]


def _width_up_to_two(sheet: Any, source: Source) -> int:
    width = 0
    for row in _rows(sheet, source):
        width = max(width, sum(cell.value is not None for cell in row))
        if width > 1:
            return 2
    return width


def _rows(sheet: Any, source: Source) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs declare A1:A1 whatever the sheet holds.
    cells = 0
    for row in sheet.iter_rows():
        cells += max(len(row), 10)
        if cells > _MOST_CELLS:
            message = Message("formats.xlsx.too_many_cells", limit=_MOST_CELLS)
            raise refuse("over_limit", message, place=source.place())
        yield row


def _text(cell: Any, formulas: set[str], source: Source) -> str:
    value = cell.value
    if value is None:
        if cell.data_type == "n" and getattr(cell, "coordinate", None) in formulas:
            message = Message("formats.xlsx.no_result", cell=Name(cell.coordinate))
            raise source.refuse(message, line=cell.row)
        return ""
    if cell.data_type == "e":
        message = Message("formats.xlsx.error_cell", cell=Name(cell.coordinate), error=str(value))
        raise source.refuse(message, line=cell.row)
    if isinstance(value, str):
        return with_plain_line_ends(_ESCAPED_CONTROL.sub(lambda m: chr(int(m[1], 16)), value))
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        return _number(cell, source)
    return _moment(value, cell.number_format)


def _number(cell: Any, source: Source) -> str:
    """With the zeros that its format adds, as in `010` and `1.10`, but never rounded."""
    if abs(cell.value) >= 10**_EXACT_DIGITS:
        message = Message("formats.xlsx.long_number", n=_EXACT_DIGITS, cell=Name(cell.coordinate))
        raise source.refuse(message, line=cell.row)
    plain = f"{cell.value:.{_EXACT_DIGITS}g}"
    if fixed := _FIXED_DIGITS.fullmatch(cell.number_format):
        shown = f"{cell.value:0{len(fixed[0])}.{len(fixed[2] or '')}f}"
        if float(shown) == float(plain):
            return shown
    return plain


def _moment(value: object, number_format: str) -> str:
    """ISO 8601, with the time and its seconds only where they are shown or are not zero."""
    if not isinstance(value, datetime.datetime | datetime.time):
        return str(value)
    shown = number_format.lower()
    detail = "auto" if value.second or value.microsecond or "ss" in shown else "minutes"
    if isinstance(value, datetime.time):
        return value.isoformat(detail)
    if value.time() == datetime.time() and "h" not in shown:
        return value.date().isoformat()
    return value.isoformat(" ", detail)


def _fill_merged(grid: list[list[str]], markup: bytes) -> None:
    """A cell merged down several rows, such as a category, belongs to each of them."""
    filled_to: dict[int, int] = {}
    spans = (range_boundaries(span.decode()) for span in _MERGED.findall(markup))
    for top, left, bottom in sorted((span[1] or 1, span[0] or 1, span[3] or 1) for span in spans):
        if top > len(grid) or left > len(grid[top - 1]) or top <= filled_to.get(left, 0):
            continue
        filled_to[left] = bottom
        for cells in grid[top:bottom]:
            if any(cells):
                cells.extend([""] * (left - len(cells)))
                cells[left - 1] = grid[top - 1][left - 1]
