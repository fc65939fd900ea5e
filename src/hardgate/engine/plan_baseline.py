"""Gives a suite's plan its baseline: the edits, and the earlier cases to run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from hardgate.baseline.own_code import NotOwnCodeError
from hardgate.baseline.reuse import find_stored
from hardgate.baseline.suites import BaselineSuite, BaselineTree
from hardgate.decision.ratchet.compare import compare_suites
from hardgate.engine.plan import Plan
from hardgate.engine.selection import select
from hardgate.engine.session import Session
from hardgate.grading.checks import parts
from hardgate.model.errors import InputError
from hardgate.model.ports import RecordedCase
from hardgate.model.report import Selection
from hardgate.model.suite import Suite
from hardgate.store.runs import Run


def add_baseline(
    plan: Plan,
    earlier: BaselineSuite,
    session: Session,
    tree: BaselineTree,
    runs: Sequence[Run],
    selection: Selection,
    *,
    named: bool,
) -> None:
    plan.problem, old = earlier.problem, earlier.suite
    if old is None:
        return
    old = replace(old, name=plan.suite.name)
    # Until a change to `store` is merged, the stricter side's holds for both.
    store: Literal["all", "status"] = (
        "status" if "status" in (old.store, plan.suite.store) else "all"
    )
    plan.stored = find_stored(runs, old, earlier.name)
    if old.finds_cases and (plan.cases or not plan.suite.on_demand):
        try:
            found = _found_before(plan, replace(old, store=store), session)
            old = replace(tree.load(old.path, found), name=old.name)
        except (InputError, NotOwnCodeError) as error:
            plan.problem = f"Its recorded cases cannot be had: {error}"
    plan.old = replace(old, store=store)
    comparison = compare_suites(old, plan.suite, session.masker.text)
    plan.suite = replace(plan.suite, store=store)
    selected = select(old, selection, named=named)
    # A case that the baseline skipped or did not select is as good as new: it must not dilute.
    ran = {case.id for case in selected if not case.skip}
    woken = {case.id for case in plan.cases if not case.skip} - ran
    plan.comparison = comparison = comparison._replace(added=comparison.added | woken)
    now = {case.id for case in plan.suite.cases}
    labelled = {
        id_ for e in comparison.edits if e.kind == "known_miss" and e.weakening for id_ in e.cases
    }
    wanted = {case.id for case in selected} | labelled
    scripted = _scripts_may_differ(old, plan, tree)
    plan.earlier_cases = [
        case
        for case in old.cases
        if case.id in wanted
        and (case.id in comparison.edited or case.id not in now or case.id in scripted)
    ]


def _scripts_may_differ(old: Suite, plan: Plan, tree: BaselineTree) -> set[str]:
    """Nothing says which files a check's script loads. Where any beside the suite changed, the
    baseline's script grades the same observation too, unless chance could tell the two apart."""
    scripted = {
        case.id
        for case in plan.cases
        if any(part.predicate == "script" for check in case.checks for part in parts(check))
    }
    return (
        scripted
        if scripted and not old.policy.noisy and tree.differs_in(plan.suite.folder)
        else set()
    )


def _found_before(plan: Plan, old: Suite, session: Session) -> list[RecordedCase]:
    if plan.stored:
        return plan.stored.found()
    return list(session.recording(old).cases.values())
