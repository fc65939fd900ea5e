"""One HTTP request for every trial."""

from collections.abc import Mapping
from typing import Annotated, Any

from hardgate.clients.faults import FaultError
from hardgate.clients.processes import Processes, encode_body
from hardgate.clients.waiting import DEFAULT_RETRIES, Backoff, TransientError
from hardgate.decision.metrics import LATENCY
from hardgate.messages import Message, Name
from hardgate.model.keys import Count, Spec, Text, Word, key
from hardgate.model.observation import Call, Observation
from hardgate.model.spec import TargetSpec
from hardgate.model.suite import TargetKind
from hardgate.model.values import Json, as_text
from hardgate.targets.base import SimpleTarget, overflowed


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


class HttpTarget(SimpleTarget):
    def __init__(self, processes: Processes) -> None:
        super().__init__(processes)
        self._backoff = Backoff()

    def respond(self, call: Call) -> Observation:
        retries = call.settings["http"].get("retries", DEFAULT_RETRIES)
        url = as_text(call.settings["http"]["url"])
        return self._backoff.retrying(
            lambda: self._send(call, waits=retries > 0), retries, self.processes.stopped, url=url
        )

    def _send(self, call: Call, *, waits: bool) -> Observation:
        from hardgate.clients.http import request

        settings = call.settings["http"]
        headers = _headers(settings.get("headers") or {}, call.env)
        body = settings.get("body")
        if body is not None and not any(name.lower() == "content-type" for name in headers):
            is_text = isinstance(body, str)
            headers["Content-Type"] = "text/plain; charset=utf-8" if is_text else "application/json"
        response = request(
            as_text(settings.get("method") or ("GET" if body is None else "POST")).upper(),
            as_text(settings["url"]),
            headers=headers,
            body=None if body is None else encode_body(body),
            timeout=call.timeout,
            stopped=self.processes.stopped,
            max_bytes=call.max_output,
        )
        if response.status == 429 and waits:
            retry_after = response.headers.get("retry-after")
            raise TransientError(Message("targets.http.rate_limited"), retry_after, limited=True)
        content_type = response.headers.get("content-type", "").lower()
        seen = Observation(
            stdout=response.text,
            status=response.status,
            duration=response.duration,
            event_stream=content_type.startswith("text/event-stream"),
        )
        return overflowed(seen, call.max_output) if response.over_limit else seen


def _headers(written: Mapping[str, Json], env: Mapping[str, str]) -> dict[str, str]:
    """A value `{env: NAME, prefix: TEXT}` keeps a secret out of the suite and the report."""
    headers = {}
    for name, value in written.items():
        if isinstance(value, dict) and "env" in value:
            variable = Name(as_text(value["env"]))
            if not (secret := env.get(variable, "").strip()):
                message = Message("targets.http.no_secret", header=Name(name), variable=variable)
                raise FaultError("unavailable", message)
            headers[name] = as_text(value.get("prefix", "")) + secret
        elif value is not None:
            headers[name] = as_text(value)
    return headers


KIND = TargetKind(
    name="http",
    spec=HttpSpec,
    open=HttpTarget,
    runs_code=False,
    gets_id=False,
    request_key="http",
    metrics=LATENCY,
)
