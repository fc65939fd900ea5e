"""Tells a test that broke from one whose assertion failed."""

import re
from xml.etree.ElementTree import Element

from hardgate.formats.junit.document import attribute, tag, text_of, without_colour
from hardgate.model.lazy_patterns import lazy_pattern

_EXCEPTION = lazy_pattern(r"(?:[\w$]+[.\\])*\w+(?:Error|Exception)(?=:| \[|$)")
_ASSERTION = lazy_pattern(
    r"assert|(?<!un)expect|failure|^failed$|mismatch|testinglibrary|xunit\.sdk", re.IGNORECASE
)
# A plain `Error` is how many JavaScript libraries assert, so only these words make it a crash.
_BROKEN = lazy_pattern(
    r"^(?:Error: )?(?:(?:\w+ |spawn\w* \S+ )?E(?:NOENT|ACCES|PERM|ISDIR|NOTDIR|CONN[A-Z]+|NOTFOUND)"
    r"|Cannot find (?:module|package)|Failed to (?:load url|resolve import)"
    r"|(?:Test|Hook) timed out|thrown: \"Exceeded timeout)"
)
_NODE_CRASHES = ("hookFailed", "cancelledByParent", "testTimeoutFailure", "testAborted")
_NODE_CAUSE = lazy_pattern(r"^ +cause: \[?(\w*Error)\b", re.MULTILINE)
_PYTEST_ENDING = lazy_pattern(r":\d+: (\w+)")


def crash_of(mark: Element) -> str | None:
    """The cause in one line. None for an assertion, and for a failure that may be one."""
    detail, kind = text_of(mark), attribute(mark, "type")
    said = first_line(without_colour(attribute(mark, "message")) or detail)
    raised = _exception(said, detail if tag(mark) == "failure" else "", kind)
    cause = f"{raised}: {said}" if raised and raised not in said else said
    if tag(mark) != "failure" or kind in _NODE_CRASHES:
        return cause
    if raised:
        return None if _ASSERTION.search(raised) else cause
    return cause if _BROKEN.match(said) else None


def _exception(said: str, detail: str, kind: str) -> str | None:
    """The class of what was raised, where it is more than `Error`."""
    if node := _NODE_CAUSE.search(detail) if "ERR_TEST_FAILURE" in detail else None:
        return None if node[1] == "Error" else node[1]
    if named := _EXCEPTION.fullmatch(kind) or _EXCEPTION.match(said):
        return named[0]
    ending = _PYTEST_ENDING.fullmatch(detail.rpartition("\n")[2].rpartition(".py")[2])
    return ending[1] if ending else None


def load_error(message: str) -> str:
    """Why a file did not load: pytest says it last, and Jest under a heading."""
    raised = re.findall(r"^E {3}(\S.*)", message, re.MULTILINE)
    body = re.sub(r"^\s*(?:collection failure|● Test suite failed to run)", "", message)
    return raised[-1] if raised else first_line(body)


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0].strip()
