"""What every reader of rows is given."""

from pathlib import Path
from typing import NamedTuple

from hardgate.formats.text import read_text, with_plain_line_ends
from hardgate.model.errors import InputError, Location, refuse


class Source(NamedTuple):
    path: Path
    shown: str
    at: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    verbatim: frozenset[str] = frozenset()
    """Columns whose cells stay text, empty ones included."""

    def text(self) -> str:
        return with_plain_line_ends(read_text(self.path, self.shown, self.encoding))

    def place(self, line: int | None = None) -> Location:
        return Location(self.shown, line)

    def refuse(self, message: str, remedy: str, line: int | None = None) -> InputError:
        return refuse("bad_rows", message, remedy, self.place(line))
