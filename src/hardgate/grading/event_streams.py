"""Recognises streams of events, which cut an answer into pieces that no search finds."""

import re
from collections import defaultdict

from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.subjects import MISSING, parse_json
from hardgate.grading.text import View, readable, strings_in, view_of
from hardgate.messages import Message
from hardgate.model.observation import Observation

_FIELD = re.compile(r"^(?:data|event|id|retry)?:", re.MULTILINE)
_DATA = re.compile(r"^data: ?(.*)", re.MULTILINE)
_EVENT_END = re.compile(r"^data:.*\n(?:(?:event|id|retry)?:.*\n){0,9}\n", re.MULTILINE)
_FILLED_LINE = re.compile(r"^[ \t]*+\S", re.MULTILINE)
_HTTP_HEADERS = re.compile(r"\A(?:HTTP/\d.*\n(?:.+\n)*+\n)++")
_JSON_PIECE = re.compile(r'"delta": ?["{]|^\{"model":.*"done": ?false')
_NAMES_FIELD = re.compile(r"(?:\(\?\w+\))?[\^\n]?(?:data|event|id|retry):")


def is_event_stream(text: str) -> bool:
    """By its shape, so that `curl` and a recording count too. A program may print a few lines of
    its own around the events, but an answer that quotes some in a code block is no stream."""
    if _json_events(text):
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


def _json_events(text: str) -> list[str]:
    """The lines of an answer that is streamed as JSON Lines, as Ollama does."""
    lines = text.strip().split("\n") if text.startswith('{"') else []
    # The last may only say that the answer has ended.
    pieces = lines[:-1]
    return lines if pieces and all(map(_JSON_PIECE.search, pieces)) else []


def require_whole(text: str, seen: Observation) -> None:
    """Before a check passes because it did not find something."""
    if (seen.event_stream and text == seen.stdout) or is_event_stream(text):
        raise UnjudgedError(Message("grading.event_stream"))


def is_about_framing(forbidden: str) -> bool:
    """Such as `event: error`, which no event cuts in two."""
    return not forbidden or bool(_NAMES_FIELD.match(forbidden)) or view_of(forbidden) != View()


def joined(text: str) -> list[str]:
    """Each field's text over all events. Only the user knows which of them is the answer."""
    pieces = defaultdict(list)
    for payload in _json_events(text) or _DATA.findall(readable(text)):
        value = parse_json(payload)
        is_text = value is MISSING or not isinstance(value, str | list | dict)
        for path, piece in strings_in(payload if is_text else value):
            pieces[path].append(piece)
    return ["".join(each) for each in pieces.values()]
