"""`hardgate compare`: holds stored runs against the first of them."""

import argparse
import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.baseline.reuse import agrees
from hardgate.commands.options import add_vary_argument
from hardgate.commands.showing import print_lines, reason_line, show
from hardgate.commands.stored_runs import decide_stored, runs_at_hand
from hardgate.decision.suite_rules import differing
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import Diagnostics
from hardgate.model.report import Metric, Reason, ReasonCode, Report, SuiteBaseline, SuiteReport
from hardgate.model.result import JUDGED, CaseReport
from hardgate.model.values import Json, digest
from hardgate.report.outputs import Finished
from hardgate.report.reason_page import pointer
from hardgate.report.runs_table import render_runs_table
from hardgate.store.renames import CaseKey, paired, recorded_renames, renamed_cases, renamed_suites
from hardgate.store.runs import Run, open_run

_REASONS_SHOWN = 5


class _Pairs(NamedTuple):
    """What the candidate shares with the baseline, each with its name there."""

    suites: Mapping[str, str]
    cases: Mapping[CaseKey, CaseKey]
    had: Mapping[CaseKey, str]
    has: Mapping[CaseKey, str]
    """Every case of that side, with a digest of all that it adds to its suite's version."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baseline", type=Path, metavar="A")
    add("candidates", type=Path, nargs="+", metavar="B")
    add_vary_argument(parser)
    add("--out", type=Path, metavar="DIR")


def execute(arguments: argparse.Namespace) -> int:
    paths = [arguments.baseline, *arguments.candidates]
    runs, decisions = compare(paths, tuple(arguments.vary), arguments.out)
    rows = [table_row(run) for run in runs]
    if not arguments.json:
        renamed = [{}, *(renamed_suites(decision.run.report) for decision in decisions)]
        table = render_runs_table([run.report for run in runs], list(map(str, paths)), renamed)
        print(table.rstrip("\n"), end="\n\n")
    if len(decisions) == 1:
        return show(decisions[0], as_json=arguments.json, runs=rows)
    reasons: list[Reason] = []
    for path, decision in zip(map(Name, arguments.candidates), decisions, strict=True):
        report = decision.run.report
        reasons += (
            replace(reason, message=Message("common.placed", place=path, message=reason.message))
            for reason in report.reasons
        )
        if not arguments.json:
            print_lines(_lines(report, path, Name(arguments.baseline)))
    if arguments.json:
        verdict = "block" if reasons else "pass"
        show(decisions[-1], as_json=True, runs=rows, reasons=reasons, verdict=verdict)
    elif reasons:
        print_lines(["", pointer(reasons[0].code)])
    return 1 if reasons else 0


def _lines(report: Report, candidate: Name, baseline: Name) -> Iterator[str | Message]:
    yield Message(
        "commands.compare.passes" if report.verdict == "pass" else "commands.compare.blocks",
        candidate=candidate,
        baseline=baseline,
    )
    yield from map(reason_line, report.reasons[:_REASONS_SHOWN])
    if len(report.reasons) > _REASONS_SHOWN:
        yield f"  {Message('commands.compare.more', n=len(report.reasons) - _REASONS_SHOWN)}"


def compare(
    paths: Sequence[Path], vary: tuple[str, ...], out: Path | None
) -> tuple[list[Run], list[Finished]]:
    """The runs, and the decision on each after the first."""
    diagnostics, runs = Diagnostics(), []
    for path in paths:
        with diagnostics.catching():
            runs.append(open_run(path))
    diagnostics.raise_any()
    decisions, at_hand = [], cache(runs_at_hand)
    for number, run in enumerate(runs[1:], 2):
        folder = out / str(number) if out and len(runs) > 2 else out
        decisions.append(_decide(runs, run, _pair(runs, run, at_hand), vary, folder))
    return runs, decisions


def table_row(run: Run) -> Json:
    report = run.report
    labels = (report.label, *(suite.label for suite in report.suites))
    return {
        "run": run.where,
        "label": next(filter(None, labels), None),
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


def _pair(runs: Sequence[Run], candidate: Run, at_hand: Callable[[], list[Run]]) -> _Pairs:
    """The run that recorded a rename may be neither of the two, so other runs are read too."""
    before, after = runs[0].report, candidate.report
    had, has = (
        {(case.suite, case.id): _terms(case) for case in run.cases()}
        for run in (runs[0], candidate)
    )
    commit = None if before.candidate.dirty else before.candidate.commit
    is_baseline = bool(commit and after.baseline and after.baseline.commit == commit)

    def others() -> Iterator[Run]:
        yield from runs
        yield from at_hand()

    suites = paired(
        [suite.name for suite in before.suites],
        [suite.name for suite in after.suites],
        renamed_suites(after),
        (renamed_suites(run.report) for run in others()),
        is_baseline=is_baseline,
    )
    own = renamed_cases(candidate)
    cases = paired(had, has, own, recorded_renames(others()), is_baseline=is_baseline)
    return _Pairs(suites, cases, had, has)


def _terms(case: CaseReport) -> str:
    """Empty under `store: status`, which keeps no digest."""
    labels = [case.category, case.scenario, sorted(case.tags), bool(case.known_miss)]
    labels += [case.definition.digest] if case.definition else []
    return case.digest and digest([case.digest, labels])


def _decide(
    runs: Sequence[Run], candidate: Run, pairs: _Pairs, vary: tuple[str, ...], out: Path | None
) -> Finished:
    baseline = runs[0]
    before, after = baseline.report, candidate.report
    by_name = {suite.name: suite for suite in before.suites}
    earlier = {name: by_name[old] for name, old in pairs.suites.items()}
    renamed = {old: new for new, old in pairs.cases.items()}

    def baselines() -> Iterator[CaseReport]:
        """Under the candidate's names."""
        for case in baseline.cases():
            if names := renamed.get((case.suite, case.id)):
                yield replace(case, suite=names[0], id=names[1])

    digests, graded = {}, {}
    for case in baselines():
        digests[case.suite, case.id] = case.digest
        if before.grading != after.grading:
            graded[case.suite, case.id] = case.result.brief()

    def marked(case: CaseReport) -> CaseReport:
        known = digests.get((case.suite, case.id))
        stored = graded.get((case.suite, case.id))
        unlike = stored and not agrees(stored, case.result)
        edit: Json = "added" if known is None else "edited" if known != case.digest else None
        suite, id_ = pairs.cases.get((case.suite, case.id), (case.suite, case.id))
        return replace(
            case,
            former_suite=None if suite == case.suite else suite,
            former_id=None if id_ == case.id else id_,
            baseline=None,
            baseline_unknown="older_rules" if unlike else None,
            edit=edit,
            classification=None,
            confirmation=None,
            edit_confirmation=None,
            request=None,
        )

    chosen_as = Message("commands.compare.chosen_as", run=Name(before.label or before.id))
    draft = replace(
        after,
        command="compare",
        partial=before.partial or after.partial,
        reasons=tuple(_unlike(before, after, vary, pairs)),
        baseline=dataclasses.replace(before.candidate, chosen_as=chosen_as),
        # A shard leaves its thresholds to `join`, but nothing comes after this.
        selection=replace(after.selection, shard=None, split=None),
        vary=vary,
        edits=(),
        records=(),
        notes=tuple(
            Message("commands.compare.var_differs", name=Name(name))
            for name in differing(before.vars, after.vars, vary)
        ),
        suites=tuple(_against(suite, earlier.get(suite.name), before) for suite in after.suites),
    )
    cases = map(marked, candidate.cases())
    return decide_stored(draft, cases, sources=runs, out=out, baselines=baselines())


