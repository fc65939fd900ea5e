"""Counts a long file's rows without keeping them, so that one over the limit is refused cheaply.

A count is never above the number of rows that the format's reader gives. It may be below, and is 0
for a layout that only the reader can follow. The reader's rows are counted too.
"""

from collections import Counter

import msgspec

from hardgate.formats.source import Source, open_binary
from hardgate.model import limits
from hardgate.model.lazy_patterns import lazy_pattern

_LIST_START = lazy_pattern(r" *-(?=\s)")
_NO_CONTENT = lazy_pattern(r"\s*(?:#|$)|---\s*$")
_HEADING = lazy_pattern(r"\n(#{1,6})[ \t]+\S")
_OTHER_MARKUP = ("```", "~~~", "<!--", "===", "---", "\n #", "\n  #", "\n   #", "#\u3000", "#\xa0")


class _Unread(msgspec.Struct, gc=False):
    """An object, whose members the decoder skips."""


class _Cases(msgspec.Struct):
    cases: list[_Unread]


def may_be_long(source: Source) -> bool:
    """Each row that is counted here has a line, or a brace, of its own."""
    marks, size = dict.fromkeys((b"\n", b"\r", b"{"), 0), 0
    with open_binary(source.path, source.shown, limits.FILE_BYTES) as file:
        while size <= limits.FILE_BYTES and (chunk := file.read(limits.MEGABYTE)):
            marks = {mark: n + chunk.count(mark) for mark, n in marks.items()}
            size += len(chunk)
    return size <= limits.FILE_BYTES and max(marks.values()) >= limits.CASES


def count_json(source: Source) -> int:
    with open_binary(source.path, source.shown) as file:
        content = file.read(limits.FILE_BYTES)  # Without a size, it is copied once more.
    try:
        document = msgspec.json.decode(content, type=list[_Unread] | _Cases)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return 0
    return len(document.cases if isinstance(document, _Cases) else document)


def count_jsonl(source: Source) -> int:
    """Inside one value, a comma would stand between `}` and `{`."""
    rows, last = 0, "}"
    with source.streamed() as lines:
        for line in filter(None, map(str.strip, lines)):
            rows, last = rows + (last == "}" and line[0] == "{"), line[-1]
    return rows


def count_yaml(source: Source) -> int:
    """The items of a block list that is the document, or its `cases`."""
    rows, dash, is_open = 0, "", True
    with source.streamed() as lines:
        for line in lines:
            if dash and line.startswith(dash):
                rows += line[len(dash) : len(dash) + 1].isspace()
            elif (dash and line[0] == " ") or _NO_CONTENT.match(line):
                continue
            elif dash:
                break
            elif is_open and (start := _LIST_START.match(line)):
                rows, dash = 1, start[0]
            else:
                is_open = line.rstrip() == "cases:"
    return rows


def count_markdown(source: Source) -> int:
    """Of a file whose outline has only plain headings."""
    levels = Counter[int]()
    with source.streamed() as text:
        while lines := text.read(limits.MEGABYTE) + text.readline():
            if any(markup in f"\n{lines}" for markup in _OTHER_MARKUP):
                return 0
            levels.update(map(len, _HEADING.findall(f"\n{lines}")))
    if next(iter(levels.items()), None) == (1, 1):
        del levels[1]  # The document's title.
    return levels[min(levels, default=0)]
