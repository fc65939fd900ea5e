"""Equality and containment of JSON values. `true` is not `1`; `1` is `1.0`."""

from fnmatch import fnmatchcase

from hardgate.grading.subjects import Subject
from hardgate.model.values import Json, as_text


def same(
    actual: Json, expected: Json, ignore_case: bool = False, *, more_keys: bool = False
) -> bool:
    if isinstance(expected, dict):
        if not isinstance(actual, dict) or (len(actual) > len(expected) and not more_keys):
            return False
        return all(
            key in actual and same(actual[key], value, ignore_case, more_keys=more_keys)
            for key, value in expected.items()
        )
    if isinstance(expected, list):
        if not isinstance(actual, list) or len(actual) != len(expected):
            return False
        items = zip(actual, expected, strict=True)
        return all(same(a, e, ignore_case, more_keys=more_keys) for a, e in items)
    if ignore_case and isinstance(actual, str) and isinstance(expected, str):
        return actual.casefold() == expected.casefold()
    return isinstance(actual, bool) == isinstance(expected, bool) and bool(actual == expected)


def has_fields(actual: Json, expected: Json, ignore_case: bool = False) -> bool:
    """Mappings may have more keys, at any depth. Lists must have the same length and order."""
    return same(actual, expected, ignore_case, more_keys=True)


def named_part(actual: Json, expected: Json) -> Json:
    """The part of `actual` that `has_fields` looks at."""
    if not (isinstance(actual, dict) and isinstance(expected, dict)):
        return actual
    return {key: named_part(actual[key], value) for key, value in expected.items() if key in actual}


def equals(subject: Subject, expected: Json, ignore_case: bool) -> bool:
    if subject.kind != "stream":
        return same(subject.value, expected, ignore_case)
    if not isinstance(expected, str):
        return same(subject.data, expected, ignore_case)
    return any(same(text, expected, ignore_case) for text in (subject.trimmed, subject.value))


def contains(subject: Subject, wanted: Json, ignore_case: bool) -> bool | None:
    """None where the subject is something that holds nothing, such as a number."""
    value = subject.value
    if isinstance(value, str):
        return _folded(as_text(wanted), ignore_case) in _folded(value, ignore_case)
    if isinstance(value, list | dict):
        return any(is_item(subject, item, wanted, ignore_case) for item in value)
    return None


def is_item(subject: Subject, item: Json, wanted: Json, ignore_case: bool) -> bool:
    """A command is matched by any part of it; a tool call by its name, a request by its path, and
    either by some of its fields; a file by its path, a folder that ends in `/`, or a glob."""
    if subject.kind == "commands":
        return bool(contains(Subject(item), wanted, ignore_case))
    if subject.kind == "paths" and isinstance(wanted, str):
        path, pattern = _folded(item, ignore_case), _folded(wanted, ignore_case)
        inside = pattern.endswith("/") and path.startswith(pattern)
        return path == pattern or inside or ("*" in pattern and fnmatchcase(path, pattern))
    if subject.kind in ("tools", "requests"):
        key = "name" if subject.kind == "tools" else "path"
        return has_fields(item, {key: wanted} if isinstance(wanted, str) else wanted, ignore_case)
    return same(item, wanted, ignore_case)


def by_name(subject: Subject, argument: Json) -> Subject:
    """Held against plain names, tool calls stand for their names."""
    wanted = argument if isinstance(argument, list) else [argument]
    if subject.kind != "tools" or not all(isinstance(name, str) for name in wanted):
        return subject
    calls = subject.value
    return Subject([call["name"] for call in calls] if isinstance(calls, list) else calls["name"])


def in_order(subject: Subject, wanted: list[Json], ignore_case: bool) -> bool | None:
    if isinstance(subject.value, list):
        items = iter(subject.value)
        return all(any(is_item(subject, item, w, ignore_case) for item in items) for w in wanted)
    if not isinstance(subject.value, str):
        return None
    rest = _folded(subject.value, ignore_case)
    for part in wanted:
        _, found, rest = rest.partition(_folded(as_text(part), ignore_case))
        if not found:
            return False
    return True


def has_affix(subject: Subject, affix: Json, ignore_case: bool, *, at_end: bool) -> bool | None:
    if not isinstance(subject.value, str):
        return None
    test = str.endswith if at_end else str.startswith
    wanted = _folded(as_text(affix), ignore_case)
    return any(test(_folded(t, ignore_case), wanted) for t in (subject.trimmed, subject.value))


def _folded(text: str, ignore_case: bool) -> str:
    return text.casefold() if ignore_case else text
