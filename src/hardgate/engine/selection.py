"""Which cases a run takes: filters, and the split into shards."""

import heapq
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import Diagnostics, suggestion
from hardgate.model.report import Selection
from hardgate.model.suite import Case, Suite
from hardgate.model.values import digest

CaseKey = tuple[str, str]
"""A suite's name and a case's id."""


def is_filtered(selection: Selection) -> bool:
    return bool(selection.cases or selection.tags or selection.layers or selection.failed_in)


def select(suite: Suite, selection: Selection, *, named: bool) -> tuple[Case, ...]:
    """`named`: the suite's path was given, which asks for what runs only on demand."""
    if is_filtered(selection):
        return tuple(case for case in suite.cases if _matches(case, selection))
    if named:
        return suite.cases
    return () if suite.spec.on_demand else tuple(c for c in suite.cases if not c.on_demand)


def _matches(case: Case, selection: Selection) -> bool:
    layers = {case.layer, *(check.layer for check in case.checks)} if selection.layers else ()
    ids = {case.id, case.own_id}
    return (
        (
            not selection.cases
            or any(p == id_ or fnmatchcase(id_, p) for p in selection.cases for id_ in ids)
        )
        and (not selection.tags or any(tag in case.tags for tag in selection.tags))
        and (not selection.layers or any(layer in layers for layer in selection.layers))
    )


def refuse_idle_filters(selection: Selection, suites: Sequence[Suite]) -> None:
    """Beside a filter that matches, a misspelt one would leave its cases out unseen."""
    filters = [
        *(("--case", value, Selection(cases=(value,))) for value in selection.cases),
        *(("--tag", value, Selection(tags=(value,))) for value in selection.tags),
        *(("--layer", value, Selection(layers=(value,))) for value in selection.layers),
    ]
    diagnostics = Diagnostics()
    for flag, value, alone in filters if suites else ():
        if not any(select(suite, alone, named=False) for suite in suites):
            ids = [case.id for suite in suites for case in suite.cases[:5000] if alone.cases]
            message = Message("engine.idle_filter", flag=Keyword(flag), value=Name(value))
            diagnostics.add("nothing_selected", message, suggestion(value, ids, message.remedy))
    diagnostics.raise_any()


def deal(
    keys: Collection[CaseKey], shards: int, seconds: Mapping[CaseKey, float]
) -> tuple[dict[CaseKey, int], str]:
    """Each case's shard, from 1, and a digest of the whole split. The slowest case left goes to
    the shard with the least to do; a case never timed counts as a typical one."""
    known = [seconds[key] for key in keys if key in seconds]
    typical = sorted(known)[len(known) // 2] if known else 1.0
    cost = {key: max(seconds.get(key, typical), 1e-4) for key in keys}
    loads = [(0.0, number) for number in range(1, shards + 1)]
    dealt = {}
    for key in sorted(keys, key=lambda key: (-cost[key], key)):
        load, dealt[key] = loads[0]
        heapq.heapreplace(loads, (load + cost[key], dealt[key]))
    return dealt, digest(sorted(dealt.items()))[:12]
