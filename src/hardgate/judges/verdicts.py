"""Reads the verdict in a judge's reply. A reply that could be read in two ways has none."""

import json
import re

from hardgate.clients.reasoning import Parted
from hardgate.formats.fences import fenced_blocks, json_pieces
from hardgate.grading.text import readable
from hardgate.judges.custom import reason_of
from hardgate.messages import Message
from hardgate.model.errors import MessageError
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.ports import Answer
from hardgate.model.values import Json, as_text, to_json

_KEYS = ("pass", "verdict")
_WORDS = {"true": True, "yes": True, "pass": True, "false": False, "no": False, "fail": False}
_VERDICT_KEY = lazy_pattern(r"""\b(?:pass|verdict)\\*["']?\s*:""", re.IGNORECASE)
_STATED = lazy_pattern(
    rf"""{_VERDICT_KEY.pattern}\s*\\*["']?({"|".join(_WORDS)}|unknown|null)\b""", re.IGNORECASE
)
_ESCAPE = lazy_pattern(r'(\\["\\]|\\u[0-9a-fA-F]{4}|\\[nrt](?![a-z]))|\\')
"""In a reply that is no JSON, `\\times` is LaTeX and no tab."""
_LAST_BACKSLASH = lazy_pattern(r'(?<!\\)\\"(?=\s*(?:,\s*"(?:pass|verdict)"\s*:|\}\Z))')

Fields = list[tuple[str, Json]]
"""Of an object, with a repeated key as often as it is there."""


class NoVerdictError(MessageError):
    """This reply settles nothing, but the next one may."""


def read_verdict(said: Parted, question: str) -> Answer:
    reply = readable(said.answer).strip()
    # A judge that quotes a verdict planted in the output must not seem to give it.
    planted = bool(_VERDICT_KEY.search(question))
    objects, prose = _objects(reply, in_prose=not planted)
    if planted and said.reasoning and _follows_tag(reply, question):
        objects = []
    fields = [field for one in objects for field in one]
    words = {as_text(value).lower() for key, value in fields if key in _KEYS}
    if words:
        # What is said outside the objects, as in a broken one, can only contradict them.
        words.update(word.lower() for word in _STATED.findall(prose))
    elif not objects:
        words = {reply.rstrip(".*").lstrip("*").lower()}
    reason = reason_of(dict(fields).get("reason") or None)
    if words and words <= {"unknown", "null"}:
        unsure = Message("judges.unsure_because", reason=reason) if reason else None
        return Answer(None, unsure or Message("judges.unsure"))
    verdicts = {_WORDS.get(word) for word in words}
    if len(verdicts) == 1 and None not in verdicts:
        return Answer(verdicts.pop(), reason)
    if said.only_reasons:
        raise NoVerdictError(Message("clients.only_reasoning"))
    raise NoVerdictError(Message("judges.replied" if reply else "judges.no_reply", reply=reply))


def _follows_tag(reply: str, question: str) -> bool:
    """An output may plant the end of the judge's reasoning too."""
    quoted, asked = (re.sub(r"\s|\\[nrt]", "", text) for text in (to_json(reply)[1:-1], question))
    return f"</think>{quoted}" in asked


def _objects(reply: str, *, in_prose: bool) -> tuple[list[Fields], str]:
    """The JSON objects in a reply, and the rest of it."""
    if reply.startswith("```") and reply.endswith("```"):
        blocks = list(fenced_blocks(reply))
        reply = blocks[0].text.strip() if len(blocks) == 1 else reply
    if (whole := _fields(reply)) is not None:
        return [whole], ""
    if not in_prose:
        return [], reply
    start, end = re.search(r'\{\s*"', reply), reply.rfind("}") + 1
    if start and (one := _fields(reply[start.start() : end])):
        return [one], f"{reply[: start.start()]} {reply[end:]}"
    pieces = [piece for piece in json_pieces(reply) if piece.startswith("{")]
    for piece in pieces:
        reply = reply.replace(piece, " ")
    return [_fields(piece) or [] for piece in pieces], reply


def _fields(text: str) -> Fields | None:
    """Forgives a raw line break or a bare backslash inside a string, and nothing else."""
    if not text.startswith("{"):
        return None
    found: list[Fields] = []

    def note(fields: Fields) -> Json:
        found.append(fields)
        return dict(fields)

    escaped = _ESCAPE.sub(lambda escape: escape[1] or "\\\\", text)
    for spelling in (text, escaped, _LAST_BACKSLASH.sub(r'\\\\"', escaped)):
        try:
            json.loads(spelling, strict=False, object_pairs_hook=note)
        except (ValueError, RecursionError):
            continue
        return found[-1]
    return None
