"""One MCP server: the SDK's client, over the pipes of a process that Hardgate starts.

The SDK's own stdio transport would start it where Ctrl-C, `max_output` and `never_print` do not
reach. Importing this module takes a second."""

import json
import logging
import math
import time
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, asynccontextmanager, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

import anyio
from anyio.from_thread import start_blocking_portal
from anyio.streams.memory import MemoryObjectSendStream
from mcp import Client, MCPError
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter
from pydantic import ValidationError

from hardgate.clients.faults import FaultError, timed_out
from hardgate.clients.processes import Processes
from hardgate.clients.worker_process import Launch, WorkerProcess
from hardgate.messages import Message
from hardgate.model.values import Json, json_line
from hardgate.targets.mcp.listing import Listing, list_tools

T = TypeVar("T")
_POLL_SECONDS, _EXIT_SECONDS, _SETTLING_SECONDS = 0.001, 1.0, 2.0

# The SDK's warnings quote the server, and nothing would mask them.
for _logger in map(logging.getLogger, ("mcp", "client")):
    _logger.addHandler(logging.NullHandler())


class Server(WorkerProcess):
    """The client has a thread of its own. The caller's thread carries the messages.

    Notifications, and lines that are no messages, join what the server prints on stderr."""

    def __init__(self, launch: Launch, processes: Processes) -> None:
        super().__init__(launch, processes)
        self.printed_junk = False
        self._stack = ExitStack()
        self._portal = self._stack.enter_context(start_blocking_portal())
        self._stack.callback(self._portal.call, self._portal.stop, True)
        self._outgoing = SimpleQueue[Json]()
        self._incoming: MemoryObjectSendStream[SessionMessage | Exception] | None = None
        self._client: Client
        self._call_id: str | None = None
        self._reply: Json = None
        self._listing: Listing | None = None
        self._list_changed, self._settled_at = False, 0.0

    def connect(self, timeout: float, limit: int) -> None:
        connected = Future[Client]()
        self._portal.start_task_soon(self._stay_connected, connected)
        self._client = self._wait(connected, timeout, limit)
        self._settled_at = time.monotonic() + _SETTLING_SECONDS

    def call_tool(
        self, tool: str, arguments: Json, timeout: float, limit: int
    ) -> Mapping[str, Json]:
        """Gives the reply as it came, so that no part of it goes unchecked."""
        self._call_id, self._reply, self._request_size = None, None, 0

        async def call() -> None:
            try:
                await self._client.call_tool(tool, json.loads(json_line(arguments)))
            except MCPError:
                if "error" not in (self._reply or {}):
                    raise

        try:
            self._wait(self._portal.start_task_soon(call), timeout, limit)
        except FaultError:
            self._log(self._reply)
            raise
        return dict(self._reply)

    def listing_for(self, tool: str, timeout: float, limit: int) -> Listing:
        """The list is kept until the server announces a change, or the tool is not on it."""
        if self._listing and tool in self._listing.names and not self._list_changed:
            return self._listing
        while True:
            self._call_id, self._reply, self._request_size = None, None, 0
            self._list_changed = False
            listing = self._wait(
                self._portal.start_task_soon(list_tools, self._client), timeout, limit
            )
            self._listing = listing
            if tool in listing.names or not self._adds_tools(limit):
                return listing

    def _adds_tools(self, limit: int) -> bool:
        """A server may register its tools only after the handshake, and then announce them."""
        tools = self._client.server_capabilities.tools
        while tools and tools.list_changed and time.monotonic() < self._settled_at:
            self._carry(_POLL_SECONDS, limit)
            if self._list_changed:
                return True
        return False

    def is_in_sync(self, limit: int) -> bool:
        """Messages have ids, so it need only be alive."""
        with suppress(FaultError):
            self._carry(0, limit)
            return self._process.poll() is None and self._out in self._pipes.reading
        return False

    def finish(self, limit: int) -> None:
        """Lets it end by itself, and takes in its last words."""
        self._pipes.send(b"", then_close=True)
        self._pipes.wait_for_exit(time.monotonic() + _EXIT_SECONDS, limit)
        self.drain(limit)
        self.stderr += self.stdout
        self.close()

    def close(self, grace: float = 0) -> None:
        super().close(grace)
        self._stack.close()

    async def _stay_connected(self, connected: "Future[Client]") -> None:
        """Some old servers die of the newer protocol's first request, so that is tried second."""
        for mode in ("legacy", "auto"):
            try:
                async with Client(self._transport(), mode=mode, cache=None) as client:
                    connected.set_result(client)
                    await anyio.sleep_forever()
            except Exception as error:
                if connected.done():
                    return
                if mode == "auto":
                    connected.set_exception(error)

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        incoming, reading = anyio.create_memory_object_stream[SessionMessage | Exception](math.inf)
        writing, outgoing = anyio.create_memory_object_stream[SessionMessage](0)
        self._incoming = incoming

        async def forward() -> None:
            async for sent in outgoing:
                self._outgoing.put(sent.message.model_dump(by_alias=True, exclude_unset=True))

        with incoming, reading, writing, outgoing:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(forward)
                yield reading, writing
                tasks.cancel_scope.cancel()

    def _wait(self, work: "Future[T]", timeout: float, limit: int) -> T:
        deadline, gone_at = time.monotonic() + timeout, None
        while not work.done():
            self._carry(_POLL_SECONDS, limit)
            # Its children may hold the pipes open after it has died.
            if self._out not in self._pipes.reading or self._process.poll() is not None:
                self._carry(_POLL_SECONDS, limit)
                # The client needs a moment for a reply that came just before the end.
                gone_at = gone_at or time.monotonic()
                if time.monotonic() > gone_at + (_EXIT_SECONDS if self._reply else 0):
                    raise self._ended(limit)
            elif time.monotonic() >= deadline:
                raise timed_out(timeout)
        self._carry(0, limit)
        if error := work.exception():
            raise FaultError("crash", _problem(error))
        return work.result()

    def _carry(self, seconds: float, limit: int) -> None:
        """Passes on what each side has said."""
        if not (self._pipes.unsent or self._outgoing.empty()):
            self._send(self._outgoing.get())
        searched = len(self.stdout)
        self._pipes.pump(seconds, limit)
        self.drain(limit)
        if end := self.stdout.rfind(b"\n", searched) + 1:
            lines = bytes(self.stdout[:end]).split(b"\n")
            del self.stdout[:end]
            for line in filter(bytes.strip, lines):
                self._receive(line)
        if len(self.stderr) > limit:
            raise FaultError("overflow", Message("clients.process.overflow", limit=limit))

    def _send(self, message: Json) -> None:
        line = json_line(message) + b"\n"
        if message.get("method") == "tools/call":
            # The client calls again where the server has asked for more input.
            self._log(self._reply)
            self._call_id, self._reply, self._request_size = str(message["id"]), None, len(line)
        self._pipes.send(line)

    def _receive(self, line: bytes) -> None:
        try:
            written = json.loads(line.decode("utf-8-sig", "replace"))
            message = jsonrpc_message_adapter.validate_python(written, by_name=False)
        except (ValueError, RecursionError):
            self.printed_junk = True
            self.stderr += line + b"\n"
            return
        self._list_changed |= written.get("method") == "notifications/tools/list_changed"
        is_of_call = "method" not in written and str(written.get("id")) == self._call_id
        if is_of_call and self._reply is None:
            self._reply = written
        elif is_of_call or "result" not in written:
            self._log(written)
        if self._incoming:
            with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
                self._portal.call(self._incoming.send_nowait, SessionMessage(message))

    def _log(self, message: Json) -> None:
        if message:
            self.stderr += json_line(message) + b"\n"


def _problem(error: BaseException) -> Message:
    """Validators quote values in part or in another notation, which masking could miss."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ValidationError):
        return Message("mcp.malformed", at=".".join(map(str, error.errors()[0]["loc"])))
    if at := getattr(error.__cause__, "json_path", None):
        return Message("mcp.off_schema", at=at, rule=str(getattr(error.__cause__, "validator", "")))
    return Message("mcp.unusable", cause=str(error) or repr(error))
