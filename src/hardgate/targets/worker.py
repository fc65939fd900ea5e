"""Long-lived processes that answer one line of JSON with another."""

import json
import threading
import time
from collections.abc import Mapping
from typing import Annotated, Any, NoReturn

from msgspec.structs import replace

from hardgate.agents.traces import read_activity
from hardgate.agents.traces.transcript import TraceError
from hardgate.clients.faults import FaultError
from hardgate.clients.processes import Processes
from hardgate.clients.usage import read_usage
from hardgate.clients.worker_process import Launch, WorkerProcess
from hardgate.messages import Message, verbatim
from hardgate.model.keys import Argv, Seconds, key
from hardgate.model.observation import Call, Observation
from hardgate.model.spec import HistoryAt, TargetSpec, Turns
from hardgate.model.suite import TargetKind
from hardgate.model.values import Json, as_text, json_line, to_json
from hardgate.targets.base import program_of

_SHUTDOWN_SECONDS = 1.0
Startup = Annotated[
    Seconds, key("Seconds allowed for a `worker`, `python` or `mcp` target to start.")
]


class PoolSpec(TargetSpec, frozen=True, kw_only=True):
    input: Annotated[
        Any, key("The value sent to a `worker` or `python` target. Its strings are templates.")
    ] = None
    startup: Startup = 0


class WorkerSpec(PoolSpec, frozen=True, kw_only=True):
    worker: Annotated[
        Argv, key("A long-lived command that reads one JSON line and writes one for each trial.")
    ]
    turns: Turns = ()
    history_at: HistoryAt = ""


class WorkerTarget:
    """A pool that holds no more workers than there have been calls at once."""

    def __init__(self, processes: Processes) -> None:
        self.processes = processes
        self._idle: list[WorkerProcess] = []
        self._held: dict[int, WorkerProcess] = {}
        """By thread, those in a conversation, which they may keep in memory."""
        self._lock = threading.Lock()
        self._loaded_once = False
        self._broken: tuple[Launch, Observation] | None = None

    def observe(self, call: Call) -> Observation:
        launch = self.launch_for(call)
        # What never loads is not started again for each of 10,000 cases.
        if self._broken and not self._loaded_once and self._broken[0] == launch:
            return self._broken[1]
        leftovers = ""
        if worker := self._acquire(launch):
            if worker.is_in_sync(call.max_output) and (seen := self.ask(worker, call)):
                return seen
            # It went wrong after its last answer, which is no fault of this case. What it
            # printed is kept, so that `never_print` sees it.
            leftovers = worker.stdout.decode("utf-8", "replace") + worker.take_stderr()
            worker.close()
        try:
            worker = self.start(launch)
        except FaultError as error:
            return Observation(fault=error.fault, error=error.message)
        if seen := self.wait_until_loaded(worker, call):
            self._broken = launch, seen
        else:
            self._loaded_once = True
            seen = self.ask(worker, call)
        assert seen
        return replace(seen, stderr=leftovers + seen.stderr) if leftovers else seen

    def close(self) -> None:
        """Ends their input, and gives them a moment to finish by themselves."""
        with self._lock:
            idle, self._idle, self._held = [*self._idle, *self._held.values()], [], {}
        for worker in idle:
            worker.end_input()
        deadline = time.monotonic() + _SHUTDOWN_SECONDS
        for worker in idle:
            worker.close(deadline - time.monotonic())

    def launch_for(self, call: Call) -> Launch:
        return Launch(call.argv, call.cwd, call.env)

    def start(self, launch: Launch) -> WorkerProcess:
        return WorkerProcess(launch, self.processes)

    def wait_until_loaded(self, worker: WorkerProcess, call: Call) -> Observation | None:
        """Gives the fault of a new worker that did not load. A plain one sends no sign."""
        return None

    def timeout_for(self, worker: WorkerProcess, call: Call) -> float:
        return call.timeout + (0 if worker.answered else float(call.settings.get("startup", 0)))

    def fail(self, worker: WorkerProcess, error: FaultError, started: float) -> Observation:
        duration = round(time.monotonic() - started, 4)
        worker.close()
        self.processes.raise_if_stopped()
        return Observation(
            stdout=worker.stdout.decode("utf-8", "replace"),
            stderr=worker.take_stderr(),
            fault=error.fault,
            error=error.message,
            duration=duration,
        )

    def _acquire(self, launch: Launch) -> WorkerProcess | None:
        with self._lock:
            if held := self._held.pop(threading.get_ident(), None):
                self._idle.insert(0, held)
            for index, worker in enumerate(self._idle):
                if worker.launch == launch:
                    return self._idle.pop(index)
            unwanted = self._idle.pop(0) if self._idle else None
        if unwanted:
            unwanted.close()
        return None

    def release(self, worker: WorkerProcess, call: Call) -> None:
        with self._lock:
            if call.continues:
                self._held[threading.get_ident()] = worker
            else:
                self._idle.append(worker)

    def ask(self, worker: WorkerProcess, call: Call) -> Observation | None:
        """None where a used worker broke before it had read the request."""
        request = json_line({"id": call.case_id, "input": call.settings.get("input")}) + b"\n"
        started = time.monotonic()
        try:
            line = worker.exchange(request, self.timeout_for(worker, call), call.max_output)
            duration = time.monotonic() - started
            worker.drain(call.max_output)
            reply = _read_reply(line, worker, call.case_id)
        except FaultError as error:
            if worker.answered and worker.left_request_unread():
                return None
            return self.fail(worker, error, started)
        worker.answered += 1
        observation = observation_of(reply, call, duration=duration, stderr=worker.take_stderr())
        self.release(worker, call)
        return observation


