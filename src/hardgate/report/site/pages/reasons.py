"""A run's reasons and its edits to the suites, as lists."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from hardgate.decision.edit_items import impact_of
from hardgate.messages import Message
from hardgate.model.changes import Edit
from hardgate.model.report import Reason, Report
from hardgate.model.values import clip
from hardgate.report.site import links
from hardgate.report.site.cases.card_list import Card
from hardgate.report.site.markup import Tag, command, outside, place, prose, text_of
from hardgate.report.ways_forward import written_by

_REASONS_IN_VIEW, _MOST_REASONS = 3, 50
_EDITS_IN_VIEW, _MOST_EDITS = 5, 100
_NAMED_IN_MESSAGE, _MOST_HIDDEN = 3, 200


class Acceptance(NamedTuple):
    why: str
    by: str
    record: str
    request: Markup


class Hidden(NamedTuple):
    """The failures that an edit hides, where its message does not name them all."""

    total: int
    cases: Sequence[str]
    left_out: int


class ReasonItem(NamedTuple):
    code: str
    title: Message
    suite: str | None
    case: str
    anchor: str
    """Empty where the page has no card for the case."""
    tags: Sequence[Tag]
    messages: Sequence[Markup]
    acceptance: Acceptance | None
    next: Markup
    place: str
    rerun: Markup
    hidden: Hidden | None


class ReasonGroup(NamedTuple):
    """Each kind of reason shows its first few, so that a flood of one kind hides no other."""

    shown: Sequence[ReasonItem]
    folded: Sequence[ReasonItem]
    more: int
    left_out: int


class EditItem(NamedTuple):
    suite: str
    tags: Sequence[Tag]
    place: str
    message: Markup
    impact: Markup
    hidden: Hidden | None
    acceptance: Acceptance | None


class Edits(NamedTuple):
    total: int
    shown: Sequence[EditItem]
    folded: Sequence[EditItem]
    """None of these weakens a suite."""
    more: int
    left_out: int


def reason_groups(
    reasons: Sequence[Reason], cards: Sequence[Card], edits: Sequence[Edit] = ()
) -> list[ReasonGroup]:
    anchors = {card.anchor: card.query for card in cards} if reasons else {}
    codes: defaultdict[str, defaultdict[object, list[Reason]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for number, reason in enumerate(reasons):
        # One case that loses several gates is one item.
        key = (reason.suite, reason.case, reason.next, reason.record) if reason.case else number
        codes[reason.code][key].append(reason)
    return [_group(list(alike.values()), anchors, edits) for alike in codes.values()]


def edits_of(report: Report) -> Edits:
    ordered = sorted(report.edits, key=lambda edit: (not edit.hides_failure, not edit.weakening))
    serious = sum(bool(edit.weakening or edit.hides_failure) for edit in ordered)
    items = edit_items(report, ordered[:_MOST_EDITS])
    cut = max(serious, _EDITS_IN_VIEW)
    return Edits(
        len(ordered), items[:cut], items[cut:], len(items[cut:]), len(ordered) - len(items)
    )


def edit_items(report: Report, edits: Sequence[Edit]) -> list[EditItem]:
    """Each with the record that accepted it. A results-only site has no digests to find that by."""
    weakened = [r for r in (*report.accepted, *report.reasons) if r.code == "suite_weakened"]
    # A blocking reason comes last, and so wins where two edits have one place.
    reasons = {r.item.digest if r.item else (r.suite, r.file, r.line, r.case): r for r in weakened}

    def reason_for(edit: Edit) -> Reason | None:
        case = edit.cases[0] if len(edit.cases) == 1 else None
        found = reasons.get(edit.digest or (edit.suite, edit.file, edit.line, case))
        return found if found and found.record and edit.blocks else None

    return [_edit(edit, reason_for(edit)) for edit in edits]


def _group(
    alike: list[list[Reason]], anchors: Mapping[str, str], edits: Sequence[Edit]
) -> ReasonGroup:
    """What hides a failure is never folded."""
    alike.sort(key=lambda together: not _hides(together))
    cut = min(max(_REASONS_IN_VIEW, sum(map(_hides, alike))), _MOST_REASONS)
    items = [_item(together, anchors, edits) for together in alike[:_MOST_REASONS]]
    return ReasonGroup(items[:cut], items[cut:], len(items[cut:]), len(alike) - len(items))


def _hides(together: Sequence[Reason]) -> bool:
    return any(reason.hides_failure for reason in together)


def _item(
    together: Sequence[Reason], anchors: Mapping[str, str], edits: Sequence[Edit]
) -> ReasonItem:
    """`anchors` are those of the page's cards, each with its query if it has one."""
    reason = together[0]
    anchor = links.case_anchor(reason.suite, reason.case) if reason.suite and reason.case else ""
    tags = [Tag("hides")] * _hides(together)
    tags += [Tag(reason.item.label)] if reason.record and reason.item else []
    said = [*(one.message for one in together), *dict.fromkeys(one.lapsed for one in together)]
    return ReasonItem(
        reason.code,
        Message(f"site.reason.{reason.code}"),
        reason.suite,
        clip(anchors.get(anchor) or reason.case or "", 120),
        anchor if anchor in anchors else "",
        tags,
        list(filter(None, map(prose, said))),
        _acceptance(reason),
        Markup() if reason.record else prose(reason.next),
        place(reason),
        command(None if reason.record else reason.rerun),
        _hidden_by(reason, edits) if reason.hides_failure else None,
    )


def _hidden_by(reason: Reason, edits: Sequence[Edit]) -> Hidden | None:
    """A results-only site has no digests, so there the edit must be the only one in its place."""
    own = [
        edit
        for edit in edits
        if edit.hides_failure
        and (edit.suite, edit.file, edit.line) == (reason.suite, reason.file, reason.line)
        and (reason.item is None or reason.item.digest == edit.digest)
    ]
    return _hidden(own[0]) if len(own) == 1 else None


def _hidden(edit: Edit) -> Hidden | None:
    if len(edit.hidden_cases) <= _NAMED_IN_MESSAGE:
        return None
    cases = [clip(case, 120) for case in edit.hidden_cases[:_MOST_HIDDEN]]
    return Hidden(edit.hidden_count, cases, edit.hidden_count - len(cases))


def _acceptance(reason: Reason | None) -> Acceptance | None:
    if not (reason and reason.record):
        return None
    by = str(written_by(reason) or Message("site.change.unsigned"))
    return Acceptance(reason.reason or "", by, reason.record, outside(reason.request))


def _edit(edit: Edit, accepted: Reason | None) -> EditItem:
    tags = [Tag("hides")] * bool(edit.hides_failure) + [Tag("weakening")] * edit.weakening
    return EditItem(
        edit.suite,
        tags + [Tag("accepted")] * bool(accepted),
        place(edit),
        prose(text_of(edit.message) or f"{edit.kind} {', '.join(edit.cases[:10])}"),
        prose(impact_of(edit) if edit.weakening else edit.hidden),
        _hidden(edit),
        _acceptance(accepted),
    )
