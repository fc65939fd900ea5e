"""A fresh process for every trial."""

from hardgate.agents.traces import with_trace
from hardgate.clients.processes import Processes
from hardgate.model.observation import Call, Observation


class CommandTarget:
    def __init__(self, processes: Processes) -> None:
        self._processes = processes

    def observe(self, call: Call) -> Observation:
        observation = self._processes.run_call(call)
        trace_format = call.settings.get("trace")
        if not trace_format or observation.fault:
            return observation
        return with_trace(observation, trace_format, call.cwd)

    def close(self) -> None:
        """Nothing outlives a trial."""
