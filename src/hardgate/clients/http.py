"""One HTTP request, with bounded time and size. Slow to import, so imported where it is used."""

import email.message
import threading
import time
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple, Protocol
from urllib.parse import unquote
from urllib.request import getproxies_environment, proxy_bypass

import urllib3
from urllib3 import exceptions

from hardgate.clients.faults import FaultError, timed_out
from hardgate.clients.processes import encode
from hardgate.clients.waiting import TransientError, within
from hardgate.messages import Message
from hardgate.model.limits import DEFAULT_STREAM_BYTES

_CHUNK = 65536
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    """Blind to case."""
    body: bytes
    over_limit: bool
    duration: float

    @property
    def text(self) -> str:
        """In the charset that the server names, else UTF-8."""
        header = email.message.Message()
        header["content-type"] = self.headers.get("content-type", "")
        try:
            text = self.body.decode(header.get_content_charset("utf-8"), "replace")
        except (LookupError, ValueError):
            text = self.body.decode("utf-8", "replace")
        return text.removeprefix("\ufeff")


class Listener(Protocol):
    """Follows a response as it arrives."""

    def began(self, status: int, headers: Mapping[str, str]) -> None: ...

    def heard(self, chunk: bytes, seconds: float) -> bool:
        """Whether that is all that it wants. `seconds` count from the start of the request."""


def request(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    timeout: float,
    stopped: threading.Event,
    max_bytes: int = DEFAULT_STREAM_BYTES,
    listener: Listener | None = None,
) -> Response:
    """Follows no redirect and repeats nothing. Any status is a response.

    Raises TransientError where the server was not reached, so that nothing was sent.
    """

    def exchange() -> Response:
        started = time.monotonic()
        # A server may close a kept connection just as we use it, which looks like a crash.
        with _new_pool(url) as pool:
            response = pool.urlopen(
                method,
                url,
                body=body,
                headers={name: _header_value(value) for name, value in (headers or {}).items()},
                timeout=timeout,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            with response:
                content = _read(response, started, timeout, max_bytes, listener)
        duration = round(time.monotonic() - started, 4)
        over_limit = len(content) > max_bytes
        return Response(
            response.status, response.headers, content[:max_bytes], over_limit, duration
        )

    try:
        return within(timeout, stopped, exchange)
    except (exceptions.ConnectTimeoutError, exceptions.SSLError, exceptions.ProxyError) as error:
        raise TransientError(Message("clients.http.unreachable", cause=_cause(error))) from None
    except exceptions.TimeoutError:
        raise timed_out(timeout) from None
    except ValueError as error:
        raise _malformed(str(error)) from None
    except (exceptions.HTTPError, OSError) as error:
        raise FaultError("crash", Message("clients.http.dropped", cause=_cause(error))) from None


def _malformed(cause: Message | str) -> FaultError:
    return FaultError("not_started", Message("clients.http.malformed", cause=cause))


def _new_pool(url: str) -> urllib3.PoolManager:
    address = urllib3.util.parse_url(url)
    if address.scheme not in ("http", "https") or not address.host:
        raise _malformed(Message("clients.http.bad_url"))
    proxy = None if address.host in _LOOPBACK else _proxy(address.scheme, address.host)
    if proxy is None:
        return urllib3.PoolManager()
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=unquote(login)) if login else None
    return urllib3.ProxyManager(proxy, proxy_headers=headers)


@cache
def _proxy(scheme: str, host: str) -> str | None:
    proxy = getproxies_environment().get(scheme)
    if not proxy or proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _header_value(value: str) -> str:
    """http.client writes Latin-1, so this sends UTF-8."""
    if "\n" in value or "\r" in value:
        raise _malformed(Message("clients.http.bad_header"))
    return encode(value).decode("latin-1")


def _read(
    response: urllib3.BaseHTTPResponse,
    started: float,
    timeout: float,
    limit: int,
    listener: Listener | None,
) -> bytes:
    content = bytearray()
    if listener:
        listener.began(response.status, response.headers)
    while len(content) <= limit and (chunk := response.read1(_CHUNK, decode_content=True)):
        if (seconds := time.monotonic() - started) > timeout:
            raise exceptions.TimeoutError
        content += chunk
        if listener and listener.heard(chunk, seconds):
            break
    return bytes(content)


def _cause(error: BaseException) -> str:
    """urllib3's own words hold the addresses of objects, which differ in every run."""
    while inner := error.__cause__ or next(
        (argument for argument in error.args if isinstance(argument, BaseException)), None
    ):
        error = inner
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
