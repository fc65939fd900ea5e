"""What every reader of rows is given."""

from dataclasses import dataclass, field
from pathlib import Path

from hardgate.formats.text import decode, read_bytes, with_plain_line_ends
from hardgate.messages import Message
from hardgate.model.errors import InputError, Location, refuse


@dataclass(frozen=True)
class Source:
    path: Path
    shown: str
    """The file's name in messages."""
    at: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    verbatim: frozenset[str] = frozenset()
    """Columns whose cells stay text, empty ones included."""
    guessed_encodings: dict[str, str] = field(default_factory=dict, compare=False)
    """Reading adds `{shown: codec}` if the encoding had to be guessed. The report must name it."""

    def text(self) -> str:
        return with_plain_line_ends(self.text_as_written())

    def text_as_written(self) -> str:
        content = read_bytes(self.path, self.shown)
        return decode(content, self.shown, self.encoding, self.guessed_encodings)

    def place(self, line: int | None = None) -> Location:
        return Location(self.shown, line)

    def refuse(
        self, message: Message, remedy: Message | None = None, line: int | None = None
    ) -> InputError:
        return refuse("bad_rows", message, remedy, self.place(line))
