"""What differs between two outputs: by word, by JSON field, and by rank."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, zip_longest
from typing import Literal, NamedTuple

from hardgate.model.result import Ranked
from hardgate.model.values import Json, to_json

# These scripts put no space between words, so each character stands for one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_WORD = re.compile(rf"(?:[^\W{_UNSPACED}]+|\S) ?|\s")
_PLAIN_KEY = re.compile(r"[^\W\d]\w*")
# Aligning takes quadratic time or worse. Longer stretches are aligned by line, or not at all.
_MOST_PAIRS = 250_000


class Stretch(NamedTuple):
    """A piece of both texts. Joined in order, each side's pieces give back its text."""

    before: str
    after: str

    @property
    def changed(self) -> bool:
        return self.before != self.after


class FieldChange(NamedTuple):
    path: str
    before: str | None
    """As JSON. None where the field is absent."""
    after: str | None


class RankMove(NamedTuple):
    id: str
    before: int | None
    """From 1. None where it is not among the stored results."""
    after: int | None
    relevant: bool

    @property
    def direction(self) -> Literal["up", "down", "same", "entered", "left", "absent"]:
        if self.after is None:
            return "absent" if self.before is None else "left"
        if self.before is None:
            return "entered"
        if self.before == self.after:
            return "same"
        return "up" if self.after < self.before else "down"


def word_diff(before: str, after: str) -> list[Stretch]:
    pieces = (
        Stretch("".join(old), "".join(new))
        for old_lines, new_lines in _align(before.splitlines(True), after.splitlines(True))
        for old, new in _align_words("".join(old_lines), "".join(new_lines))
    )
    joined = []
    for _, group in groupby(pieces, key=lambda piece: piece.changed):
        olds, news = zip(*group, strict=True)
        joined.append(Stretch("".join(olds), "".join(news)))
    return joined


def _align_words(before: str, after: str) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    if before == after:
        return iter([([before], [after])])
    return _align(_WORD.findall(before), _WORD.findall(after))


def _align(old: list[str], new: list[str]) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old_middle, new_middle = old[head : len(old) - tail], new[head : len(new) - tail]
    if head:
        yield old[:head], new[:head]
    if 1 < len(old_middle) * len(new_middle) <= _MOST_PAIRS:
        matcher = SequenceMatcher(None, old_middle, new_middle, autojunk=False)
        for _, old_from, old_to, new_from, new_to in matcher.get_opcodes():
            yield old_middle[old_from:old_to], new_middle[new_from:new_to]
    elif old_middle or new_middle:
        yield old_middle, new_middle
    if tail:
        yield old[-tail:], new[-tail:]


def _shared_start(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))


def field_diff(before: Json, after: Json, path: str = "$") -> Iterator[FieldChange]:
    """As in checks, `true` is not `1`, `1` is `1.0`, and the order of keys means nothing."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            inner = f"{path}.{key}" if _PLAIN_KEY.fullmatch(key) else f"{path}[{to_json(key)}]"
            if key not in after:
                yield FieldChange(inner, to_json(before[key]), None)
            elif key not in before:
                yield FieldChange(inner, None, to_json(after[key]))
            else:
                yield from field_diff(before[key], after[key], inner)
    elif isinstance(before, list) and isinstance(after, list):
        yield from _list_diff(before, after, path)
    elif before != after or isinstance(before, bool) != isinstance(after, bool):
        yield FieldChange(path, to_json(before), to_json(after))


def _list_diff(before: list[Json], after: list[Json], path: str) -> Iterator[FieldChange]:
    """Items are aligned first, so that one insertion is one change."""
    old, new = ([json.dumps(item, sort_keys=True) for item in side] for side in (before, after))
    old_at = new_at = 0
    for olds, news in _align(old, new):
        places = zip_longest(range(old_at, old_at + len(olds)), range(new_at, new_at + len(news)))
        for left, right in places if olds != news else ():
            if right is None:
                yield FieldChange(f"{path}[{left}]", to_json(before[left]), None)
            elif left is None:
                yield FieldChange(f"{path}[{right}]", None, to_json(after[right]))
            else:
                yield from field_diff(before[left], after[right], f"{path}[{right}]")
        old_at += len(olds)
        new_at += len(news)


def rank_moves(before: Ranked | None, after: Ranked) -> list[RankMove]:
    """In the new order, then what left, then what is relevant and was never returned."""
    old, new = _first_ranks(before), _first_ranks(after)
    # Under keyword matching a result is relevant without being named in `relevant`.
    relevant = {
        ranked.returned[rank - 1]
        for ranked in filter(None, (before, after))
        for rank, _ in ranked.hits
        if rank <= len(ranked.returned)
    }
    unfound = () if relevant.difference(after.relevant) else after.relevant
    relevant.update(after.relevant)
    return [
        RankMove(name, old.get(name), new.get(name), name in relevant)
        for name in dict.fromkeys([*new, *old, *unfound])
    ]


def _first_ranks(ranked: Ranked | None) -> dict[str, int]:
    ranks: dict[str, int] = {}
    for rank, name in enumerate(ranked.returned if ranked else (), 1):
        ranks.setdefault(name, rank)
    return ranks
