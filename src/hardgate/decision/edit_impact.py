"""Says what each edit of a suite hides, from how the baseline's cases fare on today's code."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from hardgate.decision.classes import as_part
from hardgate.decision.edit_effects import dropped_trials, effects, excuse_digest
from hardgate.decision.edit_items import merged
from hardgate.decision.findings import Evidence, Finding, Rules
from hardgate.decision.hidden_failures import (
    POLICY_KEYS,
    Impact,
    hiding_cases,
    hiding_findings,
    is_hidden,
    is_measured,
    unmeasured,
    without_chance,
)
from hardgate.decision.metrics import parse_name
from hardgate.decision.threshold_rules import threshold_findings
from hardgate.decision.tried_suite import TriedSuite
from hardgate.model.changes import EFFECT, MOVE, OF_THE_RUN, Edit
from hardgate.model.result import CaseReport
from hardgate.model.suite import PRIVACY_GATE

_ON_BOTH_SIDES = ("review", "plugin")
"""The baseline's version of these is never run, so no result says what they hide."""


def rule_on_edits(evidence: Evidence, edits: Sequence[Edit], rules: Rules) -> list[Edit]:
    base = evidence.suite.baseline
    if base is None or base.policy is None:
        return list(edits)
    edits = [edit for edit in edits if edit.kind != EFFECT]
    more = [] if any(edit.kind == "trials" for edit in edits) else list(dropped_trials(evidence))
    if edits or base.cases:
        impact = _impact(evidence, rules)
        edits = _as_items(
            [_rule_on_text(_rule_on_label(edit, impact), impact) for edit in edits], evidence
        )
        tried = TriedSuite(impact, edits)
        edits = [_ruled(edit, impact, tried) for edit in edits]
        more += effects(edits, impact, rules)
    more = _as_items(more, evidence)
    return [replace(edit, ratchet=base.policy.ratchet) for edit in (*edits, *more)]


def _as_items(edits: list[Edit], evidence: Evidence) -> list[Edit]:
    """A shard has the results of only some of an edit's cases. `join` rules on each edit again."""
    recorded = {item.digest for record in evidence.report.records for item in record.items}
    return edits if evidence.report.selection.shard else merged(edits, recorded)


def _impact(evidence: Evidence, rules: Rules) -> Impact:
    base = evidence.suite.baseline
    assert base
    assert base.policy
    now = {case.id: case for case in evidence.cases}
    old = {case.id: without_chance(case, now.get(case.id)) for case in base.cases}
    kept = {id_: case for id_, case in now.items() if case.edit != "added"}
    cases = list((kept | old).values())
    as_before = evidence._replace(cases=cases, policy=base.policy, earlier=None)
    standing = set() if evidence.policy.advisory else {finding.about for finding in rules(evidence)}
    vanished = [f for f in rules(as_before) if f.about not in standing and f.about != ("missing",)]
    return Impact(evidence, as_before, old, now, vanished, standing)


def _ruled(edit: Edit, impact: Impact, tried: TriedSuite) -> Edit:
    if not (edit.weakening or edit.provisional) or edit.kind in _ON_BOTH_SIDES:
        return edit
    edit = replace(
        edit, hides_failure=False, hidden=None, hidden_count=0, hidden_cases=(), hidden_failures=()
    )
    if edit.kind in OF_THE_RUN:
        edit = tried.rule_on(edit)
    else:
        edit = _rule_on_move(edit, impact) if edit.kind == MOVE else _with_hidden(edit, impact)
    if not edit.provisional:
        return edit
    # What only lays a file out anew loses nothing, even where that cannot be shown by running.
    is_doubted = edit.hides_failure is None and edit.kind in OF_THE_RUN
    return replace(edit, weakening=bool(edit.hides_failure) or is_doubted)


def _rule_on_label(edit: Edit, impact: Impact) -> Edit:
    """A new `known_miss` is free where the case fails on the baseline too."""
    if edit.kind != "known_miss" or edit.label != "expected_change":
        return edit
    versions = (side.get(id_) for side in (impact.now, impact.old) for id_ in edit.cases)
    seen = [case.known_baseline for case in versions if case]
    if not seen and impact.evidence.report.selection.shard:
        return replace(edit, weakening=False)
    # As it is now, and as it was: a check added beside the label must not be what fails there.
    fails = bool(seen) and all(result and result.status == "fail" for result in seen)
    return replace(edit, weakening=not fails)


