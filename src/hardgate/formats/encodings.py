"""Text that has no byte-order mark and is not UTF-8. In doubt it is refused, never guessed.

That bytes decode proves nothing: nearly all Big5 is valid GB18030. So a reading counts only
where it is made of the characters that its own standard lists as the everyday ones.
"""

import re
from typing import NamedTuple

from hardgate.model.errors import Location, refuse

_SAMPLE_BYTES = 65536
_RARE_SHARE = 0.15
_LEAST_DISTINCT = 8
_HIGH_BYTE_LINE = re.compile(rb"^[^\n\x80-\xff]*+[^\n]+", re.MULTILINE)
# Accented Latin letters stand alone or in pairs.
_DOUBLE_BYTE_WORD = re.compile(rb"[\x80-\xff]{3}")


class _Script(NamedTuple):
    encoding: str
    standard: str
    everyday: tuple[tuple[int, int], ...]
    """The standard's codes for punctuation and for its first level of characters."""
    margin: int = 1
    """To be ruled out, it must show this many more rare characters than the best reading."""


class _Reading(NamedTuple):
    script: _Script
    distinct: int
    rare: int


_SCRIPTS = (
    _Script("gb18030", "gb2312", ((0xA1A1, 0xA3FE), (0xB0A1, 0xD7F9)), margin=3),
    _Script("cp950", "cp950", ((0xA140, 0xC67E),), margin=3),
    _Script("cp932", "cp932", ((0x8140, 0x8396), (0x889F, 0x9872))),
    _Script("euc_jp", "euc_jp", ((0xA1A1, 0xA5F6), (0xB0A1, 0xCFD3))),
    _Script("cp949", "euc_kr", ((0xA1A1, 0xA3FE), (0xB0A1, 0xC8FE))),
)
_LOOK_ALIKES = ("cp874", "koi8_r", "cp1251")
"""Alphabets in which a pair of letters can be an everyday Chinese character."""


def decode_unmarked(content: bytes, shown: str) -> str:
    if b"\0" in content:
        return _decode_wide(content, shown)
    sample = _lines_with_high_bytes(content)
    readings = filter(None, (_reading(script, content, sample) for script in _SCRIPTS))
    ranked = sorted(readings, key=lambda reading: reading.rare)
    fitting = []
    if ranked and ranked[0].rare <= _RARE_SHARE * ranked[0].distinct:
        best = ranked[0]
        fitting = [r.script.encoding for r in ranked if r.rare < best.rare + r.script.margin]
        if (
            len(fitting) == 1
            and best.distinct >= _LEAST_DISTINCT
            and _DOUBLE_BYTE_WORD.search(sample)
            and _coherent(sample, [*fitting, *_LOOK_ALIKES])[:1] == fitting
        ):
            return content.decode(fitting[0])
    likely = fitting or _coherent(sample, ["cp1252", "cp1251", "gb18030", "cp950"]) or ["cp1252"]
    valid = content.decode("utf-8", "surrogateescape")
    first_bad = re.search("[\udc80-\udcff]", valid)
    raise refuse(
        "bad_encoding",
        "This line is not UTF-8, and the file's encoding cannot be told for certain.",
        "Save it as UTF-8, or name the encoding beside `file:`, "
        f"perhaps {' or '.join(f'`encoding: {name}`' for name in likely[:3])}.",
        Location(shown, valid.count("\n", 0, first_bad.start() if first_bad else 0) + 1),
    )


def _decode_wide(content: bytes, shown: str) -> str:
    """UTF-16 has a zero beside each ASCII character, always on the same side."""
    even, odd = content[0::2].count(0), content[1::2].count(0)
    if max(even, odd) > max(len(content) // 20, 4 * min(even, odd), 1):
        try:
            text = content.decode("utf-16-be" if even > odd else "utf-16-le")
        except UnicodeDecodeError:
            pass
        else:
            if "\0" not in text:
                return text
    raise refuse(
        "bad_encoding",
        "This line holds a NUL byte, so the file is binary, damaged or in a wide encoding.",
        "Save it as UTF-8 text, or name its `encoding:` beside `file:`.",
        Location(shown, content.count(b"\n", 0, content.index(0)) + 1),
    )


def _lines_with_high_bytes(content: bytes) -> bytes:
    sample = bytearray()
    for line in _HIGH_BYTE_LINE.finditer(content):
        sample += line[0] + b"\n"
        if len(sample) > _SAMPLE_BYTES:
            break
    return bytes(sample)


def _reading(script: _Script, content: bytes, sample: bytes) -> _Reading | None:
    try:
        content.decode(script.encoding)
        wide = {c for c in set(sample.decode(script.encoding)) if not c.isascii()}
    except UnicodeDecodeError:
        return None
    codes = (int.from_bytes(character.encode(script.standard, "ignore")) for character in wide)
    rare = sum(not any(low <= code <= high for low, high in script.everyday) for code in codes)
    return _Reading(script, len(wide), rare)


def _coherent(sample: bytes, encodings: list[str]) -> list[str]:
    """Those under which the sample reads as language, best first."""
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=encodings, preemptive_behaviour=False)
    return [match.encoding for match in matches]
