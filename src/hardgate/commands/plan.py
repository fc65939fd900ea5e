"""`hardgate plan`."""

import argparse
from collections.abc import Iterator, Mapping
from pathlib import Path

from hardgate.commands.options import add_suite_arguments, options_from
from hardgate.commands.plan_work import SuitePlan, plan_suites, read_written_plan
from hardgate.decision.failure_messages import count
from hardgate.decision.written_plan import READY, assess_plan, examine_plan
from hardgate.model.codec import dump
from hardgate.report.plain import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_suite_arguments(parser)
    parser.add_argument(
        "--file", type=Path, metavar="PLAN.json", help="judge this written plan instead"
    )


def execute(arguments: argparse.Namespace) -> int:
    if arguments.file:
        return _written(arguments.file, as_json=arguments.json)
    plans = plan_suites(options_from(arguments))
    reasons = [reason for plan in plans for reason in plan.reasons]
    calls = sum(plan.calls for plan in plans)
    if arguments.json:
        verdict = "block" if reasons else "pass"
        document = {
            "verdict": verdict,
            "reasons": reasons,
            "calls": calls,
            "suites": plans,
            "executionPerformed": False,
        }
        print(dump(document).decode())
    else:
        print("\n".join(plain(line) for plan in plans for line in _lines(plan)))
        fit = "NOT READY" if reasons else "READY"
        print(
            f"{fit}  `run` would make {count(calls, 'call')}, and `check` up to twice that. "
            "Nothing was run."
        )
    return 1 if reasons else 0


def _written(path: Path, *, as_json: bool) -> int:
    plan, unreadable = read_written_plan(path)
    result = assess_plan(plan)
    detail = str(unreadable or examine_plan(plan).detail)
    print(
        dump(result).decode()
        if as_json
        else plain(f"{result['status']} ({result['code']}): {detail}")
    )
    return 0 if result["status"] == READY else 1


def _lines(plan: SuitePlan) -> Iterator[str]:
    cases = "cases from its recorded file" if plan.cases is None else count(plan.cases, "case")
    more = f", {count(plan.judge_calls, 'judge call')}" * bool(plan.judge_calls)
    more += f", up to {count(plan.repair_calls, 'repair call')}" * bool(plan.repair_calls)
    yield f"{plan.name} ({plan.file}): {cases}, {count(plan.calls, 'call')}{more}"
    has, needs = plan.coverage, plan.requires
    yield from _coverage("scenarios", has.scenarios, dict.fromkeys(needs.scenarios, 1))
    yield from _coverage("categories", has.categories, needs.categories)
    yield from _coverage("gates", has.gates, dict.fromkeys(needs.gates, 1))
    yield from (
        f"  {reason.code}  {reason.file}:{reason.line}: {reason.message}" for reason in plan.reasons
    )
    yield ""


def _coverage(title: str, has: Mapping[str, int], needs: Mapping[str, int]) -> Iterator[str]:
    entries = [
        f"{name} {has.get(name, 0)}" + (f" (needs {needs[name]})" if name in needs else "")
        for name in {**needs, **has}
    ]
    if entries:
        yield f"  {title}: {', '.join(entries)}"
