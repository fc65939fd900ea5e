"""What a mock answers, and to which requests."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from hardgate.clients.processes import encode_body
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import refuse
from hardgate.model.values import Json, as_text

_KEYS = ("path", "method", "status", "headers", "body", "delay")
_FRAMING = ("content-length", "transfer-encoding", "connection")


class Route(NamedTuple):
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


def split_target(target: str) -> tuple[str, list[tuple[str, str]]]:
    """The decoded path and query of a request."""
    path, _, query = target.partition("?")
    return unquote(path), parse_qsl(query, keep_blank_values=True)


def read_route(service: str, written: Json) -> Route:
    """A route that a template made was not seen when the suite was read."""
    if not (
        isinstance(written, dict)
        and written.keys() <= set(_KEYS)
        and isinstance(written.get("headers", {}), dict)
    ):
        keys = [Keyword(key) for key in _KEYS]
        raise refuse(
            "invalid_route", Message("targets.route.malformed", name=Name(service), keys=keys)
        )
    path, query = split_target("/" + as_text(written.get("path", "*")).removeprefix("/"))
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


NOT_FOUND = read_route("", {"status": 404, "body": {"error": "no route of the mock matches"}})
