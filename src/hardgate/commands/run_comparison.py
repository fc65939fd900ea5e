"""Decides between stored runs, the first of them the baseline, for the command and the API."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hardgate.commands.deciding_stored import decide_stored
from hardgate.decision.suite_rules import differing
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import Diagnostics
from hardgate.model.report import Metric, Reason, ReasonCode, Report, SuiteBaseline, SuiteReport
from hardgate.model.result import JUDGED, UNSETTLED, CaseReport
from hardgate.model.values import Json
from hardgate.report.outputs import Finished
from hardgate.store.runs import Run, open_run


def compare(
    paths: Sequence[Path], vary: tuple[str, ...], out: Path | None
) -> tuple[list[Run], list[Finished]]:
    """The runs, and the decision on each after the first."""
    diagnostics, runs = Diagnostics(), []
    for path in paths:
        with diagnostics.catching():
            runs.append(open_run(path))
    diagnostics.raise_any()
    if len(runs) == 2:
        return runs, [_decide(runs, runs[1], vary, out)]
    return runs, [
        _decide(runs, run, vary, out and out / str(n)) for n, run in enumerate(runs[1:], 2)
    ]


def table_row(run: Run) -> Json:
    report = run.report
    return {
        "run": run.where,
        "label": report.label
        or next((suite.label for suite in report.suites if suite.label), None),
        "version": report.version,
        "commit": report.candidate.commit,
        "started_at": report.started_at,
        "suites": [
            {
                "name": suite.name,
                "version": suite.version,
                "valid": sum(suite.counts.get(status, 0) for status in JUDGED),
                **suite.counts,
                "pass_rate": suite.metrics.get("pass_rate", Metric(value=None)).value,
            }
            for suite in report.suites
        ],
    }


def _decide(
    runs: Sequence[Run], candidate: Run, vary: tuple[str, ...], out: Path | None
) -> Finished:
    baseline = runs[0]
    before, after = baseline.report, candidate.report
    earlier = {suite.name: suite for suite in before.suites}
    noisy = {suite.name for suite in after.suites if suite.policy.noisy}
    digests, may_flip = {}, set()
    for case in baseline.cases():
        digests[case.suite, case.id] = case.digest
        if case.suite in noisy and case.result.status == "pass":
            may_flip.add((case.suite, case.id))
    now = {(case.suite, case.id) for case in candidate.cases()}

    def marked(case: CaseReport) -> CaseReport:
        known = digests.get((case.suite, case.id))
        flipped = case.result.status == "fail" and (case.suite, case.id) in may_flip
        edit: Json = "added" if known is None else "edited" if known != case.digest else None
        return replace(
            case,
            baseline=None,
            edit=edit,
            classification=None,
            confirmation=UNSETTLED if flipped else None,
            request=None,
        )

    chosen_as = Message("commands.compare.chosen_as", run=Name(before.label or before.id))
    draft = replace(
        after,
        command="compare",
        partial=before.partial or after.partial,
        reasons=tuple(_unlike(before, after, vary, set(digests), now)),
        baseline=replace(before.candidate, chosen_as=chosen_as),
        vary=vary,
        edits=(),
        records=(),
        notes=tuple(
            Message("commands.compare.var_differs", name=Name(name))
            for name in differing(before.vars, after.vars, vary)
        ),
        suites=tuple(_against(suite, earlier.get(suite.name), before) for suite in after.suites),
    )
    results = ((case.suite, case.id, case.result) for case in baseline.cases())
    return decide_stored(
        draft, map(marked, candidate.cases()), sources=runs, out=out, baselines=results
    )


def _against(suite: SuiteReport, earlier: SuiteReport | None, report: Report) -> SuiteReport:
    if earlier is None:
        return replace(suite, baseline=SuiteBaseline(state="new"))
    baseline = SuiteBaseline(
        state="reused",
        reused_run=report.id,
        reused_cases=sum(earlier.counts.values()),
        version=earlier.version,
        conditions=earlier.conditions,
        judge=earlier.judge,
        policy=earlier.policy,
    )
    return replace(suite, baseline=baseline)


def _unlike(
    before: Report,
    after: Report,
    vary: tuple[str, ...],
    had: set[tuple[str, str]],
    has: set[tuple[str, str]],
) -> Iterator[Reason]:
    """Conditions and judges are the decision's to compare; this is what only stored runs can
    differ in."""

    def reason(code: ReasonCode, suite: str | None, message: Message, field: str) -> Reason:
        remedy = Message("commands.compare.vary", field=Keyword(field))
        return Reason(code=code, suite=suite, message=message, next=remedy)

    if differing({"platform": before.platform}, {"platform": after.platform}, vary):
        platforms = {"old": Name(before.platform), "new": Name(after.platform)}
        message = Message("commands.compare.platform_differs", **platforms)
        yield reason("not_comparable", None, message, "platform")
    if not had & has:
        message = Message("commands.compare.nothing_common")
        yield Reason(code="not_comparable", suite=None, message=message, next=message.remedy)
    old, new = ({s.name: Name(s.version) for s in report.suites} for report in (before, after))
    absent = Message("commands.compare.absent")
    for name in old | new:
        if old.get(name) != new.get(name):
            if "suite" not in vary:
                versions = {"old": old.get(name, absent), "new": new.get(name, absent)}
                message = Message("commands.compare.suite_differs", **versions)
                yield reason("not_comparable", name, message, "suite")
        elif "selection" not in vary:
            if lost := sum(suite == name for suite, _ in had - has):
                message = Message("commands.compare.candidate_lacks", n=lost)
                yield reason("needs_trials", name, message, "selection")
            if more := sum(suite == name for suite, _ in has - had):
                message = Message("commands.compare.baseline_lacks", n=more)
                yield reason("not_comparable", name, message, "selection")
