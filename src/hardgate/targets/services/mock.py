"""The mock back ends of one trial: each listens on a port that no other trial has."""

import json
import os
import re
import select
import socket
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from http.client import HTTPException, HTTPMessage, parse_headers, responses
from io import BufferedReader
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from hardgate.clients.processes import encode, encode_body
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import refuse
from hardgate.model.limits import DEFAULT_STREAM_BYTES
from hardgate.model.values import Json, as_text

_CHUNK = 65536
_SETTLE_SECONDS = 0.5
_ROUTE_KEYS = ("path", "method", "status", "headers", "body", "delay")
_FRAMING = ("content-length", "transfer-encoding", "connection")


class Route(NamedTuple):
    """What a mock answers, and to which requests."""

    path: re.Pattern[str]
    query: frozenset[tuple[str, str]]
    method: str | None
    status: int
    headers: tuple[tuple[str, str], ...]
    body: bytes
    delay: float

    def matches(self, method: str, path: str, query: list[tuple[str, str]]) -> bool:
        return (
            self.method in (None, method)
            and self.query.issubset(query)
            and self.path.fullmatch(path) is not None
        )


def _split_target(target: str) -> tuple[str, list[tuple[str, str]]]:
    """The decoded path and query of a request."""
    path, _, query = target.partition("?")
    return unquote(path), parse_qsl(query, keep_blank_values=True)


def _read_route(service: str, written: Json) -> Route:
    """A route that a template made was not seen when the suite was read."""
    if not (
        isinstance(written, dict)
        and written.keys() <= set(_ROUTE_KEYS)
        and isinstance(written.get("headers", {}), dict)
    ):
        keys = [Keyword(key) for key in _ROUTE_KEYS]
        raise refuse(
            "invalid_route", Message("targets.route.malformed", name=Name(service), keys=keys)
        )
    path, query = _split_target("/" + as_text(written.get("path", "*")).removeprefix("/"))
    body, method = written.get("body", ""), written.get("method")
    try:
        status, delay = int(written.get("status", 200)), float(written.get("delay", 0))
        if not (200 <= status <= 599 and 0 <= delay <= 86400):
            raise ValueError
    except (ValueError, TypeError, OverflowError):
        message = Message("targets.route.bad_number", name=Name(service), path=path)
        raise refuse("invalid_route", message) from None
    return Route(
        path=re.compile(".*".join(map(re.escape, path.split("*"))), re.DOTALL),
        query=frozenset(query),
        method=as_text(method).upper() if method else None,
        status=status,
        headers=_headers(written.get("headers") or {}, body),
        body=encode_body(body),
        delay=delay,
    )


def _headers(written: Mapping[str, Json], body: Json) -> tuple[tuple[str, str], ...]:
    headers = [
        (name, " ".join(as_text(value).splitlines()))
        for name, values in written.items()
        if name.lower() not in _FRAMING
        for value in (values if isinstance(values, list) else [values])
    ]
    if not any(name.lower() == "content-type" for name in written):
        headers.append(("Content-Type", _content_type(body)))
    return tuple(headers)


def _content_type(body: Json) -> str:
    if not isinstance(body, str):
        return "application/json"
    return f"text/{'html' if body.lstrip().startswith('<') else 'plain'}; charset=utf-8"


_NOT_FOUND = _read_route("", {"status": 404, "body": {"error": "no route of the mock matches"}})


class _Exchange:
    """One connection, which carries one request."""

    def __init__(self, service: str, connection: socket.socket) -> None:
        self.service, self.connection = service, connection
        self.request: dict[str, Json] | None = None
        self.received = threading.Event()


