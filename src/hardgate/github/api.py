"""GitHub's REST API, for one repository. It waits out short limits and gives up on long ones.

It needs the standard library alone, so that a job can report that its packages did not install.
"""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from http.client import HTTPException, HTTPMessage
from typing import NamedTuple
from urllib import request
from urllib.error import URLError
from urllib.parse import urljoin

from hardgate.messages import Message
from hardgate.model.errors import MessageError
from hardgate.model.values import Json, field_at
from hardgate.model.version import VERSION

_TIMEOUT = 20.0
_ATTEMPTS = 3
_LONGEST_WAIT = 60.0
_MOST_PAGES = 100
_NEXT_PAGE = re.compile(r'<([^>]+)>;\s*rel="next"')
_MOVED = (301, 302, 307, 308)


class ApiError(MessageError):
    """`status` is None where the request was not answered, or hit a rate limit."""

    def __init__(self, message: Message, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def denied(self) -> bool:
        return self.status in (401, 403, 404)


class _Response(NamedTuple):
    status: int
    headers: HTTPMessage
    document: Json
    """None where the body is not JSON."""

    @property
    def error_text(self) -> str:
        return str(field_at(self.document, "message") or "")


class _AnyStatus(request.HTTPErrorProcessor):
    """Raises no error for a status, and follows no redirect."""

    def http_response(self, request: Json, response: Json) -> Json:
        return response

    https_response = http_response


class Api:
    def __init__(
        self, url: str, repository: str, token: str, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self._url, self._sleep = url.rstrip("/"), sleep
        self._opener = request.build_opener(_AnyStatus)
        self.repository = f"/repos/{repository}"
        self._headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "User-Agent": f"hardgate/{VERSION}",
        }

    @classmethod
    def of_job(cls, environment: Mapping[str, str]) -> "Api":
        return cls(
            environment.get("GITHUB_API_URL", ""),
            environment.get("GITHUB_REPOSITORY", ""),
            environment.get("HARDGATE_TOKEN", ""),
        )

    def call(self, method: str, path: str, body: Json = None) -> dict[str, Json]:
        document = self._send(method, self._url + path, body).document
        if not isinstance(document, dict):
            raise ApiError(Message("github.api.not_an_object"))
        return document

    def paginate(self, path: str) -> Iterator[dict[str, Json]]:
        """The items of a list, over all its pages."""
        url = f"{self._url}{path}{'&' if '?' in path else '?'}per_page=100"
        for _ in range(_MOST_PAGES):
            response = self._send("GET", url, None)
            if not isinstance(response.document, list):
                raise ApiError(Message("github.api.not_a_list"))
            yield from (item for item in response.document if isinstance(item, dict))
            following = _NEXT_PAGE.search(response.headers.get("link", ""))
            if following is None:
                return
            url = self._api_url(url, following[1])

    def _send(self, method: str, url: str, body: Json) -> _Response:
        content = None if body is None else json.dumps(body).encode()
        # A POST that broke off may have worked, and a second would post a second comment.
        repeatable = method != "POST"
        problem = ApiError(Message("github.api.redirects"))
        wait: float | None = 0
        for attempt in range(_ATTEMPTS):
            if wait is None or wait > _LONGEST_WAIT:
                break
            self._sleep(wait)
            try:
                response = self._request(method, url, content)
            except (OSError, HTTPException) as error:
                cause = str(getattr(error, "reason", error))
                problem = ApiError(Message("github.api.no_answer", cause=cause))
                unsent = isinstance(error, URLError)
                wait = 2**attempt if repeatable or unsent else None
                continue
            if response.status < 300:
                return response
            if response.status in _MOVED:
                url, wait = self._api_url(url, response.headers.get("location", "")), 0
            elif (wait := _rate_limit(response)) is not None:
                problem = ApiError(Message("github.api.rate_limit", seconds=round(wait)))
            else:
                answer = f"{response.status} {response.error_text}".strip().rstrip(".")
                problem = ApiError(Message("github.api.status", answer=answer), response.status)
                wait = 2**attempt if repeatable and response.status >= 500 else None
        raise problem

    def _request(self, method: str, url: str, body: bytes | None) -> _Response:
        try:
            prepared = request.Request(url, body, self._headers, method=method)
            with self._opener.open(prepared, timeout=_TIMEOUT) as response:
                return _Response(response.status, response.headers, _parsed(response.read()))
        except ValueError:
            # Its text could quote the token.
            raise ApiError(Message("github.api.malformed")) from None

    def _api_url(self, current: str, address: str) -> str:
        """The token goes to the API and nowhere else."""
        url = urljoin(current, address)
        if not url.startswith(f"{self._url}/"):
            raise ApiError(Message("github.api.outside"))
        return url


def _rate_limit(response: _Response) -> float | None:
    """How long to wait, where a limit is why the request was refused."""
    if response.status not in (403, 429):
        return None
    headers = response.headers
    if (after := headers.get("retry-after", "")).isdecimal():
        return float(after)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(1.0, int(reset) - time.time())
    limited = response.status == 429 or "rate limit" in response.error_text.lower()
    return 60.0 if limited else None


def _parsed(body: bytes) -> Json:
    try:
        return json.loads(body)
    except ValueError:
        return None
