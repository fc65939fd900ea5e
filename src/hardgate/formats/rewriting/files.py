"""Finds where a field of a row is written, in each format that can be rewritten."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from hardgate.formats.delimited import Table, read_table
from hardgate.formats.documents import items_of
from hardgate.formats.json_files import parse_json, parse_json_lines
from hardgate.formats.rewriting.cells import Cell
from hardgate.formats.rewriting.encoded import EncodedText
from hardgate.formats.rewriting.json_nodes import json_nodes
from hardgate.formats.rewriting.nodes import Keys, Node, UnwritableError
from hardgate.formats.rewriting.yaml_nodes import yaml_node
from hardgate.formats.source import GZIP, Source
from hardgate.formats.tables import column_names, rows_of_table
from hardgate.formats.yaml_files import parse_yaml
from hardgate.messages import Keyword, Message
from hardgate.model.values import Json

_SEPARATORS = {"csv": ",", "tsv": "\t"}


class RewritableFile:
    """Several suites may read it, each with a `Source` of its own. One value has one node."""

    def __init__(self, content: bytes, source: Source, format: str) -> None:
        """Raises UnwritableError."""
        if content.startswith(GZIP) or format not in ("yaml", "json", "jsonl", *_SEPARATORS):
            name = Keyword("gzip" if content.startswith(GZIP) else format)
            raise UnwritableError(Message("update.left.format", format=name))
        self.format, self.shown = format, source.shown
        self.encoded = EncodedText(content, source.shown, source.encoding)
        self._rows, self._table = cache(self._read_rows), cache(self._read_table)
        self._cells: dict[tuple[int, int], Cell] = {}

    @cached_property
    def roots(self) -> Sequence[Node]:
        """Its documents: one, or each line's. A table has none."""
        text, can_hold = self.encoded.text, self.encoded.can_hold
        if self.format in _SEPARATORS:
            return []
        return [yaml_node(text, can_hold)] if self.format == "yaml" else json_nodes(text, can_hold)

    def row(self, source: Source, index: int) -> Node | None:
        """None in a table."""
        return None if self.format in _SEPARATORS else self._rows(source)[index]

    def field(self, source: Source, index: int, name: str) -> Node:
        """`index` counts the rows that `source` gives."""
        if row := self.row(source, index):
            return row.children[name]
        table, lines, names = self._table(source)
        place = (lines[index], names.index(name))
        return self._cells.setdefault(place, Cell(self.encoded, table, *place, name))

    def _read_table(self, source: Source) -> tuple[Table, list[int], list[str]]:
        table = read_table(source, _SEPARATORS[self.format])
        lines = [row.place.line or 1 for row in rows_of_table(table.lines, source)]
        return table, lines, column_names(table.lines, source)

    def _read_rows(self, source: Source) -> list[Node]:
        text = self.encoded.text
        if self.format != "jsonl":
            documents = [(parse_yaml if self.format == "yaml" else parse_json)(text, self.shown)]
        elif source.at is None:
            return list(self.roots)
        else:
            documents = [value for value, _ in parse_json_lines(text, self.shown)]
        rows: list[Node] = []
        for document, root in zip(documents, self.roots, strict=True):
            ways = dict(_mappings(document))
            rows += (root.at(ways[id(item)]) for item in items_of(document, source))
        return rows


def _mappings(value: Json, keys: Keys = ()) -> Iterator[tuple[int, Keys]]:
    """The identity of each, with the way to it."""
    if isinstance(value, dict):
        yield id(value), keys
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _mappings(item, (*keys, key))
