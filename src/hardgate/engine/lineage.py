"""Works out what each suite was on the baseline, across renames, splits and merges. It is pure."""

from collections.abc import Mapping, Sequence
from typing import get_args

from msgspec.structs import replace

from hardgate.baseline.suites import BaselineSuite
from hardgate.decision.ratchet.compare import is_no_looser
from hardgate.decision.ratchet.target_edits import is_edited
from hardgate.engine.loaded import Baseline
from hardgate.model.keys import labels
from hardgate.model.policy import Ratchet, Requires
from hardgate.model.suite import Case, Suite
from hardgate.model.values import digest
from hardgate.suite import renames


def with_lineage(baseline: Baseline, suites: Sequence[Suite]) -> Baseline:
    """Each baseline suite gets the cases and the names that its successor has."""
    lineage = _Lineage(baseline, {suite.name: suite for suite in suites})
    for source in [*baseline.paired, *lineage.removed]:
        lineage.move_cases_from(source)
    paired = dict(lineage.paired)
    for new in suites:
        if (earlier := paired.get(new.name)) and earlier.suite:
            paired[new.name] = earlier._replace(suite=renames.with_gates_of(new, earlier.suite))
    return baseline._replace(paired=paired, removed=tuple(lineage.removed.values()))


class _Lineage:
    def __init__(self, baseline: Baseline, suites: Mapping[str, Suite]) -> None:
        self._suites = suites
        self.paired = {n: _named_like(suites[n], each) for n, each in baseline.paired.items()}
        self.removed = {
            f"{each.name} (removed from {each.file})": each for each in baseline.removed
        }

    def move_cases_from(self, source: str) -> None:
        """To the suites where they now are. The most go first, as that may be a renaming."""
        earlier = self.paired.get(source) or self.removed[source]
        if earlier.suite is None or not self._lost(source):
            return
        # The arms of one file have the same cases, so none has moved between them.
        file = earlier.file if earlier.suite.arm else None
        others = [s for name, s in self._suites.items() if name != source and s.file != file]
        others.sort(key=lambda new: -len(self._found_in(new, earlier.suite, self._lost(source))))
        for new in others:
            if ids := self._found_in(new, earlier.suite, self._lost(source)):
                source = self._move(source, new, ids)

    def _lost(self, source: str) -> list[Case]:
        earlier = self.paired.get(source) or self.removed.get(source)
        cases = earlier.suite.cases if earlier and earlier.suite else ()
        kept = {case.id for case in self._suites[source].cases} if source in self.paired else ()
        return [case for case in cases if case.id not in kept]

    def _found_in(self, new: Suite, old: Suite | None, lost: Sequence[Case]) -> dict[str, str]:
        earlier = self.paired.get(new.name)
        if not (lost and old) or (earlier and not earlier.suite):
            return {}
        known = {case.id for case in earlier.suite.cases} if earlier and earlier.suite else ()
        found = [case for case in new.cases if case.id not in known]
        old = renames.with_fields_of(new, replace(old, cases=tuple(lost)))
        lost, (inputs, whole) = old.cases, renames.likenesses(old, new)
        same = whole if is_edited(old, new) else inputs
        ids = renames.matched(lost, found, lambda case: (case.id, same(case)))
        if renames.may_be_renamed(old, new):
            lost, found = ([case for case in side if case.id not in ids] for side in (lost, found))
            ids |= renames.matched(lost, found, whole)
        return ids

    def _move(self, source: str, new: Suite, ids: Mapping[str, str]) -> str:
        """Gives the suite that now holds the rest of the source's cases."""
        holder = self.paired if source in self.paired else self.removed
        earlier, into = holder[source], self.paired.get(new.name)
        assert earlier.suite
        old, is_gone = earlier.suite, holder is self.removed
        if into is None and is_edited(old, new) and 2 * len(ids) < len(new.cases):
            return source  # A suite of another system, which has a few of the same cases.
        if into is None and is_gone:
            del self.removed[source]
            self.paired[new.name] = _named_like(new, earlier)
            return new.name
        moved = tuple(
            replace(renames.under_id(case, ids[case.id]), former_suite=earlier.name)
            for case in old.cases
            if case.id in ids
        )
        rest = tuple(case for case in old.cases if case.id not in ids)
        if into is None:
            # What the whole must hold is asked of the suite that keeps its name.
            policy = replace(old.policy, requires=Requires())
            part = replace(old, name=new.name, former_name=None, cases=moved, policy=policy)
            self.paired[new.name] = earlier._replace(suite=renames.with_fields_of(new, part))
        elif into.suite and _can_merge(old, into.suite, new, is_gone=is_gone):
            merged = replace(into.suite, cases=(*into.suite.cases, *moved))
            self.paired[new.name] = into._replace(suite=merged)
        else:
            return source
        holder[source] = earlier._replace(suite=replace(old, cases=rest))
        if is_gone and not rest:
            del self.removed[source]
        return source


def _can_merge(old: Suite, into: Suite, new: Suite, *, is_gone: bool) -> bool:
    """The cases will count as the other suite's own, so it must run them just as theirs did."""
    same_calls = not is_edited(old, into) and digest(old.vars) == digest(into.vars)
    # The other suite's baseline rules this change, and its new version rules the next.
    levels = get_args(Ratchet)
    as_guarded = all(
        set(labels(old.spec.guarded)) <= set(labels(suite.spec.guarded))
        and levels.index(old.policy.ratchet) <= levels.index(suite.policy.ratchet)
        for suite in (into, new)
    )
    but_for = () if is_gone else ["requires"]
    return same_calls and as_guarded and is_no_looser(old, new, but_for=but_for)


def _named_like(new: Suite, earlier: BaselineSuite) -> BaselineSuite:
    if (old := earlier.suite) is None:
        return earlier
    if old.name != new.name:
        cases = tuple(replace(case, former_suite=earlier.name) for case in old.cases)
        old = replace(old, name=new.name, former_name=earlier.name, cases=cases)
    return earlier._replace(suite=renames.with_names_of(new, old, earlier.renamed_tests))
