"""The turns of a conversation, and how a subject names one: `turns[0]`, `turns[-1].tokens`."""

import re
from collections.abc import Iterable

from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import Observation
from hardgate.model.values import Json

TURNS = "turns"
_OF_TURN = lazy_pattern(r"turns\[(-?[0-9]{1,6})\](?:\.(.+))?", re.DOTALL)
_OF_ANSWER = ("output", "stdout", "last_line", "last_number", "exit_code", "status", "$")
_OF_REPLY = (
    *_OF_ANSWER,
    "stderr",
    "duration",
    "first_token",
    "tokens",
    "cost",
    "refused",
    "trace.",
)


def split_turn(at: str) -> tuple[int | None, str]:
    """The index that it names, and the subject within that turn."""
    found = _OF_TURN.fullmatch(at)
    return (int(found[1]), found[2] or "output") if found else (None, at)


def in_turn(number: int, at: str) -> str:
    """The name of a subject in the turn with this number, which counts from 1."""
    return f"{TURNS}[{number - 1}]" + ("" if at in ("output", "$") else f".{at}")


def within_turn(at: str) -> str:
    return split_turn(at)[1]


def of_last_turn(at: str | None, count: int = 0) -> str | None:
    """`exit_code` for `turns[-1].exit_code`, or for the last index of `count` turns."""
    index, inner = split_turn(at or "")
    return inner if index in (-1, count - 1) and inner.startswith(_OF_ANSWER) else at


def in_last_turn(at: str) -> str | None:
    """The other name of a subject that reads the last turn."""
    return in_turn(0, at) + ".$" * (at == "$") if at.startswith(_OF_ANSWER) else None


def is_of_reply(at: str) -> bool:
    """Each turn has one. Files, requests and the artifact belong to the whole conversation."""
    return at.startswith(_OF_REPLY)


def chat_messages(exchanges: Iterable[tuple[Json, str]]) -> list[dict[str, Json]]:
    """From what the user said and what was answered."""
    return [
        {"role": role, "content": content}
        for exchange in exchanges
        for role, content in zip(("user", "assistant"), exchange, strict=True)
    ]


def without_roles(messages: Json) -> Json:
    """A list of the user's messages, in which `{role: user, content: TEXT}` has become the text."""
    if not isinstance(messages, list):
        return messages
    return [
        each["content"]
        if isinstance(each, dict) and each == {"role": "user", "content": each.get("content")}
        else each
        for each in messages
    ]


def transcript(seen: Observation) -> list[dict[str, Json]]:
    return chat_messages((turn.message, turn.reply.text) for turn in seen.conversation)


def turn_of(at: str, seen: Observation) -> int | None:
    """The turn that a subject reads, from 1. None where it reads all, or there is no such turn."""
    (index, _), count = split_turn(at), len(seen.conversation)
    if index is None:
        return count if count and at.startswith(_OF_ANSWER) else None
    return index % count + 1 if -count <= index < count else None
