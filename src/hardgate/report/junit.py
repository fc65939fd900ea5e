"""A run as JUnit XML, written a case at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from hardgate.decision.skill_failures import why_case
from hardgate.messages import Message
from hardgate.model.report import Reason, Report, SuiteReport
from hardgate.model.result import CaseReport
from hardgate.report.case_lists import origin_of, query_unless_in
from hardgate.report.layout import with_code
from hardgate.report.plain import tagless
from hardgate.report.run_account import answered_by, carried_over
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
    notes: tuple[Message, ...] = ()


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
        yield from _properties([each for each in report.suites if each.name == name])
        yield from (_element(suite, test) for test in tests)
        yield "</testsuite>\n"
    yield "</testsuites>\n"


def _properties(suites: Sequence[SuiteReport]) -> Iterator[str]:
    said = {"carried_over": carried_over(suites), "agent": answered_by(suites)}
    lines = [f'<property name="{k}" value="{tagless(str(v))}"/>' for k, v in said.items() if v]
    if lines:
        yield f"<properties>{''.join(lines)}</properties>\n"


def _test(case: CaseReport, reasons: Sequence[Reason], advisory: bool) -> _Test:
    result = case.result
    seconds = 0 if case.carried_over else sum(result.durations)
    notes = (*query_unless_in(case, ""), *origin_of(case))
    test = _Test(case.id, seconds=seconds, file=case.file, line=case.line, notes=notes)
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
    message = why_case(case)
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
    notes = "\n".join(tagless(str(note)) for note in test.notes)
    out = notes and f"<system-out>{notes}</system-out>"
    if test.outcome is None:
        return f"{start}>{out}</testcase>\n" if out else f"{start}/>\n"
    body = "\n".join(tagless(str(line)) for line in test.body)
    return (
        f'{start}><{test.outcome} type="{test.kind}" message="{tagless(str(test.message))}">'
        f"{body}</{test.outcome}>{out}</testcase>\n"
    )
