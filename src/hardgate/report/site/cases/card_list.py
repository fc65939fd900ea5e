"""A list of cards: the first in the page, and the rest loaded on demand."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hardgate.messages import Message
from hardgate.model.values import clip
from hardgate.report.site.markup import Tag
from hardgate.report.site.rendering import data_file

IN_PAGE = 40
_CHUNK = 100


class Card(NamedTuple):
    anchor: str
    suite: str
    id: str
    kinds: tuple[str, ...]
    """Each change or status that the first filter finds it by. It is tagged with the first."""
    category: str
    text: Sequence[str]
    """What a search looks through."""
    html: str
    query: str = ""
    """Names a skill's trigger case."""


class Option(NamedTuple):
    value: str
    text: str
    cases: int
    left_out: str = ""
    """Says how many of them have no card."""


class Filter(NamedTuple):
    name: str
    heading: str
    options: Sequence[Option]


class ListView(NamedTuple):
    filters: Sequence[Filter]
    in_page: Sequence[Card]
    shown: int
    total: int
    has_more: bool
    left_out: str


class CardList(NamedTuple):
    name: str
    cards: Sequence[Card]
    moved: Mapping[str, str] = {}
    """For the anchor that a renamed case had, its address now."""
    total: int = 0
    """How many cases belong in the list, if a budget may have left some without a card."""
    counts: Mapping[str, int] = {}
    """How many of those are of each kind."""

    @property
    def left_out(self) -> int:
        return max(self.total - len(self.cards), 0)

    @property
    def view(self) -> ListView:
        filters = [Filter("kind", str(Message("site_list.show")), list(self._kinds()))]
        if len(suites := _options(card.suite for card in self.cards)) > 2:
            filters.append(Filter("suite", str(Message("site_list.suite")), suites))
        if len(categories := _options(card.category for card in self.cards)) > 1:
            filters.append(Filter("category", str(Message("site_list.category")), categories))
        in_page = self.cards[:IN_PAGE]
        return ListView(
            filters,
            in_page,
            shown=len(in_page),
            total=len(self.cards) + self.left_out,
            has_more=len(self.cards) > IN_PAGE,
            left_out=_left_out(self.left_out),
        )

    def files(self) -> Iterator[tuple[str, bytes]]:
        if not self.cards:
            return
        rows = [(c.anchor, c.kinds, c.suite, c.category) for c in self.cards]
        index = {"chunk": _CHUNK, "inPage": IN_PAGE, "rows": rows, "moved": self.moved}
        yield data_file(f"{self.name}/index", index)
        for number, start in enumerate(range(IN_PAGE, len(self.cards), _CHUNK)):
            chunk = [card.html for card in self.cards[start : start + _CHUNK]]
            yield data_file(f"{self.name}/{number}", chunk)

    def _kinds(self) -> Iterator[Option]:
        yield _option("", Message("site_list.all"), len(self.cards) + self.left_out, self.left_out)
        carded = Counter(kind for card in self.cards for kind in card.kinds)
        for kind, count in (self.counts or carded).items():
            # Without counts, any case that was left out may be of this kind.
            left_out = count - carded[kind] if self.counts else self.left_out
            yield _option(kind, Tag(kind).text, count, left_out)


def _options(names: Iterable[str]) -> list[Option]:
    counts = Counter(names)
    named = (_option(name, clip(name, 60), counts[name]) for name in sorted(counts) if name)
    return [Option("", str(Message("site_list.all")), counts.total()), *named]


def _option(value: str, text: Message | str, cases: int, left_out: int = 0) -> Option:
    counted = Message("site_list.option", text=str(text), n=cases)
    return Option(value, str(counted), cases, _left_out(left_out))


def _left_out(cases: int) -> str:
    return str(Message("site_list.left_out", n=cases)) if cases else ""
