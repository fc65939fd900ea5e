"""A server without an SDK, which starts at once and can break the protocol."""

import json
import os
import sys

VERSION = "2024-11-05"
SCHEMA = {"type": "object", "required": ["n"]}
calls = 0
first_page = [{"name": "typed", "outputSchema": SCHEMA, "description": "Finds an order."}]
last_page = [] if "late" in sys.argv else [{"name": "run"}]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(*values, **rest):
    return {"result": {"content": [{"type": "text", "text": str(v)} for v in values], **rest}}


def announce(*names):
    last_page[:] = [{"name": name} for name in names]
    send(method="notifications/tools/list_changed")


def answer(method, params):
    global calls
    modern = "modern" in sys.argv
    if method == "initialize" and not modern:
        info = {"name": "bare", "version": "1"}
        can = {"tools": {"listChanged": "late" in sys.argv}}
        return {"result": {"protocolVersion": VERSION, "capabilities": can, "serverInfo": info}}
    if method == "server/discover" and modern:
        return {"result": {"supportedVersions": ["2026-07-28"], "capabilities": {}}}
    if method == "tools/list":
        is_last = (params or {}).get("cursor")
        page = last_page if is_last else first_page
        tools = [{"inputSchema": {"type": "object"}} | tool for tool in page]
        return {"result": {"tools": tools} | ({} if is_last else {"nextCursor": "more"})}
    if method == "tools/call":
        calls += 1
        return eval(params["arguments"]["code"])
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = answer(request["method"], request.get("params"))
        if "modern" in sys.argv and "result" in reply:
            reply["result"] |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        send(id=request["id"], **reply)
        if not last_page and reply.get("result", {}).get("tools") == []:
            announce("run")
os.write(2, b"goodbye")
