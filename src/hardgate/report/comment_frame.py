"""What every comment shares, and the comment for a run that could not be made.

The Action reports a failed install with it, so it needs no package.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hardgate.messages import Message
from hardgate.model.errors import Diagnostic
from hardgate.model.values import clip
from hardgate.report.markdown_sections import place_link, render_diagnostics
from hardgate.report.markdown_text import link, prose

CHARACTERS = 600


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
    secrets_advice: Message | None = None
    """What to do where the run got none of the repository's secrets."""


def render_failure(diagnostics: Sequence[Diagnostic], context: Context, *, most: int) -> str:
    """Where Hardgate could not run."""
    first, *others = diagnostics
    place = f" ({place_link(first.place, context.source_url)})" if first.place.file else ""
    blocks = [
        Message("comment.markdown.could_not_run", problem=inert(first.message) + place),
        Message("comment.markdown.next", remedy=inert(first.remedy, 4 * CHARACTERS)),
    ]
    if others:
        blocks.append(Message("comment.markdown.more_problems", n=len(others)))
        blocks.append(folded(render_diagnostics(others, most=most)))
    return paragraphs(*blocks, footer(context, None))


def folded(details: str) -> Message:
    return Message("comment.markdown.fold", details=details)


def footer(context: Context, label: str | None) -> str:
    about = f"Hardgate ({inert(label)})" if label else "Hardgate"
    if context.commit:
        about = str(Message("comment.markdown.on_commit", name=about, commit=context.commit[:10]))
    return " · ".join([about, *(link(inert(text), url) for text, url in context.links.items())])


def inert(said: Message | str, limit: int = CHARACTERS) -> str:
    """As Markdown in which nothing that users wrote can act."""
    return prose(clip(str(said), limit))


def paragraphs(*blocks: Message | str) -> str:
    return "\n\n".join(str(block) for block in blocks if block) + "\n"
