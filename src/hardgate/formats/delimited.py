"""CSV and TSV, with whatever separator the program that saved them chose."""

import csv
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from hardgate.formats.source import Source
from hardgate.formats.tables import (
    HEADER_WITHIN,
    Line,
    count_rows,
    header_index,
    rows_of_table,
    with_content,
)
from hardgate.messages import Message
from hardgate.model import limits
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.located import Row

_SEPARATORS = ",\t;|，"
_DECLARED = lazy_pattern(r'"?sep=(.)"?[,;\t]*(?=\n)', re.IGNORECASE)
_SAMPLE_CHARACTERS = limits.MEGABYTE


class Table(NamedTuple):
    lines: list[Line]
    separator: str
    spaced: bool = False
    """Spaces before a cell are no part of it."""
    aligned: bool = False
    """Nor are those after it."""
    quotes: bool = True


def read_csv(source: Source) -> list[Row]:
    return rows_of_table(read_table(source, ",").lines, source)


def read_tsv(source: Source) -> list[Row]:
    return rows_of_table(read_table(source, "\t").lines, source)


def count_csv(source: Source) -> int:
    return _count(source, ",")


def count_tsv(source: Source) -> int:
    return _count(source, "\t")


def read_table(source: Source, usual: str) -> Table:
    text, layout = _layout(source.text().removesuffix("\x1a"), usual, source)
    reader = _reader(io.StringIO(text), layout)
    lines, number = [], 1
    try:
        for cells in reader:
            lines.append(Line(number, _trimmed(cells) if layout.aligned else cells))
            number = reader.line_num + 1
    except csv.Error:
        if layout.separator == "\t" and (unquoted := _split_at_tabs(text)):
            return Table(unquoted, "\t", quotes=False)
        raise source.refuse(Message("formats.bad_quotes"), line=number) from None
    return layout._replace(lines=lines)


def _count(source: Source, usual: str, *, quotes: bool = True) -> int:
    with source.streamed() as text:
        start, layout = _layout(text.read(_SAMPLE_CHARACTERS) + text.readline(), usual, source)
        # DOS ends a file with this character, which is no row.
        lines = filter("\x1a".__ne__, chain(io.StringIO(start), text))
        records = _reader(lines, layout._replace(quotes=quotes))
        try:
            return count_rows(map(_trimmed, records) if layout.aligned else records, source)
        except csv.Error:
            return _count(source, usual, quotes=False) if quotes and layout.separator == "\t" else 0


def _layout(text: str, usual: str, source: Source) -> tuple[str, Table]:
    """The text without a declared separator, and a table that has no lines yet."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    if text.lstrip().startswith("```"):
        raise source.refuse(Message("formats.fenced_table"), line=1)
    declared = _DECLARED.match(text)
    if declared and declared[1] in _SEPARATORS:
        text, separator = text[declared.end() :], declared[1]
    elif source.column_names:
        width = len(source.column_names)
        separator = max((usual, *_SEPARATORS), key=lambda each: _first_width(text, each) == width)
    else:
        separator = max((usual, *_SEPARATORS), key=lambda each: _fit(text, each))
    first_lines = _first_lines(text, separator)
    names = first_lines[0].cells if first_lines and not source.column_names else []
    # Spaces are data, unless the header shows that they were typed for the eye.
    spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
    aligned = spaced and any(name.endswith(" ") for name in names[:-1])
    return text, Table([], separator, spaced, aligned)


def _reader(lines: Iterable[str], layout: Table) -> Any:
    return csv.reader(
        lines,
        delimiter=layout.separator,
        skipinitialspace=layout.spaced,
        quoting=csv.QUOTE_MINIMAL if layout.quotes else csv.QUOTE_NONE,
        strict=True,
    )


def _trimmed(cells: list[str]) -> list[str]:
    return [cell.rstrip(" ") for cell in cells]


def _first_lines(text: str, separator: str) -> list[Line]:
    """From the header on, read leniently."""
    reader = csv.reader(io.StringIO(text[:_SAMPLE_CHARACTERS]), delimiter=separator)
    lines: list[Line] = []
    with suppress(csv.Error):
        numbered = (Line(number, cells) for number, cells in enumerate(reader, 1))
        lines.extend(islice(with_content(numbered), HEADER_WITHIN))
    return lines[header_index(lines) :] if lines else []


def _first_width(text: str, separator: str) -> int:
    reader = csv.reader(io.StringIO(text[:_SAMPLE_CHARACTERS]), delimiter=separator)
    return len(next(filter(None, reader), ()))


def _fit(text: str, separator: str) -> tuple[bool, float, int, int]:
    """How much the text looks like a table under this separator."""
    lines = _first_lines(text, separator)
    if not lines or len(lines[0].cells) < 2:
        return False, 0, 0, 0
    header = lines[0]
    alike = sum(len(line.cells) == len(header.cells) for line in lines) / len(lines)
    if not header.names_reserved_key and header.number > 1 and (alike < 1 or separator in "|，"):
        return False, 0, 0, 0  # One column of prose, with punctuation in it.
    return header.names_reserved_key, alike, -header.number, len(header.cells)


def _split_at_tabs(text: str) -> list[Line] | None:
    """Many programs write TSV with no quoting at all. Then every line has all the columns."""
    lines = [Line(n, line.split("\t")) for n, line in enumerate(text.split("\n"), 1) if line]
    return lines if len({len(line.cells) for line in lines}) == 1 else None
