"""A function of the code under test, called by workers that run `host.py` in the user's Python."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from hardgate.clients.environment import users_python
from hardgate.clients.faults import FaultError
from hardgate.clients.worker_process import Launch, WorkerProcess
from hardgate.messages import Message, Name, verbatim
from hardgate.model.errors import refuse
from hardgate.model.keys import Text, key
from hardgate.model.observation import Call, Observation
from hardgate.model.spec import HistoryAt, Turns
from hardgate.model.suite import Settings, TargetKind
from hardgate.model.values import as_text
from hardgate.targets.worker import PoolSpec, WorkerTarget

_HOST = str(Path(__file__).with_name("host.py"))
_STARTUP_SECONDS = 300.0


class PythonSpec(PoolSpec, frozen=True, kw_only=True):
    python: Annotated[
        Text,
        Meta(extra_json_schema={"pattern": ":"}),
        key("A Python function to call with `input`, as `module:function`."),
    ]
    interpreter: Annotated[
        Text,
        key("The interpreter for a `python` target. Default: `python` or `python3` on `PATH`."),
    ] = ""
    turns: Turns = ()
    history_at: HistoryAt = ""


class PythonTarget(WorkerTarget):
    def launch_for(self, call: Call) -> Launch:
        argv = (*call.argv, _HOST, as_text(call.settings["python"]), str(call.root))
        return Launch(argv, call.cwd, call.env)

    def timeout_for(self, worker: WorkerProcess, call: Call) -> float:
        return call.timeout

    def wait_until_loaded(self, worker: WorkerProcess, call: Call) -> Observation | None:
        """Loading has a limit of its own, and is no part of a case's duration."""
        started = time.monotonic()
        try:
            _await_handshake(worker, call)
        except FaultError as error:
            function = Name(as_text(call.settings["python"]))
            message = Message("targets.python.not_loaded", function=function, cause=error.message)
            return self.fail(worker, FaultError("not_started", message), started)
        return None


def _await_handshake(worker: WorkerProcess, call: Call) -> None:
    deadline = time.monotonic() + float(call.settings.get("startup", _STARTUP_SECONDS))
    while True:
        line = worker.exchange(b"", round(deadline - time.monotonic(), 1), call.max_output)
        if line.startswith(b'{"loaded":'):
            break
        # A launcher or `sitecustomize` may print before the host takes stdout over.
        worker.stderr += line + b"\n"
    worker.drain(call.max_output)
    if problem := json.loads(line).get("error"):
        raise FaultError("not_started", verbatim(problem))


def _prepare(settings: Settings) -> Settings:
    if ":" not in settings["python"]:
        raise refuse("bad_target", Message("targets.no_function"))
    return settings


def _argv(settings: Settings, env: Mapping[str, str], _: Sequence[str]) -> list[str]:
    return [as_text(settings.get("interpreter") or users_python(env.get("PATH")))]


def _scripts(settings: Settings) -> list[str]:
    module = settings["python"].rpartition(":")[0]
    return [module if module.endswith(".py") else module.replace(".", "/") + ".py"]


KIND = TargetKind(
    name="python",
    spec=PythonSpec,
    open=PythonTarget,
    gets_id=False,
    prepare=_prepare,
    argv=_argv,
    scripts=_scripts,
)
