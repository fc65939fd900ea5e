"""A kind of target that another package adds."""

import json
import time
from collections.abc import Coroutine
from functools import partial
from typing import Any, Literal

from hardgate.clients.plugins import load_plugin
from hardgate.clients.processes import Processes
from hardgate.clients.waiting import within
from hardgate.model.keys import Text
from hardgate.model.observation import Call, Observation
from hardgate.model.suite import TargetKind
from hardgate.model.values import Json, to_json
from hardgate.targets.base import SimpleTarget, bounded
from hardgate.targets.python.host import as_failure, as_line, as_reply
from hardgate.targets.worker import PoolSpec, observation_of


class PluginSpec(PoolSpec, frozen=True, kw_only=True):
    """A plug-in may read the options of any built-in kind."""

    stdin: Any = None
    trace: Literal["claude-code", "codex", "openai"] = "openai"
    interpreter: Text = ""


class PluginTarget(SimpleTarget):
    """Calls `function(request, call)`, where `request` is what the suite wrote under its name.

    A plug-in that holds something open releases it through `atexit`.
    """

    def __init__(self, kind: str, processes: Processes) -> None:
        super().__init__(processes)
        # Slow, so imported only for a plug-in, and before any call is timed.
        from asyncio import run

        self._kind, self._function, self._await = kind, load_plugin("targets", kind), run

    def respond(self, call: Call) -> Observation:
        started = time.monotonic()
        reply = within(call.timeout, self.processes.stopped, lambda: self._reply(call))
        observation = observation_of(reply, call, duration=time.monotonic() - started)
        return bounded(observation, call.max_output)

    def _reply(self, call: Call) -> Json:
        try:
            # A copy, so that a plug-in which edits its request cannot change the next case's.
            request = json.loads(to_json(call.settings[self._kind]))
            returned = self._function(request, call)
            if isinstance(returned, Coroutine):
                returned = self._await(returned)
            return json.loads(as_line(as_reply(returned)))
        except BaseException as error:
            return as_failure(error)


def plugin_kind(name: str) -> TargetKind:
    """Opening it raises InputError for a plug-in that is missing or broken."""
    opener = partial(PluginTarget, name)
    return TargetKind(name=name, spec=PluginSpec, open=opener, request_key=name, refused_keys=())
