"""The parts of a run's account. All text in them is raw: each renderer escapes it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from hardgate.messages import Message
from hardgate.model.errors import NOWHERE, Location
from hardgate.model.values import clip

Tone = Literal["bad", "warning", "good", "neutral"]
Text = Message | str
"""A `str` is a name or a figure, or is empty where there is nothing to say."""


class Entry(NamedTuple):
    text: Text
    name: str = ""
    """The case or suite that it is about."""
    place: Location = NOWHERE
    details: Sequence[Message] = ()
    rerun: str | None = None


class Table(NamedTuple):
    header: Sequence[Text]
    rows: Sequence[Sequence[Text]]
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
    title: Text
    tone: Tone = "neutral"
    lead: Text = ""
    entries: Sequence[Entry] = ()
    omitted: int = 0
    tables: Sequence[Table] = ()
    footnotes: Sequence[Message] = ()
    folded: bool = False
    """A hurried reader can skip it."""
    unchanged: bool = False
    """It says nothing of this change, so it is left out where it cannot be folded."""


def columns(*keys: str) -> list[Text]:
    return [Message(f"report.column.{key}") for key in keys]


def details(*lines: tuple[str, Text | None]) -> list[Message]:
    """Takes the id and the text of each line. One without text is left out."""
    return [Message(label, text=text) for label, text in lines if text and str(text)]


def bounded(text: Text, limit: int) -> str:
    """Cuts users' text, so that the sentence around it still ends. The whole is cut only where it
    quotes very many pieces."""
    if not isinstance(text, Message):
        return clip(text, limit)
    return clip(str(text.map(lambda piece: clip(piece, limit))), 3 * limit)
