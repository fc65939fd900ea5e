"""Edits to a suite, and the records that accept them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hardgate.messages import Message
from hardgate.model.disclosure import Id, Named, Own, Prose, Unpublished

Label = Literal["fixture_update", "expected_change"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Edit:
    """One difference in meaning between the baseline's suite and the candidate's."""

    suite: Id[str]
    kind: Own[str]
    """The suite or case key that changed, or `suite`, `case`, `file` or `effect`."""
    message: Message
    weakening: bool
    cases: Id[tuple[str, ...]] = ()
    """The cases that it touches. Empty for an edit of the whole suite."""
    metric: Own[str | None] = None
    """For an edit of a threshold."""
    hides_failure: bool | None = None
    """None where that was not measured."""
    hidden: Message | None = None
    """What would block, or fail, without the edit."""
    hidden_count: int = 0
    """How many failures that is."""
    label: Label = "fixture_update"
    request: Named[str | None] = None
    file: Named[str | None] = None
    line: int | None = None
    digest: Unpublished[Own[str]] = ""


class Comparison(NamedTuple):
    """What differs between two versions of a suite."""

    edits: tuple[Edit, ...] = ()
    added: frozenset[str] = frozenset()
    edited: frozenset[str] = frozenset()
    own_run: frozenset[str] = frozenset()
    """Of the edited and removed cases, those whose earlier version needs a call of its own. The
    others are graded both ways on one observation."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Item:
    """One thing that a record accepts."""

    digest: Unpublished[Own[str]]
    label: Label
    suite: Id[str | None]
    what: Message
    size: float | None = None
    """How far a metric may move or miss. For an edit, how many failures it may hide."""
    equivalents: Unpublished[Own[tuple[tuple[str, ...], ...]]] = ()
    """Other sets of digests that say the same, such as those of an earlier release. Records that
    hold a whole set accept it too."""


def newly_labelled(edits: Iterable[Edit]) -> frozenset[str]:
    """The cases that these edits give a `known_miss`."""
    return frozenset(id_ for edit in edits if edit.kind == "known_miss" for id_ in edit.cases)


@dataclass(frozen=True, kw_only=True, slots=True)
class ChangeRecord:
    file: Named[str]
    reason: Prose[str]
    request: Named[str | None] = None
    items: Unpublished[tuple[Item, ...]] = ()
    author: Named[str | None] = None
    written_at: Named[str | None] = None
    offered_at: Named[str | None] = None
    """For a record from a comment's link, which cannot know who will commit it, nor when."""
    void: Literal["placeholder", "spent"] | None = None
    """Why it accepts nothing. It then has no `items`."""
    void_items: Unpublished[tuple[Item, ...]] = ()
    """What a void record lists."""
