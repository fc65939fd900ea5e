"""Stops paying for a skill's cases once the agent or the judge has plainly stopped answering."""

import threading
from collections import defaultdict

from hardgate.messages import Message
from hardgate.model.result import Result

_OUTAGES = (
    "agent_target.not_logged_in",
    "agent_target.rate_limited",
    "judges.unavailable",
    "judges.no_verdict",
)
_IN_A_ROW = 5


class Outages:
    """Each layer has its own count, since a trigger query needs no judge."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._causes = defaultdict[str | None, list[Message]](list)

    def cause(self, layer: str | None) -> Message | None:
        """Why no more of this layer's cases are run, if none are."""
        with self._lock:
            causes = self._causes[layer]
            return causes[-1] if layer and len(causes) >= _IN_A_ROW else None

    def note(self, layer: str | None, result: Result) -> None:
        said = (check.message for check in result.unmet if check.status == "error")
        cause = next((message for message in said if message and message.id in _OUTAGES), None)
        with self._lock:
            self._causes[layer] = [*self._causes[layer][-_IN_A_ROW:], cause] if cause else []
