"""The reasons that concern a suite as a whole: coverage, completeness and comparability."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from hardgate.decision.failure_messages import why
from hardgate.decision.figures import exact, show
from hardgate.decision.findings import ASK_TO_RECORD, KEEP_OUT_OF_REACH, Evidence, Finding
from hardgate.decision.unknown_words import lacking
from hardgate.grading.comparing import same
from hardgate.messages import Message, Name, sentences
from hardgate.model.policy import Requires
from hardgate.model.report import Coverage, Report, SuiteReport
from hardgate.model.result import JUDGED, CaseReport
from hardgate.model.suite import Case
from hardgate.model.values import Json, as_text

_OTHER_NAMES = {"judge": "grader", "platform": "environment"}


def suite_findings(evidence: Evidence) -> Iterator[Finding]:
    requires = evidence.policy.requires
    for gap in coverage_gaps(requires, evidence.suite.coverage):
        about = ("requires", gap.id, *map(str, gap.arguments.values()))
        remedy = Message("decision.suite.add_cases")
        yield evidence.finding("needs_scenarios", about, gap, remedy, line=requires.line)
    yield from _completeness(evidence)
    yield from _comparability(evidence)


def never_started(evidence: Evidence) -> Iterator[Finding]:
    """Known misses and thresholds excuse wrong answers, and not a program that is not there."""
    judged = [case.result for case in evidence.cases if case.result.status in JUDGED]
    if judged and not (evidence.report.selection.shard or any(r.started for r in judged)):
        message = Message("decision.suite.never_started", failure=why(judged[0]))
        yield evidence.finding("needs_review", ("nothing",), message)


def coverage(cases: Sequence[Case]) -> Coverage:
    """Neither skipped cases count, nor those that run only on demand."""
    counted = [case for case in cases if not case.skip and not case.on_demand]
    checks = (check for case in cases if not case.on_demand for check in case.checks)
    return Coverage(
        cases=len(counted),
        scenarios=dict(Counter(case.scenario for case in counted if case.scenario)),
        categories=dict(Counter(case.category for case in counted if case.category)),
        gates=dict(Counter(gate for case in counted for gate in sorted(_gates_of(case)))),
        layers=tuple(sorted({c.layer for c in checks if c.layer})),
    )


def _gates_of(case: Case) -> set[str]:
    return {gate for gate in (case.gate, *(check.gate for check in case.checks)) if gate}


def coverage_gaps(requires: Requires, has: Coverage) -> list[Message]:
    gaps = []
    if has.cases < requires.min_cases:
        gaps.append(
            Message("decision.suite.too_few_cases", needs=requires.min_cases, has=has.cases)
        )
    for name in (name for name in requires.scenarios if name not in has.scenarios):
        gaps.append(Message("decision.suite.no_scenario", scenario=Name(name)))
    for name in (name for name in requires.gates if name not in has.gates):
        gaps.append(Message("decision.suite.no_gate", gate=Name(name)))
    for name, needs in requires.categories.items():
        if (found := has.categories.get(name, 0)) < needs:
            gaps.append(
                Message(
                    "decision.suite.small_category", category=Name(name), needs=needs, has=found
                )
            )
    return gaps


def baseline_problem(
    report: Report, suite: SuiteReport, cases: Sequence[CaseReport]
) -> Message | None:
    """Why the baseline's results cannot be compared with, if they cannot."""
    if suite.baseline is None or suite.baseline.state == "unavailable":
        return suite.baseline.problem if suite.baseline else None
    ran = [(c.baseline, c.result) for c in cases if c.baseline and c.baseline.status != "skipped"]
    if report.selection.cases or report.selection.shard or not ran:
        return None
    # Crashing alike shows only that both sides lack the same thing, such as a key.
    if all(result.crashed or result.status == "error" for sides in ran for result in sides):
        return Message("decision.baseline.broken", failure=why(ran[0][0]))
    return None


def differing(
    before: Mapping[str, Json], after: Mapping[str, Json], vary: Sequence[str]
) -> list[str]:
    return [
        name
        for name in {**before, **after}
        if name not in vary
        and _OTHER_NAMES.get(name) not in vary
        and not same(before.get(name), after.get(name))
    ]


def _completeness(evidence: Evidence) -> Iterator[Finding]:
    statuses = [case.result.status for case in evidence.cases]
    missing = evidence.suite.selected - len(statuses)
    if missing > 0:
        message = Message(
            "decision.suite.results_missing", missing=missing, n=evidence.suite.selected
        )
        yield evidence.finding("needs_trials", ("missing",), message)
    if evidence.report.selection.shard or missing > 0:
        return
    judged, invalid = sum(status in JUDGED for status in statuses), statuses.count("invalid")
    limit = evidence.policy.max_invalid
    if invalid and Fraction(invalid, judged + invalid) > exact(limit):
        total, allowed = judged + invalid, show(limit, "rate")
        message = Message(
            "decision.suite.too_many_invalid", invalid=invalid, total=total, limit=allowed
        )
        yield evidence.finding("needs_review", ("max_invalid",), message, KEEP_OUT_OF_REACH)
    # A suite that the filters leave empty is here only for its edits or requirements.
    if statuses and not judged:
        message = Message("decision.suite.nothing_judged")
        yield evidence.finding("needs_review", ("nothing",), message)


def _comparability(evidence: Evidence) -> Iterator[Finding]:
    suite, base = evidence.suite, evidence.suite.baseline
    if (
        base is None
        or base.state == "new"
        or (evidence.report.baseline and evidence.report.baseline.problem)
    ):
        return
    if problem := baseline_problem(evidence.report, suite, evidence.cases) or base.unlisted:
        item = evidence.item(Message("decision.item.not_comparable"), "baseline", suite.version)
        problem = sentences(problem, lacking(suite)) if base.lacks else problem
        message = Message("decision.baseline.not_comparable", problem=problem)
        remedy = sentences(message.remedy, ASK_TO_RECORD)
        found = evidence.finding("not_comparable", ("baseline",), message, remedy, item=item)
        yield found._replace(gist=problem)
    before = {**base.conditions, "judge": base.judge}
    after = {**suite.conditions, "judge": suite.judge}
    if "judge" in base.conditions.keys() | suite.conditions.keys():
        before["judge"] = [base.conditions.get("judge"), base.judge]
        after["judge"] = [suite.conditions.get("judge"), suite.judge]
    for name in differing(before, after, (*evidence.policy.vary, *evidence.report.vary)):
        # Stating a condition, or adding a judge, for the first time changes neither.
        if before.get(name) is not None or evidence.report.command == "compare":
            yield _unlike(evidence, Name(name), before.get(name), after.get(name))


def _unlike(evidence: Evidence, name: Name, before: Json, after: Json) -> Finding:
    key = "decision.baseline.judge_differs" if name == "judge" else "decision.baseline.differs"
    message = Message(key, condition=name, before=as_text(before), after=as_text(after))
    remedy = sentences(Message("decision.baseline.vary", condition=name), ASK_TO_RECORD)
    item = evidence.item(message, "condition", name, after)
    return evidence.finding("not_comparable", ("vary", name), message, remedy, item=item)
