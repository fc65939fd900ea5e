"""The decision: one pure function from results to the verdict and all of its reasons."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, get_args

from msgspec.structs import replace

from hardgate.decision.bounds import hangs_on, on_both_bounds
from hardgate.decision.case_rules import case_findings
from hardgate.decision.changes import marked, with_changes, with_unknowns
from hardgate.decision.edit_impact import rule_on_edits
from hardgate.decision.edit_items import reason_for
from hardgate.decision.findings import Evidence, Finding, Rules
from hardgate.decision.followed_edits import unconfirmed_falls
from hardgate.decision.provenance import provenance, without_provenance
from hardgate.decision.records import with_lapses, with_records
from hardgate.decision.suite_rules import baseline_problem, never_started, suite_findings
from hardgate.decision.summary import summarise
from hardgate.decision.threshold_rules import threshold_findings
from hardgate.decision.unknown_words import blind_spots
from hardgate.messages import Message
from hardgate.model.changes import Edit, Item, newly_labelled
from hardgate.model.report import Reason, ReasonCode, Report, SuiteReport
from hardgate.model.result import CaseReport, Change, Classification
from hardgate.model.values import digest

_ORDER = {code: rank for rank, code in enumerate(get_args(ReasonCode))}
_CLASSES: dict[Change | None, Classification] = {"regressed": "regression", "fixed": "fix"}


class Conclusion(NamedTuple):
    report: Report
    cases: list[CaseReport]
    """Suite by suite, each marked with its change."""


def conclude(draft: Report, cases: Iterable[CaseReport], *, here: str = "") -> Conclusion:
    """`draft` holds what is known without results: each suite's policy, coverage, baseline and
    metric names, the edits and the records. Its `reasons` are kept; its verdict is not read."""
    by_suite: dict[str, list[CaseReport]] = {suite.name: [] for suite in draft.suites}
    for case in cases:
        by_suite[case.suite].append(case)
    reasons = [*draft.reasons, *_baseline_reasons(draft)]
    edits = [edit for edit in draft.edits if edit.suite not in by_suite]
    advisories, notes = {}, list[Message]()
    for suite in draft.suites:
        own = [edit for edit in draft.edits if edit.suite == suite.name]
        evidence = _evidence(draft, suite, by_suite[suite.name], here)
        by_suite[suite.name] = list(evidence.cases)
        rules = _rules(newly_labelled(own))
        found = [finding.reason for finding in rules(evidence)]
        edits += rule_on_edits(evidence, own, rules)
        notes += provenance(evidence)
        notes += unconfirmed_falls(evidence)
        notes += blind_spots(evidence, named=any(r.code == "not_comparable" for r in found))
        if suite.policy.advisory:
            advisories[suite.name] = tuple(found)
        else:
            reasons += found
    # What a shard could not measure, another may have.
    is_shard = bool(draft.selection.shard)
    reasons += [reason_for(e) for e in edits if e.blocks and not (is_shard and e.may_be_harmless)]
    reasons = with_records(reasons, draft.records)
    reasons.sort(key=lambda reason: _ORDER[reason.code])
    blocking = tuple(reason for reason in reasons if not reason.record)
    accepted = tuple(reason for reason in reasons if reason.record)
    requests = {r.item.digest: r.request for r in accepted if r.item}
    own_request = draft.origin.request or draft.candidate.commit
    edits = [replace(edit, request=requests.get(edit.digest) or own_request) for edit in edits]
    classified, suites = [], []
    for suite in draft.suites:
        own_cases = _classified(by_suite[suite.name], suite.name, edits, accepted, own_request)
        classified += own_cases
        blocked = any(reason.suite in (None, suite.name) for reason in blocking)
        suite = replace(
            suite, verdict="block" if blocked else "pass", advisories=advisories.get(suite.name, ())
        )
        suites.append(summarise(suite, own_cases))
    report = replace(
        draft,
        verdict="block" if blocking else "pass",
        reasons=blocking,
        accepted=accepted,
        notes=(*without_provenance(draft.notes), *notes),
        edits=tuple(edits),
        suites=tuple(suites),
    )
    return Conclusion(with_lapses(report), classified)


def findings_on_suites(report: Report, cases: Sequence[CaseReport]) -> Iterator[Finding]:
    """What each suite's thresholds and other rules for the whole suite find in these results."""
    for suite in report.suites:
        own = [case for case in cases if case.suite == suite.name]
        found = _rules(frozenset())(_evidence(report, suite, own, ""))
        yield from (finding for finding in found if finding.reason.case is None)


