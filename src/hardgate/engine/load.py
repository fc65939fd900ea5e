"""The first stage: reads the suites of both trees, the change records and the stored runs."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress

from msgspec.structs import replace

from hardgate.baseline.changed_paths import changed_paths
from hardgate.baseline.commit import find_origin
from hardgate.baseline.guarded import definition_files, refuse_idle_globs
from hardgate.baseline.helper_files import graders_of
from hardgate.baseline.reuse import StoredRuns, StoredSuite, platform, stable_cases
from hardgate.baseline.suites import BaselineSuite, BaselineTree, check_out_baseline, find_baseline
from hardgate.clients import environment
from hardgate.decision.ratchet.target_edits import is_edited
from hardgate.engine.calls import CallBuilder
from hardgate.engine.copies import files_to_copy
from hardgate.engine.dependencies import (
    find_impact,
    has_known_dependencies,
    refuse_idle_dependencies,
)
from hardgate.engine.impact import Impact
from hardgate.engine.jobs import Pairing
from hardgate.engine.loaded import Baseline, Loaded
from hardgate.engine.masked_classes import secret_labels
from hardgate.engine.options import Options
from hardgate.engine.selection import CaseKey, is_filtered
from hardgate.messages import Message, Name
from hardgate.model.errors import Diagnostics, InputError, refuse, suggestion
from hardgate.model.keys import labels
from hardgate.model.report import Report
from hardgate.model.revisions import Revision
from hardgate.model.suite import Secret, Suite
from hardgate.model.values import digest
from hardgate.model.version import GRADING
from hardgate.redaction.masking import Masker
from hardgate.redaction.redact import Redaction, redact
from hardgate.store.history import latest_run, recent_runs, runs_of_commit
from hardgate.store.history_remote import fetch_history
from hardgate.store.records import CHANGES_FOLDER, new_records
from hardgate.store.run_folders import new_run
from hardgate.store.runs import Run, open_run
from hardgate.suite.loader import load_arms
from hardgate.suite.workspace import SelectedSuite, Workspace, open_workspace

_RECENT_RUNS = 10
_KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY")


def load(options: Options, stack: ExitStack) -> Loaded:
    """It runs no program of the user's. `stack` removes the baseline's checkout."""
    workspace = open_workspace(options.folder, options.paths)
    options = replace(options, folder=str(workspace.folder))
    suites = _load_suites(workspace, options.variables, may_be_gone=options.against_baseline)
    to_regrade, failed_in = (
        open_run(workspace.folder / path) if path else None
        for path in (options.regrade, options.failed)
    )
    selection = replace(
        options.selection,
        regraded=to_regrade.report.id if to_regrade else None,
        failed_in=failed_in.report.id if failed_in else None,
    )
    run_id, started_at = new_run()
    keeps_values = all(suite.spec.store == "all" for suite, _ in suites)
    draft = Report(
        verdict="block",
        partial=is_filtered(selection) or bool(selection.shard or to_regrade),
        id=run_id,
        command="check" if options.against_baseline else "run",
        label=options.label,
        started_at=started_at,
        grading=GRADING,
        platform=platform(),
        vars=dict(options.variables) if keeps_values else {},
        vary=options.vary,
        selection=selection,
        origin=find_origin(workspace.repository),
        candidate=workspace.repository.revision() if workspace.repository else Revision(),
    )
    loaded = Loaded(
        options=options,
        workspace=workspace,
        draft=draft,
        suites=suites,
        masker=_masker_for(suite for suite, _ in suites),
        to_regrade=to_regrade,
        failed=_failed_cases(failed_in) if failed_in else None,
    )
    loaded = _with_baseline(loaded, stack) if options.against_baseline else loaded
    return loaded._replace(seconds=_last_times(workspace, draft)) if selection.shard else loaded


def _load_suites(
    workspace: Workspace, variables: Mapping[str, str], *, may_be_gone: bool
) -> tuple[SelectedSuite, ...]:
    """Raises every mistake of every suite. With `may_be_gone`, the baseline may have the paths."""
    diagnostics, found = Diagnostics(), dict[str, SelectedSuite]()
    for path, named in workspace.find_suites().items():
        with diagnostics.catching():
            for suite in load_arms(path, workspace.root, variables):
                if other := found.get(suite.name):
                    names = {"name": Name(suite.name), "file": Name(other.suite.file)}
                    message = Message("engine.repeated_name", **names)
                    raise refuse("repeated_name", message, place=suite.place("name"))
                found[suite.name] = SelectedSuite(suite, named)
                _try_call(Pairing.of(suite))
                if suite.spec.depends_on and workspace.repository:
                    refuse_idle_dependencies(suite, workspace.repository)
    suites = [suite for suite, _ in found.values()]
    if not may_be_gone:
        diagnostics.extend(workspace.missing(workspace.paths))
    if suites and not diagnostics.seen:
        known = {
            name for suite in suites for name in (*suite.spec.vars, *suite.arm, *suite.reads.names)
        }
        for name in variables.keys() - known:
            message = Message("engine.unknown_var", name=Name(name))
            diagnostics.add("unknown_var", message, suggestion(name, known, message.remedy))
    try:
        diagnostics.raise_any()
    except InputError as error:
        raise InputError(redact(error.diagnostics, Redaction(_masker_for(suites)))) from None
    if not suites and not may_be_gone:
        raise workspace.no_suites()
    return tuple(found.values())


def _try_call(pairing: Pairing) -> None:
    """Finds the mistakes that only show once the target's settings are put together."""
    files_to_copy(pairing)
    calls = CallBuilder(pairing)
    for case in pairing.cases.cases[:1]:
        calls.call(case, calls.context(case))


