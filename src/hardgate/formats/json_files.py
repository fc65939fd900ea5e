"""JSON and JSON Lines, with no repeated key and with numbers as they were spelled."""

import json
import math
from collections.abc import Iterator
from itertools import islice

from hardgate.formats.source import MOST_DIAGNOSTICS, collector_paused, repeated_key, too_deep
from hardgate.messages import Message
from hardgate.model import limits
from hardgate.model.errors import Diagnostic, InputError, Location, refuse
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.located import LocatedDict, LocatedList
from hardgate.model.values import Json, WrittenFloat, nests_deeper

_STRING = r'"[^"\\]*+(?>\\.[^"\\]*+)*+"'
_UP_TO_BRACE = lazy_pattern(rf'(?>[^"{{}}]++|{_STRING})*+[{{}}]')
_KEY_OR_BRACE = lazy_pattern(rf'({_STRING})(\s*:)?|[{{}}"]')
# Files that were joined with `cat` keep their byte-order marks.
_VALUE_START = lazy_pattern(r"[^\s\ufeff]")


def decimal(text: str) -> float | str:
    """What no float can hold, such as the commit `12e4567`, stays text."""
    value = float(text)
    if repr(value) == text:
        return value
    return text if math.isinf(value) else WrittenFloat(value).spelled(text)


class _RepeatedKeyError(ValueError):
    pass


def _unique(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise _RepeatedKeyError
    return mapping


_decode_at = json.JSONDecoder(object_pairs_hook=_unique, parse_float=decimal).raw_decode


def parse_json(text: str, shown: str) -> Json:
    """One document. Each of its objects knows the line that it starts on."""
    lines = _lines_of_objects(text)

    def located(pairs: list[tuple[str, Json]]) -> LocatedDict:
        mapping = LocatedDict(_unique(pairs))
        mapping.place = Location(shown, next(lines))
        return mapping

    try:
        with collector_paused():
            value = json.loads(text, object_pairs_hook=located, parse_float=decimal)
    except (ValueError, RecursionError) as error:
        raise _refusal(error, text, 0, shown) from None
    if nests_deeper(value, limits.NESTING):
        raise too_deep(Location(shown))
    if isinstance(value, list):
        value = LocatedList(value)
        value.place = Location(shown, 1)
    return value


def parse_json_lines(text: str, shown: str) -> Iterator[tuple[Json, Location]]:
    """Each value and where it starts. One may span lines, as `jq` prints them."""
    line, start, end = 1, 0, 0
    while found := _VALUE_START.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = _decode_at(text, start)
        except (ValueError, RecursionError) as error:
            raise _refusal(error, text, start, shown, Location(shown, line)) from None
        if end - start > 2 * limits.NESTING and nests_deeper(value, limits.NESTING):
            raise too_deep(Location(shown, line))
        yield value, Location(shown, line)


def parse_if_json(text: str, place: Location) -> Json:
    """The value of a cell, or None where all of it is not JSON."""
    try:
        value, end = _decode_at(text)
    except _RepeatedKeyError:
        raise refuse("repeated_key", Message("formats.json.cell_key"), place=place) from None
    except (ValueError, RecursionError):
        return None
    if end < len(text):
        return None
    if nests_deeper(value, limits.NESTING):
        raise too_deep(place)
    return value


def _lines_of_objects(text: str) -> Iterator[int]:
    """In the order in which the objects end, which is when the decoder builds them."""
    line, position, unclosed = 1, 0, []
    while brace := _UP_TO_BRACE.match(text, position):
        line += text.count("\n", position, brace.end())
        position = brace.end()
        if text[position - 1] == "{":
            unclosed.append(line)
        else:
            yield unclosed.pop()


def _refusal(
    error: Exception, text: str, start: int, shown: str, record: Location | None = None
) -> InputError:
    if isinstance(error, _RepeatedKeyError):
        return InputError(islice(_repeated_keys(text, start, shown), MOST_DIAGNOSTICS))
    place = record or Location(shown)
    if isinstance(error, RecursionError):
        return too_deep(place)
    if not isinstance(error, json.JSONDecodeError):
        return refuse("bad_json", Message("formats.json.long_number"), place=place)
    cause = error.msg.removesuffix(" at")
    message = Message("formats.json.invalid", cause=cause, line=error.lineno, column=error.colno)
    if not text.strip():
        message = Message("formats.json.empty")
    return refuse("bad_json", message, _remedy(error), record or Location(shown, error.lineno))


def _remedy(error: json.JSONDecodeError) -> Message | None:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if not after:
        return Message("formats.json.cut_short")
    if after.startswith("```"):
        return Message("formats.remove_fence")
    if after.startswith(("//", "/*", "#")):
        return Message("formats.json.comment")
    if "trailing comma" in error.msg or (before.endswith(",") and after[0] in "]}"):
        return Message("formats.json.trailing_comma")
    if error.msg == "Extra data" and after[0] == "{":
        return Message("formats.json.use_jsonl")
    if after[0] in "，：":
        return Message("formats.wide_comma")
    return Message("formats.json.straight_quotes") if after[0] in "'“”‘’" else None


def _repeated_keys(text: str, start: int, shown: str) -> Iterator[Diagnostic]:
    """The decoder knows no lines, so the text is read again, as far as it is sound."""
    line, counted = 1, 0
    unclosed: list[dict[str, int]] = []
    for token in _KEY_OR_BRACE.finditer(text, start):
        line, counted = line + text.count("\n", counted, token.start()), token.start()
        if token[0] == '"':  # A string that never ends.
            return
        if token[0] == "{":
            unclosed.append({})
        elif token[0] == "}" and unclosed:
            unclosed.pop()
        elif token[2] and unclosed:
            try:
                key = json.loads(token[1])
            except ValueError:
                return
            if key in unclosed[-1]:
                yield repeated_key(key, unclosed[-1][key], Location(shown, line))
            unclosed[-1].setdefault(key, line)
