"""The second stage: selects cases, finds the edits, and lists the jobs. It runs nothing."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse

from msgspec.structs import replace

from hardgate.baseline.suites import BaselineSuite
from hardgate.decision.ratchet.compare import (
    compare_suites,
    replaced_by,
    suite_edit,
    with_fewer_cases,
    without_added_cases,
)
from hardgate.decision.suite_rules import coverage, coverage_gaps
from hardgate.engine.affected import affected_cases
from hardgate.engine.jobs import BaselinePlan, Job, Pairing, Plan, Removal, SuitePlan
from hardgate.engine.loaded import Loaded
from hardgate.engine.pairings import jobs_for
from hardgate.engine.selection import deal, is_filtered, refuse_idle_filters, select
from hardgate.grading.checks import parts
from hardgate.messages import Message, Name, placed
from hardgate.model.changes import Comparison
from hardgate.model.errors import InputError, refuse
from hardgate.model.report import Arm, IdleSuite, Selection
from hardgate.model.suite import Case, Suite, under_stricter_store
from hardgate.suite.workspace import SelectedSuite

_NO_BASELINE = BaselinePlan()


def make_plan(loaded: Loaded) -> Plan:
    """Raises InputError where nothing is selected, or a filter or an override matches nothing."""
    draft, baseline = loaded.draft, loaded.baseline
    suites = [_plan_suite(selected, loaded) for selected in loaded.suites]
    removals = tuple(_removal(each, loaded) for each in (baseline.removed if baseline else ()))
    for plan in suites:
        _refuse_idle_overrides(
            plan, may_be_accepted=loaded.options.accepting or bool(draft.records)
        )
    earlier = baseline.suites() if baseline else ()
    refuse_idle_filters(draft.selection, [*(plan.suite for plan in suites), *earlier])
    of_suites = (edit for plan in suites for edit in _baseline(plan).comparison.edits)
    weakened = removals or any(edit.weakening for edit in (*draft.edits, *of_suites))
    if not (weakened or any(plan.cases or _baseline(plan).earlier_cases for plan in suites)):
        raise _nothing_selected(loaded)
    idle = () if is_filtered(draft.selection) else filterfalse(_is_judged, suites)
    not_run = tuple(_idle_suite(plan.suite) for plan in idle)
    draft = replace(draft, notes=tuple(_notes(loaded, suites)), not_run=not_run)
    suites = list(filter(_is_judged, suites))
    if shard := draft.selection.shard:
        keys = [(plan.suite.name, case.id) for plan in suites for case in plan.cases]
        dealt, split = deal(keys, shard[1], loaded.seconds)
        suites = [_shard_of(plan, dealt, shard[0]) for plan in suites]
        draft = replace(draft, selection=replace(draft.selection, split=split))
    jobs = [removal.job for removal in removals if removal.job]
    jobs += (job for plan in suites for job in jobs_for(plan, loaded.to_regrade))
    return Plan(
        draft=draft,
        suites=tuple(suites),
        removals=removals,
        jobs=tuple(jobs),
        masker=loaded.masker,
        here=loaded.workspace.here if draft.origin.event == "local" else "",
    )


def _baseline(plan: SuitePlan) -> BaselinePlan:
    return plan.baseline or _NO_BASELINE


def _plan_suite(selected: SelectedSuite, loaded: Loaded) -> SuitePlan:
    (suite, named), selection, name = selected, loaded.draft.selection, loaded.masker.name
    cases = select(suite, selection, named=named)
    if loaded.failed is not None:
        cases = tuple(case for case in cases if (name(suite.name), name(case.id)) in loaded.failed)
    if loaded.baseline is None:
        return SuitePlan(suite, cases)
    earlier, revision = loaded.baseline.paired.get(suite.name), loaded.draft.baseline
    if earlier and earlier.suite:
        old = earlier.suite
        impact = loaded.baseline.impacts.get(suite.name)
        if impact and not earlier.helpers:
            # No name leads from a script to a changed file, and `depends_on` lists none either.
            kept = {case.id for case in suite.cases if not impact.affects(case)}
            earlier = earlier._replace(regraded=earlier.regraded - kept)
        baseline = _against(old, earlier, SuitePlan(suite, cases), selection, named=named)
        baseline = baseline._replace(impact=impact)
        return SuitePlan(under_stricter_store(suite, old), cases, baseline)
    if problem := (earlier and earlier.problem) or (revision and revision.problem):
        return SuitePlan(suite, cases, BaselinePlan(problem=problem))
    added = suite_edit(suite.name, suite.file, len(suite.cases), removed=False)
    return SuitePlan(suite, cases, BaselinePlan(comparison=Comparison(edits=(added,))))


def _against(
    old: Suite, earlier: BaselineSuite, plan: SuitePlan, selection: Selection, *, named: bool
) -> BaselinePlan:
    (new, cases, _), before = plan, select(old, selection, named=named)
    chosen = {case.id for case in cases}
    escaped = {c.id for c in before if c.former_id and c.id not in chosen and selection.cases}
    comparison = compare_suites(old, new, earlier.files, escaped)
    # A case that the baseline skipped or did not select is as good as new: it must not dilute.
    ran, runs = _running(before), _running(cases)
    comparison = comparison._replace(added=comparison.added | (runs - ran))
    for had, has in ((ran, runs), (_running(old.cases, True), _running(new.cases, True))):
        comparison = with_fewer_cases(comparison, had - has) if len(has) < len(had) else comparison
    if earlier.unlisted:
        comparison = without_added_cases(comparison, {case.id for case in old.cases})
    labels = (edit for edit in comparison.edits if edit.kind == "known_miss" and edit.weakening)
    wanted = {case.id for case in before}.union(*(edit.cases for edit in labels))
    # A script or a review may know a case by its id, and a script may load a file that changed.
    regraded = {c.id for c in before if (c.former_id or c.former_suite) and _is_known_by_id(c)}
    untouched = {case.id for case in new.cases} - comparison.edited - earlier.regraded - regraded
    return BaselinePlan(
        suite=under_stricter_store(old, new),
        problem=earlier.problem,
        unlisted=earlier.unlisted,
        comparison=comparison,
        earlier_cases=tuple(c for c in old.cases if c.id in wanted and c.id not in untouched),
        stored=earlier.stored,
        stable=earlier.stable,
        same_code=earlier.same_code,
        tried_cases=(
            *affected_cases(earlier, new, comparison.edits, before),
            *select(replace(old, cases=earlier.mixed.more_cases), selection, named=True),
        ),
        mixed=earlier.mixed,
        helpers=earlier.helpers,
    )


def _running(cases: Sequence[Case], unasked: bool = False) -> set[str]:
    return {case.id for case in cases if not (case.skip or (unasked and case.on_demand))}


def _is_known_by_id(case: Case) -> bool:
    return any(p.predicate in ("script", "manual") for check in case.checks for p in parts(check))


def _removal(earlier: BaselineSuite, loaded: Loaded) -> Removal:
    old, selection = earlier.suite, loaded.draft.selection
    edit = suite_edit(earlier.name, earlier.file, len(old.cases) if old else 0, removed=True)
    edit = replace(edit, ratchet=old.policy.ratchet) if old else edit
    for heir in (
        suite for suite, _ in loaded.suites if suite.file == earlier.file and not suite.arm
    ):
        edit = replace(edit, digest=replaced_by(edit.digest, heir))
    # A live suite, an agent or a dropped model is never paid just to see what its removal hides.
    if old is None or old.spec.on_demand or old.skills or old.arm:
        return Removal(edit)
    if selection.shard and selection.shard[0] > 1:
        return Removal(edit)
    cases = tuple(c for c in select(old, selection, named=False) if not (c.skip or c.on_demand))
    pairing = Pairing(cases=old, target=old, code=loaded.workspace.root)
    if not (cases and pairing.folder.is_dir()):
        return Removal(edit)
    return Removal(edit, Job(suite=old.name, role="removed", pairing=pairing, cases=cases))


def _refuse_idle_overrides(plan: SuitePlan, *, may_be_accepted: bool) -> None:
    """A misspelt id would leave a hard gate unset. One whose case was just removed is left to the
    ratchet, but only where that surely blocks: once merged, it would stop every run."""
    old, edits = _baseline(plan).suite, _baseline(plan).comparison.edits
    worked: set[str] = set()
    if old and not may_be_accepted:
        at_best = (replace(e, hides_failure=False, ratchet=old.policy.ratchet) for e in edits)
        if any(edit.kind in ("case", "gate") and edit.blocks for edit in at_best):
            worked = old.spec.overrides.keys() - old.idle_overrides.keys()
    if idle := [found for key, found in plan.suite.idle_overrides.items() if key not in worked]:
        raise InputError(idle)


def _is_judged(plan: SuitePlan) -> bool:
    """A filter may leave a suite no case, but its requirements and its baseline are still read."""
    suite, baseline = plan.suite, _baseline(plan)
    if plan.cases or baseline.earlier_cases or baseline.comparison.edits:
        return True
    return bool(
        baseline.problem
        or baseline.unlisted
        or coverage_gaps(suite.policy.requires, coverage(suite.cases))
    )


def _idle_suite(suite: Suite) -> IdleSuite:
    arm, description = Arm.of(suite.family, suite.arm), suite.spec.description.strip()
    return IdleSuite(name=suite.name, file=suite.file, description=description, arm=arm)


def _shard_of(plan: SuitePlan, dealt: dict[tuple[str, str], int], number: int) -> SuitePlan:
    """A case that only the baseline has goes to the first shard."""

    def own(cases: Sequence[Case]) -> tuple[Case, ...]:
        return tuple(case for case in cases if dealt.get((plan.suite.name, case.id), 1) == number)

    suite, cases, baseline = plan
    if baseline:
        earlier, tried = own(baseline.earlier_cases), own(baseline.tried_cases)
        baseline = baseline._replace(earlier_cases=earlier, tried_cases=tried)
    return SuitePlan(suite, own(cases), baseline)


def _notes(loaded: Loaded, plans: Sequence[SuitePlan]) -> Iterator[Message]:
    selection = loaded.draft.selection
    if loaded.baseline and not loaded.draft.baseline:
        yield Message("engine.no_earlier_commit")
    if loaded.to_regrade:
        yield Message("engine.regraded", run=Name(loaded.to_regrade.report.id))
    for suite, cases, _ in plans:
        name = Name(suite.name)
        if (waiting := len(suite.cases) - len(cases)) and not is_filtered(selection):
            yield Message("engine.on_demand", suite=name, n=waiting)
        impact = loaded.baseline.impacts.get(suite.name) if loaded.baseline else None
        if impact and impact.cause and suite.skills:
            yield Message("engine.affects_all", suite=name, path=Name(impact.cause))
        if selection.shard and suite.spec.repair.rounds:
            yield Message("engine.sharded_repair", suite=name)
    doubts = {place: doubt for plan in plans for place, doubt in plan.suite.reads.doubts.items()}
    for place, doubt in doubts.items():
        yield placed(place, doubt)
    if not loaded.options.setup and any(
        p.cases and "setup" in p.suite.target.settings for p in plans
    ):
        yield Message("engine.setup_skipped")


def _nothing_selected(loaded: Loaded) -> InputError:
    workspace = loaded.workspace
    if not loaded.suites:
        missing = workspace.missing(workspace.paths)
        return InputError(missing) if missing else workspace.no_suites()
    if loaded.failed is not None:
        return refuse("nothing_selected", Message("engine.nothing_failed"))
    if is_filtered(loaded.draft.selection):
        return refuse("nothing_selected", Message("engine.nothing_matches"))
    return refuse("nothing_selected", Message("engine.all_on_demand"))
