"""The fourth stage: builds the report from the plan and the results, and decides. It is pure."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from hardgate.baseline.reuse import reads_times, vars_digest
from hardgate.decision.conclusion import Conclusion, conclude
from hardgate.decision.failure_messages import why
from hardgate.decision.hidden_failures import failures_of
from hardgate.decision.suite_rules import coverage
from hardgate.engine.jobs import BaselinePlan, Plan, Removal, Results, Role, SuitePlan
from hardgate.engine.masked_classes import labelled, with_classes, with_masked_metrics
from hardgate.messages import Keyword, Message, Name, some
from hardgate.model.changes import MOST_HIDDEN_CASES, Edit, newly_labelled
from hardgate.model.keys import labels
from hardgate.model.report import (
    Arm,
    Dimension,
    Metric,
    OnDemand,
    Reason,
    Spending,
    SuiteBaseline,
    SuiteReport,
)
from hardgate.model.result import CaseReport, Confirmation, Result
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, as_text, digest
from hardgate.redaction.redact import Redaction, redact

_UNMEASURED = Result(status="skipped")


def decide(plan: Plan, results: Results, *, seconds: float, folder: str) -> Conclusion:
    """`folder` is the run's, from which an interrupted one can be finished."""
    removals = tuple(_removal(removal, results) for removal in plan.removals)
    draft = replace(plan.draft, edits=(*removals, *plan.draft.edits), duration=round(seconds, 3))
    if results.interrupted:
        message = Message("engine.interrupted", command=Keyword(draft.command), folder=Name(folder))
        reason = Reason(code="needs_trials", suite=None, message=message, next=message.remedy)
        draft = replace(draft, partial=True, reasons=(reason,))
    if results.failed_in_crowd:
        draft = replace(draft, notes=(*draft.notes, Message("engine.failed_in_crowd")))
    draft = redact(draft, Redaction(plan.masker))
    suites = [_SuiteBuilder(suite, results, plan) for suite in plan.suites]
    draft = replace(
        draft,
        edits=(*draft.edits, *(edit for suite in suites for edit in suite.edits())),
        suites=tuple(suite.report(plan.draft.label) for suite in suites),
    )
    return conclude(draft, [case for suite in suites for case in suite.cases()], here=plan.here)


def _removal(removal: Removal, results: Results) -> Edit:
    """With how the removed suite fares on the candidate's code."""
    edit, job = removal
    tried = results.briefs.get(("removed", edit.suite), {})
    if job is None or len(tried) < len(job.cases):
        return edit
    failed = sorted(case_id for case_id, result in tried.items() if result.status == "fail")
    if not failed:
        return replace(edit, hides_failure=False)
    hidden = Message(
        "engine.would_fail", cases=some(map(Name, failed), 3), why=why(tried[failed[0]])
    )
    cases = [CaseReport(suite=edit.suite, id=id_, result=tried[id_]) for id_ in failed]
    failures = failures_of(cases, noisy=job.pairing.cases.policy.noisy)
    return replace(
        edit,
        hides_failure=True,
        hidden=hidden,
        hidden_count=len(failed),
        hidden_cases=tuple(failed[:MOST_HIDDEN_CASES]),
        hidden_failures=failures,
    )


