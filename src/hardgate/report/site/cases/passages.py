"""A long text, or the diff of two, folded down to what a reader came for."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import groupby, zip_longest
from typing import Literal, NamedTuple

from markupsafe import Markup

from hardgate.model.values import clip
from hardgate.report.site.cases.diffs import Stretch
from hardgate.report.site.cases.painting import Painted, Span
from hardgate.report.site.cases.words import say

FOLDED_CHARACTERS = 12_000
"""What the folds of one text may hold. A fold beyond that does not open."""
_DIFF_CHARACTERS = 5000
_LEAST_FOLD_CHARACTERS, _LEAST_FOLD_LINES = 240, 6


class Reach(NamedTuple):
    """How much is shown from one place, by whichever limit comes first."""

    characters: int
    lines: int


class Ends(NamedTuple):
    head: Reach
    tail: Reach


ANSWER = Ends(Reach(1600, 30), Reach(500, 8))
PROMPT = Ends(Reach(600, 10), Reach(300, 4))
CODE = Ends(Reach(6000, 80), Reach(1500, 20))
LOG = Ends(Reach(300, 3), Reach(2000, 16))
"""A program says what went wrong last."""
_CHANGE = Ends(Reach(1200, 25), Reach(400, 8))
_CONTEXT = Reach(100, 3)


class Fold(NamedTuple):
    label: str
    text: Markup
    """Empty where it is not on the site."""


class Passage(NamedTuple):
    """It has a text or a fold."""

    text: Markup = Markup()
    fold: Fold | None = None


class Row(NamedTuple):
    """It has two sides or a fold."""

    before: Markup = Markup()
    after: Markup = Markup()
    same: bool = False
    fold: Fold | None = None


class _Piece(NamedTuple):
    kind: Literal["shown", "folded", "cut"]
    old_start: int
    old_end: int
    new_start: int
    new_end: int
    ends_row: bool = False


def excerpt(painted: Painted, ends: Ends, room: int = FOLDED_CHARACTERS) -> list[Passage]:
    """Its start, its end and its marks. `room` is for the folds between them."""
    text = painted.text
    if _is_short(text, 0, len(text)):
        return [Passage(painted.html())] if text else []
    passages: list[Passage] = []
    at = 0
    for start, end in _windows(text, 0, len(text), ends, painted.marks):
        if at < start:
            passages += _gap(painted, at, start, room)
            room = max(room - (start - at), 0)
        passages.append(Passage(painted.html(start, end)))
        at = end
    return passages


def _gap(painted: Painted, start: int, end: int, room: int) -> Iterator[Passage]:
    """Where not all of it fits, the part that leads up to what follows is kept."""
    kept = max(start, _back(painted.text, start, end, Reach(room, room))) if room else end
    if start < kept:
        yield Passage(fold=_fold(painted, start, kept, "left_out"))
    if kept < end:
        yield Passage(fold=_fold(painted, kept, end, "more"))


def folded_lines(label: str, lines: Sequence[str]) -> list[Fold]:
    """Under one fold. Where not all fit they share its room, so that none crowds out the others."""
    text = whole = "\n".join(lines)
    if len(whole) > FOLDED_CHARACTERS:
        share = max(FOLDED_CHARACTERS // len(lines) - 1, _LEAST_FOLD_CHARACTERS)
        text = clip("\n".join(clip(line, share) for line in lines), FOLDED_CHARACTERS)
    folds = [Fold(label, Painted(text).html())]
    if lost := len(whole) - len(text):
        size = say("site_case.characters", n=lost)
        folds.append(Fold(say("site_case.fold.left_out", size=size), Markup()))
    return folds


def diff_rows(
    old: Painted, new: Painted, stretches: Sequence[Stretch], room: int = _DIFF_CHARACTERS
) -> tuple[list[Row], bool]:
    """Also whether any difference is left out, once about `room` characters are shown."""
    if not (old.marks or new.marks or old.syntax or new.syntax) and _is_brief(old.text + new.text):
        return [_plain_row(stretches)], False
    whole, removed, added, old_at, new_at = [], [], [], 0, 0
    for before, after in stretches:
        piece = _Piece("shown", old_at, old_at + len(before), new_at, new_at + len(after))
        whole.append((piece, before != after))
        if before != after:
            removed += [Span(old_at, piece.old_end, "del")] if before else []
            added += [Span(new_at, piece.new_end, "ins")] if after else []
        old_at, new_at = piece.old_end, piece.new_end
    old, new = old._replace(changes=removed), new._replace(changes=added)
    pieces = [
        part
        for piece, changed in whole
        for part in (_changed if changed else _unchanged)(piece, old, new)
    ]
    pieces = list(_within(room, pieces, old, new))
    return list(_rows(pieces, old, new)), any(piece.kind == "cut" for piece in pieces)


def _is_brief(both: str) -> bool:
    return len(both) < _LEAST_FOLD_CHARACTERS and "\n" not in both


def _plain_row(stretches: Sequence[Stretch]) -> Row:
    """Most diffs are one short line, and thousands of them are drawn."""
    old = new = ""
    for before, after in stretches:
        if before == after:
            same = escape(after, quote=False)
            old, new = old + same, new + same
        else:
            old += before and f"<del>{escape(before, quote=False)}</del>"
            new += after and f"<ins>{escape(after, quote=False)}</ins>"
    return Row(Markup(old), Markup(new))


def _changed(piece: _Piece, old: Painted, new: Painted) -> Iterator[_Piece]:
    olds = _windows(old.text, piece.old_start, piece.old_end, _CHANGE, old.marks)
    news = _windows(new.text, piece.new_start, piece.new_end, _CHANGE, new.marks)
    for number, (one, other) in enumerate(zip_longest(olds, news)):
        if number:
            yield piece._replace(kind="cut")
        one, other = one or (piece.old_end,) * 2, other or (piece.new_end,) * 2
        yield _Piece("shown", *one, *other)


def _unchanged(piece: _Piece, old: Painted, new: Painted) -> Iterator[_Piece]:
    """Its whole lines get a row of their own, so that the two sides stay level."""
    text, first, last, shift = new.text, *piece[3:5], piece.old_start - piece.new_start
    is_first, is_last = piece.old_start == first == 0, _is_last(piece, old, new)
    ends = Ends(Reach(0, 0) if is_first else _CONTEXT, Reach(0, 0) if is_last else _CONTEXT)
    marks = [*new.marks, *(Span(mark.start - shift, mark.end - shift) for mark in old.marks)]
    starts_line = _starts_line(text, first) and _starts_line(old.text, piece.old_start)
    breaks = {first if starts_line else text.find("\n", first, last) + 1}
    breaks.add(text.rfind("\n", first, last) + 1)
    at = first
    for start, end in _windows(text, first, last, ends, marks):
        if at < start:
            yield _Piece("folded", at + shift, start + shift, at, start)
        for cut in sorted(cut for cut in breaks if cut and start <= cut <= end):
            yield _Piece("shown", start + shift, cut + shift, start, cut, ends_row=True)
            start = cut
        yield _Piece("shown", start + shift, end + shift, start, end)
        at = end


def _is_last(piece: _Piece, old: Painted, new: Painted) -> bool:
    return (piece.old_end, piece.new_end) == (len(old.text), len(new.text))


def _starts_line(text: str, at: int) -> bool:
    return at == 0 or text[at - 1] == "\n"


def _within(room: int, pieces: list[_Piece], old: Painted, new: Painted) -> Iterator[_Piece]:
    """Beyond the room, only the marks and the end are shown."""
    near = _CONTEXT.characters
    for piece in pieces:
        sides = ((old, piece.old_start, piece.old_end), (new, piece.new_start, piece.new_end))
        is_wanted = room > 0 or (
            all(len(side.text) - end < _CHANGE.tail.characters for side, _, end in sides)
            or any(
                mark.start - near < end and start < mark.end + near
                for side, start, end in sides
                for mark in side.marks
                if start < end
            )
        )
        yield piece if is_wanted else piece._replace(kind="cut")
        if piece.kind == "shown":
            room -= max(end - start for _, start, end in sides)


def _rows(pieces: Iterable[_Piece], old: Painted, new: Painted) -> Iterator[Row]:
    room = FOLDED_CHARACTERS
    for kind, group in groupby(pieces, key=lambda piece: piece.kind):
        run = list(group)
        if kind == "cut":
            yield Row(fold=Fold(say("site_case.differences_left_out"), Markup()))
        elif kind == "folded":
            start, end = run[0].new_start, run[-1].new_end
            fits = end - start <= room
            room -= fits * (end - start)
            yield Row(fold=_fold(new, start, end, "unchanged" if fits else "unchanged_left_out"))
        else:
            first = run[0]
            for piece in run:
                if piece.ends_row or piece is run[-1]:
                    before = old.html(first.old_start, piece.old_end)
                    after = new.html(first.new_start, piece.new_end)
                    if before or after:
                        yield Row(before, after, same=before == after)
                    first = piece._replace(old_start=piece.old_end, new_start=piece.new_end)


def _fold(painted: Painted, start: int, end: int, kind: str) -> Fold:
    text = painted.text
    is_lines = _starts_line(text, start) and (_starts_line(text, end) or end == len(text))
    lines = text.count("\n", start, end - 1) + 1
    size = (
        say("site_case.lines", n=lines)
        if is_lines and lines > 1
        else say("site_case.characters", n=end - start)
    )
    hidden = Markup() if kind.endswith("left_out") else painted.html(start, end)
    return Fold(say(f"site_case.fold.{kind}", size=size), hidden)


def _windows(
    text: str, first: int, last: int, ends: Ends, marks: Iterable[Span]
) -> list[tuple[int, int]]:
    """What is shown of a part of the text. The first starts, and the last ends, where it does."""
    if _is_short(text, first, last):
        return [(first, last)]
    wanted = [(first, _ahead(text, first, last, ends.head))]
    wanted += [
        (
            _back(text, first, max(mark.start, first), _CONTEXT),
            _ahead(text, min(mark.end, last), last, _CONTEXT),
        )
        for mark in marks
        if mark.start < last and first < mark.end
    ]
    wanted.append((_back(text, first, last, ends.tail), last))
    windows = [(first, first)]
    for start, end in sorted(wanted):
        if start <= windows[-1][1] or _is_short(text, windows[-1][1], start):
            start, reached = windows.pop()
            end = max(end, reached)
        windows.append((start, end))
    return windows


def _is_short(text: str, start: int, end: int) -> bool:
    return end - start < _LEAST_FOLD_CHARACTERS and text.count("\n", start, end) < _LEAST_FOLD_LINES


def _ahead(text: str, start: int, last: int, reach: Reach) -> int:
    """It stops at the end of a line, else of a word, where one is near its limit."""
    limit = min(start + reach.characters, last)
    *lines, rest = text[start:limit].split("\n", reach.lines)
    if len(lines) == reach.lines or (limit < last and len(rest) < reach.characters // 2):
        return limit - len(rest)
    return limit if limit == last else text.rfind(" ", max(limit - 20, start), limit) + 1 or limit


def _back(text: str, first: int, end: int, reach: Reach) -> int:
    """It stops at the start of a line, else of a word, where one is near its limit."""
    limit = max(end - reach.characters, first)
    rest, *lines = text[limit:end].rsplit("\n", reach.lines + 1)
    if len(lines) > reach.lines or (limit > first and len(rest) < reach.characters // 2):
        return limit + len(rest) + 1
    return limit if limit == first else text.find(" ", limit, min(limit + 20, end)) + 1 or limit
