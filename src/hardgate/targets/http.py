"""One HTTP request for every trial."""

from collections.abc import Mapping
from typing import Annotated, Any

from hardgate.clients.http import Failure, RequestError, Response, request
from hardgate.clients.processes import Processes, encode_body
from hardgate.clients.waiting import DEFAULT_RETRIES, Backoff, GaveUpError, TransientError
from hardgate.messages import Message, Name
from hardgate.model.errors import MessageError
from hardgate.model.keys import Count, Spec, Text, Word, key
from hardgate.model.observation import Call, Fault, Observation
from hardgate.model.spec import TargetSpec
from hardgate.model.suite import TargetKind
from hardgate.model.values import Json, as_text
from hardgate.targets.replies import over_limit

_FAULTS: dict[Failure, Fault] = {
    "malformed": "not_started",
    "timeout": "timeout",
    "dropped": "crash",
}


class SecretHeader(Spec, frozen=True):
    env: Text
    prefix: Text = ""


class HttpRequest(Spec, frozen=True):
    url: Text
    method: Text = ""
    headers: Mapping[str, Word | SecretHeader] = {}
    body: Any = None
    retries: Count = DEFAULT_RETRIES


class HttpSpec(TargetSpec, frozen=True, kw_only=True):
    http: Annotated[HttpRequest, key("A request: `url`, `method`, `headers`, `body`, `retries`.")]


class _MissingSecretError(MessageError):
    pass


class HttpTarget:
    def __init__(self, processes: Processes) -> None:
        self._processes, self._backoff = processes, Backoff()

    def observe(self, call: Call) -> Observation:
        retries = call.settings["http"].get("retries", DEFAULT_RETRIES)
        try:
            response = self._backoff.retrying(
                lambda: self._send(call, waits=retries > 0), retries, self._processes.stopped
            )
        except (GaveUpError, _MissingSecretError) as error:
            return Observation(fault="unavailable", error=error.message)
        except RequestError as error:
            # Ctrl-C ends the services too, which breaks their connections.
            self._processes.raise_if_stopped()
            duration = call.timeout if error.failure == "timeout" else 0.0
            return Observation(fault=_FAULTS[error.failure], error=error.message, duration=duration)
        return Observation(
            stdout=response.text,
            status=response.status,
            duration=response.duration,
            fault="overflow" if response.over_limit else None,
            error=over_limit(call.max_output) if response.over_limit else None,
        )

    def close(self) -> None:
        """No connection outlives a trial."""

    def _send(self, call: Call, *, waits: bool) -> Response:
        settings = call.settings["http"]
        headers = _headers(settings.get("headers") or {}, call.env)
        body = settings.get("body")
        if body is not None and not any(name.lower() == "content-type" for name in headers):
            is_text = isinstance(body, str)
            headers["Content-Type"] = "text/plain; charset=utf-8" if is_text else "application/json"
        try:
            response = request(
                as_text(settings.get("method") or ("GET" if body is None else "POST")).upper(),
                as_text(settings["url"]),
                headers=headers,
                body=None if body is None else encode_body(body),
                timeout=call.timeout,
                stopped=self._processes.stopped,
                max_bytes=call.max_output,
            )
        except RequestError as error:
            if error.failure == "unreachable":
                raise TransientError(error.message) from None
            raise
        if response.status == 429 and waits:
            raise TransientError(
                Message("targets.http.rate_limited"), response.headers.get("retry-after")
            )
        return response


def _headers(written: Mapping[str, Json], env: Mapping[str, str]) -> dict[str, str]:
    """A value `{env: NAME, prefix: TEXT}` keeps a secret out of the suite and the report."""
    headers = {}
    for name, value in written.items():
        if isinstance(value, dict) and "env" in value:
            variable = Name(as_text(value["env"]))
            if not (secret := env.get(variable, "").strip()):
                raise _MissingSecretError(
                    Message("targets.http.no_secret", header=Name(name), variable=variable)
                )
            headers[name] = as_text(value.get("prefix", "")) + secret
        elif value is not None:
            headers[name] = as_text(value)
    return headers


KIND = TargetKind(name="http", spec=HttpSpec, open=HttpTarget, request_key="http")
