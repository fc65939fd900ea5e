"""What the search box and the lists' text filters load.

Both look through one pool, which holds each distinct text once. A row names its texts by number.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hardgate.messages import Message
from hardgate.model.report import UNCATEGORISED, Report
from hardgate.report.site import links
from hardgate.report.site.cases.card_list import CardList
from hardgate.report.site.compare.runs import label_of
from hardgate.report.site.content import Content
from hardgate.report.site.rendering import data_file
from hardgate.report.site.stamps import run_title

_POOL_BYTES = 24_000_000
_FILE_BYTES = 500_000
_FIRST_CHARACTERS = 400
_FIRST_TEXTS = 8


class _Place(NamedTuple):
    """A page with a list of cases."""

    address: str
    title: str
    listed: CardList
    labels: Mapping[str, str]
    """Of the run that each suite's cases come from."""


class _Row(NamedTuple):
    page: int
    anchor: str
    title: str
    place: str
    texts: Sequence[int]


@dataclass
class _Pool:
    room: int
    numbers: dict[str, int] = field(default_factory=dict)
    starts: list[int] = field(default_factory=list)
    """The number of the first text in each file."""
    _file_room: int = 0

    def add(self, texts: Sequence[str]) -> tuple[tuple[int, ...], bool]:
        """Their numbers, and whether all are whole. What does not fit keeps its beginning."""
        found, whole = [], True
        for position, text in enumerate(texts):
            if text not in self.numbers and _size(text) > self.room:
                if position >= _FIRST_TEXTS:
                    whole = False
                    continue
                whole &= len(text) <= _FIRST_CHARACTERS
                text = text[:_FIRST_CHARACTERS]
            found.append(self.numbers[text] if text in self.numbers else self._store(text))
        return tuple(found), whole

    def files(self) -> Iterator[tuple[str, bytes]]:
        texts, ends = list(self.numbers), [*self.starts[1:], None]
        for number, start in enumerate(self.starts):
            yield data_file(f"texts/{number}", texts[start : ends[number]])

    def _store(self, text: str) -> int:
        number = self.numbers[text] = len(self.numbers)
        if self._file_room <= 0:
            self.starts.append(number)
            self._file_room = _FILE_BYTES
        size = _size(text)
        self.room -= size
        self._file_room -= size
        return number


def search_files(content: Content) -> Iterator[tuple[str, bytes]]:
    """The baselines get room first, then the changes from the newest."""
    pool = _Pool(_POOL_BYTES)
    pages: dict[str, int] = defaultdict(lambda: len(pages))
    rows = [
        _Row(pages[address], "", title, place, pool.add([text])[0])
        for address, title, place, text in _page_texts(content)
    ]
    seen: set[tuple[str, tuple[int, ...]]] = set()
    cut: set[tuple[str, tuple[int, ...]]] = set()
    private = {s.name for run in content.runs for s in run.report.suites if s.store != "all"}
    places = list(_places(content))
    for address, change, listed, labels in places:
        added = [pool.add(card.text) for card in listed.cards]
        for card, (numbers, whole) in zip(listed.cards, added, strict=True):
            # A case is listed again only with other text.
            if (key := (card.anchor, numbers)) not in seen:
                seen.add(key)
                place = _joined([card.suite, labels.get(card.suite), change])
                rows.append(
                    _Row(pages[address], card.anchor, card.query or card.id, place, numbers)
                )
            if not whole:
                cut.add(key)
        if added:
            note = _cut(sum(not whole for _, whole in added))
            withheld = _withheld(content, private & {card.suite for card in listed.cards})
            own = {
                "texts": [numbers for numbers, _ in added],
                "starts": pool.starts,
                "limits": _said(note, withheld),
            }
            yield data_file(f"{listed.name}/texts", own)
    for address, suite, case, query in _without_cards(content, places):
        anchor, texts = links.case_anchor(suite, case), pool.add([case])[0] if query else ()
        rows.append(_Row(pages[address], anchor, query or case, suite, texts))
    left_out = sum(place.listed.left_out for place in places)
    unsearched = Message("site_list.unsearched", n=left_out) if left_out else None
    limits = _said(_cut(len(cut)), unsearched, _withheld(content, private))
    index = {
        "pages": list(pages),
        "rows": rows,
        "starts": pool.starts,
        "limits": limits,
        "scope": str(Message("site_list.scope")),
        "idOnly": str(Message("site_list.id_only")),
    }
    yield data_file("search", index)
    yield from pool.files()


def _page_texts(content: Content) -> Iterator[tuple[str, str, str, str]]:
    """The address, title, place and text of each suite and change."""
    for name, found in content.series.items():
        suite = found.latest.suite
        categories = (category for category in suite.categories if category != UNCATEGORISED)
        text = _joined([suite.description, *suite.limitations, *categories])
        yield links.suite_page(name), name, str(Message("site_list.suite")), text
    for run in content.runs:
        report = run.report
        words = [report.label, report.candidate.branch, report.candidate.commit]
        words += [record.reason for record in report.records]
        words += [str(reason.message) for reason in report.reasons[:3]]
        title = run_title(report)
        labels = dict.fromkeys(label for label in _labels(report).values() if label != title)
        place = _joined([str(Message("site_list.change")), *labels])
        yield links.change_page(report.id), title, place, _joined(words)


def _places(content: Content) -> Iterator[_Place]:
    for name, cases in content.cases.items():
        labels = _labels(content.series[name].latest.report)
        yield _Place(links.suite_page(name), "", cases.card_list, labels)
    for run in content.runs:
        address, title = links.change_page(run.report.id), run_title(run.report)
        labels = {suite: label for suite, label in _labels(run.report).items() if label != title}
        yield _Place(address, title, run.card_list, labels)


def _labels(report: Report) -> dict[str, str]:
    return {suite.name: label_of(report, suite) for suite in report.suites}


def _without_cards(
    content: Content, places: Iterable[_Place]
) -> Iterator[tuple[str, str, str, str]]:
    """The cases that no page shows, each with the page of the newest run that has it."""
    known = defaultdict(set)
    for place in places:
        for card in place.listed.cards:
            known[card.suite].add(card.id)
    previous: dict[str, Sequence[str]] = {}
    for run in content.runs:
        for suite, column in run.columns.items():
            # Runs share the tuple while a suite's cases stay the same.
            if previous.get(suite) is column.ids:
                continue
            previous[suite] = column.ids
            missing = [case for case in column.ids if case not in known[suite]]
            known[suite].update(missing)
            page = links.change_page(run.report.id)
            queries = dict(zip(column.ids, column.queries, strict=False))
            yield from ((page, suite, case, queries.get(case, "")) for case in missing)


def _withheld(content: Content, private_suites: set[str]) -> Message | None:
    if content.results_only:
        return Message("site_list.withheld")
    return Message("site_list.not_stored", n=len(private_suites)) if private_suites else None


def _cut(cases: int) -> Message | None:
    return Message("site_list.cut", n=cases, first=_FIRST_CHARACTERS) if cases else None


def _said(*messages: Message | None) -> list[str]:
    return [str(message) for message in messages if message]


def _joined(words: Iterable[str | None]) -> str:
    return " · ".join(filter(None, words))


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "replace"))
