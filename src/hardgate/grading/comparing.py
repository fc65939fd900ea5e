"""Equality and containment of JSON values. `true` is not `1`; `1` is `1.0`; and text is
compared as a reader sees it."""

from fnmatch import fnmatchcase

from msgspec.structs import replace

from hardgate.grading.subjects import MISSING, Subject, parse_json
from hardgate.grading.text import comparable, readable, strings_in, view_of
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, as_text

_QUALIFIERS = {"skills": lazy_pattern("^.*:"), "tools": lazy_pattern("^mcp__.+?__")}


def same(
    actual: Json, expected: Json, ignore_case: bool = False, *, more_keys: bool = False
) -> bool:
    if isinstance(expected, dict):
        if not isinstance(actual, dict) or (len(actual) > len(expected) and not more_keys):
            return False
        return all(
            same(field_of(actual, key), value, ignore_case, more_keys=more_keys)
            for key, value in expected.items()
        )
    if isinstance(expected, list):
        if not isinstance(actual, list) or len(actual) != len(expected):
            return False
        items = zip(actual, expected, strict=True)
        return all(same(a, e, ignore_case, more_keys=more_keys) for a, e in items)
    if isinstance(actual, str) and isinstance(expected, str):
        actual, expected = comparable(actual, expected, ignore_case)
    return isinstance(actual, bool) == isinstance(expected, bool) and bool(actual == expected)


def field_of(mapping: dict[str, Json], key: str) -> Json:
    """MISSING where no key reads the same."""
    if key in mapping:
        return mapping[key]
    return next((value for name, value in mapping.items() if same(name, key)), MISSING)


def has_fields(actual: Json, expected: Json, ignore_case: bool = False) -> bool:
    """Mappings may have more keys, at any depth. Lists must have the same length and order."""
    return same(actual, expected, ignore_case, more_keys=True)


def named_part(actual: Json, expected: Json) -> Json:
    """The part of `actual` that `has_fields` looks at."""
    if not (isinstance(actual, dict) and isinstance(expected, dict)):
        return actual
    found = {key: field_of(actual, key) for key in expected}
    return {key: named_part(v, expected[key]) for key, v in found.items() if v is not MISSING}


def equals(subject: Subject, expected: Json, ignore_case: bool) -> bool:
    if subject.kind != "stream":
        return same(subject.value, expected, ignore_case)
    if not isinstance(expected, str):
        return same(subject.data, expected, ignore_case)
    text, expected = comparable(subject.value, expected, ignore_case)
    return expected in (text, text.strip())


def contains(subject: Subject, wanted: Json, ignore_case: bool) -> bool | None:
    """None where the subject is something that holds nothing, such as a number."""
    value = subject.value
    if isinstance(value, str):
        text, part = comparable(value, as_text(wanted), ignore_case)
        return part in text
    if isinstance(value, list | dict):
        return any(is_item(subject, item, wanted, ignore_case) for item in value)
    return None


def is_item(subject: Subject, item: Json, wanted: Json, ignore_case: bool) -> bool:
    """A command or a turn's answer is matched by any part of it; a tool call by its name, a request
    by its path, and either by some of its fields; a file by its path, a folder or a glob."""
    if subject.kind == "commands":
        return bool(contains(Subject(item), wanted, ignore_case))
    if subject.kind == "turns":
        answer = Subject(as_text(item), "stream")
        if isinstance(wanted, dict | list):
            return has_fields(answer.data, wanted, ignore_case)
        return any(contains(Subject(text), wanted, ignore_case) for text in texts_of(answer.value))
    if subject.kind == "paths" and isinstance(wanted, str):
        path, pattern = comparable(item, wanted, ignore_case)
        inside = pattern.endswith("/") and path.startswith(pattern)
        return path == pattern or inside or ("*" in pattern and fnmatchcase(path, pattern))
    if subject.kind in ("tools", "requests"):
        key = "name" if subject.kind == "tools" else "path"
        return has_fields(item, {key: wanted} if isinstance(wanted, str) else wanted, ignore_case)
    return same(item, wanted, ignore_case)


def is_whole_item(subject: Subject, item: Json, wanted: Json, ignore_case: bool) -> bool:
    """As `is_item`, but a part of a turn's answer does not stand for it."""
    if subject.kind != "turns":
        return is_item(subject, item, wanted, ignore_case)
    return equals(
        Subject(item, "stream" if isinstance(item, str) else "value"), wanted, ignore_case
    )


def texts_of(answer: str) -> list[str]:
    """An answer as it was written and, where that is JSON, each of its strings."""
    return [answer, *(text for _, text in strings_in(parse_json(answer)))]


def by_short_name(subject: Subject, argument: Json, ignore_case: bool) -> Subject:
    """Held against `tidy`, the skill `acme:tidy` and the tool `mcp__acme__tidy` have that name."""
    if subject.kind not in _QUALIFIERS:
        return subject
    items = argument if isinstance(argument, list) else [argument]
    wanted = [item.get("name") if isinstance(item, dict) else item for item in items]

    def is_wanted(name: str) -> bool:
        return any(same(name, each, ignore_case) for each in wanted)

    def named(item: Json) -> Json:
        if isinstance(item, dict):
            return {**item, "name": named(item["name"])}
        short = _QUALIFIERS[subject.kind].sub("", item)
        return short if is_wanted(short) and not is_wanted(item) else item

    if not isinstance(subject.value, list):
        return replace(subject, value=named(subject.value))
    names = map(named, subject.value)
    return replace(subject, value=list(dict.fromkeys(names) if subject.kind == "skills" else names))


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
    parts = [as_text(part) for part in wanted]
    rest, _ = comparable(subject.value, "".join(parts), ignore_case)
    for part in parts:
        part = readable(part, view_of(part))
        _, found, rest = rest.partition(part.casefold() if ignore_case else part)
        if not found:
            return False
    return True


def has_affix(subject: Subject, affix: Json, ignore_case: bool, *, at_end: bool) -> bool | None:
    if not isinstance(subject.value, str):
        return None
    test = str.endswith if at_end else str.startswith
    text, wanted = comparable(subject.value, as_text(affix), ignore_case)
    return test(text, wanted) or (subject.kind == "stream" and test(text.strip(), wanted))
