"""A table of figures. On a phone each row becomes a block of labelled lines."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hardgate.messages import Message
from hardgate.report.site.markup import Mark


class Cell(NamedTuple):
    text: str = ""
    aside: str = ""
    """A quieter remark."""
    marks: Sequence[Mark] = ()
    meter: str = ""
    """The width of a bar, in per cent."""
    address: str = ""
    is_strong: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.aside or self.marks)


class Table(NamedTuple):
    headings: Sequence[Message | str]
    rows: Sequence[Sequence[Cell]]
    """The first cell of each names it."""

    @property
    def lines(self) -> Iterator[tuple[Cell, Iterator[tuple[Message | str, Cell]]]]:
        """Each row's name, and its other cells with their headings."""
        for name, *cells in self.rows:
            yield name, zip(self.headings[1:], cells, strict=True)


def headings(*names: str) -> list[Message | str]:
    return [Message(f"site.{name}") for name in names]


def meter(part: float | None, whole: float) -> str:
    return f"{100 * part / whole:.1f}" if whole and part is not None else ""
