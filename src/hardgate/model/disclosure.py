"""What each field of the model holds, which decides how it is masked and who may see it.

A mark wraps a field's whole type, as in `Id[str | None]`, and an outer mark overrides an inner one.
With no mark, a `str` or `Json` field is users' text, and a `Literal`, a bool or a figure is ours.
A nested record goes by its own fields, and a `Message` by the types of its arguments.
"""

from enum import IntEnum, auto
from typing import Annotated, Literal, NamedTuple, TypeVar

T = TypeVar("T")
Keep = Literal["all", "status", "results"]
"""The policies, from the most open: everything, `store: status` and `site --results-only`."""


class Masking(IntEnum):
    NEVER = auto()
    DISTINCT = auto()
    """Whole secrets, and two values that differ still differ."""
    WHOLE = auto()
    PARTS = auto()
    """The parts of secrets too. A part may be an ordinary word, so nothing may compare these."""


class KeptUpTo(NamedTuple):
    """The strictest policy that lets the field through."""

    policy: Keep


class Bounded(NamedTuple):
    """A long value is cut, once it is masked."""

    unless: str | None = None
    """Another field of the record. Where that is set, this one stays whole."""
    keeps_end: bool = False
    """Its start is cut instead."""


class Settings(NamedTuple):
    """A mapping whose keys are matched by name, so that only its values are masked or withheld."""

    public: tuple[str, ...] = ()
    """The keys whose values are never withheld."""


Own = Annotated[T, Masking.NEVER, KeptUpTo("results")]
"""Hardgate's own word, such as a digest, a commit, a time or a version, or a part of a metric's
name. A user's pattern must not garble it."""
Id = Annotated[T, Masking.DISTINCT, KeptUpTo("results")]
"""What the decision tells things apart by, such as a case's id, a gate or a category."""
Named = Annotated[T, Masking.WHOLE, KeptUpTo("results")]
"""Any other name, such as a file's."""
Prose = Annotated[T, Masking.PARTS, KeptUpTo("results")]
"""What users wrote for all to read, such as a suite's description."""
Unpublished = Annotated[T, KeptUpTo("status")]
"""Always stored, but it tells of inputs or outputs, so it is left off a results-only site."""
Private = Annotated[T, KeptUpTo("all")]
"""Withheld whole wherever users' text is, whatever its type."""
