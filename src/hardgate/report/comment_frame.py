"""What every comment shares, and the comment for a run that could not be made.

The Action reports a failed install with it, so it needs no package.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hardgate.messages import Message
from hardgate.model.errors import Diagnostic
from hardgate.model.values import clip
from hardgate.report.markdown_text import (
    TEXT_CHARACTERS,
    link,
    paragraphs,
    place_link,
    prose,
    section_block,
)
from hardgate.report.sections import Entry, Section, details


class Artifact(NamedTuple):
    """Where a workflow keeps a run's folder."""

    repository_url: str
    run_id: str
    name: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Context:
    """What the workflow knows, and the run does not."""

    commit: str | None = None
    """The one that the verdict is about: for a pull request, its head."""
    baseline: str | None = None
    """The name of the branch that was compared with."""
    links: Mapping[str, str] = field(default_factory=dict)
    source_url: str | None = None
    """Where the repository's files can be read."""
    codes_url: str | None = None
    """The page that explains reason codes, in the copy of Hardgate that is running."""
    secrets_advice: Message | None = None
    """What to do where the run got none of the repository's secrets."""
    new_file_url: str | None = None
    """GitHub's page for adding a file to the pull request's own branch."""
    artifact: Artifact | None = None


def render_failure(diagnostics: Sequence[Diagnostic], context: Context, *, most: int) -> str:
    """Where Hardgate could not run."""
    first, *others = diagnostics
    place = f" ({place_link(first.place, context.source_url)})" if first.place.file else ""
    blocks = [
        Message("comment.markdown.could_not_run", problem=inert(first.message) + place),
        Message("comment.markdown.next", remedy=inert(first.remedy, 4 * TEXT_CHARACTERS)),
    ]
    if others:
        blocks.append(Message("comment.markdown.more_problems", n=len(others)))
        entries = [
            Entry(text=each.message, place=each.place, details=details(next=each.remedy))
            for each in others[:most]
        ]
        listed = Section(Message("report.what_to_fix"), entries=entries, omitted=len(others[most:]))
        blocks.append(folded(section_block(listed)))
    return paragraphs(*blocks, footer(context, None))


def folded(markdown: str) -> Message:
    return Message("comment.markdown.fold", details=markdown)


def footer(context: Context, label: str | None) -> str:
    about = f"Hardgate ({inert(label)})" if label else "Hardgate"
    if context.commit:
        about = str(Message("comment.markdown.on_commit", name=about, commit=context.commit[:10]))
    return " · ".join([about, *(link(inert(text), url) for text, url in context.links.items())])


def inert(said: Message | str, limit: int = TEXT_CHARACTERS) -> str:
    """As Markdown in which nothing that users wrote can act."""
    return prose(clip(str(said), limit))
