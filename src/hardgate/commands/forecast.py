"""How many calls a run or a check would make. No program of the user's is started."""

from collections.abc import Mapping
from contextlib import closing

from hardgate.clients.processes import Processes
from hardgate.engine.discover import discover, is_untouched, wholly_carried
from hardgate.engine.estimate import Estimate, estimate
from hardgate.engine.jobs import Job, SuitePlan
from hardgate.engine.loaded import Loaded
from hardgate.engine.pairings import jobs_for
from hardgate.engine.plan import make_plan
from hardgate.engine.runtime import Runtime
from hardgate.engine.selection import select
from hardgate.model.errors import InputError
from hardgate.model.suite import Suite


def forecast(loaded: Loaded) -> Mapping[str, Estimate]:
    """By suite. `loaded` must have been read with `setup` off."""
    recorded = {s.name: s for s, _ in loaded.suites if s.target.kind.is_recorded}
    of_recorded = {name: _of_recording(suite, loaded) for name, suite in recorded.items()}
    if loaded.baseline is None:
        selection = loaded.draft.selection
        plans = (SuitePlan(s, select(s, selection, named=named)) for s, named in loaded.suites)
        found = estimate((job for plan in plans for job in jobs_for(plan, None)), loaded.masker)
        return {
            **found,
            **{n: found[n]._replace(calls=one.calls) for n, one in of_recorded.items()},
        }
    return {**estimate(_jobs_of_check(loaded, recorded), loaded.masker), **of_recorded}


def _jobs_of_check(loaded: Loaded, recorded: Mapping[str, Suite]) -> tuple[Job, ...]:
    """Without the recorded suites, since only their commands could tell their cases."""
    assert loaded.baseline
    _, paired, removed, _ = loaded.baseline
    baseline = loaded.baseline._replace(
        paired={name: old for name, old in paired.items() if name not in recorded},
        removed=tuple(
            old for old in removed if not (old.suite and old.suite.target.kind.is_recorded)
        ),
    )
    suites = tuple(one for one in loaded.suites if one.suite.name not in recorded)
    loaded = loaded._replace(suites=suites, baseline=baseline)
    with closing(Processes()) as processes:
        processes.stop()  # From here on, it refuses to start a program.
        try:
            return make_plan(discover(loaded, Runtime(loaded, processes))).jobs if suites else ()
        except InputError as error:
            if recorded and error.diagnostics[0].code == "nothing_selected":
                return ()
            raise


def _of_recording(suite: Suite, loaded: Loaded) -> Estimate:
    if suite.is_fixed_recording:
        return Estimate()
    if carried := wholly_carried(suite, loaded):
        return Estimate(carried=sum(not case.skip for case in carried.cases))
    earlier = loaded.baseline and loaded.baseline.paired.get(suite.name)
    on_baseline = bool(earlier and not (earlier.stored or is_untouched(suite, loaded)))
    return Estimate(1 + on_baseline, int(on_baseline), may_rerun=bool(earlier and earlier.stored))
