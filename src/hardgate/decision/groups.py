"""Splits a suite's cases by category, scenario or layer."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hardgate.model.report import UNCATEGORISED, Coverage
from hardgate.model.result import CaseReport, Result
from hardgate.model.suite import Case

_MEASURED = ("pass", "fail")


def split(cases: Sequence[CaseReport], by: str | None) -> dict[str, Sequence[CaseReport]]:
    """In a layer, a case's status is that of its checks in that layer."""
    if by is None:
        return {"": cases}
    groups: dict[str, list[CaseReport]] = {}
    for case in cases:
        if by == "layer" and case.result.layers:
            for layer in case.result.layers:
                result, before = _in_layer(case.result, layer), case.baseline
                part = replace(case, result=result, baseline=before and _in_layer(before, layer))
                groups.setdefault(layer, []).append(part)
            # A failure outside every layer must still meet a bound somewhere.
            in_no_layer = any(c.layer is None and c.predicate for c in case.result.unmet)
            if in_no_layer or (case.result.status != "pass" and all(case.result.layers.values())):
                groups.setdefault(UNCATEGORISED, []).append(case)
        else:
            groups.setdefault(getattr(case, by) or UNCATEGORISED, []).append(case)
    return dict(groups)


def _in_layer(result: Result, layer: str) -> Result:
    if result.status not in _MEASURED or layer not in result.layers:
        return result
    return replace(result, status="pass" if result.layers[layer] else "fail")


def pairs(cases: Iterable[CaseReport]) -> list[CaseReport]:
    """The cases that both sides have, and that were measured on both."""
    return [
        case
        for case in cases
        if case.edit != "added"
        and case.baseline
        and case.baseline.status in _MEASURED
        and case.result.status in _MEASURED
    ]


def _gates_of(case: Case) -> set[str]:
    return {gate for gate in (case.gate, *(check.gate for check in case.checks)) if gate}


def coverage(cases: Iterable[Case]) -> Coverage:
    """Neither skipped cases count, nor those that run only on demand."""
    counted = [case for case in cases if not case.skip and not case.on_demand]
    return Coverage(
        cases=len(counted),
        scenarios=dict(Counter(case.scenario for case in counted if case.scenario)),
        categories=dict(Counter(case.category for case in counted if case.category)),
        gates=dict(Counter(gate for case in counted for gate in sorted(_gates_of(case)))),
    )
