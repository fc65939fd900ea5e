"""The reasons that concern a suite as a whole: coverage, completeness and comparability."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from hardgate.decision.failure_messages import count, some, why
from hardgate.decision.figures import exact, show
from hardgate.decision.findings import ASK, KEEP_OUT_OF_REACH, Evidence, Finding
from hardgate.grading.comparing import same
from hardgate.model.policy import Requires
from hardgate.model.report import Coverage, Report, SuiteReport
from hardgate.model.result import JUDGED, CaseReport
from hardgate.model.values import Json, as_text, clip

_OTHER_NAMES = {"judge": "grader", "platform": "environment"}


def suite_findings(evidence: Evidence) -> Iterator[Finding]:
    requires = evidence.policy.requires
    for gap in coverage_gaps(requires, evidence.suite.coverage):
        remedy = "Add cases that cover it. Skipped cases do not count."
        yield Finding(
            evidence.reason("needs_scenarios", gap, remedy, requires.line), ("requires", gap)
        )
    yield from _completeness(evidence)
    yield from _comparability(evidence)


def coverage_gaps(requires: Requires, has: Coverage) -> list[str]:
    gaps = []
    if has.cases < requires.min_cases:
        gaps.append(f"The suite needs {count(requires.min_cases, 'case')} and has {has.cases}.")
    gaps += [
        f"No case covers the scenario `{s}`." for s in requires.scenarios if s not in has.scenarios
    ]
    gaps += [
        f"No case has the hard gate `{gate}`." for gate in requires.gates if gate not in has.gates
    ]
    for name, needed in requires.categories.items():
        if (found := has.categories.get(name, 0)) < needed:
            gaps.append(f"The category `{name}` needs {count(needed, 'case')} and has {found}.")
    return gaps


def baseline_problem(report: Report, suite: SuiteReport, cases: Sequence[CaseReport]) -> str | None:
    """Why the baseline's results cannot be compared with, if they cannot."""
    if suite.baseline is None or suite.baseline.state == "unavailable":
        return suite.baseline.problem if suite.baseline else None
    ran = [case.baseline for case in cases if case.baseline and case.baseline.status != "skipped"]
    if report.selection.cases or report.selection.shard or not ran:
        return None
    if all(result.crashed or result.status == "error" for result in ran):
        return (
            f"It crashed or could not be judged on every case ({clip(why(ran[0]), 300)}). If its "
            "fresh checkout lacks a build or an install, add that to `target.setup`."
        )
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
        message = f"There is no result for {missing:,} of {count(evidence.suite.selected, 'case')}."
        remedy = "Run those too: join every shard, or finish the run with `--resume`."
        yield Finding(evidence.reason("needs_trials", message, remedy), ("missing",))
    if evidence.report.selection.shard or missing > 0:
        return
    judged, invalid = sum(status in JUDGED for status in statuses), statuses.count("invalid")
    limit = evidence.policy.max_invalid
    if invalid and Fraction(invalid, judged + invalid) > exact(limit):
        message = (
            f"{invalid} of {judged + invalid} cases are invalid, over the "
            f"{show(limit, 'rate')} allowed."
        )
        remedy = KEEP_OUT_OF_REACH
        yield Finding(evidence.reason("needs_review", message, remedy), ("max_invalid",))
    # A suite that the filters leave empty is here only for its edits or requirements.
    if statuses and not judged:
        message = "Nothing was judged: every selected case is skipped, invalid or awaits review."
        yield Finding(
            evidence.reason("needs_review", message, "Run at least one case."), ("nothing",)
        )


def _comparability(evidence: Evidence) -> Iterator[Finding]:
    suite, base = evidence.suite, evidence.suite.baseline
    if (
        base is None
        or base.state == "new"
        or (evidence.report.baseline and evidence.report.baseline.problem)
    ):
        return
    if problem := baseline_problem(evidence.report, suite, evidence.cases):
        item = evidence.item("the baseline cannot be compared with", "baseline", suite.version)
        message = f"The baseline cannot be compared with. {problem}"
        remedy = f"Where the baseline is broken and this change fixes it, that is expected. {ASK}"
        yield Finding(evidence.reason("not_comparable", message, remedy, item=item), ("baseline",))
    elif unknown := _unknown_before(evidence):
        message = f"The baseline could not be judged on cases that fail now: {some(unknown)}."
        item = evidence.item(message, "unjudged", unknown)
        yield Finding(
            evidence.reason("not_comparable", message, "Run again.", item=item), ("unjudged",)
        )
    before = {**base.conditions, "judge": base.judge}
    after = {**suite.conditions, "judge": suite.judge}
    if "judge" in base.conditions.keys() | suite.conditions.keys():
        before["judge"] = [base.conditions.get("judge"), base.judge]
        after["judge"] = [suite.conditions.get("judge"), suite.judge]
    for name in differing(before, after, (*evidence.policy.vary, *evidence.report.vary)):
        # Stating a condition, or adding a judge, for the first time changes neither.
        if before.get(name) is not None or evidence.report.command == "compare":
            old, new = (clip(as_text(side.get(name)), 120) for side in (before, after))
            field = "judge` (the grader)" if name == "judge" else f"{name}`"
            message = f"`{field} differs: {old} → {new}."
            item = evidence.item(message, "condition", name, after.get(name))
            remedy = f"To compare across it, pass `--vary {name}`. {ASK}"
            yield Finding(
                evidence.reason("not_comparable", message, remedy, item=item), ("vary", name)
            )


def _unknown_before(evidence: Evidence) -> list[str]:
    """Failures that may be regressions, where a rule would block one."""
    policy = evidence.policy
    if policy.explain == "nothing" and all(t.bound in ("min", "max") for t in policy.thresholds):
        return []
    return [
        case.id
        for case in evidence.cases
        if case.result.status == "fail"
        and case.edit != "added"
        and (case.baseline is None or case.baseline.status == "error")
    ]
