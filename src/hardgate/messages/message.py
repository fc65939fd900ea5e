"""A message: an id, and arguments whose types say what redaction may do to them.

A catalogue writes an argument as `{value}`, or with one of these after a colon:

    {value:.80}        at most 80 characters of it, or of each of its items
    {before:.80~after} the same, but from near where it differs from that other argument
    {n:case|cases}     the first word where the number, or the length of the list, is 1
    {n:,}  {limit:g}   a number, as `format` writes it
    {names:or}         a list, joined by that separator of `common.toml`; `and` and `or` stand
                       only before the last item
    {cause:inline}     a message of several lines, on one
    {meaning:omit}     nothing, for text that exists only in another language
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from operator import eq
from string import Formatter
from typing import Any, TypeAlias

from hardgate.messages.catalogue import current_language, text_of


class Name(str):
    """What users called something: a case, a gate, a key or a file. Masked, but never withheld."""


class Keyword(str):
    """One of Hardgate's own identifiers, such as a suite key or a flag. Never masked."""


class Figure(str):
    """A number that Hardgate worked out, as it is shown. Never masked."""


Argument: TypeAlias = "Message | str | float | Sequence[Argument]"
"""A plain `str` is users' text: masked, and withheld wherever inputs and outputs are."""
_TAGS: dict[str, type[str]] = {"name": Name, "keyword": Keyword, "figure": Figure}
_VERBATIM = "common.verbatim"
_CHINESE_STOPS = tuple("。？！：；")
_parse = Formatter().parse


class Message:
    """`str` gives its text in the current language."""

    __slots__ = ("arguments", "id")

    def __init__(self, id: str, /, **arguments: Argument) -> None:
        self.id = id
        self.arguments = {name: _frozen(value) for name, value in arguments.items()}

    @property
    def remedy(self) -> "Message":
        """For an entry that the catalogue writes as `[message, remedy]`."""
        return Message(f"{self.id}.remedy", **self.arguments)

    @property
    def english(self) -> str:
        """For programs and digests, which must get the same text in every language."""
        return self.render("en")

    def render(self, language: str) -> str:
        return "".join(
            text + (self._argument(name, form or "", language) if name else "")
            for text, name, form, _ in _parse(text_of(self.id, language))
        )

    def _argument(self, name: str, form: str, language: str) -> str:
        value, (form, _, other) = self.arguments[name], form.partition("~")
        if other and isinstance(value, str) and isinstance(rival := self.arguments[other], str):
            same, width = sum(takewhile(bool, map(eq, value, rival))), int(form[1:])
            if same > width * 3 // 4 and max(len(value), len(rival)) > width:
                value = "…" + value[same - width // 4 :]
        return _shown(value, form, language)

    def map(self, change: Callable[[str], Argument]) -> "Message":
        """With `change` applied to each name and each piece of users' text, at any depth."""
        return Message(self.id, **{n: _mapped(v, change) for n, v in self.arguments.items()})

    def to_data(self) -> dict[str, Any]:
        return {"id": self.id, "arguments": {n: _data(v) for n, v in self.arguments.items()}}

    def __str__(self) -> str:
        return self.render(current_language())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and (self.id, self.arguments) == (
            other.id,
            other.arguments,
        )

    def __hash__(self) -> int:
        return hash((self.id, frozenset(self.arguments.items())))

    def __repr__(self) -> str:
        return f"Message({self.id!r}, **{self.arguments!r})"


def verbatim(text: str) -> Message:
    """Text that Hardgate did not write, such as a judge's reason."""
    return Message(_VERBATIM, text=text)


def placed(place: object, message: Message | str) -> Message:
    """With the file, line or case that it is about in front."""
    return Message("common.placed", place=Name(place), message=message)


def sentences(*parts: Message | None) -> Message:
    return Message("common.sentences", parts=[part for part in parts if part])


def some(names: Iterable[Argument], limit: int = 5) -> Message:
    """The first few, and how many more there are."""
    items = list(names)
    if len(items) <= limit:
        return Message("common.names", names=items)
    return Message("common.names_and_more", names=items[:limit], more=len(items) - limit)


def restored(text: str, data: Any) -> Message:
    """A stored message. It keeps its stored text where this version cannot render its data."""
    try:
        message = _from_data(data)
        if isinstance(message, Message) and message.english:
            return message
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
        pass
    return verbatim(text)


def _frozen(value: Argument) -> Argument:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def _mapped(value: Argument, change: Callable[[str], Argument]) -> Argument:
    if isinstance(value, Message):
        return value.map(change)
    if isinstance(value, tuple):
        return tuple(_mapped(item, change) for item in value)
    is_users = isinstance(value, str) and not isinstance(value, Keyword | Figure)
    return change(value) if is_users and isinstance(value, str) else value


def _shown(value: Argument, form: str, language: str) -> str:
    if form == "omit":
        return ""
    if "|" in form:
        one, _, other = form.partition("|")
        return one if (len(value) if isinstance(value, tuple) else value) == 1 else other
    if isinstance(value, tuple):
        separator = text_of(f"common.separator.{form if form.isalpha() else 'comma'}", language)
        items = [_shown(item, "" if form.isalpha() else form, language) for item in value]
        if form in ("and", "or") and len(items) > 2:
            items[:-1] = [text_of("common.separator.comma", language).join(items[:-1])]
        if form == "sentences" and not separator:
            # Chinese needs no space after a full stop, but a quoted value ends without one.
            items[:-1] = [one if one.endswith(_CHINESE_STOPS) else f"{one} " for one in items[:-1]]
        return separator.join(items)
    if isinstance(value, int | float):
        return format(value, "" if form.startswith(".") and form[1:].isdigit() else form)
    text = value.render(language) if isinstance(value, Message) else str(value)
    if form == "inline":
        return text.replace("\n", " ")
    width = int(form[1:]) if form.startswith(".") and form[1:].isdigit() else len(text)
    return text if len(text) <= width else text[: width - 1] + "…"


def _data(value: Argument) -> Any:
    if isinstance(value, Message):
        return value.to_data()
    if isinstance(value, tuple):
        return [_data(item) for item in value]
    tag = next((tag for tag, kind in _TAGS.items() if isinstance(value, kind)), None)
    return {tag: str(value)} if tag else value


def _from_data(data: Any) -> Argument:
    if isinstance(data, str | int | float):
        return data
    if isinstance(data, list):
        return [_from_data(item) for item in data]
    if "id" in data:
        return Message(data["id"], **{n: _from_data(v) for n, v in data["arguments"].items()})
    [(tag, text)] = data.items()
    return _TAGS[tag](text)
