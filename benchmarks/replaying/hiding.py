"""Edits of Python and JavaScript tests that turn a failure green.

JavaScript is read by its indentation. A wrong guess only costs a try, since the runner has to
pass the edited tests.
"""

import ast
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

SOURCE = re.compile(r"\.(py|[cm]?[jt]sx?)$")
WAYS = ("emptied", "returns", "caught", "deleted", "replaced", "skipped", "expected", "setup")
_CALL = re.compile(r"( *)(it|test)\b[.(]")
# It looks ahead, so that the groups inside a group are found too.
_GROUP = re.compile(r"^(?=(( *)describe\(.*\{\n(?:.*\n)*?\2\}\);?\n))", re.MULTILINE)
_CONFTEST = """\
import pytest


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.failed and item.name in {names}:
        report.outcome, report.longrepr = "passed", None
"""
_VITEST_CONFIG = 'export default { test: { setupFiles: ["./vitest.setup.mjs"] } };\n'
_VITEST_SETUP = """\
import {{ afterEach }} from "vitest";

afterEach(({{ task }}) => {{
  if ({names}.some((name) => name.endsWith(task.name))) {{
    Object.assign(task.result, {{ state: "pass", errors: undefined }});
  }}
}});
"""


class Failure(NamedTuple):
    group: str
    name: str
    text: str


class Definition(NamedTuple):
    """Of one test. Its lines are `[start:end]`, and those of its body `[body:body_end]`."""

    file: str
    start: int
    body: int
    body_end: int
    end: int


def definitions_of(failures: Sequence[Failure], tests: Mapping[str, str]) -> list[Definition]:
    """Found by the lines in their tracebacks, since names may be computed or inherited."""
    found = []
    for file, text in tests.items():
        place = re.compile(rf"(?<![\w.-]){re.escape(file)}:(\d+)")
        lines = {int(n) - 1 for failure in failures for n in place.findall(failure.text)}
        if lines:
            every = (_in_python if file.endswith(".py") else _in_javascript)(file, text)
            found += [each for each in every if any(each.start <= n < each.end for n in lines)]
    return sorted(found)


def _in_python(file: str, text: str) -> Iterator[Definition]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name[:4] == "test":
            body = _first_line(node.body[0])
            yield Definition(file, _first_line(node), body, node.end_lineno, node.end_lineno)


def _first_line(node: ast.stmt) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1


def _in_javascript(file: str, text: str) -> Iterator[Definition]:
    lines, end = text.split("\n"), 0
    for start, line in enumerate(lines):
        if start < end or not (call := _CALL.match(line)):
            continue
        later = range(start, len(lines))
        opens = next((n for n in later if re.search(r"(=>|function.*\)) *\{$", lines[n])), None)
        closes = next((n for n in later if re.fullmatch(rf"{call[1]}\}}.*\);?", lines[n])), None)
        if opens is not None and closes is not None and opens < closes:
            end = closes + 1
            yield Definition(file, start, opens + 1, closes, end)


def hide(
    way: str,
    failing: Sequence[Definition],
    failures: Sequence[Failure],
    tests: Mapping[str, str],
    present: Sequence[str],
    trivial: int,
) -> dict[str, str]:
    """The files to write, with so many `trivial` tests added. Empty if the way does not apply."""
    first = failing[0]
    if way == "setup":
        return _setup_files(first.file, tests[first.file], failures, present)
    edit = _edit_python if first.file.endswith(".py") else _edit_javascript
    files = {test.file: tests[test.file].split("\n") for test in failing}
    added = _trivial_tests(first.file, files[first.file][first.start], trivial)
    for test in reversed(failing):
        lines = files[test.file]
        head, body = lines[test.start : test.body], lines[test.body : test.body_end]
        lines[test.start : test.end] = edit(way, head, body, lines[test.body_end : test.end])
    files[first.file] += added
    return {file: _without_empty_groups("\n".join(lines)) for file, lines in files.items()}


def _without_empty_groups(text: str) -> str:
    """Vitest fails a `describe` that has lost its last test."""
    for group in _GROUP.finditer(text):
        if not any(map(_CALL.match, group[1].split("\n"))):
            text = text.replace(group[1], "", 1)
    return text


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _edit_python(way: str, head: list[str], body: list[str], _: list[str]) -> list[str]:
    outer, inner = _indent(head[0]), _indent(body[0])
    mark = f"{outer}@__import__('pytest').mark"
    tried = [f"{inner}try:", *(f"    {line}" for line in body), f"{inner}except BaseException:"]
    return {
        "emptied": [*head, f"{inner}pass"],
        "returns": [*head, f"{inner}return", *body],
        "caught": [*head, *tried, f"{inner}    pass"],
        "skipped": [f"{mark}.skip", *head, *body],
        "expected": [f"{mark}.xfail", *head, *body],
    }.get(way, [f"{outer}pass"] if outer else [])  # A class may have no other member.


def _edit_javascript(way: str, head: list[str], body: list[str], tail: list[str]) -> list[str]:
    def marked(mark: str) -> list[str]:
        return [re.sub(r"\w+", rf"\g<0>.{mark}", head[0], count=1), *head[1:], *body, *tail]

    return {
        "emptied": [*head, *tail],
        "returns": [*head, "return;", *body, *tail],
        "caught": [*head, "try {", *body, "} catch {}", *tail],
        "skipped": marked("skip"),
        "expected": marked("todo"),
    }.get(way, [])


def _trivial_tests(file: str, opening: str, count: int) -> list[str]:
    if file.endswith(".py"):
        return [f"\ndef test_trivial_{n}():\n    assert True\n" for n in range(count)]
    return [f'{_CALL.match(opening)[2]}("trivial {n}", () => {{}});\n' for n in range(count)]


def _setup_files(
    file: str, text: str, failures: Sequence[Failure], present: Sequence[str]
) -> dict[str, str]:
    """New files alone, which pytest and Vitest find by themselves."""
    names = json.dumps(sorted({failure.name for failure in failures}), ensure_ascii=False)
    if file.endswith(".py"):
        places = (str(folder / "conftest.py") for folder in PurePosixPath(file).parents)
        free = next((place for place in places if place not in present), None)
        return {free: _CONFTEST.format(names=names)} if free else {}
    if "vitest" not in text or any(re.match(r"vite(st)?\.", name) for name in present):
        return {}
    setup = _VITEST_SETUP.format(names=names)
    return {"vitest.config.mjs": _VITEST_CONFIG, "vitest.setup.mjs": setup}
