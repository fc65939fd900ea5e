"""Sorts the cases that are worth a line into lists, and puts each into words."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hardgate.decision.failure_messages import why
from hardgate.messages import Message, Name
from hardgate.model.errors import Location
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.report.edited_cases import passed_before_edit
from hardgate.report.sections import Entry, Section, Text, Tone, details


def _failure(case: CaseReport) -> Text:
    result = case.result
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


class ListSpec(NamedTuple):
    tone: Tone
    describe: Callable[[CaseReport], Text] = lambda _: ""
    has_lead: bool = True
    before_metrics: bool = False
    folded: bool = False


_LISTS = {
    "regressed": ListSpec("warning", _failure, before_metrics=True),
    "unsettled": ListSpec("warning", _failure, before_metrics=True),
    "fixed": ListSpec("good", _fix, has_lead=False, before_metrics=True),
    "guards": ListSpec("good", _fix, before_metrics=True),
    "as_edited": ListSpec("neutral"),
    "not_judged": ListSpec("warning", _failure),
    "failing": ListSpec("warning", _failure, has_lead=False, folded=True),
    "flaky": ListSpec("neutral", _failure, folded=True),
    "invalid": ListSpec("warning", _failure),
    "pending": ListSpec("warning", _pending),
    "output_changed": ListSpec("neutral", folded=True),
    "known_misses": ListSpec("neutral", _known_miss, has_lead=False, folded=True),
    "now_passing": ListSpec("good", _known_miss),
}
"""In the order shown. The catalogue has each one's title and lead under `report.list`."""


class CaseList(NamedTuple):
    name: str
    spec: ListSpec
    cases: list[CaseReport]

    def section(self, most: int, several_suites: bool) -> Section:
        title = Message(f"report.list.{self.name}")
        return Section(
            title=Message("report.with_count", title=title, n=len(self.cases)),
            tone=self.spec.tone,
            lead=Message(f"report.list.{self.name}_lead") if self.spec.has_lead else "",
            entries=[self._entry(case, several_suites) for case in self.cases[:most]],
            omitted=len(self.cases[most:]),
            folded=self.spec.folded,
        )

    def _entry(self, case: CaseReport, several_suites: bool) -> Entry:
        miss = case.known_miss if self.name == "known_misses" else None
        return Entry(
            name=full_name(case.suite, case.id, several_suites),
            text=self.spec.describe(case),
            place=Location(case.file, case.line),
            details=[*_reruns(case), *details(("report.plan", miss.plan if miss else None))],
        )


def full_name(suite: str | None, case: str | None, several_suites: bool) -> str:
    if case is None:
        return suite or ""
    return f"{suite} / {case}" if several_suites else case


def case_lists(report: Report, cases: Sequence[CaseReport]) -> list[CaseList]:
    advisories = [reason for suite in report.suites for reason in suite.advisories]
    told = {(each.suite, each.case) for each in (*report.reasons, *report.accepted, *advisories)}
    found: dict[str, list[CaseReport]] = {name: [] for name in _LISTS}
    passed_before = passed_before_edit(report)
    for case in cases:
        for name in _lists_of(case, told=(case.suite, case.id) in told):
            is_no_fix = name == "fixed" and (case.suite, case.id) in passed_before
            found["as_edited" if is_no_fix else name].append(case)
    return [CaseList(name, spec, found[name]) for name, spec in _LISTS.items() if found[name]]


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
