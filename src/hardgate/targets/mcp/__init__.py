"""A tool of an MCP server, which runs as a process that is kept between trials."""

import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from msgspec import Meta
from msgspec.structs import fields, replace

from hardgate.clients.faults import FaultError
from hardgate.clients.worker_process import Launch, WorkerProcess
from hardgate.grading.grade import last_words
from hardgate.messages import Message
from hardgate.model.errors import NotInstalledError, diagnose, refuse
from hardgate.model.keys import Argv, Spec, Text, example, key
from hardgate.model.limits import DEFAULT_STREAM_BYTES
from hardgate.model.observation import Call, Observation
from hardgate.model.spec import TargetSpec
from hardgate.model.suite import Settings, TargetKind
from hardgate.model.values import Json, as_text, type_name
from hardgate.targets.base import changed_settings, program_of
from hardgate.targets.mcp.results import observation_of, within_limit
from hardgate.targets.worker import Startup, WorkerTarget
from hardgate.templates.compiler import is_template
from hardgate.templates.words import words_as_values

if TYPE_CHECKING:
    from hardgate.targets.mcp.server import Server

_LEAST_STARTUP_SECONDS = 10.0
_Template = Annotated[Text, Meta(extra_json_schema={"pattern": r"\{[{%]"})]


class ToolRequest(Spec, frozen=True):
    command: Argv
    tool: Text
    arguments: Mapping[str, Any] | _Template | None = None
    output: Literal["structured", "text"] = "structured"
    fresh: bool = False


class McpSpec(TargetSpec, frozen=True, kw_only=True):
    mcp: Annotated[
        ToolRequest,
        example("mcp: {command: [python3, server.py], tool: search, arguments: {query: socks}}"),
        key(
            "A tool to call on a stdio MCP server: `command`, `tool`, `arguments`, `output`, "
            "`fresh`."
        ),
    ]
    startup: Startup = 0


class McpTarget(WorkerTarget):
    def launch_for(self, call: Call) -> Launch:
        # Else what a Python tool prints stays in its buffer, where `never_print` cannot see it.
        return Launch(call.argv, call.cwd, {"PYTHONUNBUFFERED": "1", **call.env})

    def start(self, launch: Launch) -> WorkerProcess:
        try:
            from hardgate.targets.mcp.server import Server
        except ImportError as error:
            message = Message("mcp.no_sdk", cause=str(error))
            raise NotInstalledError([diagnose("not_installed", message)]) from None
        return Server(launch, self.processes)

    def wait_until_loaded(self, worker: WorkerProcess, call: Call) -> Observation | None:
        """Starting has a limit of its own, and is no part of a case's duration."""
        started = time.monotonic()
        try:
            cast("Server", worker).connect(_startup_seconds(call), _wire_limit(call))
        except FaultError as error:
            cause = _explained(error, worker)
            fault = FaultError("not_started", Message("mcp.not_started", cause=cause))
            return self.fail(worker, fault, started)
        return None

    def ask(self, worker: WorkerProcess, call: Call) -> Observation | None:
        server, request, started = cast("Server", worker), call.settings["mcp"], time.monotonic()
        tool, arguments = as_text(request["tool"]), words_as_values(request.get("arguments") or {})
        try:
            listing = server.listing_for(tool, _startup_seconds(call), _wire_limit(call))
            started = time.monotonic()
            if tool in listing.names:
                reply = server.call_tool(tool, arguments, call.timeout, _wire_limit(call))
                as_text_only = request.get("output") == "text"
                seen = observation_of(reply, listing.descriptions, as_text_only=as_text_only)
            else:
                seen = _unlisted(tool, listing.names)
            seen = replace(seen, duration=round(time.monotonic() - started, 4))
            if request.get("fresh"):
                server.finish(_wire_limit(call))
        except FaultError as error:
            if server.answered and server.left_request_unread():
                return None
            message = Message("mcp.no_answer", cause=_explained(error, server))
            return self.fail(server, FaultError(error.fault, message), started)
        server.answered += 1
        seen = replace(seen, stderr=server.take_stderr())
        if not request.get("fresh"):
            self.release(server, call)
        return within_limit(seen, call.max_output)


def _startup_seconds(call: Call) -> float:
    return float(call.settings.get("startup", max(call.timeout, _LEAST_STARTUP_SECONDS)))


def _wire_limit(call: Call) -> int:
    """A message holds its result twice and escaped, and the list of tools is no output."""
    return max(4 * call.max_output, DEFAULT_STREAM_BYTES)


def _explained(error: FaultError, worker: WorkerProcess) -> Message:
    if error.fault == "timeout" and cast("Server", worker).printed_junk:
        return Message("mcp.with_junk", message=error.message)
    said = last_words(worker.stderr.decode("utf-8", "replace"))
    if said and error.message.id.startswith(("clients.worker.", "clients.process.crashed")):
        return Message("grading.with_cause", message=error.message, cause=said)
    return error.message


def _unlisted(tool: str, tools: Sequence[str]) -> Observation:
    """No client would offer it to a model, whatever a call of it might answer."""
    listed = ", ".join(sorted(tools)) or Message("mcp.no_tools")
    return Observation(fault="crash", error=Message("mcp.unknown_tool", tool=tool, tools=listed))


def _prepare(settings: Settings) -> Settings:
    """Writing a default out is no edit."""
    _require_mapping(settings["mcp"].get("arguments"))
    defaults = [(each.name, each.default) for each in fields(ToolRequest)]
    request = dict(item for item in settings["mcp"].items() if item not in defaults)
    return {**settings, "mcp": request}


def _argv(settings: Settings, *_: object) -> list[Json]:
    _require_mapping(settings["mcp"].get("arguments"))
    return program_of(settings["mcp"]["command"])


def _require_mapping(arguments: Json) -> None:
    if not (isinstance(arguments, dict | None) or is_template(arguments)):
        actual = Message(f"validation.type.{type_name(arguments)}")
        raise refuse("bad_target", Message("mcp.bad_arguments", actual=actual))


KIND = TargetKind(
    name="mcp",
    spec=McpSpec,
    open=McpTarget,
    gets_id=False,
    prepare=_prepare,
    argv=_argv,
    request_key="mcp",
    weakenings=lambda old, new: changed_settings(old, new, "output"),
)
