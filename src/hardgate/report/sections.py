"""The parts of a run's account. All text in them is raw: each renderer escapes it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from hardgate.model.errors import NOWHERE, Location

Tone = Literal["bad", "warning", "good", "neutral"]


class Entry(NamedTuple):
    text: str
    name: str = ""
    """The case or suite that it is about."""
    place: Location = NOWHERE
    details: tuple[tuple[str, str | None], ...] = ()
    """Labelled lines. One without text is left out."""
    rerun: str | None = None


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1
    """How many columns hold words. The rest hold figures."""
    omitted: int = 0

    def without_empty_columns(self) -> "Table":
        kept = [i for i in range(len(self.header)) if any(row[i] for row in self.rows)]
        return Table(
            header=[self.header[i] for i in kept],
            rows=[[row[i] for i in kept] for row in self.rows],
            left=sum(i < self.left for i in kept),
            omitted=self.omitted,
        )


class Section(NamedTuple):
    title: str
    tone: Tone = "neutral"
    lead: str = ""
    entries: Sequence[Entry] = ()
    omitted: int = 0
    tables: Sequence[Table] = ()
    footnotes: Sequence[str] = ()
    folded: bool = False
    """A hurried reader can skip it."""
    unchanged: bool = False
    """It says nothing of this change, so it is left out where it cannot be folded."""
