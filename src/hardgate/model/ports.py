"""What the engine needs of targets, services and judges."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from hardgate.messages import Message
from hardgate.model.errors import Doubts, InputError
from hardgate.model.observation import Call, Observation
from hardgate.model.scores import Definition
from hardgate.model.suite import Case
from hardgate.model.values import Json


class Target(Protocol):
    def observe(self, call: Call) -> Observation:
        """Called from several threads at once. Trouble is a `fault`, never an exception."""

    def close(self) -> None: ...


RunGrader = Callable[[Sequence[str], str, float], Observation]
"""Runs a suite's script or judge, given its words, its standard input and its timeout."""


class RecordedCase(NamedTuple):
    id: str
    trials: int = 1
    skipped: bool = False
    category: str | None = None
    unread_columns: tuple[str, ...] = ()
    """Of a file of outputs: those that no role reads."""
    definition: Definition | None = None
    """Of a sample in another tool's log."""


class Recording(Target, Protocol):
    @property
    def cases(self) -> Mapping[str, RecordedCase]:
        """By id, in the file's order."""

    @property
    def doubts(self) -> Doubts: ...

    @property
    def failed_command(self) -> InputError | None:
        """What to raise unless a case fails, where its command exited non-zero."""


class ProgressView(Protocol):
    def start(self, label: Message, total: int) -> None: ...

    def advance(self, status: str) -> None: ...

    def finish(self) -> None: ...


class Lease(Protocol):
    """One trial's view of the services."""

    @property
    def addresses(self) -> Mapping[str, Mapping[str, Json]]:
        """The `url`, `host` and `port` of each service, by name."""

    def serve(self, routes: Mapping[str, Sequence[Json]]) -> None:
        """Sets the rendered routes of each mock, by name."""

    def requests(self) -> tuple[Json, ...] | None:
        """What the mocks were asked, in order. None where there is no mock."""


class Question(NamedTuple):
    """A check that grading cannot answer by itself."""

    predicate: str
    argument: Json
    subject: Json
    case: Case
    observation: Observation
    mask: Callable[[Json], Json]
    """Masks secrets and normalises this trial's paths, for what is stored, hashed or sent."""
    tmp: str | None = None
    ignore_case: bool = False


class Answer(NamedTuple):
    held: bool | None
    """None: it could not be judged, or is pending."""
    reason: Message | None = None
    score: float | None = None
    pending: bool = False
    review: str | None = None


Judge = Callable[[Question], Answer]
Pay = Callable[[int | None, float | None], None]
"""Is told of each call, with its tokens and its cost where those are known."""
