"""One HTTP request for every trial."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from hardgate.clients.faults import FaultError
from hardgate.clients.processes import Processes, encode_body
from hardgate.clients.waiting import DEFAULT_RETRIES, Backoff, TransientError
from hardgate.decision.metrics import LATENCY
from hardgate.grading.jsonpath import compile_path
from hardgate.messages import Message, Name
from hardgate.model.errors import refuse
from hardgate.model.keys import Count, Spec, Text, Word, key
from hardgate.model.observation import Call, Observation
from hardgate.model.spec import HistoryAt, TargetSpec, Turns
from hardgate.model.suite import Settings, Suite, TargetKind
from hardgate.model.values import Json, as_text
from hardgate.targets.base import SimpleTarget, changed_settings, overflowed
from hardgate.targets.streams import StreamReader, is_declared
from hardgate.targets.streams.endings import DONE
from hardgate.targets.streams.joining import WHOLE_DATA
from hardgate.templates.compiler import is_template


class SecretHeader(Spec, frozen=True):
    env: Text
    prefix: Text = ""


class HttpRequest(Spec, frozen=True):
    url: Text
    method: Text = ""
    headers: Mapping[str, Word | SecretHeader] = {}
    body: Any = None
    retries: Count = DEFAULT_RETRIES
    stream: Text = ""
    stream_end: Text = ""


class HttpSpec(TargetSpec, frozen=True, kw_only=True):
    http: Annotated[
        HttpRequest,
        key(
            "An HTTP request: `url`, `method`, `headers`, `body`, `retries`. For server-sent "
            "events, `stream` is a JSONPath to each event's text, and `stream_end` names the "
            "last event."
        ),
    ]
    turns: Turns = ()
    history_at: HistoryAt = ""


class HttpTarget(SimpleTarget):
    def __init__(self, processes: Processes) -> None:
        super().__init__(processes)
        self._backoff = Backoff()

    def respond(self, call: Call) -> Observation:
        retries = call.settings["http"].get("retries", DEFAULT_RETRIES)
        return self._backoff.retrying(
            lambda: self._send(call, waits=retries > 0),
            retries,
            self.processes.stopped,
            url=as_text(call.settings["http"]["url"]),
            timeout=call.timeout,
            is_overload=_is_overload,
        )

    def _send(self, call: Call, *, waits: bool) -> Observation:
        from hardgate.clients.http import request

        settings = call.settings["http"]
        headers = _headers(settings.get("headers") or {}, call.env)
        body = settings.get("body")
        if body is not None and not any(name.lower() == "content-type" for name in headers):
            is_text = isinstance(body, str)
            headers["Content-Type"] = "text/plain; charset=utf-8" if is_text else "application/json"
        stream = _stream_reader(settings)
        if stream and not any(name.lower() == "accept" for name in headers):
            headers["Accept"] = "text/event-stream, */*"
        try:
            response = request(
                as_text(settings.get("method") or ("GET" if body is None else "POST")).upper(),
                as_text(settings["url"]),
                headers=headers,
                body=None if body is None else encode_body(body),
                timeout=call.timeout,
                stopped=self.processes.stopped,
                max_bytes=call.max_output,
                listener=stream,
            )
        except (FaultError, TransientError) as error:
            if not (stream and stream.has_begun):
                raise
            self.processes.raise_if_stopped()
            return stream.broken(error, call.timeout)
        if response.status == 429 and waits:
            retry_after = response.headers.get("retry-after")
            raise TransientError(Message("targets.http.rate_limited"), retry_after, limited=True)
        seen = Observation(
            stdout=response.text,
            status=response.status,
            duration=response.duration,
            event_stream=is_declared(response.headers),
        )
        seen = overflowed(seen, call.max_output) if response.over_limit else seen
        return stream.whole(seen) if stream else seen


def _is_overload(seen: Observation) -> bool:
    """Some firewalls answer too many calls with a 403."""
    return bool(seen.fault) or seen.status == 403 or (seen.status or 0) >= 500


def _is_remote(settings: Settings) -> bool:
    """Other methods change the server's state. Without retries, a 429 would fail its case."""
    request = settings["http"]
    method = as_text(request.get("method") or "GET").upper()
    return method in ("GET", "HEAD", "POST") and request.get("retries") != 0


def _stream_reader(settings: Settings) -> StreamReader | None:
    path, end = (as_text(settings.get(key) or "") for key in ("stream", "stream_end"))
    return StreamReader(path, end or None) if path else None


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


def _prepare(settings: Settings) -> Settings:
    path = settings["http"].get("stream")
    if path is None and "stream_end" in settings["http"]:
        raise refuse("bad_target", Message("streams.end_alone"))
    if path is not None and not is_template(path):
        compile_path(path)
    return settings


def _weakenings(old: Suite, new: Suite) -> Iterator[tuple[Message, Json]]:
    """Another path could leave out the part of the answer that fails, and another end could let a
    stream break off. In plain text, even a first end takes its events out of the answer."""
    before, after = old.target.settings["http"], new.target.settings.get("http")
    if after is None or "stream" not in before:
        return
    if _spelling(before["stream"]) != _spelling(after.get("stream")):
        yield from changed_settings(old, new, "stream")
    is_plain = before["stream"] == WHOLE_DATA and after.get("stream_end") != DONE
    if is_plain or "stream_end" in before:
        yield from changed_settings(old, new, "stream_end")


def _spelling(path: str | None) -> str | None:
    return path if path is None or is_template(path) else compile_path(path).spelling


KIND = TargetKind(
    name="http",
    spec=HttpSpec,
    open=HttpTarget,
    runs_code=False,
    is_remote=_is_remote,
    gets_id=False,
    prepare=_prepare,
    request_key="http",
    metrics=LATENCY,
    weakenings=_weakenings,
)