class _SuiteBuilder:
    """Each result was redacted as it came. All else is redacted here."""

    def __init__(self, suite: SuitePlan, results: Results, plan: Plan) -> None:
        self._plan, self._results, self._suite = suite, results, suite.suite
        self._baseline = suite.baseline or BaselinePlan()
        self._problem = self._baseline.problem or results.problems.get(self._suite.name)
        self._redaction = Redaction(plan.masker, keep=self._suite.spec.store)

    def edits(self) -> tuple[Edit, ...]:
        edits = redact(self._baseline.comparison.edits, self._redaction)
        return with_masked_metrics(edits, (self._baseline.suite, self._suite), self._redaction)

    def report(self, label: str | None) -> SuiteReport:
        suite, spec = self._suite, self._suite.spec
        kind, settings, _ = suite.target
        report = SuiteReport(
            name=suite.name,
            file=suite.file,
            version=suite.version,
            description=spec.description.strip(),
            limitations=labels(spec.limitations),
            kind=kind.name,
            target=digest(self._redaction.judged(dict(settings)))[:12],
            arm=Arm.of(suite.family, suite.arm),
            label=label or kind.label(settings, lambda value: _text_of(value, suite)),
            conditions=suite.conditions,
            judge=suite.judge,
            store=spec.store,
            policy=suite.policy,
            coverage=coverage(suite.cases),
            on_demand={c.id: OnDemand() for c in suite.cases if c.on_demand and not c.skip},
            selected=len(self._plan.cases),
            metrics=dict.fromkeys((*suite.metrics, *kind.metrics), Metric(value=None)),
            dimensions={name: Dimension(weight=weight) for name, weight in spec.dimensions.items()},
            spent=self._results.spent.get(suite.name, None if kind.is_recorded else Spending()),
            baseline=self._baseline_side() if self._plan.baseline else None,
        )
        report = with_classes(redact(report, self._redaction), suite, self._redaction)
        if report.baseline is None:
            return report
        earlier, tried = tuple(self._earlier_cases()), tuple(self._tried_cases())
        return replace(report, baseline=replace(report.baseline, cases=earlier, tried=tried))

    def cases(self) -> Iterator[CaseReport]:
        """The selected cases that have a result."""
        suite, (_, added, edited, _) = self._suite, self._baseline.comparison
        positions = {case.id: position for position, case in enumerate(suite.cases)}
        all_new = self._plan.baseline and not (self._baseline.suite or self._problem)
        ending = vars_digest(suite, self._redaction.masker)
        now, before = self._briefs("candidate"), self._briefs("baseline")
        confirmations, old = self._confirmations("candidate"), self._baseline.suite
        former = {c.id: c for c in (old.cases if old else ()) if c.former_id or c.former_suite}
        carried = self._results.carried.get(suite.name, {})
        shared = self._results.shared.get(suite.name, ())
        for case in (case for case in self._plan.cases if case.id in now):
            is_new = all_new or case.id in added
            yield self._case(
                case,
                now[case.id],
                before.get(case.id),
                edit="added" if is_new else "edited" if case.id in edited else None,
                former_id=former[case.id].former_id if case.id in former else None,
                former_suite=former[case.id].former_suite if case.id in former else None,
                baseline_unknown="crashed" if self._may_lack(case, before.get(case.id)) else None,
                confirmation=confirmations.get(case.id),
                edit_confirmation=self._confirmations("earlier_baseline").get(case.id),
                carried_over=case.id in carried,
                carried_from=carried.get(case.id),
                ran_once=case.id in shared and case.id not in carried and now[case.id].called,
                position=positions[case.id],
                digest=case.digest + ending,
                call_digest=case.call_digest + ending,
                definition=case.definition,
            )

    def _briefs(self, role: Role) -> Mapping[str, Result]:
        if role == "baseline" and self._problem:
            return {}
        return self._results.briefs.get((role, self._suite.name), {})

    def _confirmations(self, role: Role) -> Mapping[str, Confirmation]:
        return self._results.confirmations.get((role, self._suite.name), {})

    def _baseline_side(self) -> SuiteBaseline:
        old, stored = self._baseline.suite, self._baseline.stored
        stored = stored or (self._baseline.impact and self._baseline.impact.stored)
        name = self._suite.name
        reused = self._results.reused.get(name, 0) + len(self._results.carried.get(name, ()))
        untried = self._baseline.mixed.problem or self._results.untried.get(self._suite.name)
        has_broken = self._problem or untried or self._baseline_crashed()
        return SuiteBaseline(
            state="unavailable"
            if self._problem
            else "reused"
            if reused
            else "ran"
            if old
            else "new",
            former_name=old.former_name if old else None,
            problem=self._problem,
            unlisted=self._baseline.unlisted,
            lacks=self._results.lacks.paths if has_broken else (),
            reused_run=stored.run.report.id if stored and reused else None,
            reused_cases=reused,
            version=old.version if old else None,
            conditions=old.conditions if old else {},
            judge=old and old.judge,
            policy=old.policy if old else None,
            untried=untried,
            helpers=self._baseline.helpers,
        )

    def _may_lack(self, case: Case, before: Result | None) -> bool:
        """Two crashes that say nothing look alike, though one may be for a missing file."""
        if before is None or before.status != "fail" or before.intermittent:
            return False
        if not (before.crash_cause == "unsaid" and self._results.lacks.is_needed):
            return False
        return not case.known_miss or case.id in newly_labelled(self._baseline.comparison.edits)

    def _baseline_crashed(self) -> bool:
        results = (*self._briefs("baseline").values(), *self._briefs("earlier_suite").values())
        return bool(self._baseline.unlisted) or any(r.may_lack_files for r in results)

    def _earlier_cases(self) -> Iterator[CaseReport]:
        for case in self._baseline.earlier_cases:
            role = self._role_of_earlier(case)
            result = self._briefs(role).get(case.id, _UNMEASURED)
            now = self._briefs("candidate").get(case.id)
            tree = self._baseline.mixed.old_suite
            if role == "earlier_suite" and tree and case.own_id in tree.redefined:
                result = _UNMEASURED
            if now and case.definition and result is _UNMEASURED:
                result = self._same_failure(case, now) or result
            # Only its script might have changed, and most often that changed nothing.
            if now and self._is_unedited(case):
                # That it cannot run matters only where a file that it names has changed.
                is_idle = result.status == "error" and not self._baseline.helpers
                if is_idle or _fares_alike(result, now):
                    continue
            yield self._as_it_was(case, result, role)

    def _same_failure(self, case: Case, now: Result) -> Result | None:
        """Only the other tool can apply its old assertions, but an output that they failed on the
        baseline would fail them again."""
        before, new = self._briefs("earlier_baseline").get(case.id), self._inputs.get(case.id)
        if not (before and case.definition and case.definition.inputs == new):
            return None
        is_same = now.output_digest and before.output_digest == now.output_digest
        return before if is_same and before.status == "fail" else None

    @cached_property
    def _inputs(self) -> dict[str, str]:
        return {case.id: case.definition.inputs for case in self._suite.cases if case.definition}

    def _role_of_earlier(self, case: Case) -> Role:
        """A removed test cannot be run by itself, but its file can."""
        is_own = case.id in self._briefs("earlier") or not self._suite.finds_cases
        return "earlier" if is_own else "earlier_suite"

    def _tried_cases(self) -> Iterator[CaseReport]:
        old = self._baseline.suite
        # Times differ in every run, and outputs matter only to some suites.
        reads_all = bool(old and (reads_times(old) or old.policy.explain == "differences"))
        for case in self._baseline.tried_cases:
            result = self._briefs("earlier_suite").get(case.id, _UNMEASURED)
            now = self._briefs("candidate").get(case.id)
            if reads_all or not (now and self._is_unedited(case) and _fares_alike(result, now)):
                yield self._as_it_was(case, result, "earlier_suite")

    def _is_unedited(self, case: Case) -> bool:
        return case.id not in self._baseline.comparison.edited

    def _as_it_was(self, case: Case, result: Result, role: Role) -> CaseReport:
        before = self._briefs("earlier_baseline").get(case.id)
        if before is None and self._is_unedited(case):
            before = self._briefs("baseline").get(case.id)
        if case.skip:
            result = before = _UNMEASURED
        confirmation = self._confirmations(role).get(case.id)
        return self._case(case, result, before, confirmation=confirmation, former_id=case.former_id)

    def _case(self, case: Case, result: Result, before: Result | None, **more: Any) -> CaseReport:
        described = CaseReport(
            suite=self._suite.name,
            id=case.id,
            result=_UNMEASURED,
            known_miss=case.known_miss,
            category=case.category,
            scenario=case.scenario,
            layer=case.layer,
            skill=case.skill.skill.name if case.skill else None,
            query=as_text(case.fields["prompt"]) if case.skill_layer == "trigger" else None,
            statements=len(case.skill.statements) if case.skill else 0,
            tags=case.tags,
            note=case.note,
            gate=case.gate,
            file=case.place.file,
            line=case.place.line,
            **more,
        )
        if label := case.label:
            result = labelled(result, label, self._redaction)
            before = before and labelled(before, label, self._redaction)
        return replace(redact(described, self._redaction), result=result, baseline=before)


def _fares_alike(one: Result, other: Result) -> bool:
    fields = ("status", "score", "gates", "ranked", "classified", "values")
    return all(getattr(one, name) == getattr(other, name) for name in fields)


def _text_of(setting: Json, suite: Suite) -> str:
    """A setting's text, or that of the var which it plainly names."""
    text = as_text(setting)
    return as_text(suite.vars.get(text.strip("{} "), "")) if "{{" in text else text
