"""What the kinds of target share."""

from collections.abc import Iterator

from msgspec.structs import replace

from hardgate.clients.faults import FaultError
from hardgate.clients.processes import Processes, encode
from hardgate.decision.ratchet.edit_log import changed
from hardgate.messages import Message
from hardgate.model.errors import refuse
from hardgate.model.observation import Call, Observation
from hardgate.model.suite import Suite
from hardgate.model.values import Json, digest


class SimpleTarget:
    """One that keeps nothing open between trials."""

    def __init__(self, processes: Processes) -> None:
        self.processes = processes

    def respond(self, call: Call) -> Observation:
        """Called from several threads at once. Raises FaultError where no answer can be had."""
        raise NotImplementedError

    def observe(self, call: Call) -> Observation:
        try:
            return self.respond(call)
        except FaultError as error:
            # Ctrl-C ends the services too, which breaks their connections.
            self.processes.raise_if_stopped()
            duration = call.timeout if error.fault == "timeout" else 0.0
            return Observation(fault=error.fault, error=error.message, duration=duration)

    def close(self) -> None:
        """Nothing outlives a trial."""


def program_of(written: Json) -> list[Json]:
    """A template may give one word, or none."""
    if written == []:
        raise refuse("bad_target", Message("targets.empty_command"))
    return written if isinstance(written, list) else [written]


def bounded(observation: Observation, limit: int) -> Observation:
    answer = encode(observation.stdout)
    if len(answer) <= limit:
        return observation
    cut = replace(observation, stdout=answer[:limit].decode("utf-8", "replace"), structured=False)
    return overflowed(cut, limit)


def overflowed(observation: Observation, limit: int) -> Observation:
    return replace(observation, fault="overflow", error=Message("targets.overflow", limit=limit))


def changed_settings(old: Suite, new: Suite, *keys: str) -> Iterator[tuple[Message, Json]]:
    """For a kind's `weakenings`. `keys` lie under the name of the older suite's kind."""
    kind = old.target.kind.name
    for key in keys:
        before, after = (suite.target.settings.get(kind, {}).get(key) for suite in (old, new))
        if digest(before) != digest(after):
            yield changed(f"target.{kind}.{key}", before, after), [key, after]
