"""Case files and recorded outputs, in any format, as rows that know their lines."""

from itertools import islice
from pathlib import Path
from typing import Any

from hardgate.formats.registry import FORMATS, format_by_suffix, formats_for
from hardgate.formats.scalars import collector_paused
from hardgate.formats.source import Source
from hardgate.formats.text import suffix_of
from hardgate.messages import Keyword, Message, Name
from hardgate.model import limits
from hardgate.model.errors import refuse, suggestion
from hardgate.model.located import Row


def read_rows(path: Path, shown: str, *, format: str | None = None, **options: Any) -> list[Row]:
    """A case file. Without `format`, its name decides. `options` are fields of `Source`."""
    source, known = Source(path, shown, **options), formats_for("cases")
    if format and format not in known:
        message = Message("formats.no_case_format", name=Name(format))
        raise refuse("unknown_format", message, suggestion(format, known), source.place())
    return rows_in(source, format or _format_by_name(source))


def rows_in(source: Source, format: str) -> list[Row]:
    """At least one row."""
    for option in ("at", "sheet", "encoding"):
        if getattr(source, option) is not None and option not in FORMATS[format].options:
            message = Message("formats.idle_option", option=Keyword(option), format=Keyword(format))
            raise source.refuse(message)
    with collector_paused():
        rows = list(islice(FORMATS[format].read(source), limits.CASES + 1))
    if not rows:
        raise refuse("empty_file", Message("formats.no_rows"), place=source.place())
    if len(rows) > limits.CASES:
        message = Message("formats.too_many_rows", limit=limits.CASES)
        raise refuse("over_limit", message, place=source.place())
    return rows


def _format_by_name(source: Source) -> str:
    name = source.path.name
    if implied := format_by_suffix(name, "cases"):
        return implied
    if "qrels" in name.lower():
        return "qrels"
    message = Message("formats.case_suffix", formats=list(map(Keyword, formats_for("cases"))))
    is_spreadsheet = suffix_of(name) in ("xls", "xlsb", "ods", "numbers")
    remedy = Message("formats.save_as_xlsx") if is_spreadsheet else None
    raise refuse("unknown_format", message, remedy, source.place())
