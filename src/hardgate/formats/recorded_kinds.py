"""The format of recorded outputs, which the loader must know before any file exists."""

from collections.abc import Mapping

from hardgate.formats.registry import format_by_suffix, formats_for
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import refuse, suggestion
from hardgate.model.values import Json, as_text


def recorded_format(settings: Mapping[str, Json]) -> str:
    """`settings` is a suite's `target`, or its `recorded` mapping. Errors carry no place."""
    recorded = settings.get("recorded", settings)
    if not isinstance(recorded, Mapping):
        recorded = {"file": recorded}
    known = formats_for("recording")
    if recorded.get("format") is not None:
        if (name := as_text(recorded["format"])) in known:
            return name
        message = Message("formats.no_recording_format", name=Name(name))
        raise refuse("unknown_format", message, suggestion(name, known))
    file = Name(as_text(recorded.get("file", "")))
    if implied := format_by_suffix(file, "recording"):
        return implied
    message = Message("formats.recording_suffix", file=file, formats=list(map(Keyword, known)))
    raise refuse("unknown_format", message)
