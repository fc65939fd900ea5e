"""Turns a suite's edits into reasons: one for each edit that blocks, however many cases it has."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from hardgate.messages import Keyword, Message, Name, sentences, some
from hardgate.model.changes import Edit, Item
from hardgate.model.report import Reason
from hardgate.model.values import digest

_MOST_REMOVALS = 3
"""More than these are taken for one edit, such as the loss of a file."""


def merged(edits: Iterable[Edit], recorded: Collection[str]) -> list[Edit]:
    """The same edit of several cases becomes one, but for those that have a record of their own."""
    groups = defaultdict[object, list[Edit]](list)
    for index, edit in enumerate(edits):
        alike = (edit.suite, edit.likeness, edit.weakening)
        groups[alike if edit.likeness and edit.digest not in recorded else index].append(edit)
    return [
        edit
        for group in groups.values()
        for edit in (
            group
            if len(group) <= (_MOST_REMOVALS if group[0].kind == "case" else 1)
            else [_one(group)]
        )
    ]


def _one(group: Sequence[Edit]) -> Edit:
    first, *others = group
    names = some((Name(id_) for edit in others for id_ in edit.cases), 3)
    own = tuple(sorted(edit.digest for edit in group))
    older = tuple(d for edit in group for d in (edit.equivalents or [[edit.digest]])[0])
    return replace(
        first,
        message=Message("ratchet.and_others", what=first.message, n=len(others), cases=names),
        cases=tuple(id_ for edit in group for id_ in edit.cases),
        loses=next(filter(None, (edit.loses for edit in (first, *others))), None),
        hidden_count=sum(edit.hidden_count for edit in group),
        hidden_failures=tuple(sorted({each for edit in group for each in edit.hidden_failures})),
        digest=digest(own)[:16],
        equivalents=(own,) if sorted(older) == list(own) else (own, older),
        likeness="",
    )


def impact_of(edit: Edit) -> Message:
    """What it hides, and why it blocks or does not."""
    effect = {
        True: Message("decision.edit.hides"),
        False: Message("decision.edit.hides_nothing"),
        None: Message("decision.edit.not_measured"),
    }[edit.hides_failure]
    return sentences(effect, edit.hidden, why_at_its_level(edit))


def why_at_its_level(edit: Edit) -> Message | None:
    """None where what it hides, or may hide, is reason enough to block."""
    if not edit.blocks:
        return Message("decision.edit.let_through", level=Keyword(edit.ratchet))
    if edit.hides_failure is not False:
        return None
    return Message(f"decision.edit.loses.{edit.loses}" if edit.loses else "decision.edit.strict")


def reason_for(edit: Edit) -> Reason:
    hides = edit.hides_failure
    brief = Message("decision.item.brief", what=edit.message)
    item = Item(
        digest=edit.digest,
        label=edit.label,
        suite=edit.suite,
        what=sentences(brief, Message("decision.edit.hides") if hides else None),
        # A record covers an edit only while that hides no more than it did.
        size=max(edit.hidden_count, 1) if hides else None,
        failures=edit.hidden_failures if hides else None,
        equivalents=edit.equivalents,
    )
    return Reason(
        code="suite_weakened",
        suite=edit.suite,
        case=edit.cases[0] if len(edit.cases) == 1 else None,
        message=sentences(edit.message, impact_of(edit)),
        next=Message("decision.edit.fix_or_accept" if hides else "decision.edit.undo"),
        file=edit.file,
        line=edit.line,
        hides_failure=hides,
        item=item,
    )
