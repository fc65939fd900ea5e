"""Tokens and cost, from the `usage` of a vendor's or a worker's reply."""

from collections.abc import Mapping
from typing import NamedTuple

from hardgate.clients.faults import FaultError
from hardgate.messages import Keyword, Message
from hardgate.model.values import Json, is_number

# Anthropic counts cached input apart; OpenAI's `prompt_tokens` includes it.
_CACHED = ("cache_creation_input_tokens", "cache_read_input_tokens")


class Usage(NamedTuple):
    """None is "not reported", which is never read as zero."""

    tokens: int | None = None
    cost: float | None = None


def read_usage(usage: Json, prices: Mapping[str, float] | None = None) -> Usage:
    """`prices` are for a million `input` and `output` tokens."""
    if usage is None:
        return Usage()
    if not isinstance(usage, dict):
        raise FaultError("unavailable", Message("clients.usage.no_object"))
    sent = _amount(usage, "prompt_tokens")
    if sent is None and (sent := _amount(usage, "input_tokens")) is not None:
        sent += sum(_amount(usage, name) or 0 for name in _CACHED)
    received = _amount(usage, "completion_tokens", "output_tokens")
    tokens, cost = _amount(usage, "total_tokens", "tokens"), _amount(usage, "cost")
    if sent is not None and received is not None:
        # Some servers count reasoning in the total alone, and bill it as output.
        received = max(received, (tokens or 0) - sent)
        tokens = sent + received
        if prices:
            cost = (sent * prices.get("input", 0) + received * prices.get("output", 0)) / 1e6
    return Usage(None if tokens is None else round(tokens), cost)


def _amount(usage: Mapping[str, Json], *names: str) -> float | None:
    for name in names:
        value: float | None = usage.get(name)
        if value is None:
            continue
        if not is_number(value) or not 0 <= value < 1e18:
            raise FaultError("unavailable", Message("clients.usage.no_number", key=Keyword(name)))
        return value
    return None
