"""Joins the trials of one case into its result."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from msgspec.structs import replace

from hardgate.grading.labels import over_trials
from hardgate.messages import Message
from hardgate.model.result import Attempt, Result, Status
from hardgate.model.suite import PRIVACY_GATE
from hardgate.model.values import digest

SUMMED = ("tokens", "cost")


def combine(trials: Sequence[Result], min_passes: int | None) -> Result:
    if len(trials) == 1 and (min_passes or 1) == 1:
        return trials[0]
    needed = min_passes or len(trials)
    passes = sum(trial.status == "pass" for trial in trials)
    gates = _gates(trials)
    status = _status(trials, passes >= needed and all(gates.values()))
    deciding = min(trials, key=lambda t: (t.status != status, all(t.gates.values())))
    lost_gates = {c.key: c for t in trials for c in t.unmet if c.gate and c.status != "pending"}
    scores = [trial.score or 0 for trial in trials]
    crashes = [trial.crash for trial in trials if trial.crash]
    if status != "pass" and passes + len(crashes) < needed:
        crashes = []  # The other trials fail it.
    too_few = (
        Message("grading.needs_passes", n=needed) if status == "fail" != deciding.status else None
    )
    return replace(
        deciding,
        status=status,
        score=None if status == "skipped" else _mean(scores) if all(gates.values()) else 0,
        message=deciding.message or too_few,
        checks=(*(lost_gates.pop(c.key, c) for c in deciding.checks), *lost_gates.values()),
        gates=gates,
        dimensions=_means([trial.dimensions for trial in trials]),
        layers={
            name: sum(not t.layers.get(name, True) for t in trials) <= len(trials) - needed
            for trial in trials
            for name in trial.layers
        },
        ranked=tuple(ranked for trial in trials for ranked in trial.ranked),
        classified=over_trials(trials, needed),
        values=_means([trial.values for trial in trials]),
        durations=tuple(duration for trial in trials for duration in trial.durations),
        crash=digest(sorted(set(crashes)))[:4] if len(set(crashes)) > 1 else "".join(crashes[:1]),
        crash_cause=next((t.crash_cause for t in trials if crashes and t.crash_cause), None),
        waived={g: max(t.waived.get(g, 0) for t in trials) for t in trials for g in t.waived},
        started=any(trial.started for trial in trials),
        crashed=all(trial.crashed for trial in trials),
        output_digest=deciding.output_digest and digest(sorted({t.output_digest for t in trials})),
        trial_count=len(trials),
        trial_passes=passes,
        trials=tuple(as_attempt(trial, number) for number, trial in enumerate(trials)),
        first_pass=status == "pass",
    )


def with_leak(result: Result, later: Result) -> Result:
    """What a repair round or a re-run leaks has leaked, whatever the first attempt did."""
    if later.gates.get(PRIVACY_GATE, True):
        return result
    leaks = {c.key: c for c in later.unmet if c.gate == PRIVACY_GATE and c.status == "fail"}
    return replace(
        result,
        status="fail" if result.status == "pass" else result.status,
        score=0,
        checks=(*(leaks.pop(c.key, c) for c in result.checks), *leaks.values()),
        gates={**result.gates, PRIVACY_GATE: False},
    )


def as_attempt(result: Result, number: int) -> Attempt:
    return Attempt(
        number=number,
        status=result.status,
        score=result.score or 0,
        input=result.input,
        output=result.output,
        checks=result.checks,
    )


def _status(trials: Sequence[Result], enough: bool) -> Status:
    found = {trial.status for trial in trials}
    if "invalid" in found:
        return "invalid"
    if "error" in found:
        return "error"
    if enough:
        return "pass"
    return "skipped" if "skipped" in found and "fail" not in found else "fail"


def _gates(trials: Sequence[Result]) -> dict[str, bool]:
    names = dict.fromkeys(name for trial in trials for name in trial.gates)
    return {name: all(trial.gates.get(name, True) for trial in trials) for name in names}


def _mean(values: Sequence[float]) -> float:
    return float(sum(Fraction(value).limit_denominator(10**9) for value in values) / len(values))


def _means(trials: Sequence[Mapping[str, float]]) -> dict[str, float]:
    joined = {}
    for name in dict.fromkeys(name for trial in trials for name in trial):
        values = [trial.get(name, 0) for trial in trials]
        joined[name] = sum(values) if name in SUMMED else _mean(values)
    return joined
