"""Runs the selected cases once, and keeps the raw observations of those that fail.

A stored result would not do: its values are masked and cut, and its paths are replaced.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.engine.grader import Grader, Trial
from hardgate.engine.jobs import Pairing, Plan
from hardgate.engine.runtime import Runtime
from hardgate.messages import Message, Name
from hardgate.model.ports import ProgressView
from hardgate.model.result import Result
from hardgate.model.suite import Case, Suite


class Failure(NamedTuple):
    suite: Suite
    case: Case
    result: Result
    """Redacted."""
    trials: Sequence[tuple[Trial, Result]]
    """Each as it was observed, and as it was graded. Nothing in a `Trial` is masked."""


class _Witness(Grader):
    """Grades as another does, and keeps what it is shown."""

    def __init__(self, grader: Grader) -> None:
        vars(self).update(vars(grader))
        self.trials: dict[str, list[tuple[Trial, Result]]] = {}

    def grade(self, case: Case, trial: Trial) -> Result:
        result = super().grade(case, trial)
        self.trials.setdefault(case.id, []).append((trial, result))
        return result


def observe_failures(plan: Plan, runtime: Runtime, progress: ProgressView) -> Iterator[Failure]:
    for suite, selected, _ in plan.suites:
        if cases := [case for case in selected if not case.skip]:
            yield from _of_suite(suite, cases, runtime, progress)


def _of_suite(
    suite: Suite, cases: Sequence[Case], runtime: Runtime, progress: ProgressView
) -> list[Failure]:
    pairing, witness, failed = Pairing.of(suite), _Witness(runtime.grader(suite)), {}
    with runtime.runner(pairing) as runner:
        watched = replace(runner, grader_of=lambda _: witness)

        def run(case: Case) -> None:
            result, trials = watched.run(case).result, witness.trials.pop(case.id, [])
            if result.status not in ("pass", "skipped"):
                failed[case.id] = Failure(suite, case, result, trials)
            progress.advance(result.status)

        name = Name(runtime.masker.name(suite.name))
        progress.start(Message("engine.progress.candidate", suite=name), len(cases))
        try:
            runtime.for_each(pairing, cases, run)
        finally:
            progress.finish()
    return [failed[case.id] for case in cases if case.id in failed]
