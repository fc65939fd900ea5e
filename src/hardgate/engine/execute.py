"""Runs what a plan needs: the candidate, the baseline, and the baseline's cases on both."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from hardgate.baseline.own_code import NotOwnCodeError
from hardgate.baseline.reuse import case_digester, is_steady
from hardgate.decision.case_rules import lost_gates
from hardgate.engine.calls import Calls
from hardgate.engine.journal import Journal, Key, Side
from hardgate.engine.plan import Plan
from hardgate.engine.pool import do_all
from hardgate.engine.session import Session
from hardgate.engine.trial import BaselineCase, TrialRunner
from hardgate.messages import verbatim
from hardgate.model.codec import ShapeError
from hardgate.model.errors import InputError
from hardgate.model.result import UNSETTLED, CaseReport, Confirmation, Result
from hardgate.model.suite import Case, Suite
from hardgate.redaction.redact import Redaction, redact
from hardgate.report.progress import Progress

_EARLIER: dict[Side, Side] = {"candidate": "earlier", "baseline": "earlier_baseline"}


class Execution:
    def __init__(
        self, plan: Plan, session: Session, journal: Journal, progress: Progress, folder: Path
    ) -> None:
        self.plan, self._session, self._journal = plan, session, journal
        self._progress, self._folder = progress, folder
        self.name = session.masker.name(plan.suite.name)
        self._earlier = {case.id: case for case in plan.earlier_cases}
        self._selected = {case.id for case in plan.cases}
        self.confirmations: dict[str, Confirmation] = {}

    def key(self, side: Side, case: Case) -> Key:
        return (side, self.name, self._session.masker.name(case.id))

    def result(self, side: Side, case: Case) -> Result | None:
        return (
            None
            if side == "baseline" and self.plan.problem
            else self._journal.brief(self.key(side, case))
        )

    def record_skips(self, side: Side, cases: Sequence[Case]) -> None:
        for case in cases:
            if case.skip and not self._journal.brief(self.key(side, case)):
                skipped = Result(status="skipped", message=verbatim(case.skip))
                skipped = redact(skipped, Redaction(self._session.masker))
                self._journal.add(self.key(side, case), skipped)

    def run_candidate(self) -> None:
        suite, old = self.plan.suite, self.plan.old
        self._run("candidate", suite, suite, self.plan.cases)
        if suite.repair_rounds:
            self._repair()
        if old and not suite.finds_cases:
            # The earlier version may not fit today's target; then it stays unmeasured.
            with suppress(InputError):
                self._run("earlier", old, suite, self._renderable(old, suite, self._on_their_own()))

    def run_baseline(self) -> None:
        plan, old = self.plan, self.plan.old
        if old is None or plan.problem:
            return
        try:
            self._reuse()
            cases = [case for case in plan.cases if not case.skip]
            if old.kind == "recorded":
                known = {case.id for case in old.cases}
                cases = [case for case in cases if case.id in known]
            fitting = (
                cases
                if old.target == plan.suite.target and "source" not in old.target_names
                else self._renderable(plan.suite, old, cases)
            )
            self._run("baseline", plan.suite, old, fitting)
            if len(fitting) < len(cases):
                ids = {case.id for case in cases} - {case.id for case in fitting}
                self._run("baseline", old, old, [case for case in old.cases if case.id in ids])
            self._run("earlier_baseline", old, old, self._on_their_own())
        except (InputError, NotOwnCodeError) as error:
            plan.problem = f"It could not be run: {error}"

    def confirm_flips(self, noisy_suites: int) -> None:
        from hardgate.engine.noise import confirm

        suite, old = self.plan.suite, self.plan.old
        flips = [case for case in self.plan.cases if self._flipped(case)]
        if not (old and flips):
            return
        with ExitStack() as stack:
            sides = {}
            if "recorded" not in (suite.kind, old.kind):
                benches = [
                    stack.enter_context(self._session.bench(suite, code)) for code in (old, suite)
                ]
                fitting = self._renderable(suite, old, flips)
                sides = {
                    c.id: (
                        partial(_rerun, benches[0], c),
                        partial(self._rerun_gated, benches[1], c),
                    )
                    for c in fitting
                }
            jobs, processes = self._session.jobs(suite), self._session.processes
            settled = confirm(
                suite, sides, noisy_suites=noisy_suites, jobs=jobs, processes=processes
            )
        self.confirmations = {case.id: settled.get(case.id, UNSETTLED) for case in flips}

    def _rerun_gated(self, bench: TrialRunner, case: Case, number: int) -> Result:
        """A hard gate that fails in any trial has failed, in a re-run too."""
        tried, key = _rerun(bench, case, number), self.key("candidate", case)
        if lost := {gate: False for gate, held in tried.gates.items() if not held}:
            first = self._journal.whole(key)
            leaks = {check.key: check for check in tried.unmet if check.gate in lost}
            checks = tuple({**{check.key: check for check in first.checks}, **leaks}.values())
            self._journal.add(key, replace(first, gates={**first.gates, **lost}, checks=checks))
        return tried

    def _flipped(self, case: Case) -> bool:
        before, now = self.result("baseline", case), self.result("candidate", case)
        if not (before and now) or (before.status, now.status) != ("pass", "fail"):
            return False
        return not lost_gates(CaseReport(suite="", id="", result=now, baseline=before))

    def _on_their_own(self) -> list[Case]:
        own_run = self.plan.comparison.own_run
        return [c for c in self.plan.earlier_cases if c.id in own_run or c.id not in self._selected]

    def _renderable(self, suite: Suite, code: Suite, cases: Sequence[Case]) -> list[Case]:
        return list(filter(Calls(suite, code).can_render, cases)) if cases else []

    def _twin(self, side: Side, case: Case) -> BaselineCase | None:
        earlier, old = self._earlier.get(case.id), self.plan.old
        if side == "baseline" and case.id not in self.plan.comparison.edited:
            return None
        if old and earlier and not earlier.skip and case.id not in self.plan.comparison.own_run:
            return BaselineCase(self._session.grader(old), earlier)
        return None

    def _run(self, side: Side, suite: Suite, code: Suite, cases: Sequence[Case]) -> None:
        journal = self._journal
        self.record_skips(side, cases)

        def run_case(bench: TrialRunner, case: Case) -> str:
            result, twin = bench.run(
                case, self._twin(side, case) if suite is self.plan.suite else None
            )
            if twin:
                journal.add(self.key(_EARLIER[side], case), twin.brief())
            journal.add(self.key(side, case), result)
            return result.status

        label = {"candidate": "", "baseline": " on the baseline"}.get(side, ", as it was")
        waiting = [case for case in cases if not journal.brief(self.key(side, case))]
        self._each(label, suite, code, waiting, run_case, keep=side == "candidate")

    def _repair(self) -> None:
        def repair_case(bench: TrialRunner, case: Case) -> str:
            key = self.key("candidate", case)
            repaired = bench.repair(case, self._journal.whole(key))
            self._journal.add(key, repaired)
            return repaired.repairs[-1].status

        suite = self.plan.suite
        for number in range(1, suite.repair_rounds + 1):
            results = ((case, self.result("candidate", case)) for case in self.plan.cases)
            failing = [
                c
                for c, r in results
                if r and r.status == "fail" and not r.repair_pass and r.repair_count < number
            ]
            self._each(f", repair round {number}", suite, suite, failing, repair_case, keep=True)

    def _each(
        self,
        label: str,
        suite: Suite,
        code: Suite,
        cases: Sequence[Case],
        work: Callable[[TrialRunner, Case], str],
        *,
        keep: bool,
    ) -> None:
        if not cases:
            return
        session, progress = self._session, self._progress
        with session.bench(suite, code, run_folder=self._folder if keep else None) as bench:
            progress.start(self.name + label, len(cases))
            try:
                do_all(
                    cases,
                    lambda case: progress.advance(work(bench, case)),
                    session.jobs(code),
                    session.processes,
                )
            finally:
                progress.finish()

    def _reuse(self) -> None:
        plan, masker = self.plan, self._session.masker
        if plan.stored is None or plan.suite.policy.noisy:
            return
        widen = case_digester(plan.suite, masker)
        cases = {
            masker.name(c.id): c
            for c in plan.cases
            if c.id not in plan.comparison.edited and is_steady(c)
        }
        digests = {name: widen(case.digest) for name, case in cases.items()}
        # What a damaged run still gave is sound, and the rest is run.
        with suppress(InputError, ShapeError, KeyError, TypeError):
            # A recorded file may not be there to read again.
            source = (
                plan.stored._replace(passed=True) if plan.suite.kind == "recorded" else plan.stored
            )
            for name, result, stored in source.results(digests, masker):
                self._journal.add(self.key("baseline", cases[name]), result, stored)
                plan.reused += 1


def _rerun(bench: TrialRunner, case: Case, number: int) -> Result:
    return bench.trial(case, number).result


def failures_of_removed(
    session: Session, old: Suite, cases: Sequence[Case]
) -> list[tuple[str, Result]] | None:
    """How a removed suite fares on today's code. None where it cannot be run there."""
    root = session.workspace.root
    code = replace(old, path=root / old.file, root=root)
    results: list[tuple[str, Result]] = []
    if not cases or not code.folder.is_dir():
        return None
    try:
        with session.bench(old, code) as bench:
            jobs = session.jobs(code)
            do_all(
                cases,
                lambda c: results.append((c.id, bench.run(c).result.brief())),
                jobs,
                session.processes,
            )
    except InputError:
        return None
    return sorted((pair for pair in results if pair[1].status == "fail"), key=lambda pair: pair[0])
