"""Recognises streams of events, which cut an answer into pieces that no search finds."""

import re
from collections import defaultdict

from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.subjects import MISSING, parse_json
from hardgate.grading.text import readable, strings_in
from hardgate.messages import Message
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import Observation

_FIELD = lazy_pattern(r"^(?:data|event|id|retry)?:", re.MULTILINE)
_DATA = lazy_pattern(r"^data: ?(.*)", re.MULTILINE)
_EVENT_END = lazy_pattern(r"^data:.*\n(?:(?:event|id|retry)?:.*\n){0,9}\n", re.MULTILINE)
_FILLED_LINE = lazy_pattern(r"^[ \t]*+\S", re.MULTILINE)
_HTTP_HEADERS = lazy_pattern(r"\A(?>HTTP/\d.*\n(?>.+\n)*+\n)++")
_JSON_PIECE = lazy_pattern(r'"delta": ?["{]|^\{"model":.*"done": ?false')
_SIGNED_DELTA = lazy_pattern(r'"delta": ?"[-+]\W?\d')
_JSON_LINE = lazy_pattern(r'^(?:\w:(?=")|(?=\{"))(.+)', re.MULTILINE)
"""The AI SDK's data stream writes a piece of text as `0:"..."`."""


def is_event_stream(text: str) -> bool:
    """By its shape, so that `curl` and a recording count too. A program may print a few lines of
    its own around the events, but an answer that quotes some in a code block is no stream."""
    if _is_streamed_json(text):
        return True
    if "data:" not in text:
        return False
    text = _HTTP_HEADERS.sub("", readable(text).removeprefix("\ufeff"))
    data, fields = _DATA.findall(text), len(_FIELD.findall(text))
    others = len(_FILLED_LINE.findall(text)) - fields
    if len(data) < 2 or "\n```" in f"\n{text}":
        return not others and bool(_EVENT_END.search(text))
    if sum(payload.startswith('{"') for payload in data) > 1:
        return fields >= others
    return fields > others and bool(_EVENT_END.search(text))


def _is_streamed_json(text: str) -> bool:
    """An answer in JSON Lines, as Ollama's. The last line may only say that it has ended."""
    lines = text.strip().split("\n") if text.startswith('{"') else []
    # Rows in which every `delta` is a signed number, such as `+3%`, are ordinary data.
    if len(lines) < 2 or all(map(_SIGNED_DELTA.search, lines)):
        return False
    return all(map(_JSON_PIECE.search, lines[:-1]))


def is_streamed(text: str, seen: Observation) -> bool:
    return (seen.event_stream and text == seen.stdout) or is_event_stream(text)


def cut_apart() -> UnjudgedError:
    """For a check that would pass because it did not find something."""
    return UnjudgedError(Message("grading.event_stream"))


def can_be_joined(text: str) -> bool:
    """Not where the events hold structures that are no JSON, such as Python's dictionaries."""
    payloads = _payloads(text)
    return bool(payloads) and all(parse_json(p) is not MISSING for p in payloads if p[:1] == "{")


def joined(text: str) -> list[str]:
    """Each field's text over all events or JSON lines. Only the user knows which is the answer."""
    pieces, plain = defaultdict(list), list[str]()
    for payload in _payloads(text):
        value = parse_json(payload)
        if isinstance(value, str | list | dict):
            for path, piece in strings_in(value):
                pieces[path].append(piece)
        else:
            plain.append(payload)
    # The space after `data:` may have been the one between two words.
    wholes = (*map("".join, pieces.values()), "".join(plain), " ".join(plain))
    return [whole for whole in wholes if whole]


def _payloads(text: str) -> list[str]:
    if "data:" in text and (found := _DATA.findall(readable(text).removeprefix("\ufeff"))):
        return found
    return _JSON_LINE.findall(text) if "\n" in text.strip() else []
