"""Pairs the suites and cases of two stored runs across the renames that runs have recorded."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TypeVar

from hardgate.model.errors import InputError
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.store.runs import Run, parse_case

K = TypeVar("K")
CaseKey = tuple[str, str]
"""A suite's name and a case's id."""
_FORMER = re.compile(rb'"former_(?:id|suite)": ?"')


def renamed_suites(report: Report) -> dict[str, str]:
    """The former name of each."""
    return {s.name: old for s in report.suites if s.baseline and (old := s.baseline.former_name)}


def renamed_cases(run: Run) -> dict[CaseKey, CaseKey]:
    """The former key of each that was renamed or moved, or whose suite was renamed."""
    suites, found = renamed_suites(run.report), {}
    for place, line in run.case_lines():
        # A long history is searched, and parsing every case would take most of the time.
        if not (suites or _FORMER.search(line)):
            continue
        case = parse_case(CaseReport, line, place)
        suite = case.former_suite or suites.get(case.suite, case.suite)
        if (former := (suite, case.former_id or case.id)) != (case.suite, case.id):
            found[case.suite, case.id] = former
    return found


def recorded_renames(runs: Iterable[Run]) -> Iterator[dict[CaseKey, CaseKey]]:
    """Renaming a case changes its suite's version. A damaged run tells of none."""
    for run in runs:
        edited = any(s.baseline and s.baseline.version != s.version for s in run.report.suites)
        if edited or renamed_suites(run.report):
            with suppress(InputError):
                yield renamed_cases(run)


def paired(
    before: Collection[K],
    after: Collection[K],
    own: Mapping[K, K],
    others: Iterable[Mapping[K, K]],
    *,
    is_baseline: bool,
) -> dict[K, K]:
    """For each of `after` that `before` has too, its name there.

    `own` are the renames of the later run. Where the earlier one was its baseline, they hold even
    if two names were swapped. `others` are read only if both sides have names left over."""
    pairs = {
        new: old
        for new, old in own.items()
        if new in after and old in before and (is_baseline or new not in before)
    }
    taken = set(pairs.values())
    pairs |= {key: key for key in after if key in before and key not in pairs and key not in taken}
    lost = set(before) - set(pairs.values())
    gained = [key for key in after if key not in pairs]
    if not (lost and gained):
        return pairs
    # Either run may be the older one, so a rename is followed both ways.
    linked = defaultdict(list)
    for renames in (own, *others):
        for new, old in renames.items():
            linked[new].append(old)
            linked[old].append(new)
    for key in gained:
        if found := [name for name in _reachable(key, linked) if name in lost]:
            pairs[key] = found[0]
            lost.remove(found[0])
    return pairs


def _reachable(start: K, linked: Mapping[K, list[K]]) -> list[K]:
    """The nearest first."""
    queue, seen = [start], {start}
    for key in queue:
        fresh = [other for other in dict.fromkeys(linked.get(key, ())) if other not in seen]
        seen.update(fresh)
        queue.extend(fresh)
    return queue
