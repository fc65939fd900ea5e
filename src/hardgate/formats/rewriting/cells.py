"""The cells of CSV and TSV, in text that its reader has accepted."""

import re
from collections.abc import Mapping
from contextlib import suppress

from hardgate.formats.delimited import Table
from hardgate.formats.rewriting.encoded import EncodedText, applied
from hardgate.formats.rewriting.json_nodes import json_nodes
from hardgate.formats.rewriting.nodes import Key, Node, Splice, UnwritableError, splices
from hardgate.formats.tables import cell_value
from hardgate.messages import Message, Name
from hardgate.model.errors import NOWHERE, InputError
from hardgate.model.values import Json, as_text, digest


class Cell(Node):
    def __init__(self, file: EncodedText, table: Table, line: int, column: int, name: str) -> None:
        """`name` is its column's, which says how its text is read."""
        self._file, self._table, self._name = file, table, name
        quoted = r'(?P<quoted>"(?>[^"]++|"")*+")|' * table.quotes
        bare = f"[^{re.escape(table.separator)}\n]*"
        pattern = re.compile(" *" * table.spaced + f"(?P<cell>{quoted}{bare})")
        found = pattern.match(file.text, file.line_start(line))
        for _ in range(column):
            found = found and pattern.match(file.text, found.end() + 1)
        assert found
        self.start, self._is_quoted = found.start("cell"), bool(table.quotes and found["quoted"])
        self._written = found["cell"].removesuffix("\x1a")

    @property
    def children(self) -> Mapping[Key, Node]:
        return {}

    def replaced(self, old: Json, new: Json) -> Splice:
        table, written = self._table, self._written
        text = self._new_text(old, new)
        if not self._file.can_hold(text):
            raise UnwritableError(Message("update.left.encoding", encoding=Name(self._file.codec)))
        splits = table.separator in text or "\n" in text
        if (splits and not table.quotes) or not self._reads_as(text, new):
            raise UnwritableError(Message("update.left.cell"))
        # Programs that write TSV leave a quote inside a cell as it is.
        has_quote = text.startswith('"') if table.separator == "\t" else '"' in text
        if table.quotes and (self._is_quoted or splits or has_quote):
            text = '"' + text.replace('"', '""') + '"'
        elif table.aligned:
            written = written.rstrip(" ")  # Only here, as nothing may follow a closing quote.
        return Splice(self.start, self.start + len(written), text)

    def _new_text(self, old: Json, new: Json) -> str:
        if not isinstance(old, dict | list):
            return as_text(new)
        text = self._written[1:-1].replace('""', '"') if self._is_quoted else self._written
        text = text.rstrip(" ") if self._table.aligned else text
        [node] = json_nodes(text, self._file.can_hold)
        return applied(text, (splice for _, splice in splices(node, old, new)))

    def _reads_as(self, text: str, value: Json) -> bool:
        with suppress(InputError):
            read = cell_value(text, self._name, NOWHERE)
            if isinstance(read, dict | list):
                return digest(read) == digest(value)
            return read is not None and as_text(read) == as_text(value) and "\0" not in text
        return False
