"""Sorts the cases that are worth a line into lists, and puts each into words."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hardgate.decision.failure_messages import why
from hardgate.decision.unknowns import unjudged_gates
from hardgate.messages import Message, Name
from hardgate.model.errors import Location
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.report.sections import Entry, Section, Text, Tone, counted, details


def _failure(case: CaseReport) -> Text:
    result = case.result
    if result.status == "pass" and (gates := unjudged_gates(case)):
        return Message("report.gate_waived", gate=Name(gates[0]))
    if result.repair_pass:
        return Message("report.repaired", failure=why(result), n=result.repair_count)
    return why(result)


def _fix(case: CaseReport) -> Text:
    return Message("report.used_to_fail", failure=why(case.baseline)) if case.baseline else ""


def _known_miss(case: CaseReport) -> Text:
    return case.known_miss.reason if case.known_miss else ""


def _pending(case: CaseReport) -> Text:
    names = [Name(check.name) for check in case.result.checks if check.status == "pending"]
    return Message("report.pending_checks", names=names)


def _reruns(case: CaseReport) -> Iterator[Message]:
    if found := case.confirmation:
        yield Message(
            "report.reruns.result",
            n=found.pairs,
            baseline=found.baseline_passes,
            candidate=found.candidate_passes,
            conclusion=Message(f"report.reruns.{found.outcome}"),
        )


class _List(NamedTuple):
    tone: Tone
    describe: Callable[[CaseReport], Text] = lambda _: ""
    has_lead: bool = True
    folded: bool = False


_LISTS = {
    "regressed": _List("warning", _failure),
    "unsettled": _List("warning", _failure),
    "fixed": _List("good", _fix, has_lead=False),
    "guards": _List("good", _fix),
    "as_edited": _List("neutral"),
    "not_judged": _List("warning", _failure),
    "failing": _List("warning", _failure, has_lead=False, folded=True),
    "flaky": _List("neutral", _failure, folded=True),
    "invalid": _List("warning", _failure),
    "pending": _List("warning", _pending),
    "output_changed": _List("neutral", folded=True),
    "known_misses": _List("neutral", _known_miss, has_lead=False, folded=True),
    "now_passing": _List("good", _known_miss),
}
"""In the order shown. The catalogue has each one's title and lead under `report.list`."""


def full_name(report: Report, suite: str | None, case: str | None) -> str:
    if case is None:
        return suite or ""
    return f"{suite} / {case}" if len(report.suites) > 1 else case


def case_lists(report: Report, cases: Sequence[CaseReport], most: int) -> dict[str, Section]:
    """Those that have any case, by name."""
    advisories = [reason for suite in report.suites for reason in suite.advisories]
    told = {(each.suite, each.case) for each in (*report.reasons, *report.accepted, *advisories)}
    found: dict[str, list[CaseReport]] = {name: [] for name in _LISTS}
    passed_before = passed_before_edit(report)
    for case in cases:
        for name in _lists_of(case, told=(case.suite, case.id) in told):
            is_no_fix = name == "fixed" and (case.suite, case.id) in passed_before
            found["as_edited" if is_no_fix else name].append(case)
    return {name: _section(name, found[name], report, most) for name in _LISTS if found[name]}


def _section(name: str, cases: Sequence[CaseReport], report: Report, most: int) -> Section:
    tone, describe, has_lead, folded = _LISTS[name]

    def entry(case: CaseReport) -> Entry:
        miss = case.known_miss if name == "known_misses" else None
        return Entry(
            name=full_name(report, case.suite, case.id),
            text=describe(case),
            place=Location(case.file, case.line),
            details=[*_reruns(case), *details(plan=miss.plan if miss else None)],
        )

    return Section(
        title=counted(Message(f"report.list.{name}"), len(cases)),
        tone=tone,
        lead=Message(f"report.list.{name}_lead") if has_lead else "",
        entries=[entry(case) for case in cases[:most]],
        omitted=len(cases[most:]),
        folded=folded,
    )


def _lists_of(case: CaseReport, *, told: bool) -> Iterator[str]:
    """`told`: a reason names this case already."""
    status = case.result.status
    if case.known_miss and status in ("pass", "fail"):
        yield "now_passing" if status == "pass" else "known_misses"
    if any(check.status == "pending" for check in case.result.checks):
        yield "pending"
    if status == "invalid":
        yield "invalid"
    elif case.change == "fixed":
        yield "guards" if case.guards_fix else "fixed"
    elif (not told or case.confirmation) and (name := _trouble(case)):
        yield name


def _trouble(case: CaseReport) -> str | None:
    if case.confirmation and case.confirmation.outcome == "unsettled":
        return "unsettled"
    if case.result.status == "error":
        return "not_judged"
    if case.change in ("regressed", "flaky"):
        return case.change
    if case.result.status == "fail" and not case.known_miss:
        return "failing"
    return "output_changed" if case.change == "output_changed" else None


def passed_before_edit(report: Report) -> frozenset[tuple[str, str]]:
    """By suite and id. The baseline's code fails such a case only as it is written now, so
    passing it fixes nothing."""
    return frozenset(
        (suite.name, case.id)
        for suite in report.suites
        for case in (suite.baseline.cases if suite.baseline else ())
        if case.baseline and case.baseline.status == "pass"
    )
