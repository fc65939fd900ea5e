"""What an edit of `target` or of guarded files hides: how the baseline's whole suite fares on the
candidate's code."""

from collections.abc import Sequence
from functools import cached_property

from hardgate.decision.case_rules import case_findings
from hardgate.decision.changes import got_worse, lost_gates, with_changes, with_unknowns
from hardgate.decision.findings import Finding
from hardgate.decision.hidden_failures import (
    Impact,
    hiding_cases,
    hiding_findings,
    is_hidden,
    is_measured,
    unmeasured,
    without_chance,
)
from hardgate.decision.ratchet.guarded_files import may_lie_in
from hardgate.decision.threshold_rules import threshold_findings
from hardgate.decision.unknown_words import lacking
from hardgate.messages import Message
from hardgate.model.changes import GUARDED, Edit
from hardgate.model.report import SuiteBaseline
from hardgate.model.result import CaseReport


class TriedSuite:
    def __init__(self, impact: Impact, edits: Sequence[Edit]) -> None:
        self._impact, suite = impact, impact.evidence.suite
        self._base = suite.baseline or SuiteBaseline(state="new")
        self._files = [edit for edit in edits if edit.kind == GUARDED]
        # What fails with today's target and files too is hidden by the edit of its case, if at all.
        others = impact.now | impact.old
        tried = (without_chance(case, impact.now.get(case.id)) for case in self._base.tried)
        self._cases = with_unknowns(list(tried), suite.policy, ran=True)
        self._hidden = [case for case in self._cases if is_hidden(case, others.get(case.id))]
        # The edit that removes a test says itself that this could not be measured.
        gone = impact.old.keys() - impact.now.keys() if suite.is_recorded else ()
        self._doubted = [c for c in self._cases if not is_measured(c) and c.id not in gone]

    def rule_on(self, edit: Edit) -> Edit:
        hidden, doubted = self._hidden, self._doubted
        if edit.kind == GUARDED:
            hidden = [case for case in hidden if edit.digest in self._blamed[case.id]]
            if hidden and all(map(self._lacks_a_file, hidden)):
                return unmeasured(edit, hidden, lacking(self._impact.evidence.suite))
        elif edit.provisional:
            # A target may be edited to mend a case. It hides only what the new code broke.
            doubted = [
                *doubted,
                *(c for c in hidden if c.baseline_unknown or self._lacks_a_file(c)),
            ]
            hidden = [case for case in hidden if got_worse(case) or lost_gates(case)]
        if hidden:
            return hiding_cases(edit, hidden, self._impact)
        if self._base.untried:
            cause = Message("decision.edit.untried", cause=self._base.untried)
            return unmeasured(edit, (), cause, lacking(self._impact.evidence.suite))
        if not (edit.kind == GUARDED and self._hidden) and self._missed:
            return hiding_findings(edit, self._missed)
        if doubted and not (edit.kind == GUARDED and self._hidden):
            return unmeasured(edit, doubted, lacking(self._impact.evidence.suite))
        return edit

    def _lacks_a_file(self, case: CaseReport) -> bool:
        """Two fresh checkouts crash alike for want of a file that only the working tree has."""
        has_failed = case.baseline is not None and case.baseline.status == "fail"
        return bool(self._base.lacks and case.result.crash_cause and has_failed)

    @cached_property
    def _missed(self) -> list[Finding]:
        """A rank, a score, a time or an output can get worse with no case failing."""
        before = self._impact.as_before
        tried = {case.id: case for case in self._cases if case.result.status in ("pass", "fail")}
        if not tried:
            return []
        known = self._impact.standing | {finding.about for finding in self._impact.vanished}
        evidence = with_changes(before, [tried.get(case.id, case) for case in before.cases])
        return [
            finding
            for finding in (*threshold_findings(evidence), *case_findings(evidence, frozenset()))
            if finding.reason.code in ("threshold_breached", "unexplained_difference")
            if not finding.inherited and finding.about not in known
        ]

    @cached_property
    def _blamed(self) -> dict[str, set[str]]:
        """For each hidden case, the digests of the edits that may be behind it. All guarded files
        are tried together, so that rests on which file holds which test."""
        ids = [case.id for case in self._impact.as_before.cases]
        ids += self._impact.now
        edited = {edit.digest: set(edit.cases) for edit in self._files}
        shared = {
            edit.digest
            for edit in (self._files if self._hidden else ())
            if not any(may_lie_in(edit.file or "", id_) for id_ in ids)
        }

        def blamed(id_: str) -> set[str]:
            own = {key for key, cases in edited.items() if id_ in cases}
            near = shared | {
                edit.digest for edit in self._files if may_lie_in(edit.file or "", id_)
            }
            return own or near or {edit.digest for edit in self._files}

        return {case.id: blamed(case.id) for case in self._hidden}