def _with_baseline(loaded: Loaded, stack: ExitStack) -> Loaded:
    options, workspace = loaded.options, loaded.workspace
    suites = [suite for suite, _ in loaded.suites]
    revision = find_baseline(workspace, options.base, suites)
    reusable = _reusable_runs(loaded, revision)
    revision, tree = check_out_baseline(
        workspace, revision, options.variables, stack, whole=not reusable
    )
    gone = (path for path in workspace.paths if not (tree and tree.counterpart(path).exists()))
    if missing := workspace.missing(gone):
        raise InputError(missing)
    records = new_records(workspace.root, tree.root_with(CHANGES_FOLDER) if tree else None)
    draft = replace(loaded.draft, baseline=revision, records=records)
    if tree is None:
        return loaded._replace(draft=draft, baseline=Baseline(tree=None))
    paired, removed = tree.pair(suites)
    baseline = Baseline(tree=tree, paired=paired, removed=tuple(removed))
    loaded = loaded._replace(draft=draft, masker=_masker_for([*suites, *baseline.suites()]))
    variables = redact(draft, Redaction(loaded.masker)).vars if reusable else {}
    runs, known = StoredRuns(reusable, variables, loaded.masker), dict(paired)
    stable = _stable_cases(loaded)
    for suite in suites:
        if (earlier := paired.get(suite.name)) and earlier.suite:
            steady = stable.get(loaded.masker.name(suite.name), frozenset())
            stored = _stored(runs, earlier)
            same_code = bool(stored) and _only_adds_cases(tree, earlier.suite, suite)
            known[suite.name] = earlier._replace(stored=stored, stable=steady, same_code=same_code)
    removed = [earlier._replace(stored=_stored(runs, earlier)) for earlier in removed]
    if any(map(_needs_changes, [*suites, *baseline.suites()])) or any(
        not (old := paired.get(new.name)) or (old.suite and is_edited(old.suite, new))
        for new in suites
    ):
        added = tree.trees.changes.added
        for suite in (suite for suite in suites if suite.spec.guarded):
            refuse_idle_globs(suite, [*tree.trees.baseline_files, *added])
    impacts = _impacts(loaded, baseline, runs)
    baseline = baseline._replace(paired=known, removed=tuple(removed), impacts=impacts)
    return loaded._replace(baseline=baseline)


def _stored(runs: StoredRuns, earlier: BaselineSuite) -> StoredSuite | None:
    old = earlier.suite
    if old is None or old.spec.store == "status":
        return None
    # A noisy baseline is run afresh, unless there is no command to run.
    return runs.find(old) if old.is_fixed_recording or not old.policy.noisy else None


