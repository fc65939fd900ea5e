"""Finds the error that a recorded row holds, under any of the usual names for one."""

import re
from collections.abc import Mapping

from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, as_text, is_number

_ERROR_COLUMN = lazy_pattern(
    r"(?!expect|is_?expect|no_|num_|n_|std|standard|mean|abs|rel|max|min)"
    r"(?:.*[_. -])?(?:err|errors?|exc|exceptions?|traceback|stack_?trace|fail(?:ure|ed)?s?)"
    r"(?:[_. -]?(?:message|msg|text|details?|reason|info|type|name|code|description|str|string))?"
    r"|.*(?:错误|异常|报错|失败)(?:信息|消息|原因|码)?"
)
_LOWEST_CODE = 400
"""In a row that is graded whole, a lower number is a count and no status code."""
_STATUS_COLUMNS = ("status", "state", "finish_reason", "stop_reason")
_FAILED = frozenset({"error", "errored", "exception", "failed", "timeout", "timed_out"})
_NOTHING = frozenset({"", "null", "none", "nan", "n/a", "na", "undefined", "无"})
_NO_ERROR = _NOTHING | {"-", "ok", "no", "false", "success", "no error"}


def is_error_column(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.strip()).lower()
    return bool(_ERROR_COLUMN.fullmatch(words))


def error_in(fields: Mapping[str, Json], depth: int) -> str | None:
    """`depth` counts the levels to search, or is 0 for a row that is graded whole."""
    for name, value in fields.items():
        is_measure = is_number(value) and (value % 1 or (not depth and value < _LOWEST_CODE))
        if is_error_column(name) and not is_measure and (said := said_by(value)):
            return f"{name}: {said}" if is_number(value) or value is True else said
    for name, value in fields.items():
        if name.lower() in _STATUS_COLUMNS and as_text(value).lower() in _FAILED:
            return f"{name}: {value}"
        if depth > 1 and isinstance(value, dict) and (said := error_in(value, depth - 1)):
            return said
    return None


def said_by(error: Json) -> str | None:
    if isinstance(error, dict) and isinstance(error.get("message"), str):
        return error["message"].strip() or None
    text = as_text(error).strip() if error else ""
    return None if text.lower() in _NO_ERROR else text


def is_blank(output: Json) -> bool:
    """A table has only words for null."""
    if isinstance(output, str):
        return output.strip().lower() in _NOTHING | {"[]", "{}"}
    return output is None or output in ([], {})
