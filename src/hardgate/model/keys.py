"""How a key is declared: its type, its reference entry, its ratchet ruling and its digest."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from functools import cache
from typing import Annotated, Any, NamedTuple, get_args

import msgspec
from msgspec import Meta

from hardgate.messages import Message
from hardgate.model.values import Json, as_text


class Spec(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A mapping that users write."""


class Ruling(Enum):
    """Which edits of a key weaken a suite."""

    FREE = auto()
    """None: it is prose, or only the report reads it."""
    ELSEWHERE = auto()
    """What it does is ruled on case by case, or makes two runs `not_comparable`."""
    FIXED = auto()
    """Every edit."""
    MAY_ADD = auto()
    """Every edit, once the key is there."""
    MAY_GROW = auto()
    """Dropping an entry of the list."""
    MAY_SHRINK = auto()
    """Adding an entry to the list."""
    MAY_RISE = auto()
    """A lower number, or an earlier one of its choices."""
    MAY_SWITCH_OFF = auto()
    """Switching it on."""
    OWN = auto()
    """Those that its own function in `decision/ratchet` finds."""


class Digest(Enum):
    """Which digest an edit of a key changes."""

    NONE = auto()
    VERSION = auto()
    """The suite's version, so that runs from before and after the edit are told apart."""
    CASES = auto()
    """That of each case that it bears on, so that no stored result is reused; and the version."""


class Key(NamedTuple):
    description: str
    ruling: Ruling | None = None
    digest: Digest = Digest.NONE
    is_input: bool = False
    """It is data for the target, so an edit is a `fixture_update`, and needs `rerun` too."""
    rerun: bool = False
    """After an edit, the baseline's version of a case needs a call of its own."""
    effect: Message | None = None
    """What it means to switch the key on."""


def key(description: str, *more: Any, **named: Any) -> Meta:
    """For `Annotated`. It takes the fields of `Key`."""
    return Meta(description=description, extra={"key": Key(description, *more, **named)})


def example(value: Json) -> Meta:
    """Shown in editors, and as the remedy for a wrong value."""
    return Meta(examples=[value])


@cache
def fields_of(spec: type[msgspec.Struct]) -> Mapping[str, msgspec.structs.FieldInfo]:
    """By the names that users write."""
    return {field.encode_name: field for field in msgspec.structs.fields(spec)}


@cache
def keys_of(spec: type[Spec]) -> Mapping[str, Key]:
    def declared(hint: Any) -> Key:
        metas = (meta for meta in get_args(hint) if isinstance(meta, Meta) and meta.extra)
        return next((meta.extra["key"] for meta in metas if meta.extra), Key(""))

    return {name: declared(field.type) for name, field in fields_of(spec).items()}


def labels(written: Json) -> tuple[str, ...]:
    """One label or a list of them, as text."""
    return tuple(map(as_text, written if isinstance(written, list | tuple) else [written]))


Text = Annotated[str, Meta(min_length=1)]
Number = int | float
Label = Text | Number
Labels = Sequence[Label] | Label
Word = str | Number | bool
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Amount = Annotated[float, Meta(ge=0)]
Seconds = Annotated[float, Meta(gt=0, le=86400 * 7)]
Argv = Annotated[Sequence[Word], Meta(min_length=1), example(["python3", "tool.py", "{{ input }}"])]
Commands = Annotated[Sequence[Word | Argv], example([["npm", "ci"]])]
Env = Mapping[str, Word | None]
CheckAsWritten = Annotated[Any, Meta(extra_json_schema={"$ref": "#/$defs/check"})]
"""`grading.checks` reads it, once its templates are rendered."""
