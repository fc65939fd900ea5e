"""What is said about a run, and in which order. The terminal and Markdown both show this."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import get_args

from hardgate.messages import Keyword, Message, Name, sentences
from hardgate.model.changes import Edit
from hardgate.model.errors import Location
from hardgate.model.report import Reason, ReasonCode, Report, Revision
from hardgate.model.result import CaseReport
from hardgate.report.case_lists import case_lists, full_name
from hardgate.report.edited_cases import passed_before_edit
from hardgate.report.sections import Entry, Section, Text, Tone, details
from hardgate.report.suite_tables import metric_notes, suite_sections

MEANINGS = {code: Message(f"report.meaning.{code}") for code in get_args(ReasonCode)}


def headline(report: Report, cases: Sequence[CaseReport]) -> Message:
    """The run in one line, to follow the verdict."""
    codes = list(dict.fromkeys(Keyword(reason.code) for reason in report.reasons))
    line = "report.headline_with_codes" if codes else "report.headline"
    partial = Message("report.partial") if report.partial else None
    return sentences(Message(line, codes=codes, tally=tally(report, cases)), partial)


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


class Outline:
    def __init__(self, report: Report, cases: Sequence[CaseReport]) -> None:
        self._report = report
        self._several = len(report.suites) > 1
        self._lists = case_lists(report, cases)

    def sections(self, most: int) -> Iterator[Section]:
        """What matters most comes first. `most` bounds each list."""
        report = self._report
        if report.accepted:
            yield self._reasons(Message("report.accepted"), "warning", report.accepted, most)
        for code, meaning in MEANINGS.items():
            if reasons := [reason for reason in report.reasons if reason.code == code]:
                title = Message("report.with_code", code=Keyword(code), text=meaning)
                yield self._reasons(title, "bad", reasons, most)
        yield from self._case_lists(most, before_metrics=True)
        if advisories := [reason for suite in report.suites for reason in suite.advisories]:
            section = self._reasons(Message("report.advisories"), "warning", advisories, most)
            yield section._replace(lead=Message("report.advisories_lead"))
        yield from self._edits(most)
        yield from suite_sections(report.suites, most)
        yield from self._case_lists(most, before_metrics=False)
        if report.notes:
            entries = [Entry(text=note) for note in report.notes[: most * 2]]
            omitted = len(report.notes) - len(entries)
            yield Section(title=Message("report.notes"), entries=entries, omitted=omitted)

    def footer(self) -> list[Message]:
        return [*metric_notes(self._report.suites), *_provenance(self._report)]

    def _case_lists(self, most: int, *, before_metrics: bool) -> Iterator[Section]:
        for each in self._lists:
            if each.spec.before_metrics == before_metrics:
                yield each.section(most, self._several)

    def _reasons(self, title: Message, tone: Tone, reasons: Sequence[Reason], most: int) -> Section:
        shown = _from_every_suite(reasons, most)
        steps = {reason.next for reason in shown if not reason.record}
        alike = [list(group) for _, group in groupby(shown, key=_all_but_the_message)]
        shared = len(alike) > 1 and len(steps) == 1
        return Section(
            title=Message("report.with_count", title=title, n=len(reasons)),
            tone=tone,
            entries=[self._reason(group, tone, with_next=not shared) for group in alike],
            omitted=len(reasons) - len(shown),
            footnotes=details(*(("report.next", step) for step in steps if shared)),
        )

    def _reason(self, alike: Sequence[Reason], tone: Tone, *, with_next: bool) -> Entry:
        reason, *others = alike
        return Entry(
            name=full_name(reason.suite, reason.case, self._several),
            text=reason.message if tone == "bad" else with_code(reason),
            place=Location(reason.file, reason.line),
            details=details(
                *(("report.also", other.message) for other in others),
                ("report.because", reason.reason),
                ("report.request", reason.request),
                ("report.record", reason.record),
                ("report.next", reason.next if with_next and not reason.record else None),
            ),
            rerun=None if reason.record else reason.rerun,
        )

    def _edits(self, most: int) -> Iterator[Section]:
        report = self._report
        told = {reason.item.digest for reason in (*report.reasons, *report.accepted) if reason.item}
        edits = [edit for edit in report.edits if edit.digest not in told]
        edits.sort(key=lambda edit: not edit.weakening)
        if edits:
            yield Section(
                title=Message("report.with_count", title=Message("report.edits"), n=len(edits)),
                entries=[self._edit(edit) for edit in edits[:most]],
                omitted=len(edits[most:]),
                folded=not any(edit.weakening or edit.kind == "target" for edit in edits),
            )

    def _edit(self, edit: Edit) -> Entry:
        return Entry(
            name=edit.suite if self._several else "",
            text=edit.message,
            place=Location(edit.file, edit.line),
            details=details(("report.hides", edit.hidden)),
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


def _provenance(report: Report) -> Iterator[Message]:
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
