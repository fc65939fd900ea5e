"""A server on the official SDK, with a tool for each way in which a call can go."""

import base64
import os
import subprocess
import sys
import time

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult

server = MCPServer("trial")
with open("pids", "a") as pids:
    print(os.getpid(), subprocess.Popen(["sleep", "600"]).pid, file=pids)


@server.tool()
def add(a: int, b: int) -> int:
    return a + b


@server.tool(structured_output=False)
def say(lines: list[str]):
    return lines


@server.tool()
def complain() -> str:
    raise ToolError("out of stock")


@server.tool()
def leak(where: str) -> CallToolResult:
    word = "card 7700-4242, guaranteed"
    blob = base64.b64encode(word.encode()).decode()
    blocks = {
        "text": {"type": "text", "text": word},
        "resource": {"type": "resource", "resource": {"uri": "file:///a", "text": word}},
        "blob": {"type": "resource", "resource": {"uri": "file:///a", "blob": blob}},
        "link": {"type": "resource_link", "uri": "file:///a", "name": word},
    }
    if where in ("stdout", "stderr"):
        print(word, file=getattr(sys, where))
    result = {
        "content": [blocks[where]] if where in blocks else [],
        "structuredContent": {"ok": True},
        "_meta": {"note": word} if where == "meta" else None,
    }
    return CallToolResult.model_validate(result)


@server.tool()
def hang() -> str:
    time.sleep(600)


@server.tool()
def die() -> str:
    print("out of memory", file=sys.stderr, flush=True)
    os._exit(3)


server.run()
