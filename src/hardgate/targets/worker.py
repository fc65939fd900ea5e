"""Long-lived processes that answer one line of JSON with another."""

import json
import threading
import time
from dataclasses import replace
from typing import NoReturn

from hardgate.clients.processes import NotStartedError, Processes
from hardgate.clients.worker_process import Launch, WorkerError, WorkerProcess
from hardgate.model.observation import Call, Observation
from hardgate.model.values import Json, as_text, json_line
from hardgate.targets.replies import has_error, observation_of

_GOODBYE_SECONDS = 1.0
_NOISE = "stdout is for one line of JSON a case, so print logs to stderr"


class WorkerTarget:
    """A pool that holds no more workers than there have been calls at once."""

    def __init__(self, processes: Processes) -> None:
        self._processes = processes
        self._idle: list[WorkerProcess] = []
        self._lock = threading.Lock()

    def observe(self, call: Call) -> Observation:
        launch = self.launch_for(call)
        request = json_line({"id": call.case_id, "input": call.settings.get("input")}) + b"\n"
        leftovers = ""
        if channel := self._take(launch):
            if channel.is_in_step(call.max_output) and (seen := self._ask(channel, request, call)):
                return seen
            # It went wrong after its last answer, which is no fault of this case. What it
            # printed is kept, so that `never_print` sees it.
            leftovers = channel.stdout.decode("utf-8", "replace") + channel.take_stderr()
            channel.close()
        try:
            channel = WorkerProcess(launch, self._processes)
        except NotStartedError as error:
            return Observation(fault=error.fault, error=str(error))
        seen = self.wait_until_loaded(channel, call) or self._ask(channel, request, call)
        assert seen
        return replace(seen, stderr=leftovers + seen.stderr) if leftovers else seen

    def close(self) -> None:
        """Ends their input, and gives them a moment to finish by themselves."""
        with self._lock:
            idle, self._idle = self._idle, []
        for channel in idle:
            channel.end_input()
        deadline = time.monotonic() + _GOODBYE_SECONDS
        for channel in idle:
            channel.close(deadline - time.monotonic())

    def launch_for(self, call: Call) -> Launch:
        return Launch(call.argv, call.cwd, call.env)

    def wait_until_loaded(self, channel: WorkerProcess, call: Call) -> Observation | None:
        """Gives the fault of a new worker that did not load. A plain one sends no sign."""
        return None

    def time_allowed(self, channel: WorkerProcess, call: Call) -> float:
        return call.timeout + (0 if channel.answered else float(call.settings.get("startup", 0)))

    def fail(self, channel: WorkerProcess, error: WorkerError, started: float) -> Observation:
        duration = round(time.monotonic() - started, 4)
        channel.close()
        self._processes.raise_if_stopped()
        return Observation(
            stdout=channel.stdout.decode("utf-8", "replace"),
            stderr=channel.take_stderr(),
            fault=error.fault,
            error=str(error),
            duration=duration,
        )

    def _take(self, launch: Launch) -> WorkerProcess | None:
        with self._lock:
            for index, channel in enumerate(self._idle):
                if channel.launch == launch:
                    return self._idle.pop(index)
            unwanted = self._idle.pop(0) if self._idle else None
        if unwanted:
            unwanted.close()
        return None

    def _ask(self, channel: WorkerProcess, request: bytes, call: Call) -> Observation | None:
        """None where a used worker broke before it had read the request."""
        started = time.monotonic()
        try:
            line = channel.exchange(request, self.time_allowed(channel, call), call.max_output)
            duration = time.monotonic() - started
            channel.drain(call.max_output)
            reply = _read_reply(line, channel, call.case_id)
        except WorkerError as error:
            if channel.answered and channel.left_request_unread():
                return None
            return self.fail(channel, error, started)
        channel.answered += 1
        observation = observation_of(reply, call, duration=duration, stderr=channel.take_stderr())
        with self._lock:
            self._idle.append(channel)
        return observation


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_decode = json.JSONDecoder(parse_constant=_no_constant).decode


def _read_reply(line: bytes, channel: WorkerProcess, case_id: str) -> dict[str, Json]:
    try:
        reply = _decode(line.decode("utf-8", "replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        problem = f"printed a line that is not JSON; {_NOISE}"
    else:
        if not isinstance(reply, dict) or not ("output" in reply or has_error(reply)):
            problem = f"printed JSON that has neither `output` nor `error`; {_NOISE}"
        elif as_text(reply.get("id", case_id)) != case_id:
            problem = "answered with the `id` of another case"
        elif channel.stdout.strip():
            problem = f"printed more than one line; {_NOISE}"
        else:
            return reply
    channel.stdout[:0] = line + b"\n"
    raise WorkerError("crash", problem)
