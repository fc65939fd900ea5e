"""What differs between two outputs: by line and then by word, or by JSON field."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from operator import ne
from typing import TYPE_CHECKING, NamedTuple

from hardgate.model.values import Json, to_json

if TYPE_CHECKING:
    from rapidfuzz.distance import Editops

# These scripts put no space between words, so each character stands for one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_WORD = re.compile(rf"(?:[^\W{_UNSPACED}]+|\\{{1,8}}u[0-9a-fA-F]{{4}}|\S) ?| +|\s")
_PLAIN_KEY = re.compile(r"[^\W\d]\w*")
# Aligning costs the length times the number of edits, so both are bounded.
_MOST_EDITS = 10_000
_CHARACTERS_BY_WORD = 1_000_000
_CHANCE_MATCH = 2
_FEW_WORDS, _LONGEST_WORD = 8, 200
_canonical = json.JSONEncoder(sort_keys=True, check_circular=False).encode


class Stretch(NamedTuple):
    """A piece of both texts. Joined in order, each side's pieces give back its text."""

    before: str
    after: str

    @property
    def changed(self) -> bool:
        return self.before != self.after


class TextDiff(NamedTuple):
    stretches: Sequence[Stretch]
    coarse: bool
    """Some part was too long or too different to align, and is marked as a whole."""


class FieldChange(NamedTuple):
    path: str
    before: str | None
    """As JSON. None where the field is absent."""
    after: str | None


class _Run(NamedTuple):
    old: Sequence[str]
    new: Sequence[str]
    unaligned: bool = False


def text_diff(before: str, after: str) -> TextDiff:
    """Changed and unchanged stretches take turns."""
    pieces: list[tuple[str, str]] = []
    coarse, room = False, _CHARACTERS_BY_WORD
    for lines in _align(before.splitlines(True), after.splitlines(True)):
        old, new = "".join(lines.old), "".join(lines.new)
        if old == new or not (old and new):
            pieces.append((old, new))
            continue
        head, tail = _shared_ends(old, new)
        old, new = (text[len(head) : len(text) - len(tail)] for text in (old, new))
        if len(old) + len(new) <= room:
            room -= len(old) + len(new)
            words = _by_word(old, new)
        else:
            words = None
        coarse = coarse or words is None
        pieces += [(head, head), *(words or [(old, new)]), (tail, tail)]
    return TextDiff(_without_chance_matches(_joined(pieces)), coarse)


def _by_word(before: str, after: str) -> list[tuple[str, str]] | None:
    """A word carries the space after it, but is the same word without. None where they differ too
    much."""
    old, new = _WORD.findall(before), _WORD.findall(after)
    bare = [word.rstrip(" ") for word in old], [word.rstrip(" ") for word in new]
    if len(old) == len(new) and sum(map(ne, old, new)) == sum(map(ne, *bare)) == 1:
        # One word took another's place, as in most of the thousands of diffs of a site.
        return list(zip(old, new, strict=True))
    runs = _align(*bare)
    if runs[0].unaligned:
        return None
    pieces: list[tuple[str, str]] = []
    old_at = new_at = 0
    for olds, news, _ in (part for run in runs for part in _with_shared_words(run)):
        ones, others = old[old_at : old_at + len(olds)], new[new_at : new_at + len(news)]
        old_at, new_at = old_at + len(olds), new_at + len(news)
        if olds != news or ones == others:
            pieces.append(("".join(ones), "".join(others)))
            continue
        for one, other in zip(ones, others, strict=True):
            same = min(one, other)
            pieces += (same, same), (one[len(same) :], other[len(same) :])
    return pieces


def _with_shared_words(run: _Run) -> list[_Run]:
    """Two replacements cost no more than a removal and an insertion, but mark the word between."""
    old, new, _ = run
    if old == new or max(len(old), len(new)) > _FEW_WORDS or set(old).isdisjoint(new):
        return [run]
    from rapidfuzz.distance import Indel

    return _runs(old, new, Indel.editops(old, new))


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """How many items both begin with."""
    from rapidfuzz.distance import Prefix

    return Prefix.similarity(one, other)


