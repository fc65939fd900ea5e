"""The main rule: a change passes only if it would pass however the unknown results fell.

The other rules read known results alone. They are applied again here with each unknown result at
its best and at its worst. What blocks only at the worst is reported as the missing knowledge.
"""

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from hardgate.decision import unknowns
from hardgate.decision.changes import with_changes
from hardgate.decision.findings import Evidence, Finding, Rules, size_of
from hardgate.decision.unknown_words import unknown_baseline, unknown_candidate
from hardgate.model.result import CaseReport


def on_both_bounds(rules: Rules, evidence: Evidence, labelled: Collection[str]) -> list[Finding]:
    """A `labelled` case has a new `known_miss`, which is free only if the baseline fails it."""
    stated = rules(evidence)
    doubted = [case for case in evidence.cases if unknowns.is_open(case)]
    own_worst = list(map(unknowns.candidate_at_worst, evidence.cases))
    is_whole = all(worst is case for worst, case in zip(own_worst, evidence.cases, strict=True))
    if is_whole and not doubted:
        return stated

    def at(cases: Sequence[CaseReport]) -> list[Finding]:
        return rules(with_changes(evidence, cases))

    of_candidate = [] if is_whole else list(_beyond(at(own_worst), stated))
    if not doubted:
        return [*stated, *unknown_candidate(evidence, of_candidate, stated)]
    at_best = at(list(map(unknowns.baseline_failing, evidence.cases)))
    at_worst = at(unknowns.baselines_passing(own_worst, evidence.policy))
    unavoidable = {finding.about for finding in at_best}
    certain = [finding for finding in stated if finding.about in unavoidable]
    found = [*certain, *unknown_candidate(evidence, of_candidate, certain)]
    excused = any(case.id in labelled and case.result.status == "fail" for case in doubted)
    hanging = list(_beyond(at_worst, [*certain, *of_candidate]))
    if excused or hanging:
        found.append(unknown_baseline(evidence, doubted, hanging))
    return found


def hangs_on(rules: Rules, evidence: Evidence, ids: Collection[str]) -> bool:
    """Whether these baseline failures change what blocks, against their having been passes."""
    doubted = [replace(c, baseline_unknown="missing") if c.id in ids else c for c in evidence.cases]
    passing = unknowns.baselines_passing(doubted, evidence.policy)
    otherwise, stated = rules(with_changes(evidence, passing)), rules(evidence)
    return any(_beyond(otherwise, stated)) or any(_beyond(stated, otherwise))


def _beyond(findings: Sequence[Finding], reported: Sequence[Finding]) -> Iterator[Finding]:
    """Those that would still block once records had accepted all that was reported."""
    sizes: dict[tuple[str, ...], float] = {}
    for finding in reported:
        sizes[finding.about] = max(size_of(finding), sizes.get(finding.about, 0))
    return (finding for finding in findings if size_of(finding) > sizes.get(finding.about, -1))