class Mocks:
    """The `Lease` of a trial. It closes the listeners that it is given."""

    def __init__(
        self, listeners: Mapping[str, socket.socket], addresses: Mapping[str, Mapping[str, Json]]
    ) -> None:
        self._listeners, self.addresses = listeners, addresses
        self._routes: Mapping[str, Sequence[Route]] = {}
        self._exchanges: list[_Exchange] = []
        self._body_bytes_left = DEFAULT_STREAM_BYTES
        self._accepting, self._closed = threading.Lock(), threading.Event()
        self._wakeup_reader, self._wakeup_writer = os.pipe()
        for listener in self._listeners.values():
            listener.setblocking(False)
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def serve(self, routes: Mapping[str, Sequence[Json]]) -> None:
        self._routes = {
            name: [_read_route(name, route) for route in written]
            for name, written in routes.items()
        }

    def requests(self) -> tuple[Json, ...] | None:
        """Includes a request whose sender did not wait for the answer."""
        if not self._listeners:
            return None
        self._accept_waiting()
        exchanges, deadline = tuple(self._exchanges), time.monotonic() + _SETTLE_SECONDS
        for exchange in exchanges:
            exchange.received.wait(deadline - time.monotonic())
        return tuple(dict(exchange.request) for exchange in exchanges if exchange.request)

    def close(self) -> None:
        self._closed.set()
        os.close(self._wakeup_writer)
        self._watcher.join()
        os.close(self._wakeup_reader)
        for listener in self._listeners.values():
            listener.close()
        for exchange in self._exchanges:
            with suppress(OSError):
                exchange.connection.shutdown(socket.SHUT_RDWR)

    def _watch(self) -> None:
        poll = select.poll()
        poll.register(self._wakeup_reader, select.POLLIN)
        for listener in self._listeners.values():
            poll.register(listener, select.POLLIN)
        while poll.poll() and not self._closed.is_set():
            self._accept_waiting()

    def _accept_waiting(self) -> None:
        with self._accepting:
            for name, listener in self._listeners.items():
                with suppress(OSError):
                    while not self._closed.is_set():
                        exchange = _Exchange(name, listener.accept()[0])
                        self._exchanges.append(exchange)
                        threading.Thread(target=self._handle, args=(exchange,), daemon=True).start()

    def _handle(self, exchange: _Exchange) -> None:
        with exchange.connection as connection, suppress(OSError, ValueError, HTTPException):
            try:
                connection.setblocking(True)
                with connection.makefile("rb") as stream:
                    method, route = self._read_request(exchange, stream)
            finally:
                exchange.received.set()
            if not (route.delay and self._closed.wait(route.delay)):
                connection.sendall(_response(route, method))

    def _read_request(self, exchange: _Exchange, stream: BufferedReader) -> tuple[str, Route]:
        method, target, *_ = stream.readline(_CHUNK).decode("utf-8", "replace").split()
        path, query = _split_target(target)
        # Noted at once, so that a request which breaks off still counts.
        exchange.request = request = {
            "service": exchange.service,
            "method": method,
            "path": path,
            "query": _grouped(query),
            "headers": {},
            "body": "",
        }
        headers = parse_headers(stream)
        request["headers"] = {
            name.lower(): _header_text(headers.get_all(name, [])) for name in headers
        }
        if headers.get("expect", "").lower() == "100-continue":
            exchange.connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        self._record_body(request, _body(stream, headers))
        routes = self._routes.get(exchange.service, ())
        return method, next((r for r in routes if r.matches(method, path, query)), _NOT_FOUND)

    def _record_body(self, request: dict[str, Json], chunks: Iterator[bytes]) -> None:
        body = bytearray()
        try:
            for chunk in chunks:
                kept = chunk[: max(self._body_bytes_left, 0)]
                self._body_bytes_left -= len(kept)
                body += kept
                if len(kept) < len(chunk):
                    request["truncated"] = True
        finally:
            request["body"] = body.decode("utf-8", "replace")
        with suppress(ValueError, RecursionError):
            parsed = json.loads(request["body"])
            json.dumps(parsed, allow_nan=False)
            request["json"] = parsed


def _grouped(query: list[tuple[str, str]]) -> dict[str, Json]:
    values: dict[str, list[str]] = {}
    for name, value in query:
        values.setdefault(name, []).append(value)
    return {name: found[0] if len(found) == 1 else found for name, found in values.items()}


def _header_text(values: list[str]) -> str:
    return ", ".join(values).encode("latin-1", "replace").decode("utf-8", "replace")


def _body(stream: BufferedReader, headers: HTTPMessage) -> Iterator[bytes]:
    if "chunked" not in headers.get("transfer-encoding", "").lower():
        yield from _next_bytes(stream, int(headers.get("content-length", 0)))
        return
    while size := int(stream.readline(_CHUNK).partition(b";")[0], 16):
        yield from _next_bytes(stream, size)
        stream.readline(_CHUNK)
    parse_headers(stream)


def _next_bytes(stream: BufferedReader, size: int) -> Iterator[bytes]:
    while size > 0 and (chunk := stream.read1(min(size, _CHUNK))):
        size -= len(chunk)
        yield chunk


def _response(route: Route, method: str) -> bytes:
    body = b"" if route.status in (204, 304) else route.body
    lines = [
        f"HTTP/1.1 {route.status} {responses.get(route.status, '')}",
        *(f"{name}: {value}" for name, value in route.headers),
        f"Content-Length: {len(body)}",
        "Connection: close",
    ]
    return encode("\r\n".join(lines) + "\r\n\r\n") + (b"" if method == "HEAD" else body)
