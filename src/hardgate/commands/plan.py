"""`hardgate plan`: says whether suites, or a written plan, are fit to run. It runs nothing."""

import argparse
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from hardgate.commands.options import add_suite_arguments, options_from
from hardgate.commands.showing import print_lines
from hardgate.decision.suite_rules import coverage, coverage_gaps
from hardgate.decision.written_plan import READY, assess_plan, examine_plan
from hardgate.engine.load import load
from hardgate.engine.options import Options
from hardgate.engine.selection import select
from hardgate.formats.documents import load_document
from hardgate.grading.checks import parts
from hardgate.grading.predicates import RUBRICS
from hardgate.messages import Keyword, Message, Name, placed
from hardgate.model.codec import dump
from hardgate.model.disclosure import Named, Own
from hardgate.model.errors import InputError, refuse
from hardgate.model.policy import Requires
from hardgate.model.report import Coverage, Reason
from hardgate.model.suite import Case, Suite
from hardgate.redaction.redact import Redaction, redact


@dataclass(frozen=True, kw_only=True, slots=True)
class SuiteOutline:
    name: Named[str]
    file: Named[str]
    version: Own[str]
    kind: Own[str]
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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_suite_arguments(parser)
    parser.add_argument("--file", type=Path, metavar="PLAN.json")


def execute(arguments: argparse.Namespace) -> int:
    if arguments.file:
        return _judge_written(arguments.file, as_json=arguments.json)
    plans = _plan_suites(options_from(arguments))
    reasons = [reason for plan in plans for reason in plan.reasons]
    calls = sum(plan.calls for plan in plans)
    if arguments.json:
        document = {
            "verdict": "block" if reasons else "pass",
            "reasons": reasons,
            "calls": calls,
            "suites": plans,
            "executionPerformed": False,
        }
        print(dump(document).decode())
    else:
        print_lines(line for plan in plans for line in _lines(plan))
        print(Message("commands.plan.not_ready" if reasons else "commands.plan.ready", n=calls))
    return 1 if reasons else 0


def _judge_written(path: Path, *, as_json: bool) -> int:
    """A file that cannot be parsed is a malformed plan. One that is not there is a mistake."""
    if not path.is_file():
        raise refuse("missing_file", Message("commands.plan.no_file", path=Name(path)))
    try:
        plan = load_document(path, str(path))
        detail = examine_plan(plan).detail
    except InputError as error:
        plan, detail = None, error.message
    result = assess_plan(plan)
    if as_json:
        print(dump(result).decode())
    else:
        status, code = Message(f"commands.plan.status.{result['status']}"), Keyword(result["code"])
        print_lines([Message("commands.plan.written", status=status, code=code, detail=detail)])
    return 0 if result["status"] == READY else 1


def _plan_suites(options: Options) -> list[SuiteOutline]:
    with ExitStack() as stack:
        loaded = load(options, stack)
    plans = [
        _plan(suite, select(suite, options.selection, named=named))
        for suite, named in loaded.suites
    ]
    if all(plan.cases == 0 for plan in plans):
        raise refuse("nothing_selected", Message("commands.plan.nothing_selected"))
    return redact(plans, Redaction(loaded.masker))


def _plan(suite: Suite, selected: tuple[Case, ...]) -> SuiteOutline:
    running = [case for case in selected if not case.skip]
    trials, covered, requires = suite.spec.trials or 1, coverage(suite.cases), suite.policy.requires
    rubrics = sum(
        p.predicate in RUBRICS for case in running for check in case.checks for p in parts(check)
    )
    kind, settings, _ = suite.target
    return SuiteOutline(
        name=suite.name,
        file=suite.file,
        version=suite.version,
        kind=kind.name,
        coverage=covered,
        requires=requires,
        cases=None if suite.finds_cases else len(selected),
        calls=int(bool(kind.argv(settings, {}, ()))) if kind.is_recorded else len(running) * trials,
        judge_calls=rubrics * trials,
        repair_calls=len(running) * suite.spec.repair.rounds,
        reasons=tuple(
            Reason(
                code="needs_scenarios",
                suite=suite.name,
                message=gap,
                next=Message("commands.plan.add_cases"),
                file=suite.file,
                line=requires.line,
            )
            for gap in ([] if suite.finds_cases else coverage_gaps(requires, covered))
        ),
    )


def _lines(plan: SuiteOutline) -> Iterator[str | Message]:
    recorded = Message("commands.plan.recorded_cases")
    counts = [
        recorded if plan.cases is None else Message("common.cases", n=plan.cases),
        Message("commands.plan.calls", n=plan.calls),
    ]
    if plan.judge_calls:
        counts.append(Message("commands.plan.judge_calls", n=plan.judge_calls))
    if plan.repair_calls:
        counts.append(Message("commands.plan.repair_calls", n=plan.repair_calls))
    yield Message("commands.plan.suite", name=Name(plan.name), file=Name(plan.file), counts=counts)
    has, needs = plan.coverage, plan.requires
    for title, entries in (
        ("commands.plan.scenarios", _coverage(has.scenarios, dict.fromkeys(needs.scenarios, 1))),
        ("commands.plan.categories", _coverage(has.categories, needs.categories)),
        ("commands.plan.gates", _coverage(has.gates, dict.fromkeys(needs.gates, 1))),
    ):
        if entries:
            yield f"  {Message(title, entries=entries)}"
    yield from (placed(f"  {r.code}  {r.file}:{r.line}", r.message) for r in plan.reasons)
    yield ""


def _coverage(has: Mapping[str, int], needs: Mapping[str, int]) -> list[Message]:
    return [
        Message(
            "commands.plan.needed" if name in needs else "commands.plan.covered",
            name=Name(name),
            has=has.get(name, 0),
            needs=needs.get(name, 0),
        )
        for name in {**needs, **has}
    ]
