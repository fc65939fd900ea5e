"""Asks a chat model, through its vendor's SDK."""

import json
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib import import_module
from operator import attrgetter
from typing import Any, NamedTuple

from hardgate.clients.faults import FaultError
from hardgate.clients.replies import Reply, UnfinishedError, read_anthropic, read_openai
from hardgate.clients.tool_calls import UnknownShapeError
from hardgate.clients.usage import read_usage
from hardgate.clients.waiting import DEFAULT_RETRIES, Backoff, TransientError, within
from hardgate.messages import Keyword, Message, Name
from hardgate.model.values import Json, as_text

ChatMessage = dict[str, Json]

_ANTHROPIC_MAX_TOKENS = 4096
_TRANSIENT_STATUSES = (408, 409, 429)
_connect_lock = threading.Lock()
_backoffs: defaultdict[tuple[str, str], Backoff] = defaultdict(Backoff)


class _Provider(NamedTuple):
    client: str
    resource: str
    """The client's attribute that creates a reply."""
    arguments: Callable[[list[ChatMessage], dict[str, Json]], dict[str, Json]]
    read: Callable[[Json], Reply]


def _openai_arguments(messages: list[ChatMessage], params: dict[str, Json]) -> dict[str, Json]:
    return {"messages": messages, "extra_body": params}


def _anthropic_arguments(messages: list[ChatMessage], params: dict[str, Json]) -> dict[str, Json]:
    system = [as_text(message["content"]) for message in messages if message["role"] == "system"]
    return {
        "messages": [message for message in messages if message["role"] != "system"],
        "max_tokens": params.get("max_tokens", _ANTHROPIC_MAX_TOKENS),
        "extra_body": {"system": "\n\n".join(system), **params} if system else params,
    }


PROVIDERS = {
    "openai": _Provider("OpenAI", "chat.completions", _openai_arguments, read_openai),
    "anthropic": _Provider("Anthropic", "messages", _anthropic_arguments, read_anthropic),
}
"""By the name of the SDK's package. Their variables follow it: OPENAI_API_KEY, OPENAI_BASE_URL."""


def ask(
    settings: Mapping[str, Json],
    messages: list[ChatMessage],
    *,
    env: Mapping[str, str],
    timeout: float,
    stopped: threading.Event,
) -> Reply:
    """`settings` has `provider` and `name`, and may have `base_url`, `api_key_env`, `params`,
    `prices` and `retries`. The key is read from `env`. `timeout` is for each attempt.

    Its every fault is `unavailable`, as a provider's trouble says nothing of the code under test.
    """
    vendor = as_text(settings.get("provider", "openai"))
    if vendor not in PROVIDERS:
        known = [Keyword(name) for name in PROVIDERS]
        raise FaultError("unavailable", Message("clients.chat.unknown", name=vendor, known=known))
    provider = PROVIDERS[vendor]
    url = as_text(settings.get("base_url") or env.get(f"{vendor.upper()}_BASE_URL", ""))
    key = _key(settings.get("api_key_env"), vendor, env, own_server=bool(url))
    with _connect_lock:
        sdk, create = _connect(vendor, url, key)
    name, params = as_text(settings["name"]), dict(settings.get("params") or {})
    send = partial(create, model=name, timeout=timeout, **provider.arguments(messages, params))

    def attempt() -> Reply:
        started = time.monotonic()
        try:
            response = within(timeout, stopped, send)
        except (FaultError, sdk.APITimeoutError):
            message = Message("clients.chat.timed_out", seconds=timeout)
            raise FaultError("unavailable", message) from None
        except sdk.APIConnectionError as error:
            message = Message("clients.chat.unreachable", cause=str(error.__cause__ or error))
            raise TransientError(message) from None
        except sdk.APIStatusError as error:
            raise _status_error(error.response, key) from None
        except (sdk.APIError, ValueError, TypeError) as error:
            message = Message("clients.chat.malformed", cause=str(error))
            raise FaultError("unavailable", message) from None
        reply = _read(provider, response.http_response.text, settings.get("prices"))
        return reply._replace(duration=round(time.monotonic() - started, 4))

    retries = settings.get("retries", DEFAULT_RETRIES)
    backoff = _backoffs[url, name]
    return backoff.retrying(attempt, retries, stopped, url=url or vendor, timeout=timeout)


def _key(named: str | None, vendor: str, env: Mapping[str, str], own_server: bool) -> str:
    variable = named or f"{vendor.upper()}_API_KEY"
    key = env.get(variable, "").strip()
    if not key and (named or not own_server):
        raise FaultError("unavailable", Message("clients.chat.no_key", variable=Name(variable)))
    if not (key.isascii() and key.isprintable()):
        raise FaultError("unavailable", Message("clients.chat.bad_key", variable=Name(variable)))
    # Local servers want no key, but without one the SDKs look for other credentials.
    return key or "no-key-needed"


@cache
def _connect(vendor: str, url: str, key: str) -> tuple[Any, Callable[..., Any]]:
    """The SDK, and its function that sends one request."""
    if url and not url.startswith(("http://", "https://")):
        raise FaultError("unavailable", Message("clients.chat.bad_url"))
    try:
        sdk = import_module(vendor)
    except ImportError:
        message = Message("clients.chat.no_sdk", vendor=Keyword(vendor))
        raise FaultError("unavailable", message) from None
    provider = PROVIDERS[vendor]
    try:
        # The SDKs' own retries sleep through Ctrl-C and count towards latency.
        client = getattr(sdk, provider.client)(api_key=key, base_url=url or None, max_retries=0)
        # Resources are imported on first use, which must not count towards latency either.
        return sdk, attrgetter(provider.resource)(client).with_raw_response.create
    except Exception as error:
        message = Message("clients.chat.no_client", vendor=Keyword(vendor), cause=str(error))
        raise FaultError("unavailable", message) from None


def _status_error(response: Any, key: str) -> Exception:
    status, reply = response.status_code, " ".join(response.text.replace(key, "*").split())
    message = Message("clients.chat.refused", status=status, reply=reply)
    if status in _TRANSIENT_STATUSES or status >= 500:
        return TransientError(message, response.headers.get("retry-after"), limited=status == 429)
    return FaultError("unavailable", message)


def _read(provider: _Provider, text: str, prices: Mapping[str, float] | None) -> Reply:
    try:
        body = json.loads(text)
        reply = provider.read(body)
        usage = read_usage(body.get("usage"), prices)
    except UnfinishedError as error:
        raise TransientError(error.message) from None
    except UnknownShapeError as error:
        raise FaultError("unavailable", error.message) from None
    except (FaultError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        message = Message("clients.chat.bad_reply", reply=" ".join(text.split()))
        raise TransientError(message) from None
    return reply._replace(tokens=usage.tokens, cost=usage.cost)
