"""How the results of a ranking moved."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.rankings import KEPT_RESULTS, all_results
from hardgate.grading.subjects import Subjects, validate_subject
from hardgate.model.errors import InputError
from hardgate.model.result import Ranked, Result
from hardgate.model.values import clip
from hardgate.report.site.cases.words import say, sentences

_MOST_ROWS = 40


class Order(NamedTuple):
    """One side's results."""

    ranked: Ranked
    results: Sequence[str]
    is_whole: bool
    """Otherwise nothing is known of what follows them."""
    hits: frozenset[str]
    """Under keyword matching a result is relevant without being named in `relevant`."""


class RankRow(NamedTuple):
    id: str
    relevant: bool
    before: str
    after: str
    move: str


class RankTable(NamedTuple):
    name: str
    is_compared: bool
    rows: Sequence[RankRow]
    note: str


def rank_tables(result: Result, baseline: Result | None) -> list[RankTable]:
    if not result.ranked:
        return []
    earlier = _orders(baseline) if baseline else {}
    return [_table(earlier.get(name), order) for name, order in _orders(result).items()]


def _orders(result: Result) -> dict[str, Order]:
    """Each trial has its own. That of the trial whose output is shown is taken."""
    if result.output is None or result.crashed:
        return {}
    subjects = Subjects(result.output)
    # Older runs say where the results are only in the first ranking's check.
    checked = next((check.at for check in result.checks if check.predicate == "ranking"), "")
    orders: dict[str, Order] = {}
    guesses: dict[str, Order] = {}
    for ranked in result.ranked:
        if ranked.name in orders:
            continue
        at, kept = ranked.at or checked * (ranked.name == result.ranked[0].name), ranked.returned
        whole = _read_again(at, ranked.fields, subjects)
        if whole is not None and tuple(whole[: max(len(kept), KEPT_RESULTS)]) == kept:
            # Two trials may agree only as far as their results were stored.
            hits = _hits(ranked, kept if result.trial_count > 1 else whole)
            orders[ranked.name] = Order(ranked, whole, True, hits)
        elif kept:
            order = Order(ranked, kept, len(kept) < KEPT_RESULTS, _hits(ranked, kept))
            guesses.setdefault(ranked.name, order)
    return guesses | orders


def _hits(ranked: Ranked, results: Sequence[str]) -> frozenset[str]:
    return frozenset(results[rank - 1] for rank, _ in ranked.hits if rank <= len(results))


def _read_again(at: str, fields: Sequence[str], subjects: Subjects) -> list[str] | None:
    """Only the first results are stored apart from the output. Masking may have garbled `at`."""
    with suppress(InputError, UnjudgedError):
        validate_subject(at)
        return all_results(at, fields, subjects)
    return None


def _table(before: Order | None, after: Order) -> RankTable:
    """In the new order, then what left, then what is relevant and was never returned."""
    sides = [after, before] if before else [after]
    old, new = _first_ranks(before), _first_ranks(after)
    hits = {name for side in sides for name in side.hits}
    named = after.ranked.relevant
    is_by_name = hits <= set(named) or len(after.ranked.grades) > len(named)
    relevant = {*hits, *named}
    leading = {name for side in sides for name in side.ranked.returned}
    names = list(dict.fromkeys([*new, *old, *(named if is_by_name else ())]))
    wanted = [name for name in names if name in relevant or name in leading]
    shown = set(sorted(wanted, key=lambda name: name not in relevant)[:_MOST_ROWS])
    rows = [
        RankRow(
            clip(name, 200),
            name in relevant,
            _place(old.get(name), before),
            _place(new.get(name), after),
            _move(old.get(name), new.get(name), before, after) if before else "",
        )
        for name in names
        if name in shown
    ]
    notes = [say("site_case.more_results", n=len(names) - len(rows))] * (len(rows) < len(names))
    notes += [say("site_case.ranking_cut")] * (not all(side.is_whole for side in sides))
    return RankTable(after.ranked.name, before is not None, rows, sentences(*notes))


def _first_ranks(order: Order | None) -> dict[str, int]:
    ranks: dict[str, int] = {}
    for rank, name in enumerate(order.results if order else (), 1):
        ranks.setdefault(name, rank)
    return ranks


def _place(rank: int | None, order: Order | None) -> str:
    if rank or order is None or order.is_whole:
        return str(rank or "–")
    return say("site_case.not_in_first", n=len(order.results))


def _move(old: int | None, new: int | None, before: Order, after: Order) -> str:
    if old and new:
        return "" if old == new else f"↑ {old - new}" if new < old else f"↓ {new - old}"
    if old:
        if after.is_whole:
            return f"↓ {say('site_case.dropped_out')}"
        return "↓" * (old <= len(after.results))
    if new:
        if before.is_whole:
            return f"↑ {say('site_case.entered')}"
        return "↑" * (new <= len(before.results))
    return say("site_case.not_returned") * (before.is_whole and after.is_whole)
