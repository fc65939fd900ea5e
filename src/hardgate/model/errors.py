"""Mistakes in what users gave us: each diagnostic has a place and a remedy."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from hardgate.messages import Message, Name, placed, some


class Location(NamedTuple):
    """A file, relative to the repository's root where it is inside, and a line from 1."""

    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file or ""


NOWHERE = Location()
Doubts = dict[Location, Message]
"""Where a file was read in one way but may have been meant in another. Each becomes a note."""


class Diagnostic(NamedTuple):
    code: str
    message: Message
    remedy: Message
    place: Location = NOWHERE

    @property
    def whole(self) -> Message:
        """Its place, message and remedy, to quote in another message."""
        said = Message("common.diagnostic", message=self.message, remedy=self.remedy)
        if not self.place.file:
            return said
        return placed(self.place, said)


class Mistake(NamedTuple):
    """A diagnostic as the Python API gives it, with its messages rendered."""

    code: str
    message: str
    remedy: str
    place: Location = NOWHERE

    def __str__(self) -> str:
        where = f"{self.place}: " if self.place.file else ""
        return f"{where}{self.message} {self.remedy}"


class InputError(Exception):
    """Hardgate could not run. `mistakes` lists every cause that was found."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    @property
    def mistakes(self) -> tuple[Mistake, ...]:
        return tuple(
            Mistake(code, str(message), str(remedy), place)
            for code, message, remedy, place in self.diagnostics
        )

    @property
    def message(self) -> Message:
        """All of its diagnostics, to quote in another message."""
        return Message("common.lines", lines=[each.whole for each in self.diagnostics])

    def at(self, place: Location) -> "InputError":
        """The same, with this place for the diagnostics that do not know their own."""
        return InputError(d if d.place.file else d._replace(place=place) for d in self.diagnostics)

    def __str__(self) -> str:
        return str(self.message)


class ProgramError(InputError):
    """A user's program failed. What it printed is kept out of the message, so that it is shown
    only by code that can mask it and knows the suite's `store`."""

    def __init__(self, diagnostic: Diagnostic, printed: str) -> None:
        super().__init__([diagnostic])
        self.printed = printed


class NotInstalledError(InputError):
    """The target's program is missing, so the run ends at once. No case gets a result for it."""


class MessageError(Exception):
    """The base of an error that its caller turns into a result or a diagnostic."""

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message


class StoppedError(Exception):
    """The run was interrupted, so this trial has no result."""


def diagnose(
    code: str, message: Message, remedy: Message | None = None, place: Location = NOWHERE
) -> Diagnostic:
    """The remedy is by default the one that the catalogue gives beside the message."""
    return Diagnostic(code, message, remedy or message.remedy, place)


def refuse(
    code: str, message: Message, remedy: Message | None = None, place: Location = NOWHERE
) -> InputError:
    return InputError([diagnose(code, message, remedy, place)])


class Diagnostics:
    """Gathers diagnostics, so that users see all of them at once and each only once."""

    def __init__(self) -> None:
        self._found: dict[Diagnostic, None] = {}
        self.seen = 0

    def add(
        self, code: str, message: Message, remedy: Message | None = None, place: Location = NOWHERE
    ) -> None:
        self.extend([diagnose(code, message, remedy, place)])

    def extend(self, diagnostics: Iterable[Diagnostic], place: Location = NOWHERE) -> None:
        """`place` stands in for diagnostics that do not know their own."""
        for found in diagnostics:
            self.seen += 1
            self._found[found if found.place.file else found._replace(place=place)] = None

    def catching(self, place: Location = NOWHERE) -> "_Catching":
        return _Catching(self, place)

    def raise_any(self) -> None:
        if self._found:
            raise InputError(
                sorted(self._found, key=lambda d: (d.place.file or "", d.place.line or 0))
            )


@dataclass(slots=True)
class _Catching:
    """A class, since each case enters several, and `contextmanager` takes three times as long."""

    diagnostics: Diagnostics
    place: Location

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if isinstance(error, InputError):
            self.diagnostics.extend(error.diagnostics, self.place)
        return isinstance(error, InputError)


def suggestion(word: str, known: Iterable[str], otherwise: Message | None = None) -> Message:
    """A remedy for an unknown name: the nearest known one, else the whole list."""
    names = sorted(known)
    if close := get_close_matches(word.lower(), names, n=1, cutoff=0.7):
        return Message("common.did_you_mean", name=Name(close[0]))
    return otherwise or Message("common.use_one_of", names=some(map(Name, names), limit=60))