def _rule_on_text(edit: Edit, impact: Impact) -> Edit:
    if (at := edit.unless_text) is None:
        return edit
    results = [impact.now[id_].result for id_ in edit.cases if id_ in impact.now]
    # Most outputs are text, but a JSONPath may lead to anything.
    is_known = at == "output" or len(results) == len(edit.cases)
    is_known |= bool(impact.evidence.report.selection.shard)
    return replace(edit, weakening=not is_known or any(at in each.lists for each in results))


def _rule_on_move(edit: Edit, impact: Impact) -> Edit:
    """Among more cases a failure weighs less, so each origin is held to the thresholds alone."""
    origins = defaultdict[str | None, list[CaseReport]](list)
    for case in (case for case in impact.evidence.cases if case.edit != "added"):
        origins[case.former_suite].append(case)
    found = [
        finding
        for cases in (origins.values() if len(origins) > 1 else ())
        if any(case.change not in ("same", None) for case in cases)
        for finding in threshold_findings(_alone(cases, impact.evidence))
        if not finding.inherited and finding.about not in impact.standing
    ]
    return hiding_findings(edit, found) if found else edit


def _alone(cases: list[CaseReport], evidence: Evidence) -> Evidence:
    """Like a filter's cases, these need not have every class."""
    if evidence.suite.classes:
        evidence = evidence._replace(report=replace(evidence.report, partial=True))
    return evidence._replace(cases=as_part(cases, evidence.cases))


def _with_hidden(edit: Edit, impact: Impact) -> Edit:
    evidence, vanished = impact.evidence, impact.vanished
    if edit.kind == "thresholds":
        keys = ("thresholds", edit.metric) if edit.metric else ("case",)
        found = [f for f in vanished if f.about[: len(keys)] == keys]
    elif edit.kind in POLICY_KEYS:
        found = [f for f in vanished if f.about[0] in POLICY_KEYS[edit.kind]]
    elif edit.kind == "advisory":
        found = vanished
    else:
        return _by_its_cases(edit, impact)
    if found:
        return hiding_findings(edit, found)
    # A label can take its case out of a filter's reach.
    if any(id_ in impact.old and id_ not in impact.now for id_ in edit.cases):
        return _by_its_cases(edit, impact)
    is_whole = evidence.whole and not evidence.report.partial
    return edit if is_whole or edit.kind == "tags" else unmeasured(edit)


def _by_its_cases(edit: Edit, impact: Impact) -> Edit:
    old, now, vanished = impact.old, impact.now, impact.vanished
    ids = edit.cases or tuple(old)
    cases = [old[id_] for id_ in ids if id_ in old]
    if edit.kind == "never_print":
        leaks = [case for case in cases if case.result.gates.get(PRIVACY_GATE) is False]
        return hiding_cases(edit, leaks, impact) if leaks else edit
    is_excused = edit.kind == "known_miss"
    if hidden := [c for c in cases if is_hidden(c, None if is_excused else now.get(c.id))]:
        # Hardgate 0.1 recorded a check that only came to admit a failure case by case.
        effect = tuple(excuse_digest(now[case.id]) for case in hidden if case.id in now)
        alike = (effect,) if effect and edit.kind == "checks" else ()
        return hiding_cases(replace(edit, equivalents=(*edit.equivalents, *alike)), hidden, impact)
    own = set(ids)
    if found := [f for f in vanished if f.reason.case in own or _is_lifted(f, cases, impact)]:
        return hiding_findings(edit, found)
    doubted = [case for case in cases if not is_measured(case)]
    return edit if len(cases) == len(ids) and not doubted else unmeasured(edit, doubted)


def _is_lifted(finding: Finding, cases: Sequence[CaseReport], impact: Impact) -> bool:
    """Whether the edit of these cases can be what meets the threshold."""
    if finding.about[0] != "thresholds":
        return False
    metric = parse_name(finding.about[1])
    counts_passes = metric.judges_cases and not metric.about.ranking
    results = (case.result for case in cases)
    return any(
        not counts_passes or r.status == "fail" or r.trial_passes < r.trial_count for r in results
    )
