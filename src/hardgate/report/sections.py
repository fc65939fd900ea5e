"""The parts of a run's account. All text in them is raw: each renderer escapes it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, cast

from hardgate.messages import Message
from hardgate.model.errors import NOWHERE, Location
from hardgate.model.values import clip
from hardgate.report.rewording import reworded

ITEMS_PER_ENTRY = 3
"""Where a list may have so many entries, each may have this many times as many items."""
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
    code: str = ""
    """The reason code that its text starts with."""


class Table(NamedTuple):
    header: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    left: int
    """How many columns hold words. The rest hold figures."""
    omitted: int
    splits: bool = False
    """A terminal that is too narrow shows it in parts, each with the columns of words."""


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
    code: str = ""
    """The reason code that its title starts with."""


def table(
    header: Sequence[Text], rows: Sequence[Sequence[Text]], *, left: int = 1, omitted: int = 0
) -> Table:
    """Without its empty columns."""
    kept = [i for i in range(len(header)) if any(row[i] for row in rows)]
    rows = [[row[i] for i in kept] for row in rows]
    return Table([header[i] for i in kept], rows, sum(i < left for i in kept), omitted)


def counted(title: Message, count: int) -> Message:
    return Message("report.with_count", title=title, n=count)


def columns(*keys: str) -> list[Text]:
    return [Message(f"report.column.{key}") for key in keys]


def details(**lines: Text | None) -> list[Message]:
    """Each text after its label, as in "Next: …". One that is empty is left out."""
    said = {label: text for label, text in lines.items() if text and str(text)}
    return [Message(f"report.detail.{label}", text=text) for label, text in said.items()]


def itemised(text: Message, most: int) -> tuple[Message, list[Message]]:
    """A text without the items of a skill's failure, and those as lines of their own."""
    items: list[Message] = []

    def summary(part: Message) -> Message:
        if part.id != "skill_report.itemised":
            return part
        items.extend(cast(tuple[Message, ...], part.arguments["items"]))
        return cast(Message, part.arguments["summary"])

    short = reworded(text, summary)
    more = [Message("skill_report.more_items", n=len(items) - most)] if items[most:] else []
    return short, items[:most] + more


def omitted_note(count: int) -> str:
    return str(Message("report.omitted", n=count)) if count else ""


def bounded(text: Text, limit: int) -> str:
    """Cuts users' text, so that the sentence around it still ends. The whole is cut only where it
    quotes very many pieces."""
    if not isinstance(text, Message):
        return clip(text, limit)
    return clip(str(text.map(lambda piece: clip(piece, limit))), 3 * limit)
