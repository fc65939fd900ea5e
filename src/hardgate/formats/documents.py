"""YAML, JSON and JSON Lines files: as one document, such as a suite or a schema, or as rows."""

from collections.abc import Iterator
from pathlib import Path

from hardgate.formats.json_files import parse_json, parse_json_lines
from hardgate.formats.source import Source, decode, read_bytes, suffix_of
from hardgate.formats.yaml_files import parse_yaml
from hardgate.grading.jsonpath import select
from hardgate.messages import Message, Name
from hardgate.model.errors import Doubts, Location
from hardgate.model.located import Row, place_of, with_words
from hardgate.model.values import Json, as_text, to_json


def load_document(path: Path, shown: str, doubts: Doubts | None = None) -> Json:
    """JSON where the name says so, else YAML."""
    text = decode(read_bytes(path, shown), shown, doubts=doubts)
    is_json = suffix_of(path.name) == "json"
    return parse_json(text, shown) if is_json else parse_yaml(text, shown, doubts)


def read_yaml(source: Source) -> Iterator[Row]:
    return _rows_of(parse_yaml(source.text(), source.shown, source.doubts), source)


def read_json(source: Source) -> Iterator[Row]:
    return _rows_of(parse_json(source.text(), source.shown), source)


def read_jsonl(source: Source) -> Iterator[Row]:
    for value, place in parse_json_lines(source.text(), source.shown):
        if source.at is None:
            yield _row(value, place, source, Message("formats.use_json"))
        else:
            yield from (_row(item, place, source) for item in _selected(value, source, place.line))


def items_of(document: Json, source: Source) -> list[Json]:
    """The values in a document that are its rows."""
    return _listed(document, source) if source.at is None else _selected(document, source)


def _rows_of(document: Json, source: Source) -> Iterator[Row]:
    items = items_of(document, source)
    for index, item in enumerate(items):
        place = place_of(item, None, place_of(items, index, source.place()))
        yield _row(item, place, source)


def _selected(document: Json, source: Source, line: int | None = None) -> list[Json]:
    matches: list[Json] = select(source.at or "$", document)
    if not matches:
        message = Message("formats.no_match", path=Name(source.at))
        raise source.refuse(message, _where(document), line)
    return matches[0] if len(matches) == 1 and isinstance(matches[0], list) else matches


def _listed(document: Json, source: Source) -> list[Json]:
    items = document.get("cases") if isinstance(document, dict) else document
    if document is not None and not isinstance(items, list):
        raise source.refuse(Message("formats.no_list"), _where(document), 1)
    return items or []


def _where(document: Json) -> Message:
    for key, value in document.items() if isinstance(document, dict) else ():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            path = f"$.{key}" if key.isidentifier() else f"$[{to_json(key)}]"
            return Message("formats.rows_perhaps_at", path=path)
    return Message("formats.say_where_rows_are")


def _row(value: Json, place: Location, source: Source, remedy: Message | None = None) -> Row:
    if not isinstance(value, dict):
        raise source.refuse(Message("formats.not_a_row", value=as_text(value)), remedy, place.line)
    return Row(with_words(value), place)