def _reject_constant(name: str) -> NoReturn:
    raise ValueError(name)


_decode = json.JSONDecoder(parse_constant=_reject_constant).decode


def _read_reply(line: bytes, worker: WorkerProcess, case_id: str) -> dict[str, Json]:
    try:
        reply = _decode(line.decode("utf-8", "replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        problem = Message("targets.worker.not_json")
    else:
        if not isinstance(reply, dict) or not ("output" in reply or _has_error(reply)):
            problem = Message("targets.worker.no_output")
        elif as_text(reply.get("id", case_id)) != case_id:
            problem = Message("targets.worker.other_id")
        elif worker.stdout.strip():
            problem = Message("targets.worker.more_lines")
        else:
            return reply
    worker.stdout[:0] = line + b"\n"
    raise FaultError("crash", problem)


def observation_of(
    reply: Mapping[str, Json], call: Call, *, duration: float, stderr: str = ""
) -> Observation:
    """`reply` has `output` or `error`, and may have `unavailable`, `trace` and `usage`."""
    output = reply.get("output", "")
    structured = not isinstance(output, str)
    observation = Observation(
        stdout=to_json(output) if structured else output,
        structured=structured,
        stderr=stderr,
        duration=round(duration, 4),
    )
    if _has_error(reply):
        return replace(
            observation,
            fault="unavailable" if reply.get("unavailable") is True else "crash",
            error=verbatim(as_text(reply["error"])),
        )
    try:
        usage = read_usage(reply.get("usage"))
        observation = replace(observation, tokens=usage.tokens, cost=usage.cost)
    except FaultError as error:
        observation = replace(observation, fault=error.fault, error=error.message)
    if reply.get("trace") is None:
        return observation
    try:
        trace, outcomes = read_activity(reply["trace"], call.cwd)
        return replace(observation, trace=trace, outcomes=outcomes)
    except TraceError as error:
        message = Message("targets.bad_trace", cause=error.message)
        return replace(observation, fault="unavailable", error=message)


def _has_error(reply: Mapping[str, Json]) -> bool:
    """Some languages cannot leave a field out, and write null, false or "" for no error."""
    return reply.get("error") not in (None, False, "")


KIND = TargetKind(
    name="worker",
    spec=WorkerSpec,
    open=WorkerTarget,
    argv=lambda settings, *_: program_of(settings["worker"]),
)
