"""What is said about a run, and in which order. The terminal and Markdown both show this."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import get_args

from hardgate.decision.edit_items import impact_of
from hardgate.messages import Keyword, Message, Name, sentences
from hardgate.model.errors import Location
from hardgate.model.report import Reason, ReasonCode, Report
from hardgate.model.result import CaseReport
from hardgate.model.revisions import Revision
from hardgate.report.case_lists import (
    case_lists,
    full_name,
    origin_of,
    passed_before_edit,
    query_unless_in,
)
from hardgate.report.families import families
from hardgate.report.outages import condensed
from hardgate.report.run_account import answered_by, carried_over, spending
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
from hardgate.report.suite_tables import metric_notes, suite_sections
from hardgate.report.ways_forward import written_by

MEANINGS = {code: Message(f"report.meaning.{code}") for code in get_args(ReasonCode)}
_BEFORE_METRICS = ("regressed", "unsettled", "fixed", "guards")


def headline(report: Report, cases: Sequence[CaseReport]) -> Message:
    """The run in one line, to follow the verdict."""
    codes = list(map(Keyword, report.reason_codes))
    line = "report.headline_with_codes" if codes else "report.headline"
    partial = Message("report.partial") if report.partial else None
    said = Message(line, codes=codes, tally=tally(report, cases))
    return sentences(said, carried_over(report.suites), partial)


def tally(report: Report, cases: Sequence[CaseReport]) -> Message:
    counts = sum((Counter(suite.counts) for suite in report.suites), Counter[str]())
    changes = sum((Counter(suite.changes) for suite in report.suites), Counter[str]())
    passed_before = passed_before_edit(report)
    as_edited = sum(c.change == "fixed" and (c.suite, c.id) in passed_before for c in cases)
    numbers = {
        **{status: counts[status] for status in ("error", "invalid", "skipped")},
        "regressed": changes["regressed"],
        "fixed": changes["fixed"] - as_edited,
        "as_edited": as_edited,
        "known_misses": sum(suite.known_misses for suite in report.suites),
        "accepted": len(report.accepted),
    }
    judged = counts["pass"] + counts["fail"] + counts["error"]
    parts = [Message("report.tally.passed", passed=counts["pass"], n=judged)]
    parts += [Message(f"report.tally.{what}", n=n) for what, n in numbers.items() if n > 0]
    return Message("report.tally.parts", parts=parts)


def with_code(reason: Reason) -> Message:
    return Message("report.with_code", code=Keyword(reason.code), text=reason.message)


def sections(report: Report, cases: Sequence[CaseReport], most: int) -> Iterator[Section]:
    """What matters most comes first. `most` bounds each list."""
    if report.accepted:
        yield _reasons(report, cases, Message("report.accepted"), "warning", report.accepted, most)
    blocking = condensed(report, cases, report.reasons)
    for code, meaning in MEANINGS.items():
        if reasons := [reason for reason in blocking if reason.code == code]:
            title = Message("report.with_code", code=Keyword(code), text=meaning)
            yield _reasons(report, cases, title, "bad", reasons, most)._replace(code=code)
    lists = case_lists(report, cases, most)
    yield from (section for name, section in lists.items() if name in _BEFORE_METRICS)
    if advisories := [reason for suite in report.suites for reason in suite.advisories]:
        advisories = condensed(report, cases, advisories)
        section = _reasons(report, cases, Message("report.advisories"), "warning", advisories, most)
        yield section._replace(lead=Message("report.advisories_lead"))
    yield from _edits(report, most)
    yield from suite_sections(report, cases, most)
    yield from (section for name, section in lists.items() if name not in _BEFORE_METRICS)
    # Of a single suite, the headline has said what was carried over.
    is_single = len(families(report)) == 1
    if notes := [n for n in report.notes if not (is_single and n.id == "carrying.carried")]:
        entries = [Entry(text=note) for note in notes[: most * 2]]
        omitted = len(notes) - len(entries)
        yield Section(title=Message("report.notes"), entries=entries, omitted=omitted)
    explained = is_single and any(suite.carried for suite in report.suites)
    account = [*spending(report), answered_by(report.suites)]
    account.append(Message("skill_report.why_carried") if explained else None)
    if entries := [Entry(text=line) for line in account if line]:
        yield Section(title=Message("skill_report.this_run"), entries=entries)


def _reasons(
    report: Report,
    cases: Sequence[CaseReport],
    title: Message,
    tone: Tone,
    reasons: Sequence[Reason],
    most: int,
) -> Section:
    shown = _from_every_suite(reasons, most)
    steps = {reason.next for reason in shown if not reason.record}
    alike = [list(group) for _, group in groupby(shown, key=_all_but_the_message)]
    shared_step = steps.pop() if len(alike) > 1 and len(steps) == 1 else None
    special = {(c.suite, c.id): c for c in cases if c.skill or c.carried_over}

    def entry(reason: Reason, *others: Reason) -> Entry:
        also = [line for other in others for line in details(also=other.message)]
        acceptance = details(because=reason.reason, request=reason.request, record=reason.record)
        of_records = dict.fromkeys((written_by(reason), *(r.lapsed for r in (reason, *others))))
        step = None if reason.record or shared_step else reason.next
        text = reason.message if tone == "bad" else with_code(reason)
        if case := special.get((reason.suite or "", reason.case or "")):
            text, items = itemised(text, most * ITEMS_PER_ENTRY)
            also = [*items, *query_unless_in(case, text), *origin_of(case), *also]
        return Entry(
            name=full_name(report, reason.suite, reason.case),
            text=text,
            place=Location(reason.file, reason.line),
            details=[*also, *acceptance, *filter(None, of_records), *details(next=step)],
            rerun=None if reason.record else reason.rerun,
            code="" if tone == "bad" else reason.code,
        )

    return Section(
        title=counted(title, len(reasons)),
        tone=tone,
        entries=[entry(*group) for group in alike],
        omitted=len(reasons) - len(shown),
        footnotes=details(next=shared_step),
    )


def _edits(report: Report, most: int) -> Iterator[Section]:
    told = {reason.item.digest for reason in (*report.reasons, *report.accepted) if reason.item}
    edits = [edit for edit in report.edits if edit.digest not in told]
    edits.sort(key=lambda edit: (not edit.hides_failure, not edit.weakening))
    entries = [
        Entry(
            name=edit.suite if len(report.suites) > 1 else "",
            text=edit.message,
            place=Location(edit.file, edit.line),
            details=[impact_of(edit)] if edit.weakening else [],
        )
        for edit in edits[:most]
    ]
    if edits:
        yield Section(
            title=counted(Message("report.edits"), len(edits)),
            entries=entries,
            omitted=len(edits[most:]),
            folded=not any(edit.weakening or edit.kind == "target" for edit in edits),
        )


def _all_but_the_message(reason: Reason) -> tuple[object, ...]:
    """One case that loses several gates is one entry."""
    about = (reason.suite, reason.case or reason.message, reason.file, reason.line)
    return (reason.code, *about, reason.next, reason.record)


def _from_every_suite(reasons: Sequence[Reason], most: int) -> list[Reason]:
    """In their order, but one suite's thousand reasons do not crowd out another's only one."""
    seen: Counter[tuple[str | None, bool]] = Counter()
    turns = []
    for index, reason in enumerate(reasons):
        group = (reason.suite, reason.case is None)
        seen[group] += 1
        turns.append((seen[group], index))
    return [reasons[index] for index in sorted(index for _, index in sorted(turns)[:most])]


def footer(report: Report) -> Iterator[Message]:
    """How to read the figures, and what was compared with what."""
    yield from metric_notes(report.suites)
    if report.candidate.commit:
        revision, head = _revision(report.candidate), report.origin.head_commit
        if head and head != report.candidate.commit:
            yield Message("report.candidate_merge", revision=revision, head=Name(head[:10]))
        else:
            yield Message("report.candidate", revision=revision)
    yield _baseline(report)
    selection = report.selection
    if selection.shard:
        yield Message("report.shard", number=selection.shard[0], total=selection.shard[1])
    chosen = {"--case": selection.cases, "--tag": selection.tags, "--layer": selection.layers}
    if flags := [f"{flag} {value}" for flag, values in chosen.items() for value in values]:
        yield Message("report.selected", flags=Name(" ".join(flags)))


def _baseline(report: Report) -> Message:
    if report.baseline is None:
        return Message("report.no_baseline")
    if report.baseline.problem:
        return Message("report.baseline_unavailable", problem=report.baseline.problem)
    revision = _revision(report.baseline)
    if report.baseline.chosen_as:
        revision = Message("report.chosen_as", revision=revision, how=report.baseline.chosen_as)
    sides = [s.baseline for s in report.suites if s.baseline and report.command != "compare"]
    if reused := [side for side in sides if side.state == "reused"]:
        runs = sorted({Name(side.reused_run) for side in reused if side.reused_run})[:3]
        line = "report.baseline_reused_from" if runs else "report.baseline_reused"
        return Message(line, revision=revision, n=sum(s.reused_cases for s in reused), runs=runs)
    afresh = any(side.state == "ran" for side in sides)
    return Message("report.baseline_afresh" if afresh else "report.baseline", revision=revision)


def _revision(revision: Revision) -> Text:
    commit = Name(revision.commit[:10]) if revision.commit else Message("report.outside_git")
    return Message("report.uncommitted", commit=commit) if revision.dirty else commit
