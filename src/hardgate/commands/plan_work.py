"""`plan`: says whether suites, or a written plan, are fit to run. It runs nothing."""

from dataclasses import dataclass
from pathlib import Path

from hardgate.decision.groups import coverage
from hardgate.decision.suite_rules import coverage_gaps
from hardgate.engine.load import load_suites, masker_for, open_workspace
from hardgate.engine.options import Options
from hardgate.engine.selection import select
from hardgate.formats.documents import load_document
from hardgate.grading.checks import parts
from hardgate.grading.predicates import RUBRICS
from hardgate.model.errors import InputError, refuse
from hardgate.model.policy import Requires
from hardgate.model.report import Coverage, Reason
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json


@dataclass(frozen=True, kw_only=True, slots=True)
class SuitePlan:
    name: str
    file: str
    version: str
    kind: str
    coverage: Coverage
    requires: Requires
    cases: int | None
    """Those selected. None where a recorded file will say."""
    calls: int
    """Of the target, on one side."""
    judge_calls: int
    repair_calls: int
    """The most that repair rounds can add."""
    reasons: tuple[Reason, ...]


def plan_suites(options: Options) -> list[SuitePlan]:
    loaded = load_suites(open_workspace(options.folder, options.paths), options.variables)
    masker = masker_for(suite for suite, _ in loaded)
    plans = [_plan(suite, select(suite, options.selection, named=named)) for suite, named in loaded]
    if all(plan.cases == 0 for plan in plans):
        raise refuse(
            "nothing_selected", "No case is selected.", "Check the filters, or name a suite's file."
        )
    return [masker.everywhere(plan) for plan in plans]


def read_written_plan(path: Path) -> tuple[Json, InputError | None]:
    """A file that cannot be parsed is a malformed plan. One that is not there is a mistake."""
    if not path.is_file():
        raise refuse("missing_file", f"There is no file `{path}`.", "Check the path.")
    try:
        return load_document(path, str(path)), None
    except InputError as error:
        return None, error


def _plan(suite: Suite, selected: list[Case]) -> SuitePlan:
    running = [case for case in selected if not case.skip]
    trials, covered, requires = suite.trials or 1, coverage(suite.cases), suite.policy.requires
    rubrics = sum(
        p.predicate in RUBRICS for case in running for check in case.checks for p in parts(check)
    )
    recorded = suite.kind == "recorded"
    return SuitePlan(
        name=suite.name,
        file=suite.file,
        version=suite.version,
        kind=suite.kind,
        coverage=covered,
        requires=requires,
        cases=None if suite.finds_cases else len(selected),
        calls=int("command" in suite.target["recorded"]) if recorded else len(running) * trials,
        judge_calls=rubrics * trials,
        repair_calls=len(running) * suite.repair_rounds,
        reasons=tuple(
            Reason(
                code="needs_scenarios",
                suite=suite.name,
                message=gap,
                next="Add cases that cover it.",
                file=suite.file,
                line=requires.line,
            )
            for gap in ([] if suite.finds_cases else coverage_gaps(requires, covered))
        ),
    )
