"""A kind of target that another package adds."""

import asyncio
import json
import time
from collections.abc import Coroutine
from functools import partial
from typing import Any, Literal

from hardgate.clients.plugins import load_plugin
from hardgate.clients.processes import Processes
from hardgate.clients.waiting import OverdueError, timed_out, within
from hardgate.model.keys import Text
from hardgate.model.observation import Call, Observation
from hardgate.model.suite import TargetKind
from hardgate.model.values import Json
from hardgate.targets.python.host import as_failure, as_line, as_reply
from hardgate.targets.replies import bounded, observation_of
from hardgate.targets.worker import PoolSpec


class PluginSpec(PoolSpec, frozen=True, kw_only=True):
    """A plug-in may read the options of any built-in kind."""

    stdin: Any = None
    trace: Literal["claude-code", "codex", "openai"] = "openai"
    interpreter: Text = ""


class PluginTarget:
    """Calls `function(request, call)`, where `request` is what the suite wrote under its name."""

    def __init__(self, kind: str, processes: Processes) -> None:
        self._kind, self._stopped = kind, processes.stopped
        self._function = load_plugin("targets", kind)

    def observe(self, call: Call) -> Observation:
        started = time.monotonic()
        try:
            reply = within(call.timeout, self._stopped, lambda: self._reply(call))
        except OverdueError:
            return Observation(
                fault="timeout", error=timed_out(call.timeout), duration=call.timeout
            )
        observation = observation_of(reply, call, duration=time.monotonic() - started)
        return bounded(observation, call.max_output)

    def close(self) -> None:
        """A plug-in that holds something open releases it through `atexit`."""

    def _reply(self, call: Call) -> Json:
        try:
            # A copy, so that a plug-in which edits its request cannot change the next case's.
            request = json.loads(json.dumps(call.settings[self._kind]))
            returned = self._function(request, call)
            if isinstance(returned, Coroutine):
                returned = asyncio.run(returned)
            return json.loads(as_line(as_reply(returned)))
        except BaseException as error:
            return as_failure(error)


def plugin_kind(name: str) -> TargetKind:
    """Opening it raises InputError for a plug-in that is missing or broken."""
    opener = partial(PluginTarget, name)
    return TargetKind(name=name, spec=PluginSpec, open=opener, request_key=name, refused_keys=())
