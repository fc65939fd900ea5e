"""A server without an SDK, which starts at once and can break the protocol."""

import json
import os
import sys

VERSION = "2024-11-05"
SCHEMA = {"type": "object", "required": ["n"]}
calls = 0


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value):
    return {"result": {"content": [{"type": "text", "text": str(value)}]}}


def answer(method, params):
    global calls
    modern = "modern" in sys.argv
    if method == "initialize" and not modern:
        info = {"name": "bare", "version": "1"}
        return {"result": {"protocolVersion": VERSION, "capabilities": {}, "serverInfo": info}}
    if method == "server/discover" and modern:
        return {"result": {"supportedVersions": ["2026-07-28"], "capabilities": {}}}
    if method == "tools/list":
        tools = [{"name": "run"}, {"name": "typed", "outputSchema": SCHEMA}]
        return {"result": {"tools": [{"inputSchema": {"type": "object"}} | t for t in tools]}}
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
os.write(2, b"goodbye")
