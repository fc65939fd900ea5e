"""The commits of a run, and the event that started it.

Unlike the other records these are dataclasses: the Action makes them before it has msgspec."""

from dataclasses import dataclass

from hardgate.messages import Message
from hardgate.model.disclosure import Named, Own, Prose


@dataclass(frozen=True, kw_only=True, slots=True)
class Revision:
    commit: Own[str | None] = None
    dirty: bool = False
    branch: Named[str | None] = None
    subject: Prose[str | None] = None
    committed_at: Own[str | None] = None
    not_before: Own[str | None] = None
    """A recent ancestor's date, where a wrong clock made that later than the commit's own."""
    parent: Own[str | None] = None
    """The first, where the clone has it. It orders commits that have one date."""
    chosen_as: Prose[Message | None] = None
    """For a baseline: "the merge base with main"."""
    problem: Message | None = None
    """For a baseline: why it could not be had."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Origin:
    """Where the run was made."""

    event: Own[str] = "local"
    mainline: bool = False
    """The commit is on the default branch, and this is no pull request or merge queue run."""
    pull_request: int | None = None
    title: Prose[str | None] = None
    """A pull request's title. Its merge commit's subject is only two hashes."""
    head_commit: Own[str | None] = None
    """A pull request's own head; the candidate is its merge commit."""
    request: Named[str | None] = None
    """The address of the pull request or commit."""
    run_url: Named[str | None] = None
    run_id: Own[str | None] = None
    run_attempt: int | None = None
