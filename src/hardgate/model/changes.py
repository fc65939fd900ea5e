"""Edits to a suite, and the records that accept them."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

from hardgate.messages import Message
from hardgate.model.disclosure import Id, Named, Own, Prose, Unpublished
from hardgate.model.policy import Ratchet

Label = Literal["fixture_update", "expected_change"]
Loss = Literal["gate", "policy", "cases"]
Equivalents = Unpublished[Own[tuple[tuple[str, ...], ...]]]
GUARDED, MOVE, EFFECT = "guarded", "move", "effect"
MOST_HIDDEN_CASES = 500
ANY_SIZE = "*"
"""In a set of equivalent digests, it lifts the limit on the item's size."""
OF_THE_RUN = ("target", GUARDED)
"""The kinds of edit that are measured by running the baseline's whole suite on the new code."""


class Edit(Struct, frozen=True, kw_only=True):
    """One difference in meaning between the baseline's suite and the candidate's."""

    suite: Id[str]
    kind: Own[str]
    """The suite or case key that changed, or `suite`, `case`, `file`, `rename`, `move` or
    `effect`."""
    message: Message
    weakening: bool
    provisional: bool = False
    """It is a weakening only where it hides a failure."""
    loses: Loss | None = None
    """What makes it block under `ratchet: balanced`, even if it hides nothing."""
    ratchet: Ratchet = "strict"
    """The level that rules on it, which is the baseline's."""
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
    hidden_cases: Id[tuple[str, ...]] = ()
    """The first of them, where they are cases. `hidden` names only three."""
    hidden_failures: Unpublished[Own[tuple[str, ...]]] = ()
    """For its `Item`."""
    unless_text: Unpublished[Named[str | None]] = None
    """It is free if this subject is text, where a longer part implies a shorter one."""
    label: Label = "fixture_update"
    request: Named[str | None] = None
    file: Named[str | None] = None
    line: int | None = None
    digest: Unpublished[Own[str]] = ""
    equivalents: Equivalents = ()
    """For its `Item`."""
    likeness: Unpublished[Own[str]] = ""
    """Edits of single cases that share it are one edit, such as that of a preset."""

    @property
    def blocks(self) -> bool:
        """Unless a record accepts it."""
        is_harmless = self.hides_failure is False and not self.loses
        lets_through = {"strict": False, "balanced": is_harmless, "warn": True}
        return self.weakening and not lets_through[self.ratchet]

    @property
    def may_be_harmless(self) -> bool:
        """It blocks only because what it hides was not measured."""
        is_free = self.provisional or (self.ratchet == "balanced" and not self.loses)
        return is_free and self.hides_failure is None


class FileEdit(NamedTuple):
    """How a file or a folder of the suite differs from the baseline's."""

    path: str
    state: Literal["same", "added", "moved", "reformatted", "edited", "removed", "fixture"]
    """`fixture`: a guarded file whose edit is ruled on where a case names it."""
    patch: str = ""
    """A digest of the lines that came and went, wherever they lie."""
    tests: frozenset[str] = frozenset()
    """The names of the tests in it that were edited or removed."""
    tests_patch: str = ""
    """A digest of what became of those alone."""
    unskips: bool = False
    """It marks fewer tests as skipped than it did."""


class FileEdits(NamedTuple):
    """What comparing two versions of a suite needs to know of their files."""

    read: Mapping[str, FileEdit] = {}
    """The data files and scripts that differ, by their path from the suite's folder."""
    guarded: tuple[FileEdit, ...] = ()
    unguarded: tuple[str, ...] = ()
    """The files that only the baseline's `guarded` covers."""
    code_changed: bool = False
    """A file changed that is neither the suite's own nor guarded."""


class Comparison(NamedTuple):
    """What differs between two versions of a suite."""

    edits: tuple[Edit, ...] = ()
    added: frozenset[str] = frozenset()
    edited: frozenset[str] = frozenset()
    own_run: frozenset[str] = frozenset()
    """Of the edited and removed cases, those whose earlier version needs a call of its own. The
    others are graded both ways on one observation."""


class Item(Struct, frozen=True, kw_only=True):
    """One thing that a record accepts."""

    digest: Unpublished[Own[str]]
    label: Label
    suite: Id[str | None]
    what: Message
    size: float | None = None
    """How far a metric may move or miss. For an edit, how many failures it may hide."""
    failures: Unpublished[Own[tuple[str, ...] | None]] = None
    """A short digest of each failure that an edit may hide. None sets no limit."""
    equivalents: Equivalents = ()
    """Other sets of digests that say the same, such as those of an earlier release. Records that
    hold a whole set accept it too."""


def newly_labelled(edits: Iterable[Edit]) -> frozenset[str]:
    """The cases that these edits give a `known_miss`."""
    return frozenset(id_ for edit in edits if edit.kind == "known_miss" for id_ in edit.cases)


class ChangeRecord(Struct, frozen=True, kw_only=True):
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
