"""The formats of case files and recordings, and their rows whatever the format."""

from collections.abc import Callable, Mapping
from itertools import islice
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from hardgate.formats.counting import may_be_long
from hardgate.formats.source import Source, collector_paused, suffix_of
from hardgate.formats.trec import holds_qrels
from hardgate.messages import Keyword, Message, Name
from hardgate.model import limits
from hardgate.model.errors import refuse, suggestion
from hardgate.model.located import Row
from hardgate.model.values import Json, as_text

Role = Literal["cases", "recording"]


class Format(NamedTuple):
    reader: str
    """Loaded on first use. It gives rows, but for JUnit's tests and the samples of `EVAL_LOGS`."""
    suffixes: tuple[str, ...]
    options: tuple[str, ...] = ("encoding",)
    roles: tuple[Role, ...] = ("cases", "recording")
    counter: str | None = None
    """Counts the rows of a long file, as `counting.py` describes."""


FORMATS: Mapping[str, Format] = {
    "yaml": Format(
        "documents:read_yaml", ("yaml", "yml"), ("encoding", "at"), counter="counting:count_yaml"
    ),
    "json": Format(
        "documents:read_json", ("json",), ("encoding", "at"), counter="counting:count_json"
    ),
    "jsonl": Format(
        "documents:read_jsonl",
        ("jsonl", "ndjson"),
        ("encoding", "at"),
        counter="counting:count_jsonl",
    ),
    "csv": Format(
        "delimited:read_csv", ("csv",), ("encoding", "column_names"), counter="delimited:count_csv"
    ),
    "tsv": Format(
        "delimited:read_tsv",
        ("tsv", "tab"),
        ("encoding", "column_names"),
        counter="delimited:count_tsv",
    ),
    "xlsx": Format("workbooks:read_xlsx", ("xlsx", "xlsm"), ("sheet", "column_names")),
    "qrels": Format(
        "trec:read_qrels", ("qrels", "qrel"), roles=("cases",), counter="trec:count_queries"
    ),
    "markdown": Format(
        "markdown_cases:read_markdown",
        ("md", "markdown"),
        roles=("cases",),
        counter="counting:count_markdown",
    ),
    "trec": Format(
        "trec:read_run", ("trec", "run"), roles=("recording",), counter="trec:count_queries"
    ),
    "junit": Format("junit:read_junit", ("xml",), roles=("recording",)),
    "promptfoo": Format("eval_logs.promptfoo:read", (), (), roles=("recording",)),
    "inspect": Format("eval_logs.inspect_ai:read", ("eval",), (), roles=("recording",)),
    "lm-eval": Format("eval_logs.lm_eval:read", (), (), roles=("recording",)),
}
EVAL_LOGS = frozenset(name for name, each in FORMATS.items() if each.reader.startswith("eval_logs"))


def formats_for(role: Role) -> list[str]:
    return [name for name, each in FORMATS.items() if role in each.roles]


def case_format(source: Source, named: str | None, *, as_table: bool = False) -> str:
    """The one that `format:` names, else the one that the file tells of.

    `as_table`: the suite names the file's columns, so it does not want them read as qrels.
    """
    known, file = formats_for("cases"), source.path.name
    if named and named not in known:
        message = Message("formats.no_case_format", name=Name(named))
        raise refuse("unknown_format", message, suggestion(named, known), source.place())
    if found := named or _by_suffix(file, known):
        return (
            "qrels" if found == "tsv" and not (named or as_table) and holds_qrels(source) else found
        )
    if "qrels" in file.lower():
        return "qrels"
    message = Message("formats.case_suffix", formats=list(map(Keyword, known)))
    is_spreadsheet = suffix_of(file) in ("xls", "xlsb", "ods", "numbers")
    remedy = Message("formats.save_as_xlsx") if is_spreadsheet else None
    raise refuse("unknown_format", message, remedy, source.place())


def recorded_format(recorded: Mapping[str, Json]) -> str:
    """Of a target's `recorded`, before any file exists. Errors carry no place."""
    known, file = formats_for("recording"), Name(as_text(recorded["file"]))
    if (named := recorded.get("format")) is not None and named not in known:
        message = Message("formats.no_recording_format", name=Name(as_text(named)))
        raise refuse("unknown_format", message, suggestion(as_text(named), known))
    if found := named or _by_suffix(file, known):
        return found
    message = Message("formats.recording_suffix", file=file, formats=list(map(Keyword, known)))
    raise refuse("unknown_format", message)


def _by_suffix(file: str, known: list[str]) -> str | None:
    return next((name for name in known if suffix_of(file) in FORMATS[name].suffixes), None)


def reader_of(source: Source, format: str) -> Callable[..., Any]:
    """Refuses the options that the format has no use for."""
    for option in ("at", "sheet", "encoding", "column_names"):
        if getattr(source, option) is not None and option not in FORMATS[format].options:
            message = Message("formats.idle_option", option=Keyword(option), format=Keyword(format))
            raise source.refuse(message)
    reader: Callable[..., Any] = resolve_name(f"{__package__}.{FORMATS[format].reader}")
    return reader


def read_rows(source: Source, format: str) -> list[Row]:
    """At least one row."""
    reader = reader_of(source, format)
    if (counter := FORMATS[format].counter) and source.at is None and may_be_long(source):
        _refuse_too_many(resolve_name(f"{__package__}.{counter}")(source), source)
    with collector_paused():
        rows = list(islice(reader(source), limits.CASES + 1))
    if not rows:
        raise refuse("empty_file", Message("formats.no_rows"), place=source.place())
    _refuse_too_many(len(rows), source)
    return rows


def _refuse_too_many(rows: int, source: Source) -> None:
    if rows > limits.CASES:
        message = Message("formats.too_many_rows", limit=limits.CASES)
        raise refuse("over_limit", message, place=source.place())