def _shared_ends(old: str, new: str) -> tuple[str, str]:
    """So that one change in a line of any length costs little. No word is cut in two."""
    start = shared_start(old, new)
    start = old.rfind(" ", max(start - _LONGEST_WORD, 0), start) + 1 or _word_start(old, start)
    end = len(old) - shared_start(old[start:][::-1], new[start:][::-1])
    end = old.find(" ", end, end + _LONGEST_WORD) + 1 or _word_end(old, end)
    return old[:start], old[end:]


def _word_start(text: str, at: int) -> int:
    """Of a word some way before, in a text without spaces."""
    if at <= _LONGEST_WORD:
        return 0
    return at - sum(map(len, _WORD.findall(text, at - _LONGEST_WORD, at)[-2:]))


def _word_end(text: str, at: int) -> int:
    if len(text) - at <= _LONGEST_WORD:
        return len(text)
    return at + sum(map(len, _WORD.findall(text, at, at + _LONGEST_WORD)[:2]))


def _align(old: list[str], new: list[str]) -> list[_Run]:
    """By the fewest edits. `difflib` takes the longest match first, which in a text that repeats
    itself may be the wrong repeat."""
    if len(old) * len(new) <= 1:
        return [_Run(old, new)]
    from rapidfuzz.distance import Levenshtein

    if (edits := max(len(old), len(new))) > _MOST_EDITS:
        edits = Levenshtein.distance(old, new, score_cutoff=_MOST_EDITS, score_hint=64)
    if edits > _MOST_EDITS:
        return [_Run(old, new, unaligned=True)]
    return _runs(old, new, Levenshtein.editops(old, new, score_hint=edits))


def _runs(old: Sequence[str], new: Sequence[str], edits: "Editops") -> list[_Run]:
    """Replacements and the insertions beside them are one change."""
    runs, old_at, new_at = [], 0, 0
    for same in edits.as_matching_blocks():
        if (same.a, same.b) != (old_at, new_at):
            runs.append(_Run(old[old_at : same.a], new[new_at : same.b]))
        old_at, new_at = same.a + same.size, same.b + same.size
        if same.size:
            runs.append(_Run(old[same.a : old_at], new[same.b : new_at]))
    return runs


def _joined(pieces: Sequence[tuple[str, str]]) -> list[Stretch]:
    groups = groupby((piece for piece in pieces if any(piece)), lambda piece: ne(*piece))
    return [Stretch(*map("".join, zip(*group, strict=True))) for _, group in groups]


def _without_chance_matches(stretches: list[Stretch]) -> list[Stretch]:
    """A comma or a 的 that two rewritten passages share would only chop them up."""
    chance = {
        at
        for at, (old, new) in enumerate(stretches[1:-1], 1)
        if old == new and len(new) <= _CHANCE_MATCH and "\n" not in new
        if min(map(len, (*stretches[at - 1], *stretches[at + 1]))) > 2 * _CHANCE_MATCH
    }
    if not chance:
        return stretches
    groups = groupby(enumerate(stretches), lambda one: one[1].changed or one[0] in chance)
    return [
        Stretch(*map("".join, zip(*(stretch for _, stretch in group), strict=True)))
        for _, group in groups
    ]


def field_diff(before: Json, after: Json, path: str = "$") -> Iterator[FieldChange]:
    """As in checks, `true` is not `1`, `1` is `1.0`, and the order of keys means nothing."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            if isinstance(text := before.get(key), str) and text == after.get(key):
                continue
            inner = field_path(path, key)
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


def field_path(path: str, key: str) -> str:
    return f"{path}.{key}" if _PLAIN_KEY.fullmatch(key) else f"{path}[{to_json(key)}]"


def _list_diff(before: list[Json], after: list[Json], path: str) -> Iterator[FieldChange]:
    """Items are aligned first, so that one insertion is one change."""
    if before == after and repr(before) == repr(after):
        return
    old, new = [*map(_canonical, before)], [*map(_canonical, after)]
    old_at = new_at = 0
    for olds, news, _ in _align(old, new):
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
