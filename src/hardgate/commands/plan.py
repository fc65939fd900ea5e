"""`hardgate plan`: says whether suites, or a written plan, are fit to run. It runs nothing."""

import argparse
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hardgate.commands.forecast import forecast
from hardgate.commands.options import add_baseline_arguments, add_suite_arguments, options_from
from hardgate.commands.showing import print_lines
from hardgate.decision.suite_rules import coverage, coverage_gaps
from hardgate.decision.written_plan import READY, assess_plan, examine_plan
from hardgate.engine.estimate import Estimate
from hardgate.engine.load import load
from hardgate.engine.options import Options
from hardgate.engine.selection import select
from hardgate.formats.documents import load_document
from hardgate.messages import Keyword, Message, Name, placed
from hardgate.model.codec import dump
from hardgate.model.disclosure import Named, Own
from hardgate.model.errors import InputError, refuse
from hardgate.model.policy import Requires
from hardgate.model.report import Coverage, Reason
from hardgate.model.suite import Case, Suite
from hardgate.redaction.redact import Redaction, redact
from hardgate.report.reason_page import pointer


class SuiteOutline(Struct, frozen=True, kw_only=True):
    name: Named[str]
    file: Named[str]
    version: Own[str]
    kind: Own[str]
    coverage: Coverage
    requires: Requires
    cases: int | None
    """Those selected. None where a recorded file will say."""
    calls: int
    """Of the target. With --base, on both sides."""
    baseline_calls: int
    second_looks: int
    carried_over: int
    may_rerun: bool
    """Results that would block may be run again, beyond `calls`."""
    judge_calls: int
    repair_calls: int
    """The most that repair rounds can add."""
    reasons: tuple[Reason, ...]
    notes: tuple[Message, ...]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_suite_arguments(parser)
    add_baseline_arguments(parser)
    parser.add_argument("--file", type=Path, metavar="PLAN.json")


def execute(arguments: argparse.Namespace) -> int:
    if arguments.file:
        return _judge_written(arguments.file, as_json=arguments.json)
    options = options_from(arguments, against_baseline=bool(arguments.base))
    plans, calls = _plan_suites(replace(options, setup=False))
    reasons = [reason for plan in plans for reason in plan.reasons]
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
        command = "check" if arguments.base else "run"
        would = Message(f"commands.plan.would.{command}", n=calls)
        print(Message("commands.plan.not_ready" if reasons else "commands.plan.ready", would=would))
        if reasons:
            print(pointer(reasons[0].code))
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


def _plan_suites(options: Options) -> tuple[list[SuiteOutline], int]:
    """Also the number of all calls, those that try a removed suite included."""
    with ExitStack() as stack:
        loaded = load(options, stack)
        if (base := loaded.draft.baseline) and base.problem:
            said = Message("decision.baseline.absent", problem=base.problem)
            raise refuse("no_baseline", said)
        estimates = forecast(loaded)
    plans = [
        _plan(
            suite,
            select(suite, options.selection, named=named),
            estimates.get(suite.name, Estimate()),
        )
        for suite, named in loaded.suites
    ]
    if all(plan.cases == 0 for plan in plans):
        raise refuse("nothing_selected", Message("commands.plan.nothing_selected"))
    return redact(plans, Redaction(loaded.masker)), sum(each.calls for each in estimates.values())


def _plan(suite: Suite, selected: tuple[Case, ...], estimate: Estimate) -> SuiteOutline:
    covered, requires = coverage(suite.cases), suite.policy.requires
    return SuiteOutline(
        name=suite.name,
        file=suite.file,
        version=suite.version,
        kind=suite.target.kind.name,
        coverage=covered,
        requires=requires,
        cases=None if suite.finds_cases else len(selected),
        calls=estimate.calls,
        baseline_calls=estimate.baseline_calls,
        second_looks=estimate.second_looks,
        notes=tuple(placed(place, doubt) for place, doubt in suite.reads.doubts.items()),
        carried_over=estimate.carried,
        may_rerun=estimate.may_rerun,
        judge_calls=estimate.judge_calls,
        repair_calls=estimate.repair_calls,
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
    if plan.baseline_calls:
        counts[-1] = Message("commands.plan.both_sides", calls=counts[-1], n=plan.baseline_calls)
    if plan.carried_over:
        counts.append(Message("commands.plan.carried", n=plan.carried_over))
    if plan.judge_calls:
        counts.append(Message("commands.plan.judge_calls", n=plan.judge_calls))
    if plan.repair_calls:
        counts.append(Message("commands.plan.repair_calls", n=plan.repair_calls))
    yield Message("commands.plan.suite", name=Name(plan.name), file=Name(plan.file), counts=counts)
    if plan.may_rerun:
        yield f"  {Message('commands.plan.may_rerun')}"
    if plan.second_looks:
        yield f"  {Message('commands.plan.second_looks', n=plan.second_looks)}"
    yield from (f"  {note}" for note in plan.notes)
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
