"""Puts the cause of a block into plain words, for a reviewer who does not know Hardgate."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hardgate.decision.changes import fell_further, lost_gates
from hardgate.decision.edit_items import why_at_its_level
from hardgate.decision.findings import Finding
from hardgate.decision.skill_failures import skill_failure
from hardgate.decision.unknowns import unjudged_gates
from hardgate.messages import Message, Name, sentences, some
from hardgate.model.changes import Edit
from hardgate.model.errors import Location
from hardgate.model.report import Reason, Report
from hardgate.model.result import CaseReport
from hardgate.report.case_lists import full_name
from hardgate.report.failures import failure, in_plain_words, likeness, without_backticks
from hardgate.report.rewording import reworded
from hardgate.report.sections import itemised

_NAMED = 3
_GATE_CODES = ("regression_detected", "hard_gate_failed")
_Words = tuple[Message, Message]
"""A statement and its remedy."""


class Cause(NamedTuple):
    statement: Message
    """One sentence, to follow "Blocked:". It has no capital and no full stop."""
    next: Message
    details: tuple[Message, ...]
    place: Location
    rerun: str | None = None
    inherited: bool = False
    """The baseline has this fault too."""
    may_lack_secret: bool = False
    """A missing or wrong key would look like this."""
    lapses: tuple[Message, ...] = ()
    """Why the records that were meant for it do not count."""
    acceptable: bool = False
    """A record can accept some of it."""
    code: str = ""
    """The code of the first reason behind it."""


class CauseWords:
    def __init__(self, report: Report, branch: str | None) -> None:
        """`branch` is the baseline's, such as "main"."""
        self._report = report
        self._suites = {suite.name: suite for suite in report.suites}
        self._baseline = Message("comment.subject.baseline")
        if branch:
            self._baseline = Message("comment.subject.branch", branch=Name(branch))

    def of_cases(self, reason: Reason, cases: Sequence[CaseReport], same_crash: int) -> Cause:
        """`reason` is the first case's, and the others have its like."""
        statement, remedy = self._case_words(reason, cases)
        statement, details = self._with_failures(statement, cases)
        if same_crash:
            details += (Message("comment.detail.same_crash", n=same_crash),)
        return Cause(
            statement,
            remedy,
            details,
            _place(reason),
            reason.rerun if cases[0].result.status == "fail" else None,
            # A record can accept a failure only where it is no worse than the baseline's.
            inherited=bool(reason.item) and reason.code in ("hard_gate_failed", "cases_failed"),
            may_lack_secret=cases[0].result.status == "error",
        )

    def of_thresholds(self, missed: Sequence[Finding], culprits: Sequence[CaseReport]) -> Cause:
        """Thresholds that are missed because these cases fail."""
        reason, suites = missed[0].reason, len({finding.reason.suite for finding in missed})
        failing, details = self._with_failures(self.failing(culprits), culprits)
        for finding in missed:
            figure, name = finding.gist or finding.reason.message, _name(finding.reason.suite or "")
            named = Message("comment.detail.in_suite", suite=name, message=figure)
            details += (named if suites > 1 else figure,)
        statement = Message(
            "comment.cause.so_suites_miss" if suites > 1 else "comment.cause.so_suite_misses",
            failing=failing,
            suite=_suite(reason),
            n=suites,
        )
        remedy = Message("comment.remedy.fix_cases", n=len(culprits))
        if all(case.skill for case in culprits):
            remedy = Message("skill_report.fix_cases", n=len(culprits))
        return Cause(statement, remedy, details, _place(reason))

    def of_suite(self, finding: Finding) -> Cause:
        reason = finding.reason
        statement, remedy = self._suite_words(reason, *finding.about[:2])
        detail = (finding.about == ("baseline",) and finding.gist) or reason.message
        return Cause(statement, remedy, (detail,), _place(reason), inherited=finding.inherited)

    def of_edit(self, reason: Reason, edit: Edit | None) -> Cause:
        suite = self._suites.get(reason.suite or "")
        # There a test is gone too when its file no longer loads, and nobody edited the suite.
        if edit and edit.kind == "case" and suite and suite.is_recorded:
            gone = Message(
                "comment.cause.cases_gone", suite=_suite(reason), baseline=self._baseline
            )
            missing = (Message("comment.detail.missing", case=_name(id_)) for id_ in edit.cases)
            return Cause(gone, gone.remedy, (*self._hidden(edit), *missing), _place(reason))
        statement = Message(
            "comment.cause.edit_hides" if reason.hides_failure else "comment.cause.edit_unapproved",
            suite=_suite(reason),
        )
        details = (edit.message, *self._hidden(edit)) if edit else (reason.message,)
        key = (
            "comment.remedy.fix_not_edit"
            if reason.hides_failure
            else "comment.remedy.undo_or_accept"
        )
        return Cause(statement, Message(key), details, _place(reason))

    def _hidden(self, edit: Edit) -> Iterator[Message]:
        """What it hides, with the baseline under its branch's name."""

        def named(part: Message) -> Message:
            return self._baseline if part.id == "comment.subject.baseline" else part

        if edit.hidden:
            yield reworded(in_plain_words(edit.hidden), named)
        yield from filter(None, [why_at_its_level(edit)])

    def failing(self, cases: Sequence[CaseReport], subject: Message | None = None) -> Message:
        """Such as "2 cases passed on main and fail here"."""
        key, is_new = "comment.cause.fails", any(case.edit == "added" for case in cases)
        if all(case.change in ("regressed", "flaky") for case in cases):
            key = "comment.cause.regressed_and_new" if is_new else "comment.cause.regressed"
            key = "comment.cause.worse" if any(map(fell_further, cases)) else key
        elif not is_new and all(
            c.known_baseline and c.known_baseline.status == "fail" for c in cases
        ):
            key = "comment.cause.fails_on_both"
        subject = subject or self._subject(cases)
        return Message(key, subject=subject, baseline=self._baseline, n=len(cases))

    def listed(self, cases: Sequence[CaseReport]) -> Iterator[Message]:
        """The first few, each with why it fails."""
        for case in cases[:_NAMED]:
            yield Message("comment.detail.case", case=self._case(case), failure=self._failure(case))
        if cases[_NAMED:]:
            yield Message("comment.detail.more_cases", n=len(cases) - _NAMED)

    def _suite_words(self, reason: Reason, topic: str = "", name: str = "") -> _Words:
        suite, baseline = _suite(reason), self._baseline
        match reason.code, topic:
            case "needs_trials", _:
                return _paired(Message("comment.cause.did_not_run"))
            case "needs_scenarios", _:
                return Message("comment.cause.lacks_cases", suite=suite), reason.next
            case "threshold_breached", _:
                key = "comment.cause.misses_threshold" if name else "comment.cause.misses_figure"
                statement = Message(key, suite=suite, metric=Name(name))
                accept = Message("comment.remedy.or_accept") if reason.item else None
                return statement, sentences(statement.remedy, accept)
            case "not_comparable", "baseline":
                return _paired(Message("comment.cause.broken", suite=suite, baseline=baseline))
            case "not_comparable", _:
                statement = Message("comment.cause.not_comparable", suite=suite, baseline=baseline)
                vary = Message("comment.remedy.vary", condition=Name(name))
                return statement, vary if topic == "vary" else reason.next
        return Message("comment.cause.suite_unjudged", suite=suite), reason.next

    def _case_words(self, reason: Reason, cases: Sequence[CaseReport]) -> _Words:
        subject, case = self._subject(cases), cases[0]
        if reason.code == "needs_review":
            return _unjudged(subject, reason, case)
        if reason.code == "unexplained_difference":
            if all(each.change == "regressed" for each in cases):
                return self.failing(cases), Message("comment.remedy.fix_or_explain")
            return _paired(
                Message("comment.cause.differs", subject=subject, baseline=self._baseline)
            )
        is_code = case.change == "regressed" and not case.skill
        remedy = Message("comment.remedy.fix") if is_code else reason.next
        if reason.code in _GATE_CODES:
            subject, remedy = self._gates_of(cases), Message("comment.remedy.fix_gate")
        if reason.item:
            remedy = Message("comment.remedy.fix_or_accept")
        return self.failing(cases, subject), remedy

    def _with_failures(
        self, statement: Message, cases: Sequence[CaseReport]
    ) -> tuple[Message, tuple[Message, ...]]:
        """Where all fail alike the statement says how, and otherwise its details do."""
        if len(cases) == 1 and (of_skill := skill_failure(cases[0])):
            summary, items = itemised(of_skill, 2 * _NAMED - 2)
            return statement, (summary, *items)
        first = self._failure(cases[0])
        if any(skill_failure(c) or likeness(self._failure(c)) != likeness(first) for c in cases):
            return statement, tuple(self.listed(cases))
        names = Message(
            "comment.detail.names_and_more" if cases[_NAMED:] else "comment.detail.names",
            cases=[self._case(case) for case in cases[:_NAMED]],
            more=len(cases) - _NAMED,
        )
        said = Message("comment.cause.with_failure", statement=statement, failure=first)
        return said, (names,) if len(cases) > 1 else ()

    def _failure(self, case: CaseReport) -> Message:
        if case.result.status == "pass" and (gates := unjudged_gates(case)):
            return Message("comment.failure.gate_waived", gate=_quoted(gates[0]))
        if case.result.status == "pass" and case.change == "fixed":
            return Message("comment.failure.fixed")
        if case.result.status == "pass":
            return Message("comment.failure.output_changed")
        stored = self._suites[case.suite].store == "all"
        return skill_failure(case) or failure(case.result, _gates(case), stored=stored)

    def _subject(self, cases: Sequence[CaseReport]) -> Message:
        if len(cases) > 1:
            return Message("common.cases", n=len(cases))
        return Message("comment.subject.case", case=self._case(cases[0]))

    def _gates_of(self, cases: Sequence[CaseReport]) -> Message:
        if len(cases) > 1:
            return Message("comment.subject.gates_of_cases", n=len(cases))
        case = self._case(cases[0])
        gates = [_quoted(gate) for gate in _gates(cases[0]) if gate != cases[0].id]
        if len(gates) > 1:
            return Message("comment.subject.case_with_gates", case=case, gates=some(gates, _NAMED))
        if gates:
            return Message("comment.subject.gate_of_case", gate=gates[0], case=case)
        return Message("comment.subject.gate", case=case)

    def _case(self, case: CaseReport) -> Message:
        return _quoted(full_name(self._report, case.suite, case.id))


def _unjudged(subject: Message, reason: Reason, case: CaseReport) -> _Words:
    if case.result.status == "error":
        return _paired(Message("comment.cause.unjudged", subject=subject))
    if reason.item and unjudged_gates(case):
        return Message("comment.cause.gate_unjudged", subject=subject), reason.next
    if case.confirmation:
        return _paired(Message("comment.cause.unsettled", subject=subject))
    if any(check.status == "pending" for check in case.result.unmet):
        return _paired(Message("comment.cause.pending", subject=subject))
    return Message("comment.cause.invalid", subject=subject), reason.next


def _paired(statement: Message) -> _Words:
    return statement, statement.remedy


def _place(reason: Reason) -> Location:
    return Location(reason.file, reason.line)


def _suite(reason: Reason) -> Message:
    if reason.suite:
        return Message("comment.subject.suite", suite=_name(reason.suite))
    return Message("comment.subject.change")


def _quoted(name: str) -> Message:
    return Message("comment.subject.quoted", name=_name(name))


def _name(text: str) -> Name:
    return Name(without_backticks(text))


def _gates(case: CaseReport) -> list[str]:
    """Those to name: the lost ones, else those that failed before too."""
    return lost_gates(case) or [gate for gate, held in case.result.gates.items() if not held]