def _only_adds_cases(tree: BaselineTree, old: Suite, new: Suite) -> bool:
    if new.target.kind.is_recorded or {c.id for c in new.cases} <= {c.id for c in old.cases}:
        return False
    before, after = (digest([one.file, {**one.written, "cases": None}]) for one in (old, new))
    return before == after and tree.trees.changes.paths <= definition_files(new)


def _impacts(loaded: Loaded, baseline: Baseline, runs: StoredRuns) -> dict[str, Impact]:
    """A case that is asked for by name is run, and so is everything on a schedule."""
    draft, impacts = loaded.draft, {}
    by_name = draft.selection.cases or draft.selection.failed_in
    if not baseline.tree or by_name or loaded.options.run_all or draft.origin.event == "schedule":
        return {}
    earlier = ((baseline.paired.get(new.name), new) for new, _ in loaded.suites)
    versions = [(old.suite, new) for old, new in earlier if old and old.suite]
    versions = [(old, new) for old, new in versions if has_known_dependencies(old, new)]
    changed = changed_paths(baseline.tree) if versions else frozenset()
    for old, new in versions:
        # Under another list, a result may have been carried past a change that counts now.
        is_alike = labels(old.spec.depends_on) == labels(new.spec.depends_on)
        stored = runs.built().find(old) if is_alike else None
        impacts[new.name] = find_impact(baseline.tree, changed, old, new)._replace(stored=stored)
    return impacts


def _needs_changes(suite: Suite) -> bool:
    """Whether edits of other files can weaken it. They are listed before a program adds to them."""
    return bool(suite.spec.guarded) or any(graders_of(suite, case) for case in suite.cases)


def _reusable_runs(loaded: Loaded, baseline: Revision | None) -> Sequence[Run]:
    draft, repository = loaded.draft, loaded.workspace.repository
    if not (repository and baseline and baseline.commit) or baseline.problem:
        return ()
    if draft.origin.event != "local":
        fetch_history(repository)
    if not loaded.options.reuse or draft.vars != loaded.options.variables:
        return ()
    return runs_of_commit(repository, baseline.commit)


def _stable_cases(loaded: Loaded) -> dict[str, frozenset[str]]:
    """Only where one regressed case blocks, and a single trial could miss it."""
    names = [
        loaded.masker.name(suite.name)
        for suite, _ in loaded.suites
        if suite.policy.noisy and suite.policy.explain != "nothing" and suite.spec.trials <= 1
    ]
    repository = loaded.workspace.repository
    if not (names and repository):
        return {}
    return stable_cases(recent_runs(repository, _RECENT_RUNS), names)


def _failed_cases(run: Run) -> frozenset[CaseKey]:
    return frozenset((c.suite, c.id) for c in run.cases() if c.result.status in ("fail", "error"))


def _last_times(workspace: Workspace, draft: Report) -> dict[CaseKey, float]:
    """Each job of a workflow fetches the history at its own time, so there only what was in it
    before the commit counts."""
    before = None if draft.origin.event == "local" else draft.candidate.committed_at or ""
    with suppress(InputError):
        if run := workspace.repository and latest_run(workspace.repository, before):
            return {(case.suite, case.id): sum(case.result.durations) for case in run.cases()}
    return {}


def _masker_for(suites: Iterable[Suite]) -> Masker:
    """What one suite must never print is masked in all of them."""
    secrets: list[Secret] = []
    suites = list(suites)
    for suite in suites:
        kind, settings, _ = suite.target
        models = filter(None, (kind.chat_model(settings), suite.judge))
        keys = [name for m in models for name in (m.get("api_key_env"), *_KEY_VARIABLES) if name]
        values = environment.secrets(settings.get("pass_env", ()))
        values |= {key for name in keys if len(key := os.environ.get(name, "").strip()) >= 4}
        secrets += [*suite.never_print, *map(Secret, sorted(values))]
    return Masker([*secrets, *secret_labels(suites, Masker(secrets))])
