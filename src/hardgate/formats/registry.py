"""The formats of case files and recordings."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from hardgate.formats.source import Source
from hardgate.formats.text import suffix_of

Role = Literal["cases", "recording"]


class Format(NamedTuple):
    reader: str
    """Loaded on first use. It gives rows, but for JUnit, where it gives tests by id."""
    suffixes: tuple[str, ...]
    options: tuple[str, ...] = ("encoding",)
    roles: tuple[Role, ...] = ("cases", "recording")

    def read(self, source: Source) -> Any:
        reader: Callable[[Source], Any] = resolve_name(f"{__package__}.{self.reader}")
        return reader(source)


FORMATS: Mapping[str, Format] = {
    "yaml": Format("nested_rows:read_yaml", ("yaml", "yml"), ("encoding", "at")),
    "json": Format("nested_rows:read_json", ("json",), ("encoding", "at")),
    "jsonl": Format("nested_rows:read_jsonl", ("jsonl", "ndjson"), ("encoding", "at")),
    "csv": Format("delimited:read_csv", ("csv",)),
    "tsv": Format("delimited:read_tsv", ("tsv", "tab")),
    "xlsx": Format("workbooks:read_xlsx", ("xlsx", "xlsm"), ("sheet",)),
    "qrels": Format("trec:read_qrels", ("qrels", "qrel"), roles=("cases",)),
    "markdown": Format("markdown_cases:read_markdown", ("md", "markdown"), roles=("cases",)),
    "trec": Format("trec:read_run", ("trec", "run"), roles=("recording",)),
    "junit": Format("junit:read_junit", ("xml",), roles=("recording",)),
}


def formats_for(role: Role) -> list[str]:
    return [name for name, each in FORMATS.items() if role in each.roles]


def format_by_suffix(file: str, role: Role) -> str | None:
    suffix = suffix_of(file)
    return next((name for name in formats_for(role) if suffix in FORMATS[name].suffixes), None)