def rests_on_failures(
    draft: Report, suite: SuiteReport, cases: Sequence[CaseReport], ids: Collection[str]
) -> bool:
    """Whether the verdict could differ had the baseline passed these cases."""
    evidence = _evidence(draft, suite, cases, "")
    return not evidence.whole or hangs_on(partial(_known_rules, frozenset()), evidence, ids)


def moves_too_far(draft: Report, suite: SuiteReport, cases: Sequence[CaseReport]) -> bool:
    """Whether a `max_drop` or a `max_rise` could be breached, once flips are confirmed."""
    evidence = _evidence(draft, suite, cases, "")
    if not evidence.whole:
        return any(case.change == "regressed" for case in evidence.cases)
    found = (finding.reason.threshold for finding in threshold_findings(evidence))
    return any(threshold and threshold.bound.startswith("max_") for threshold in found)


def _evidence(
    draft: Report, suite: SuiteReport, cases: Sequence[CaseReport], here: str
) -> Evidence:
    base = suite.baseline
    ran = base is not None and base.state in ("ran", "reused")
    if base and base.cases:
        old = map(marked, with_unknowns(base.cases, suite.policy, ran=False))
        suite = replace(suite, baseline=replace(base, cases=tuple(old)))
    comparable = ran and not baseline_problem(draft, suite, cases)
    earlier = base.policy if base else None
    evidence = Evidence(draft, suite, (), suite.policy, earlier, comparable, here)
    labelled = newly_labelled(edit for edit in draft.edits if edit.suite == suite.name)
    return with_changes(
        evidence, with_unknowns(cases, suite.policy, ran=comparable, labelled=labelled)
    )


def _known_rules(labelled: frozenset[str], evidence: Evidence) -> list[Finding]:
    found = [
        *case_findings(evidence, labelled),
        *threshold_findings(evidence),
        *suite_findings(evidence),
    ]
    # Beside a reason that no record can accept, it would add nothing.
    return [*found, *never_started(evidence)] if all(f.reason.item for f in found) else found


def _rules(labelled: frozenset[str]) -> Rules:
    """`labelled` cases got their `known_miss` in this change."""
    return partial(on_both_bounds, partial(_known_rules, labelled), labelled=labelled)


def _baseline_reasons(draft: Report) -> list[Reason]:
    baseline = draft.baseline
    if baseline is None or not baseline.problem:
        return []
    item = None
    if baseline.commit:
        # Nothing shows which records that commit has, so this one names it, and lapses with it.
        key = digest(["baseline", baseline.commit])[:16]
        what = Message("decision.item.no_baseline")
        item = Item(digest=key, label="expected_change", suite=None, what=what)
    said = Message("decision.baseline.absent", problem=baseline.problem)
    return [Reason(code="not_comparable", suite=None, message=said, next=said.remedy, item=item)]


def _classified(
    cases: list[CaseReport],
    suite: str,
    edits: Sequence[Edit],
    accepted: Sequence[Reason],
    request: str | None,
) -> list[CaseReport]:
    edited = {id_: e for e in edits if e.suite == suite and e.weakening for id_ in e.cases}
    explained: Mapping[str | None, Reason] = {
        r.case: r for r in accepted if r.suite == suite and r.code == "unexplained_difference"
    }

    def classify(case: CaseReport) -> CaseReport:
        if reason := explained.get(case.id):
            return replace(
                case, classification="expected_change", request=reason.request or request
            )
        if (edit := edited.get(case.id)) and case.change != "regressed":
            return replace(case, classification=edit.label, request=edit.request)
        if case.change in (None, "same") and not case.edit:
            return case
        free_edit: Classification | None = "fixture_update" if case.edit else None
        return replace(case, classification=_CLASSES.get(case.change, free_edit), request=request)

    return list(map(classify, cases))