def _against(suite: SuiteReport, earlier: SuiteReport | None, report: Report) -> SuiteReport:
    """A comparison pays for nothing itself."""
    if earlier is None:
        return replace(suite, baseline=SuiteBaseline(state="new"), spent=None)
    baseline = SuiteBaseline(
        state="reused",
        former_name=None if earlier.name == suite.name else earlier.name,
        reused_run=report.id,
        reused_cases=sum(earlier.counts.values()),
        version=earlier.version,
        conditions=earlier.conditions,
        judge=earlier.judge,
        policy=earlier.policy,
    )
    return replace(suite, baseline=baseline, spent=None)


def _unlike(
    before: Report, after: Report, vary: tuple[str, ...], pairs: _Pairs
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
    if not pairs.cases:
        message = Message("commands.compare.nothing_common")
        yield Reason(code="not_comparable", suite=None, message=message, next=message.remedy)
    now_called = {old: new for new, old in pairs.suites.items()}
    old = {now_called.get(suite.name, suite.name): suite for suite in before.suites}
    new = {suite.name: suite for suite in after.suites}
    gone = pairs.had.keys() - pairs.cases.values()
    absent = Message("commands.compare.absent")
    for name in old | new:
        was, now = old.get(name), new.get(name)
        if not (was and now and (was.version == now.version or _only_renamed(was, now, pairs))):
            if "suite" not in vary:
                versions = {
                    "old": Name(was.version) if was else absent,
                    "new": Name(now.version) if now else absent,
                }
                message = Message("commands.compare.suite_differs", **versions)
                yield reason("not_comparable", name, message, "suite")
        elif "selection" not in vary:
            if lost := sum(suite == was.name for suite, _ in gone):
                message = Message("commands.compare.candidate_lacks", n=lost)
                yield reason("needs_trials", name, message, "selection")
            if more := sum(suite == name for suite, _ in pairs.has.keys() - pairs.cases.keys()):
                message = Message("commands.compare.baseline_lacks", n=more)
                yield reason("not_comparable", name, message, "selection")


def _only_renamed(was: SuiteReport, now: SuiteReport, pairs: _Pairs) -> bool:
    """A version covers the ids of cases, but a case asks the same under any id."""
    own = {new: old for new, old in pairs.cases.items() if (old[0], new[0]) == (was.name, now.name)}
    return (
        any(new[1] != old[1] for new, old in own.items())
        and len(own) == was.selected == now.selected >= now.coverage.cases
        and was.coverage.cases == now.coverage.cases
        and all(pairs.has[new] == pairs.had[old] != "" for new, old in own.items())
        and was.policy == now.policy
    )
