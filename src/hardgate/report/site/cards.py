"""A case as a card, and lists of cards: the first in the page, the rest loaded on demand."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hardgate.model.result import CaseReport
from hardgate.model.values import clip
from hardgate.report.site import links
from hardgate.report.site.comparisons import input_rows, subjects
from hardgate.report.site.diffs import rank_moves
from hardgate.report.site.histories import CaseHistory
from hardgate.report.site.rendering import call_macro, data_file

IN_PAGE = 40
_CHUNK = 100


class Card(NamedTuple):
    anchor: str
    suite: str
    id: str
    kinds: tuple[str, ...]
    """Each change or status that the first filter finds it by. It is tagged with the first."""
    category: str
    text: str
    """What a search looks through."""
    html: str


class CardList(NamedTuple):
    name: str
    cards: Sequence[Card]
    moved: Mapping[str, str] = {}
    """For the anchor that a renamed case had, its address now."""

    @property
    def in_page(self) -> Sequence[Card]:
        return self.cards[:IN_PAGE]

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(kind for card in self.cards for kind in card.kinds))

    def files(self) -> Iterator[tuple[str, bytes]]:
        if not self.cards:
            return
        rows = [(c.anchor, c.kinds, c.suite, c.category, c.text) for c in self.cards]
        index = {"chunk": _CHUNK, "inPage": IN_PAGE, "rows": rows, "moved": self.moved}
        yield data_file(f"{self.name}/index", index)
        for number, start in enumerate(range(IN_PAGE, len(self.cards), _CHUNK)):
            chunk = [card.html for card in self.cards[start : start + _CHUNK]]
            yield data_file(f"{self.name}/{number}", chunk)


def card(
    case: CaseReport,
    kind: str,
    *,
    is_open: bool,
    history: CaseHistory | None = None,
    has_suite_page: bool = True,
) -> Card:
    result, baseline = case.result, case.baseline
    inputs = input_rows(result.input)
    earlier = {ranked.name: ranked for ranked in baseline.ranked} if baseline else {}
    anchor = links.case_anchor(case.suite, case.id)
    html = call_macro(
        "card.html",
        "card",
        case=case,
        anchor=anchor,
        kind=kind,
        is_open=is_open,
        history=history,
        has_suite_page=has_suite_page,
        inputs=inputs,
        subjects=subjects(baseline.output if baseline else None, result.output),
        rankings=[
            (ranked.name, ranked.name in earlier, rank_moves(earlier.get(ranked.name), ranked))
            for ranked in result.ranked
            if ranked.returned or ranked.relevant
        ],
        attempts=[
            (attempt, is_repair, subjects(None, attempt.output))
            for is_repair, attempts in ((False, result.trials[:10]), (True, result.repairs))
            for attempt in attempts
        ],
    )
    words = [
        case.id,
        *(text for _, text in inputs),
        *(side.output.text for side in (result, baseline) if side and side.output),
        *((case.known_miss.reason, case.known_miss.plan) if case.known_miss else ()),
        case.note,
        case.category,
        *case.tags,
    ]
    text = " · ".join(dict.fromkeys(clip(word, 400).strip() for word in words if word))
    others: list[str | None] = [None if kind == "as_edited" else case.change, case.edit]
    if history:
        others = [result.status, "flaky" if history.is_flaky else None]
    kinds = (kind, *(other for other in others if other and other not in (kind, "same")))
    return Card(anchor, case.suite, case.id, kinds, case.category or "", text, html)
