"""Completes what was loaded with what only running tells: the cases that recordings hold, and so
what each case was on the baseline."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from hardgate.baseline.guarded import guarded_changes
from hardgate.baseline.outside_edits import outside_edits
from hardgate.baseline.own_code import NotOwnCodeError
from hardgate.baseline.reuse import StoredSuite
from hardgate.baseline.suites import BaselineSuite, BaselineTree
from hardgate.decision.metrics import parse_name
from hardgate.engine.earlier_tests import with_earlier_tests
from hardgate.engine.edited_files import EditedFiles
from hardgate.engine.jobs import Job, Pairing
from hardgate.engine.lineage import with_lineage
from hardgate.engine.loaded import Baseline, Loaded
from hardgate.engine.runtime import Runtime
from hardgate.engine.selection import is_filtered, select
from hardgate.engine.stored_results import carriable
from hardgate.grading.recordings import is_gated
from hardgate.messages import Message, Name, some
from hardgate.model.errors import InputError, refuse
from hardgate.model.ports import RecordedCase, Recording
from hardgate.model.suite import Case, Suite, under_stricter_store
from hardgate.model.values import digest
from hardgate.suite.loader import reload
from hardgate.suite.workspace import SelectedSuite
from hardgate.targets.recorded.reports import RecordedTests


def discover(loaded: Loaded, runtime: Runtime) -> Loaded:
    suites = tuple(one._replace(suite=_candidate(one, loaded, runtime)) for one in loaded.suites)
    loaded.masker.reserve_names(suite for suite, _ in suites)
    loaded, baseline = loaded._replace(suites=suites), loaded.baseline
    if baseline is None or baseline.tree is None:
        return loaded
    return _with_baseline(loaded, baseline, baseline.tree, runtime)


def _with_baseline(
    loaded: Loaded, baseline: Baseline, tree: BaselineTree, runtime: Runtime
) -> Loaded:
    paired, now = dict(baseline.paired), {suite.name: suite for suite, _ in loaded.suites}
    chosen = {s.name: select(s, loaded.draft.selection, named=named) for s, named in loaded.suites}
    # Before the baseline's tests run, as they may rewrite their own snapshots.
    olds = [(old.suite, now[name]) for name, old in paired.items() if old.suite]
    guarded = {(old.path, new.name): guarded_changes(tree, old, new) for old, new in olds}
    for suite in now.values():
        if suite.name in paired and (chosen[suite.name] or not suite.spec.on_demand):
            earlier = paired[suite.name]
            if earlier.suite:
                titles = guarded[earlier.suite.path, suite.name].renamed_titles
                earlier = earlier._replace(renamed_titles=titles)
            if earlier.suite and suite.finds_cases and is_untouched(suite, loaded):
                found = [
                    RecordedCase(c.id, 1, bool(c.skip), c.category, definition=c.definition)
                    for c in suite.cases
                ]
                paired[suite.name] = earlier._replace(suite=tree.load(earlier.suite, found))
            else:
                paired[suite.name] = _earlier(earlier, suite, chosen[suite.name], tree, runtime)
    # The tests of a suite that is gone may now be those of new ones.
    heirs = [new for new in now.values() if new.is_test_report and new.name not in paired]
    removed = tuple(
        _earlier(old, heirs[0], (), tree, runtime)
        if heirs and old.suite and old.suite.is_test_report and not old.suite.spec.on_demand
        else old
        for old in baseline.removed
    )
    baseline = baseline._replace(paired=paired, removed=removed)
    loaded.masker.reserve_names(baseline.suites())
    baseline = with_lineage(baseline, list(now.values()))
    paired, versions = dict(baseline.paired), []
    for name, earlier in paired.items():
        if (old := earlier.suite) and (new := now[name]):
            changes = guarded.get((old.path, name)) or guarded_changes(tree, old, new)
            files = EditedFiles(tree, runtime, old, new)
            paired[name] = files.added_to(earlier, changes, chosen[name])
            versions.append((old, new))
    draft = replace(loaded.draft, edits=tuple(outside_edits(tree, versions)))
    return loaded._replace(draft=draft, baseline=baseline._replace(paired=paired))


def _candidate(selected: SelectedSuite, loaded: Loaded, runtime: Runtime) -> Suite:
    (suite, named), options = selected, loaded.options
    if loaded.to_regrade:
        stored = StoredSuite(loaded.to_regrade, loaded.masker.name(suite.name))
        found = stored.found(suite, loaded.masker) if suite.finds_cases else None
        return reload(suite, options.variables, found) if found else suite
    asleep = suite.spec.on_demand and not named and not is_filtered(options.selection)
    if asleep or not (suite.finds_cases or select(suite, options.selection, named=named)):
        return suite
    if suite.unset_vars:
        raise InputError(suite.unset_vars)
    earlier = loaded.baseline and loaded.baseline.paired.get(suite.name)
    strict = under_stricter_store(suite, earlier.suite) if earlier and earlier.suite else suite
    # The first runs now so that it fails early, and all do where a suite may rely on another's.
    some_lack_setup = any("setup" not in other.target.settings for other, _ in loaded.suites)
    may_be_idle = loaded.baseline and suite.name in loaded.baseline.impacts
    if some_lack_setup or not (runtime.has_set_up or may_be_idle):
        runtime.set_up(Pairing.of(strict))
    if not suite.target.kind.is_recorded:
        return suite
    if carried := wholly_carried(suite, loaded):
        return carried
    recording = runtime.recording(Pairing.of(strict))
    if suite.finds_cases:
        suite = _with_found_cases(suite, recording, options.variables)
    _refuse_unread_rows(suite, recording.cases)
    _refuse_too_few_trials(suite, recording.cases)
    if recording.failed_command:
        _refuse_unless_a_case_fails(Pairing.of(strict), recording.failed_command, runtime)
    doubts = {**suite.reads.doubts, **recording.doubts}
    return replace(suite, reads=suite.reads._replace(doubts=doubts))


def is_untouched(suite: Suite, loaded: Loaded) -> bool:
    """Then its recording would hold the same cases on both sides."""
    baseline = loaded.baseline or Baseline(tree=None)
    impact, earlier = baseline.impacts.get(suite.name), baseline.paired.get(suite.name)
    if not (impact and earlier and earlier.suite) or impact.affects_plain_cases:
        return False
    return digest(earlier.suite.written) == digest(suite.written)


def wholly_carried(suite: Suite, loaded: Loaded) -> Suite | None:
    """With its stored cases, where each has a result to carry over. It then needs no recording."""
    if not (loaded.baseline and suite.target.kind.is_recorded and is_untouched(suite, loaded)):
        return None
    impact = loaded.baseline.impacts[suite.name]
    if impact.stored is None:
        return None
    if suite.finds_cases:
        suite = reload(suite, loaded.options.variables, impact.stored.found(suite, loaded.masker))
    cases = tuple(case for case in suite.cases if not case.skip)
    job = Job(
        suite.name, "candidate", Pairing.of(suite), cases, stored=impact.stored, impact=impact
    )
    return suite if cases and sum(1 for _ in carriable(job, loaded.masker)) == len(cases) else None


def _with_found_cases(suite: Suite, recording: Recording, variables: Mapping[str, str]) -> Suite:
    found = list(recording.cases.values())
    suite = reload(suite, variables, found)
    # A gated test that its runner skipped is graded, as an error, unless the suite skips it too.
    if gated := {case.id for case in suite.cases if case.skip and is_gated(case)}:
        found = [each._replace(skipped=False) if each.id in gated else each for each in found]
        suite = reload(suite, variables, found)
    if isinstance(recording, RecordedTests) and recording.unloaded:
        return replace(suite, idle_overrides={})  # Their tests may be among those not listed.
    return suite


def _earlier(
    earlier: BaselineSuite, new: Suite, chosen: Sequence[Case], tree: BaselineTree, runtime: Runtime
) -> BaselineSuite:
    old = earlier.suite
    if old is None or not old.finds_cases:
        return earlier
    try:
        if all(suite.is_test_report for suite in (old, new)):
            return with_earlier_tests(earlier, new, chosen, tree, runtime)
        if earlier.stored:
            found = earlier.stored.found(new, runtime.masker)
        else:
            pairing = Pairing.of(under_stricter_store(old, new))
            found = list(runtime.recording(pairing).cases.values())
        return earlier._replace(suite=tree.load(old, found))
    except (InputError, NotOwnCodeError) as error:
        return earlier._replace(problem=Message("engine.no_recorded_cases", cause=error.message))


def _refuse_unless_a_case_fails(pairing: Pairing, error: InputError, runtime: Runtime) -> None:
    """Cases that were not selected count too, since the command made their rows as well."""
    with runtime.runner(pairing) as runner:
        results = (runner.run(case).result for case in pairing.cases.cases if not case.skip)
        if not any(
            r.status not in ("pass", "skipped") or r.trial_passes < r.trial_count for r in results
        ):
            with runtime.quoting(pairing.cases, "target"):
                raise error


def _refuse_unread_rows(suite: Suite, recorded: Mapping[str, RecordedCase]) -> None:
    """A row that no case reads could be the one that fails."""
    ids, trials = {case.id for case in suite.cases}, suite.spec.trials
    if suite.is_test_report:
        if unlisted := [Name(name) for name in recorded if name not in ids]:
            message = Message("engine.unlisted_tests", tests=some(unlisted, 3))
            raise refuse("unread_rows", message, place=suite.place("cases"))
        if trials > 1:
            raise refuse("bad_value", Message("engine.one_trial_each"), place=suite.place("trials"))
    if more := [Name(c.id) for c in recorded.values() if c.id in ids and 0 < trials < c.trials]:
        message = Message("engine.more_trials", trials=trials, cases=some(more, 3))
        raise refuse("unread_rows", message, place=suite.place("trials"))


def _refuse_too_few_trials(suite: Suite, recorded: Mapping[str, RecordedCase]) -> None:
    counts = (recorded[case.id].trials for case in suite.cases if case.id in recorded)
    fewest = suite.spec.trials or min(counts, default=1)
    for name in suite.metrics:
        if parse_name(name).kind in ("pass@", "pass^") and (parse_name(name).k or 0) > fewest:
            message = Message("engine.too_few_trials", metric=Name(name), trials=fewest)
            raise refuse("bad_metric", message, place=suite.place("target"))
