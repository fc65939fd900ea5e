"""A run as JUnit XML, written a case at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from hardgate.decision.failure_messages import why
from hardgate.messages import Message
from hardgate.model.report import Reason, Report
from hardgate.model.result import CaseReport
from hardgate.report.layout import with_code
from hardgate.report.plain import tagless
from hardgate.report.sections import Text

_GATE_SUITE = "hardgate"
"""Holds the reasons that are no one case's failure, such as a missed threshold."""


class _Test(NamedTuple):
    name: str
    outcome: Literal["failure", "error", "skipped"] | None = None
    kind: str = ""
    message: Text = ""
    body: tuple[Message, ...] = ()
    seconds: float = 0.0
    file: str | None = None
    line: int | None = None


def render_junit(report: Report, cases: Sequence[CaseReport]) -> Iterator[str]:
    """Pieces to be written one after another, in UTF-8."""
    blocking: dict[tuple[str | None, str | None], list[Reason]] = {}
    for reason in report.reasons:
        blocking.setdefault((reason.suite, reason.case), []).append(reason)
    advisory = {suite.name for suite in report.suites if suite.policy.advisory}
    suites: dict[str, list[_Test]] = {suite.name: [] for suite in report.suites}
    for case in cases:
        reasons = blocking.pop((case.suite, case.id), []) if case.result.status == "fail" else []
        suites.setdefault(case.suite, []).append(_test(case, reasons, case.suite in advisory))
    for reasons in blocking.values():
        suites.setdefault(_GATE_SUITE, []).extend(_reason_tests(reasons))

    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    everything = [test for tests in suites.values() for test in tests]
    yield f'<testsuites name="hardgate" {_totals(everything)} time="{report.duration:.3f}">\n'
    for name, tests in suites.items():
        suite = tagless(name)
        seconds = sum(test.seconds for test in tests)
        yield f'<testsuite name="{suite}" {_totals(tests)} time="{seconds:.3f}">\n'
        yield from (_element(suite, test) for test in tests)
        yield "</testsuite>\n"
    yield "</testsuites>\n"


def _test(case: CaseReport, reasons: Sequence[Reason], advisory: bool) -> _Test:
    result = case.result
    test = _Test(case.id, seconds=sum(result.durations), file=case.file, line=case.line)
    if result.status == "pass":
        return test
    if reasons:
        body = tuple(line for reason in reasons for line in _lines(reason))
        return test._replace(
            outcome="failure", kind=reasons[0].code, message=reasons[0].message, body=body
        )
    if result.status == "fail" and case.known_miss and case.change != "regressed":
        message = Message("report.junit.known_miss", reason=case.known_miss.reason)
        return test._replace(outcome="skipped", kind="known_miss", message=message)
    message = why(result)
    if result.status in ("skipped", "invalid"):
        return test._replace(outcome="skipped", kind=result.status, message=message)
    if advisory:
        message = Message("report.junit.advisory", failure=message)
        return test._replace(outcome="skipped", kind="advisory", message=message)
    return test._replace(
        outcome="error" if result.status == "error" else "failure",
        kind=result.status,
        message=message,
        body=(message,),
    )


def _reason_tests(reasons: Sequence[Reason]) -> Iterator[_Test]:
    seen: Counter[str] = Counter()
    for reason in reasons:
        name = " / ".join(filter(None, (reason.suite, reason.case, reason.code)))
        seen[name] += 1
        # Readers merge tests of one name.
        unique = name if seen[name] == 1 else f"{name} ({seen[name]})"
        body = _lines(reason)
        yield _Test(
            unique, "failure", reason.code, reason.message, body, 0, reason.file, reason.line
        )


def _lines(reason: Reason) -> tuple[Message, ...]:
    rerun = [Message("report.rerun", command=reason.rerun)] if reason.rerun else []
    return (with_code(reason), Message("report.detail.next", text=reason.next), *rerun)


def _totals(tests: Sequence[_Test]) -> str:
    counts = Counter(test.outcome for test in tests)
    return (
        f'tests="{len(tests)}" failures="{counts["failure"]}" errors="{counts["error"]}" '
        f'skipped="{counts["skipped"]}"'
    )


def _element(suite: str, test: _Test) -> str:
    start = f'<testcase classname="{suite}" name="{tagless(test.name)}" time="{test.seconds:.3f}"'
    if test.file:
        start += f' file="{tagless(test.file)}"' + (f' line="{test.line}"' if test.line else "")
    if test.outcome is None:
        return f"{start}/>\n"
    body = "\n".join(tagless(str(line)) for line in test.body)
    return (
        f'{start}><{test.outcome} type="{test.kind}" message="{tagless(str(test.message))}">'
        f"{body}</{test.outcome}></testcase>\n"
    )
