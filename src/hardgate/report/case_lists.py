"""Sorts the cases that are worth a line into lists, and puts each into words."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from hardgate.decision.changes import fell_further
from hardgate.decision.failure_messages import parts_of, why
from hardgate.decision.skill_failures import quoted, skill_failure, why_case
from hardgate.decision.unknowns import unjudged_gates
from hardgate.messages import Message, Name, some
from hardgate.model.errors import Location
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.report.families import arm_name
from hardgate.report.run_account import commit_name
from hardgate.report.sections import (
    ITEMS_PER_ENTRY,
    Entry,
    Section,
    Text,
    Tone,
    counted,
    details,
    itemised,
)
from hardgate.report.skill_tables import touched_first


def _failure(case: CaseReport) -> Text:
    result = case.result
    if result.status == "pass" and (gates := unjudged_gates(case)):
        return Message("report.gate_waived", gate=Name(gates[0]))
    if result.repair_pass:
        return Message("report.repaired", failure=why_case(case), n=result.repair_count)
    return why_case(case)


def _fix(case: CaseReport) -> Text:
    if case.baseline and (failure := skill_failure(case, case.baseline)):
        return Message("skill_report.used_to_fail", failure=itemised(failure, 0)[0])
    return Message("report.used_to_fail", failure=why(case.baseline)) if case.baseline else ""


def _known_miss(case: CaseReport) -> Text:
    return case.known_miss.reason if case.known_miss else ""


def _pending(case: CaseReport) -> Text:
    names = [Name(check.name) for check in case.result.checks if check.status == "pending"]
    return Message("report.pending_checks", names=names)


def _reruns(case: CaseReport) -> Iterator[Message]:
    if found := case.confirmation:
        yield Message(
            "skill_report.reruns" if case.statements else "report.reruns.result",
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
    "lint": _List("warning", _failure, has_lead=False),
    "queries": _List("warning", _failure, has_lead=False),
    "tasks": _List("warning", _failure, has_lead=False),
    "carried": _List("neutral", _failure, has_lead=False, folded=True),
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
    said = (*report.reasons, *report.accepted, *advisories)
    told = {(each.suite, each.case) for each in said}
    # A reason about an edit of a task does not say which of its statements fail now.
    explained = {(each.suite, each.case) for each in said if each.code != "suite_weakened"}
    found: dict[str, list[CaseReport]] = {name: [] for name in _LISTS}
    passed_before = passed_before_edit(report)
    for case in touched_first(cases, report):
        for name in _lists_of(
            case, told=(case.suite, case.id) in (explained if case.skill else told)
        ):
            is_no_fix = name == "fixed" and (case.suite, case.id) in passed_before
            found["as_edited" if is_no_fix else name].append(case)
    return {name: _section(name, found[name], report, most) for name in _LISTS if found[name]}


def _section(name: str, cases: Sequence[CaseReport], report: Report, most: int) -> Section:
    tone, describe, has_lead, folded = _LISTS[name]

    def entry(case: CaseReport) -> Entry:
        miss = case.known_miss if name == "known_misses" else None
        text, items = describe(case), list[Message]()
        if case.skill and isinstance(text, Message):
            text, items = itemised(text, most * ITEMS_PER_ENTRY)
        return Entry(
            name=full_name(report, case.suite, case.id),
            text=text,
            place=Location(case.file, case.line),
            details=[
                *items,
                *query_unless_in(case, text),
                *(origin_of(case) if name != "carried" else ()),
                *_reruns(case),
                *details(plan=miss.plan if miss else None),
            ],
        )

    # What the change did not touch must not crowd out what it did.
    shown = max(1, most // 3) if name == "carried" else most
    entries = list(islice(_across_arms(report, cases, entry), shown))
    is_in_part = name == "regressed" and any(map(fell_further, cases))
    lead = "skill_report.regressed_lead" if is_in_part else f"report.list.{name}_lead"
    return Section(
        title=counted(Message(f"report.list.{name}"), len(cases)),
        tone=tone,
        lead=Message(lead) if has_lead else "",
        entries=[each for each, _ in entries],
        omitted=len(cases) - sum(n for _, n in entries),
        folded=folded,
    )


def _across_arms(
    report: Report, cases: Sequence[CaseReport], entry: Callable[[CaseReport], Entry]
) -> Iterator[tuple[Entry, int]]:
    """A case that reads the same in several arms is one entry. Each comes with their number."""
    arms = {suite.name: (suite.arm.suite, arm_name(suite)) for suite in report.suites if suite.arm}
    by_id: dict[tuple[object, str], list[CaseReport]] = {}
    for case in cases:
        family = arms[case.suite][:1] if case.suite in arms else case.suite
        by_id.setdefault((family, case.id), []).append(case)
    for own in by_id.values():
        alike: dict[object, tuple[Entry, list[CaseReport]]] = {}
        for case in own:
            said = entry(case)
            alike.setdefault((said.text, *said.details), (said, []))[1].append(case)
        for said, (first, *others) in alike.values():
            if others:
                names = some(Name(arms[case.suite][1]) for case in (first, *others))
                said = said._replace(
                    name=full_name(report, arms[first.suite][0], first.id),
                    details=[*said.details, Message("skill_report.in_arms", arms=names)],
                )
            yield said, 1 + len(others)


def query_unless_in(case: CaseReport, said: Text) -> Iterator[Message]:
    if case.query is not None:
        query = quoted(case.query)
        if query not in parts_of(said):
            yield Message("skill_report.of_query", query=query)


def origin_of(case: CaseReport) -> Iterator[Message]:
    if case.carried_over:
        yield Message("skill_report.carried_case", commit=commit_name(case.carried_from))


def _lists_of(case: CaseReport, *, told: bool) -> Iterator[str]:
    """`told`: a reason names this case already."""
    status = case.result.status
    if case.known_miss and status in ("pass", "fail"):
        yield "now_passing" if status == "pass" else "known_misses"
    if case.result.awaits_review:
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
        return _skill_list(case) if skill_failure(case) else "failing"
    return "output_changed" if case.change == "output_changed" else None


def _skill_list(case: CaseReport) -> str:
    if case.carried_over:
        return "carried"
    return "queries" if case.result.trigger else "tasks" if case.statements else "lint"


def passed_before_edit(report: Report) -> frozenset[tuple[str, str]]:
    """By suite and id. The baseline's code fails such a case only as it is written now, so
    passing it fixes nothing."""
    return frozenset(
        (suite.name, case.id)
        for suite in report.suites
        for case in (suite.baseline.cases if suite.baseline else ())
        if case.baseline and case.baseline.status == "pass"
    )
