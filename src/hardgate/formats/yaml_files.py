"""YAML as JSON values that know their lines.

Values are built from the parser's events with a stack of our own: PyYAML's C composer recurses,
and deep nesting would crash the interpreter before any limit could be checked.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from hardgate.formats.json_files import decimal
from hardgate.formats.source import MOST_DIAGNOSTICS, collector_paused, repeated_key, too_deep
from hardgate.messages import Message
from hardgate.model import limits
from hardgate.model.errors import Diagnostics, Doubts, InputError, Location, refuse
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.located import LocatedDict, LocatedList
from hardgate.model.values import Json, Written, WrittenInt, WrittenWord

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = {"!", f"{_TAG}str", f"{_TAG}timestamp"}
_VALUE_TAGS = {_TAG + name for name in ("int", "float", "bool", "null", "map", "seq")}
_WORDS: dict[str, Json] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **dict.fromkeys((".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"), math.inf),
    **dict.fromkeys(("-.inf", "-.Inf", "-.INF"), -math.inf),
}
_CAPITALISED = frozenset({"True", "TRUE", "False", "FALSE", "Null", "NULL"})
_NUMBER = lazy_pattern(
    r"(?P<integer>[-+]?(?:0|[1-9][0-9]*)|0x[0-9a-fA-F]+|0o[0-7]+)"
    r"|[-+]?(?:\.[0-9]+|(?:0|[1-9][0-9]*)(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
)
_CHARACTERS_A_VALUE = 100
"""Long text counts as several values, or aliases could multiply it without bound."""
_FALSE_COLON = lazy_pattern(r"[ \-]*+\w+(：|:[^ \r])")
_WIDE_COMMA, _WIDE_KEY = lazy_pattern("[，、]"), lazy_pattern(r"[，、]\s*[a-z_]+[：:]")


def parse_yaml(text: str, shown: str, doubts: Doubts | None = None) -> Json:
    """The one document in `text`, or None where there is none."""
    builder = _Builder(shown, {} if doubts is None else doubts)
    try:
        with collector_paused():
            builder.read(_Parser(text).get_event)
    except (yaml.YAMLError, UnicodeError) as error:
        builder.diagnostics.extend(_syntax_error(error, text, shown).diagnostics)
    except InputError as error:
        builder.diagnostics.extend(error.diagnostics)
    builder.diagnostics.raise_any()
    return builder.documents[0] if builder.documents else None


def dump_yaml(value: Json) -> str:
    """Block-style YAML that `parse_yaml` reads back as the same value."""
    return yaml.dump(value, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=100)


def _plain_value(text: str) -> Json:
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if not number:
        return text
    return _integer(text) if number["integer"] else decimal(text)


def _integer(text: str) -> int | str:
    """Digits too many for Python to convert stay text."""
    try:
        value = int(text, 0)
        return value if str(value) == text else WrittenInt(value).spelled(text)
    except ValueError:
        return text


class _Anchored(NamedTuple):
    value: Json
    size: int
    height: int


@dataclass(slots=True)
class _Open:
    """A list or mapping whose end has not been read."""

    value: Any
    line: int = 1
    anchor: str | None = None
    size_before: int = 0
    height: int = 1
    key: str | None = None
    merging: bool = False
    in_brackets: bool = False
    has_wide_comma: bool = False
    wants_key: bool = False
    lines: dict[str | int, int] = field(default_factory=dict)
    words: dict[str | int, WrittenWord] = field(default_factory=dict)
    merged: list[LocatedDict] = field(default_factory=list)


class _Builder:
    def __init__(self, shown: str, doubts: Doubts) -> None:
        self.diagnostics = Diagnostics()
        self.documents: list[Json] = []
        self._shown, self._doubts = shown, doubts
        self._stack = [_Open(self.documents)]
        self._anchors: dict[str, _Anchored] = {}
        self._size = self._aliased = 0

    def read(self, next_event: Callable[[], Any]) -> None:
        handlers: dict[type, Callable[[Any, int], None]] = {
            yaml.ScalarEvent: self._scalar,
            yaml.AliasEvent: self._alias,
            yaml.MappingStartEvent: self._open,
            yaml.SequenceStartEvent: self._open,
            yaml.MappingEndEvent: self._close,
            yaml.SequenceEndEvent: self._close,
        }
        while event := next_event():
            if handler := handlers.get(type(event)):
                handler(event, event.start_mark.line + 1)

    def _scalar(self, event: Any, line: int) -> None:
        text = value = event.value
        size = 1 + len(text) // _CHARACTERS_A_VALUE
        self._size += size
        if not (event.style or text.isascii()):
            self._look_for_wide_punctuation(text, line)
        if self._stack[-1].wants_key:
            self._key(text, line, merging=text == "<<" and not event.style)
        else:
            if self._is_typed(event.tag, line) if event.tag else not event.style:
                value = _plain_value(text)
                if text in _CAPITALISED:
                    value = WrittenWord(value).spelled(text)
            self._add(value, line)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(value, size, 0)

    def _look_for_wide_punctuation(self, text: str, line: int) -> None:
        """A Chinese input method types it by mistake, and YAML takes it for text."""
        top = self._stack[-1]
        if top.wants_key and text[0].isspace():
            raise self._bad(Message("formats.yaml.wide_space", key=text.strip()), line)
        top.has_wide_comma = top.in_brackets and bool(_WIDE_COMMA.search(text))
        if top.has_wide_comma and top.key and _WIDE_KEY.search(text):
            self._doubts[Location(self._shown, line)] = Message("formats.yaml.one_value")

    def _is_typed(self, tag: str, line: int) -> bool:
        if tag not in _TEXT_TAGS and tag not in _VALUE_TAGS:
            raise self._bad(Message("formats.yaml.tag", tag=tag.replace(_TAG, "!!")), line)
        return tag in _VALUE_TAGS

    def _alias(self, event: Any, line: int) -> None:
        if event.anchor not in self._anchors:
            if any(outer.anchor == event.anchor for outer in self._stack):
                raise self._bad(Message("formats.yaml.circular", anchor=event.anchor), line)
            raise self._bad(Message("formats.yaml.no_anchor", anchor=event.anchor), line)
        value, size, height = self._anchors[event.anchor]
        self._size += size
        self._aliased += size
        if self._aliased > limits.ALIAS_VALUES:
            message = Message("formats.yaml.too_many_aliased", limit=limits.ALIAS_VALUES)
            raise refuse("over_limit", message, place=Location(self._shown, line))
        if len(self._stack) - 1 + height > limits.NESTING:
            raise too_deep(Location(self._shown, line))
        if not self._stack[-1].wants_key:
            self._add(value, line, height)
        elif isinstance(value, str):
            self._key(value, line, merging=False)
        else:
            raise self._bad(Message("formats.yaml.key_not_text"), line)

    def _open(self, event: Any, line: int) -> None:
        is_mapping = type(event) is yaml.MappingStartEvent
        if self._stack[-1].wants_key:
            raise self._bad(Message("formats.yaml.nested_key"), line)
        if len(self._stack) > limits.NESTING:
            raise too_deep(Location(self._shown, line))
        if event.tag:
            self._is_typed(event.tag, line)
        self._anchors.pop(event.anchor, None)
        value = LocatedDict() if is_mapping else LocatedList()
        self._stack.append(_Open(value, line, event.anchor, self._size, wants_key=is_mapping))
        self._stack[-1].in_brackets = bool(event.flow_style)
        self._size += 1

    def _close(self, _event: Any, _line: int) -> None:
        done = self._stack.pop()
        if done.has_wide_comma and isinstance(done.value, list) and len(done.value) == 1:
            self._doubts[Location(self._shown, done.line)] = Message("formats.yaml.one_item")
        for source in done.merged:
            for key, value in source.items():
                if key in source.words and key not in done.value:
                    done.words[key] = source.words[key]
                done.value.setdefault(key, value)
                done.lines.setdefault(key, source.lines[key])
        done.value.place, done.value.lines = Location(self._shown, done.line), done.lines
        if done.words:
            done.value.words = done.words
        if done.anchor:
            size = self._size - done.size_before
            self._anchors[done.anchor] = _Anchored(done.value, size, done.height)
        self._add(done.value, done.line, done.height)

    def _key(self, key: str, line: int, *, merging: bool) -> None:
        top = self._stack[-1]
        top.key, top.merging, top.wants_key = key, merging, False
        if key in top.lines:
            place = Location(self._shown, line)
            self.diagnostics.extend([repeated_key(key, top.lines[key], place)])
            if self.diagnostics.seen >= MOST_DIAGNOSTICS:
                self.diagnostics.raise_any()
        elif not merging:
            top.lines[key] = line

    def _add(self, value: Json, line: int, height: int = 0) -> None:
        top = self._stack[-1]
        if height >= top.height:
            top.height = height + 1
        if isinstance(value, WrittenWord):
            top.words[len(top.value) if top.key is None else top.key] = value
            value = value.value
        if top.key is not None:
            top.wants_key = True
            if not top.merging:
                top.value[top.key] = value
                return
            sources = value if isinstance(value, list) else [value]
            if not all(isinstance(source, dict) for source in sources):
                raise self._bad(Message("formats.yaml.bad_merge"), line)
            top.merged += sources
        elif top.value is not self.documents:
            top.lines[len(top.value)] = line
            top.value.append(value)
        elif value is not None:
            if self.documents:
                raise self._bad(Message("formats.yaml.second_document"), line)
            self.documents.append(value)

    def _bad(self, message: Message, line: int) -> InputError:
        return refuse("bad_yaml", message, place=Location(self._shown, line))


def _syntax_error(error: Exception, text: str, shown: str) -> InputError:
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        message = Message("formats.yaml.not_yaml")
        if found:
            message = Message("formats.yaml.character", character=ascii(found[0]))
        line = text.count("\n", 0, found.start() if found else 0) + 1
        return refuse("bad_yaml", message, place=Location(shown, line))
    if "nesting depth" in (error.problem or ""):  # Some builds of libyaml have their own limit.
        return too_deep(Location(shown, error.problem_mark.line + 1))
    lines = text.rstrip("\r\n").split("\n")
    number = min(error.problem_mark.line + 1, len(lines))
    problem = error.problem or ""
    message = Message("formats.yaml.invalid", cause=problem)
    if error.context and error.context_mark:
        start = error.context_mark.line + 1
        message = Message("formats.yaml.invalid_in", cause=problem, part=error.context, line=start)
        if "simple key" in error.context:
            number = min(start, number)
    remedy = _remedy(lines[number - 1], problem)
    if any(_FALSE_COLON.match(line) for line in lines[max(number - 2, 0) : number]):
        remedy = Message("formats.yaml.plain_colon")
    return refuse("bad_yaml", message, remedy, Location(shown, number))


def _remedy(line: str, problem: str) -> Message:
    indent = line[: len(line) - len(line.lstrip())]
    if indent.strip(" \r"):
        return Message("formats.yaml.plain_spaces")
    if line.startswith("```"):
        return Message("formats.remove_fence")
    if "escape" in problem or "hexdecimal" in problem:
        return Message("formats.yaml.single_quotes")
    if re.search(r"\{[{%]", re.sub(r""""[^"]*"|'[^']*'""", "", line)):
        return Message("formats.yaml.nested_key").remedy
    return Message("formats.wide_comma" if "，" in line else "formats.yaml.check_syntax")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Json) -> bool:
        return True

    def represent_data(self, data: Json) -> yaml.Node:
        if isinstance(data, str):
            return self._represent_text(str(data))
        if isinstance(data, dict):
            return self.represent_dict(data)
        if isinstance(data, list | tuple):
            return self.represent_list(data)
        if isinstance(data, Written):
            # Under the tag that PyYAML would infer, the spelling is emitted bare.
            tag = self.resolve(yaml.ScalarNode, data.text, (True, False))  # type: ignore[no-untyped-call]
            return self.represent_scalar(tag, data.text)
        return super().represent_data(data)

    def _represent_text(self, text: str) -> yaml.Node:
        style = None
        if _plain_value(text) is not text or re.search("[\x85\u2028\u2029]", text):
            style = '"'
        elif "\n" in text:
            style = "|"
        return self.represent_scalar(f"{_TAG}str", text, style)
