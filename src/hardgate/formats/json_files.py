"""JSON and JSON Lines, with no repeated key and with numbers as they were spelled."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from hardgate.formats.scalars import (
    MOST_DIAGNOSTICS,
    collector_paused,
    decimal,
    repeated_key,
    too_deep,
)
from hardgate.model import limits
from hardgate.model.errors import Diagnostic, InputError, Location, refuse
from hardgate.model.located import LocatedDict, LocatedList
from hardgate.model.values import Json, nests_deeper

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_UP_TO_BRACE = re.compile(rf'(?:[^"{{}}]++|{_STRING})*+[{{}}]')
_KEY_OR_BRACE = re.compile(rf'({_STRING})(\s*:)?|[{{}}"]')
# Files that were joined with `cat` keep their byte-order marks.
_GAP = re.compile(r"[\s\ufeff]*")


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
        mapping = LocatedDict(pairs)
        if len(mapping) < len(pairs):
            raise _RepeatedKeyError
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
    line, counted, start = 1, 0, _after_gap(text, 0)
    while start < len(text):
        line += text.count("\n", counted, start)
        try:
            value, end = _decode_at(text, start)
        except (ValueError, RecursionError) as error:
            raise _refusal(error, text, start, shown, Location(shown, line)) from None
        if end - start > 2 * limits.NESTING and nests_deeper(value, limits.NESTING):
            raise too_deep(Location(shown, line))
        yield value, Location(shown, line)
        counted, start = start, _after_gap(text, end)


def parse_if_json(text: str, place: Location) -> Json:
    """The value of a cell, or None where all of it is not JSON."""
    try:
        value, end = _decode_at(text)
    except _RepeatedKeyError:
        message = "The JSON in a cell repeats a key."
        raise refuse("repeated_key", message, "Keep one of the two.", place) from None
    except (ValueError, RecursionError):
        return None
    if end < len(text):
        return None
    if nests_deeper(value, limits.NESTING):
        raise too_deep(place)
    return value


def _after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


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
    if isinstance(error, RecursionError):
        return too_deep(record or Location(shown))
    if not isinstance(error, json.JSONDecodeError):
        message = "A number has more digits than can be read."
        return refuse("bad_json", message, "Put quotes around it.", record or Location(shown))
    problem = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    return refuse(
        "bad_json",
        f"This is not valid JSON: {problem}." if text.strip() else "The file is empty.",
        _remedy(error),
        record or Location(shown, error.lineno),
    )


def _remedy(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if not after:
        return "Check that the file was written to its end."
    if after.startswith("```"):
        return "Remove the Markdown fence around the file."
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments: remove it, or use YAML."
    if "trailing comma" in error.msg or (before.endswith(",") and after[0] in "]}"):
        return "Remove the comma before the closing bracket."
    if error.msg == "Extra data" and after[0] == "{":
        return "For one record a line, name the file `.jsonl` or set `format: jsonl`."
    if after[0] in "'“”‘’":
        return 'Use straight double quotes (").'
    return "Check the quotes, commas and brackets there."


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
