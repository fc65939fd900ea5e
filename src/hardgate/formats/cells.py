"""What a column's name and a cell's text mean, in the formats that have only text."""

import re
import unicodedata

from hardgate.formats.json_files import parse_if_json
from hardgate.messages import Keyword, Message
from hardgate.model.errors import Location, refuse
from hardgate.model.values import Json, WrittenDict, WrittenFloat, WrittenInt, WrittenList

_LABELS = frozenset({"id", "category", "scenario", "layer", "note"})
_SWITCHES = frozenset({"gate", "skip", "on_demand", "known_miss"})
_COLLECTIONS = frozenset(
    {"tags", "use", "args", "env", "files", "checks", "verify", "forbidden_claims"}
)
RESERVED = _LABELS | _SWITCHES | _COLLECTIONS | {"stdin", "expected"}

_BOOLEANS = {"true": True, "TRUE": True, "false": False, "FALSE": False}
# As text, `no` under `skip` would be the reason for skipping the case.
_SWITCH_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "on", "1", "1.0", "x", "是", "wahr", "vrai"), True),
    **dict.fromkeys(("false", "no", "n", "off", "0", "0.0", "否", "不", "falsch", "faux"), False),
}
_PLACEHOLDERS = frozenset({"-", "–", "—", "/", "n/a", "na", "nan", "none", "null", "无", "無"})
_JSON_STARTS = frozenset("-0123456789[{")
_WRITTEN = {int: WrittenInt, float: WrittenFloat, list: WrittenList, dict: WrittenDict}
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))


def column_name(header: str) -> str:
    """Trimmed. `ID` and `Known Miss` are the reserved keys; other names keep their letters."""
    name = unicodedata.normalize("NFC", header.translate(_INVISIBLE).strip())
    key = re.sub(r"[\s\-]+", "_", unicodedata.normalize("NFKC", name).lower())
    return key if key in RESERVED else name


def cell_value(text: str, column: str, place: Location) -> Json:
    """None for an empty cell. Valid JSON becomes its value, and remembers how it was written."""
    trimmed = text.strip()
    if not trimmed:
        return None
    if column in _LABELS:
        return trimmed
    if column in _SWITCHES:
        if trimmed.lower() in _PLACEHOLDERS:
            return None
        if trimmed.lower() in _SWITCH_WORDS:
            return _SWITCH_WORDS[trimmed.lower()]
    if column in ("tags", "use") and trimmed[0] not in "[{":
        return _split(trimmed, ",，;；|、\n")
    if column == "forbidden_claims" and trimmed[0] not in "[{":
        return _claims(trimmed, place)
    return _typed(text, column, place)


def _typed(text: str, column: str, place: Location) -> Json:
    trimmed = text.strip()
    if trimmed in _BOOLEANS:
        return _BOOLEANS[trimmed]
    if trimmed[0] not in _JSON_STARTS or trimmed == "-Infinity":
        return text
    value = parse_if_json(trimmed, place)
    if value is None and column in _COLLECTIONS and trimmed[0] in "[{":
        message = Message("formats.cell_not_json", column=Keyword(column), text=trimmed)
        raise refuse("bad_rows", message, place=place)
    return text if value is None or isinstance(value, str) else _spelled(value, text)


def _claims(text: str, place: Location) -> list[str]:
    """Several claims taken for one would be a hard gate that can never fail."""
    if re.search("[;；|、]", text):
        raise refuse("bad_rows", Message("formats.unclear_claims", text=text), place=place)
    return _split(text, "\n")


def _split(text: str, separators: str) -> list[str]:
    return [part.strip() for part in re.split(f"[{separators}]", text) if part.strip()]


def _spelled(value: Json, text: str) -> Json:
    if type(value) in (int, float) and repr(value) == text:
        return value
    return _WRITTEN.get(type(value), WrittenFloat)(value).spelled(text)
