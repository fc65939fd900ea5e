"""The formats of recorded outputs, which the loader must know before any file exists."""

from collections.abc import Mapping

from hardgate.formats.text import suffix_of
from hardgate.model.errors import refuse, suggestion
from hardgate.model.values import Json, as_text

RECORDED_FORMATS: Mapping[str, tuple[str, ...]] = {
    "jsonl": ("jsonl", "ndjson"),
    "json": ("json",),
    "yaml": ("yaml", "yml"),
    "csv": ("csv",),
    "tsv": ("tsv",),
    "xlsx": ("xlsx",),
    "trec": ("trec", "run"),
    "junit": ("xml",),
}
"""Each with the suffixes that imply it."""


def recorded_format(settings: Mapping[str, Json]) -> str:
    """`settings` is a suite's `target`, or its `recorded` mapping. Errors carry no place."""
    recorded = settings.get("recorded", settings)
    if not isinstance(recorded, Mapping):
        recorded = {"file": recorded}
    if recorded.get("format") is not None:
        name = as_text(recorded["format"])
        if name in RECORDED_FORMATS:
            return name
        message = f"`{name}` is not a format of recorded outputs."
        raise refuse("unknown_format", message, suggestion(name, RECORDED_FORMATS))
    file = as_text(recorded.get("file", ""))
    for name, suffixes in RECORDED_FORMATS.items():
        if suffix_of(file) in suffixes:
            return name
    raise refuse(
        "unknown_format",
        f"The name `{file}` does not tell the format of the recorded outputs.",
        f"Set `format:` to one of: {', '.join(RECORDED_FORMATS)}.",
    )
