"""All that is settled before a case runs: the two sides, their edits, and the selection."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from hardgate.baseline.commit import find_origin
from hardgate.baseline.reuse import platform
from hardgate.decision.failure_messages import count
from hardgate.decision.groups import coverage
from hardgate.decision.suite_rules import coverage_gaps
from hardgate.engine.load import Loaded, masker_for, missing_paths, no_suites
from hardgate.engine.options import Options
from hardgate.engine.plan import Plan, plan_alone, refuse_idle_overrides, with_found_cases
from hardgate.engine.selection import Key, deal, is_filtered, select
from hardgate.engine.session import Session
from hardgate.model.errors import Diagnostics, InputError, refuse, suggestion
from hardgate.model.report import Report, Revision, Selection
from hardgate.model.suite import Suite
from hardgate.store.run_folders import new_run
from hardgate.store.runs import Run, open_run

if TYPE_CHECKING:
    from hardgate.engine.against import BaselinePlan


class Prepared(NamedTuple):
    draft: Report
    plans: list[Plan]
    to_regrade: Run | None


def prepare(options: Options, session: Session, loaded: Sequence[Loaded]) -> Prepared:
    workspace = session.workspace
    regraded, failed = (
        open_run(workspace.folder / p) if p else None for p in (options.regrade, options.failed)
    )
    selection = replace(
        options.selection,
        regraded=regraded.report.id if regraded else None,
        failed_in=failed.report.id if failed else None,
    )
    run_id, started_at = new_run()
    draft = Report(
        verdict="block",
        partial=is_filtered(selection) or bool(selection.shard or regraded),
        id=run_id,
        command="check" if options.against_baseline else "run",
        label=options.label,
        started_at=started_at,
        platform=platform(),
        vars={} if any(suite.store == "status" for suite, _ in loaded) else dict(options.variables),
        vary=options.vary,
        selection=selection,
        origin=find_origin(workspace.repository),
        candidate=workspace.repository.revision() if workspace.repository else Revision(),
    )
    against: BaselinePlan | None = None
    if options.against_baseline:
        from hardgate.engine import against as baseline

        against = baseline.BaselinePlan(session, options, loaded)
    session.masker = masker_for(
        [*(suite for suite, _ in loaded), *(against.suites() if against else ())]
    )
    plans = [plan_alone(_ready(one, options, session, regraded), selection) for one in loaded]
    if failed:
        _keep_failures(plans, failed, session)
    if against:
        draft = against.complete(draft, plans)
    for plan in plans:
        refuse_idle_overrides(plan, strict=options.accepting)
    _refuse_idle_filters(
        selection,
        [
            *(plan.suite for plan in plans),
            *(against.suites() if against else ()),
            *(p.old for p in plans if p.old),
        ],
    )
    if not any(plan.cases or plan.earlier_cases for plan in plans) and not any(
        e.weakening for e in (*draft.edits, *(e for p in plans for e in p.comparison.edits))
    ):
        raise _nothing_selected(options, session, loaded)
    notes = _notes(draft, plans, regraded)
    if not options.setup and any(plan.cases and "setup" in plan.suite.target for plan in plans):
        notes.append("`setup` was skipped in the working tree, so an older build may have run.")
    draft = replace(draft, notes=(*draft.notes, *notes))
    plans = [
        plan
        for plan in plans
        if plan.cases or plan.earlier_cases or plan.comparison.edits or _always_judged(plan)
    ]
    if selection.shard:
        draft = replace(
            draft,
            selection=replace(
                selection, split=_keep_shard(plans, selection.shard, _last_times(session, draft))
            ),
        )
    return Prepared(draft, plans, regraded)


def _refuse_idle_filters(selection: Selection, suites: Sequence[Suite]) -> None:
    """Beside a filter that matches, a misspelt one would leave its cases out unseen."""
    filters = [
        *(("--case", value, Selection(cases=(value,))) for value in selection.cases),
        *(("--tag", value, Selection(tags=(value,))) for value in selection.tags),
        *(("--layer", value, Selection(layers=(value,))) for value in selection.layers),
    ]
    diagnostics = Diagnostics()
    for flag, value, alone in filters if suites else ():
        if not any(select(suite, alone, named=False) for suite in suites):
            ids = [case.id for suite in suites for case in suite.cases[:5000] if flag == "--case"]
            diagnostics.add(
                "nothing_selected",
                f"No case matches `{flag} {value}`.",
                suggestion(value, ids, "Check its spelling."),
            )
    diagnostics.raise_any()


def _always_judged(plan: Plan) -> bool:
    """A filter may leave a suite no case, but its requirements and its baseline are still read."""
    return bool(
        plan.problem or coverage_gaps(plan.suite.policy.requires, coverage(plan.suite.cases))
    )


def _ready(loaded: Loaded, options: Options, session: Session, regraded: Run | None) -> Loaded:
    suite, named = loaded
    if regraded and suite.finds_cases:
        from hardgate.baseline.reuse import Stored
        from hardgate.suite.loader import load_suite

        found = Stored(regraded, suite.name).found()
        return Loaded(load_suite(suite.path, suite.root, options.variables, found=found), named)
    asleep = suite.on_demand and not named and not is_filtered(options.selection)
    if (
        regraded
        or asleep
        or not (suite.finds_cases or select(suite, options.selection, named=named))
    ):
        return loaded
    if suite.unset_vars:
        raise InputError(suite.unset_vars)
    session.set_up(suite)
    return Loaded(with_found_cases(session, suite, options.variables), named)


def _keep_failures(plans: Sequence[Plan], run: Run, session: Session) -> None:
    from hardgate.engine.regrade import failed_cases

    failed, name = failed_cases(run), session.masker.name
    for plan in plans:
        plan.cases = [
            case for case in plan.cases if (name(plan.suite.name), name(case.id)) in failed
        ]


def _keep_shard(plans: Sequence[Plan], shard: tuple[int, int], seconds: Mapping[Key, float]) -> str:
    keys = [(plan.suite.name, case.id) for plan in plans for case in plan.cases]
    dealt, split = deal(keys, shard[1], seconds)
    for plan in plans:
        name = plan.suite.name
        plan.cases = [case for case in plan.cases if dealt[name, case.id] == shard[0]]
        plan.earlier_cases = [
            c for c in plan.earlier_cases if dealt.get((name, c.id), 1) == shard[0]
        ]
    return split


def _last_times(session: Session, draft: Report) -> dict[Key, float]:
    """Each job of a workflow fetches the history at its own time, so there only what was in it
    before the commit counts."""
    from hardgate.store.history import latest_run

    repository = session.workspace.repository
    try:
        before = None if draft.origin.event == "local" else draft.candidate.committed_at or ""
        run = latest_run(repository, before) if repository else None
        return (
            {(case.suite, case.id): sum(case.result.durations) for case in run.cases()}
            if run
            else {}
        )
    except InputError:
        return {}


def _notes(draft: Report, plans: Sequence[Plan], regraded: Run | None) -> list[str]:
    notes = (
        [f"No target was called: these are the observations of run {regraded.report.id}."]
        if regraded
        else []
    )
    for plan in plans:
        waiting = len(plan.suite.cases) - len(plan.cases)
        if waiting and not is_filtered(draft.selection):
            notes.append(f"{plan.suite.name}: {count(waiting, 'on-demand case')} did not run.")
        if (
            plan.cases
            and plan.suite.off_limits
            and plan.suite.kind == "command"
            and "trace" not in plan.suite.target
        ):
            notes.append(
                f"{plan.suite.name}: with no `target.trace`, `off_limits` sees only what an "
                "answer cites."
            )
        if draft.selection.shard and plan.suite.repair_rounds:
            notes.append(
                f"{plan.suite.name}: repair rounds wait for this shard's first round, and "
                "cannot wait for the other shards'."
            )
    return notes


def _nothing_selected(options: Options, session: Session, loaded: Sequence[Loaded]) -> InputError:
    workspace, selection = session.workspace, options.selection
    if not loaded:
        missing = missing_paths(workspace, workspace.paths)
        return missing if missing.diagnostics else no_suites(workspace)
    if options.failed:
        return refuse(
            "nothing_selected",
            "No selected case failed in that run.",
            "There is nothing to run again.",
        )
    if is_filtered(selection):
        return refuse("nothing_selected", "No case matches all the filters.", "Drop one of them.")
    remedy = "Name a suite's file, or pass a filter."
    return refuse("nothing_selected", "Every case runs only on demand.", remedy)
