"""What the log of another eval tool says of a case: what it demands, and how it was scored."""

from typing import Annotated

from msgspec import Struct

from hardgate.messages import Message
from hardgate.model.disclosure import Bounded, Named, Own
from hardgate.model.values import Json, digest

SCORE = "score:"
"""How the subject starts that reads one score."""


class Criterion(Struct, frozen=True, kw_only=True):
    """An assertion, a scorer, a target, or a setting that bears on the verdict."""

    name: Named[str]
    value: Annotated[Json, Bounded()] = None
    key: Own[str]
    """A digest of both, which outlasts masking."""
    is_check: bool = False
    """It can only fail a case, so adding one weakens nothing."""
    readers: Own[tuple[str, ...]] = ()
    """For a field of the sample, the keys of the criteria that may read it."""

    @classmethod
    def of(cls, name: str, value: Json, *, is_check: bool = False) -> "Criterion":
        return cls(name=name, value=value, key=digest([name, value])[:12], is_check=is_check)


class Definition(Struct, frozen=True, kw_only=True):
    """A case as that tool defines it. It is stored, so a baseline need not be run to be read."""

    inputs: Own[str]
    """A digest."""
    model: Own[str] = ""
    prompt: Own[str] = ""
    label: Own[str] = ""
    """Digests of the model and the prompt, and of the prompt's name. They are under test, and only
    help to find the case again."""
    criteria: tuple[Criterion, ...] = ()

    @property
    def digest(self) -> str:
        return digest([self.inputs, sorted(criterion.key for criterion in self.criteria)])


class Score(Struct, frozen=True, kw_only=True):
    name: Named[str]
    value: Json = None
    """A number, wherever the tool would read it as one."""
    passed: bool | None = None
    """None where the value says neither."""
    is_verdict: bool = True
    """False for one that counts only where a check or a measure reads it."""
    why: Message | None = None
    """Where it did not pass."""
    key: Own[str] = ""
    """Of its criterion."""
