"""Case files and recorded outputs, in any format, as rows that know their lines."""

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hardgate.formats.scalars import collector_paused
from hardgate.formats.source import Source
from hardgate.formats.text import suffix_of
from hardgate.model import limits
from hardgate.model.errors import refuse, suggestion
from hardgate.model.located import Row


class Format(NamedTuple):
    module: str
    """Loaded on first use. It has the function `read_NAME`."""
    suffixes: tuple[str, ...]
    options: tuple[str, ...] = ("encoding",)


FORMATS: Mapping[str, Format] = {
    "yaml": Format("nested_rows", ("yaml", "yml"), ("encoding", "at")),
    "json": Format("nested_rows", ("json",), ("encoding", "at")),
    "jsonl": Format("nested_rows", ("jsonl", "ndjson"), ("encoding", "at")),
    "csv": Format("delimited", ("csv",)),
    "tsv": Format("delimited", ("tsv", "tab")),
    "xlsx": Format("workbooks", ("xlsx", "xlsm"), ("sheet",)),
    "qrels": Format("trec", ("qrels", "qrel")),
    "markdown": Format("markdown_cases", ("md", "markdown")),
}


def read_rows(
    path: Path,
    shown: str,
    *,
    format: str | None = None,
    at: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    verbatim: frozenset[str] = frozenset(),
) -> list[Row]:
    """At least one row. Without `format`, the file's name decides."""
    source = Source(path, shown, at, sheet, encoding, verbatim)
    with collector_paused():
        rows = list(islice(_reader(source, format)(source), limits.CASES + 1))
    if not rows:
        raise refuse(
            "empty_file", "The file has no rows.", "Add some, or stop naming it.", source.place()
        )
    if len(rows) > limits.CASES:
        message = f"The file has more than the limit of {limits.CASES:,} rows."
        raise refuse("over_limit", message, "Split it among several suites.", source.place())
    return rows


def _reader(source: Source, name: str | None) -> Callable[[Source], Iterable[Row]]:
    name = name or _format_by_name(source)
    if name not in FORMATS:
        message = f"`{name}` is not a format of case files."
        raise refuse("unknown_format", message, suggestion(name, FORMATS), source.place())
    for option in ("at", "sheet", "encoding"):
        if getattr(source, option) is not None and option not in FORMATS[name].options:
            raise source.refuse(f"`{option}` means nothing for the format {name}.", "Remove it.")
    module = import_module(f"{__package__}.{FORMATS[name].module}")
    reader: Callable[[Source], Iterable[Row]] = getattr(module, f"read_{name}")
    return reader


def _format_by_name(source: Source) -> str:
    suffix = suffix_of(source.path.name)
    for name, known in FORMATS.items():
        if suffix in known.suffixes:
            return name
    if "qrels" in source.path.name.lower():
        return "qrels"
    remedy = f"Set `format:` beside `file:` to one of: {', '.join(FORMATS)}."
    if suffix in ("xls", "xlsb", "ods", "numbers"):
        remedy = "Save it as XLSX or CSV."
    message = "The file's name does not tell of a format that can be read."
    raise refuse("unknown_format", message, remedy, source.place())
