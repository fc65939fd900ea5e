"""Serves one function as a worker: `python host.py MODULE:FUNCTION ROOT`.

It runs in the user's interpreter, so it needs only the standard library of Python 3.8.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, BinaryIO


def as_reply(returned: Any) -> dict[str, Any]:
    """A value is the output, but for a mapping of `output` with `trace` or `usage`."""
    is_reply = (
        isinstance(returned, dict)
        and {"output"} < returned.keys()
        and returned.keys() <= {"output", "trace", "usage"}
    )
    return returned if is_reply else {"output": returned}


def as_failure(error: BaseException) -> dict[str, Any]:
    return {
        "error": f"{type(error).__name__}: {error}" if str(error) else type(error).__name__,
        "unavailable": getattr(error, "unavailable", False) is True,
    }


def as_line(reply: dict[str, Any]) -> bytes:
    text = json.dumps(reply, ensure_ascii=False, allow_nan=False, default=_plain)
    return text.encode("utf-8", "backslashreplace") + b"\n"


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "__dataclass_fields__"):
        import dataclasses

        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    for method in ("tolist", "isoformat"):
        if hasattr(value, method):
            return getattr(value, method)()
    import enum

    if isinstance(value, enum.Enum):
        return value.value
    raise TypeError(f"the function returned a {type(value).__name__}, which is not JSON")


def _take_over_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keeps the two pipes from the function, its C extensions and its child processes."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    streams: tuple[Any, ...] = (sys.stdout, sys.stderr)
    for stream in streams:
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    return requests, replies


def _load(reference: str, root: str) -> Any:
    module, _, name = reference.rpartition(":")
    if not module or not name:
        raise ValueError("write it as `module:function`")
    folders = [os.getcwd(), root, os.path.join(root, "src")]
    if module.endswith(".py"):
        folders.insert(0, os.path.dirname(os.path.abspath(module)))
        module = os.path.basename(module)[: -len(".py")]
    own_folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = folders + [entry for entry in sys.path if entry != own_folder]
    sys.argv[:] = [module]
    # Bytecode would dirty the tree, and hides an edit of equal size made within the second.
    sys.dont_write_bytecode = True
    function: Any = importlib.import_module(module)
    for part in name.split("."):
        function = getattr(function, part)
    if not callable(function):
        raise TypeError(f"`{name}` is not a function")
    return function


def _explain(error: BaseException) -> dict[str, Any]:
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    own = (__file__, importlib.__file__, "<frozen importlib")
    lines = traceback.format_list([f for f in frames if not f.filename.startswith(own)])
    with suppress(ValueError, OSError):
        sys.stderr.writelines(lines + traceback.format_exception_only(type(error), error))
    return as_failure(error)


def _send(replies: BinaryIO, line: bytes) -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(ValueError, OSError, AttributeError):
            stream.flush()
    replies.write(line)
    replies.flush()


def main() -> None:
    requests, replies = _take_over_streams()
    try:
        function = _load(*sys.argv[1:3])
    except BaseException as error:
        _send(replies, as_line({"loaded": False, **_explain(error)}))
        return
    _send(replies, as_line({"loaded": True}))
    loop = None
    for request in requests:
        try:
            returned = function(json.loads(request)["input"])
            if isinstance(returned, Awaitable):
                if loop is None:
                    # One loop for all cases, as async clients belong to the loop that made them.
                    import asyncio

                    loop = asyncio.new_event_loop()
                    asyncio.set_event_loop(loop)
                returned = loop.run_until_complete(returned)
            line = as_line(as_reply(returned))
        except BaseException as error:
            line = as_line(_explain(error))
        _send(replies, line)


if __name__ == "__main__":
    main()
