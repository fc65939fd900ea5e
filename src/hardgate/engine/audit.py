"""Puts mutated answers through a suite's whole grading, `artifact` and `verify` included."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from hardgate.decision import mutations
from hardgate.decision.mutations import Mutation
from hardgate.engine.trial import TrialRunner
from hardgate.messages import Message
from hardgate.model.observation import Observation
from hardgate.model.result import Result
from hardgate.model.suite import Case
from hardgate.model.values import digest

_LENDERS = 20
"""How many different outputs are kept, to be given to other cases."""


@dataclass(kw_only=True, slots=True)
class Probe:
    """What is known of one case so far."""

    case: Case
    result: Result
    idle: Result
    """On a target that does nothing."""
    trial: int
    ending: Observation
    """Without its output, which may be large."""
    output_digest: str
    survives: list[Message] = field(default_factory=list)
    caught: bool = False
    unjudged: bool = False
    """A mutated answer neither passed nor failed."""


@dataclass(slots=True)
class _Listener:
    """Keeps the answer as it came: a result holds it masked, which checks would not accept."""

    heard: Observation = field(default_factory=Observation)

    def listen(self, ask: Callable[[], Observation]) -> Observation:
        self.heard = ask()
        return self.heard


class Auditor:
    """First `probe` every case, then `lend` to each the outputs that were gathered."""

    def __init__(self, runner: TrialRunner) -> None:
        self._runner, self._lock = runner, threading.Lock()
        self._lenders: dict[str, Observation] = {}

    def probe(self, case: Case) -> Probe:
        """Calls the target until one of the case's trials passes."""
        listener = _Listener()
        listening = replace(self._runner, intercept=listener.listen)
        for trial in range(self._runner.trial_count(case)):
            result = listening.trial(case, trial).result
            if result.status == "pass":
                break
        seen = listener.heard
        probe = Probe(
            case=case,
            result=result.brief(),
            idle=self._grade(case, trial, mutations.idle(seen)),
            trial=trial,
            ending=mutations.emptied(seen),
            output_digest=digest(seen.text.strip()),
        )
        if seen.text.strip() and not result.crashed:
            self._keep(probe.output_digest, seen)
        if result.status == "pass":
            self._try(probe, mutations.own_mutations(seen, case.checks))
        return probe

    def lend(self, probe: Probe) -> None:
        others = (seen for key, seen in sorted(self._lenders.items()) if key != probe.output_digest)
        if not self._try(probe, (mutations.borrowed(probe.ending, other) for other in others)):
            probe.survives = [name for name in probe.survives if name != mutations.BORROWED]

    def _try(self, probe: Probe, wrong_answers: Iterable[Mutation]) -> bool:
        """Whether it passes them all. Stops at the first that it fails."""
        judged = True
        for name, answer in wrong_answers:
            idle = answer == mutations.idle(probe.ending)
            result = probe.idle if idle else self._grade(probe.case, probe.trial, answer)
            if result.status == "fail":
                probe.caught = True
                return False
            if result.status != "pass" or result.unmet:
                probe.unjudged, judged = True, False
            elif name not in probe.survives:
                probe.survives.append(name)
        return judged

    def _grade(self, case: Case, trial: int, answer: Observation) -> Result:
        replaying = replace(self._runner, intercept=lambda _: answer)
        return replaying.trial(case, trial).result.brief()

    def _keep(self, key: str, seen: Observation) -> None:
        """The lowest digests stay: a sample that does not depend on which case ended first."""
        with self._lock:
            self._lenders[key] = seen
            if len(self._lenders) > _LENDERS:
                del self._lenders[max(self._lenders)]
