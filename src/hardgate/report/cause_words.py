"""Puts the cause of a block into plain words, for a reviewer who does not know Hardgate."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hardgate.decision.case_rules import lost_gates
from hardgate.decision.failure_messages import count, some
from hardgate.decision.findings import INHERITED, Finding
from hardgate.decision.suite_rules import baseline_problem
from hardgate.decision.threshold_rules import common_cause
from hardgate.model.changes import Edit
from hardgate.model.errors import NOWHERE, Location
from hardgate.model.report import Reason, Report
from hardgate.model.result import CaseReport
from hardgate.model.values import clip
from hardgate.report.case_lists import full_name
from hardgate.report.failures import failure, without_backticks

_NAMED, _NAME_CHARACTERS = 3, 100
_ACCEPT = 'run `hardgate accept --reason "..."` and commit the file that it writes'
_GATE_CODES = ("regression_detected", "hard_gate_failed")


class Cause(NamedTuple):
    statement: str
    """One sentence, to follow "Blocked:". It has no capital and no full stop."""
    next: str
    details: tuple[str, ...] = ()
    place: Location = NOWHERE
    rerun: str | None = None
    inherited: bool = False
    """The baseline has this fault too."""
    may_lack_secret: bool = False
    """A missing or wrong key would look like this."""


class CauseWords:
    def __init__(self, report: Report, cases: Sequence[CaseReport], baseline: str) -> None:
        """`baseline` is what to call it, such as "main"."""
        self._report, self._cases, self._baseline = report, cases, baseline
        self._suites = {suite.name: suite for suite in report.suites}

    def of_cases(self, reason: Reason, cases: Sequence[CaseReport], same_crash: int) -> Cause:
        """`reason` is the first case's, and the others have its like."""
        statement, remedy = self._case_words(reason, cases)
        why, details = self._why(cases)
        if same_crash:
            details += (f"The same crash breaks {count(same_crash, 'more case')}.",)
        return Cause(
            statement + why,
            remedy,
            details,
            Location(reason.file, reason.line),
            reason.rerun if cases[0].result.status == "fail" else None,
            inherited=reason.next == INHERITED,
            may_lack_secret=cases[0].result.status == "error",
        )

    def of_thresholds(self, missed: Sequence[Finding], culprits: Sequence[CaseReport]) -> Cause:
        """Thresholds that are missed because these cases fail."""
        reason, suites = missed[0].reason, {finding.reason.suite for finding in missed}
        who = f"{len(suites)} suites miss" if len(suites) > 1 else f"{_suite(reason)} misses"
        why, details = self._why(culprits)
        figures = [self._figure(finding, named=len(suites) > 1) for finding in missed]
        return Cause(
            f"{self.failing(culprits)}{why}, so {who} a threshold",
            f"Fix the code so that {'it passes' if len(culprits) == 1 else 'they pass'}.",
            (*details, *figures),
            Location(reason.file, reason.line),
        )

    def of_suite(self, finding: Finding) -> Cause:
        reason, topic = finding.reason, finding.about[0] if finding.about else None
        suite, baseline, detail = _suite(reason), self._baseline, reason.message
        statement, remedy = f"{suite} has results that could not be judged", reason.next
        if reason.code == "needs_trials":
            statement, remedy = "some cases did not run", "Run all jobs of the workflow again."
        elif reason.code == "needs_scenarios":
            statement = f"{suite} lacks cases that it requires"
        elif reason.code == "threshold_breached":
            metric = f"`{finding.about[1]}`" if topic else "a figure"
            statement = f"{suite} misses its threshold on {metric}"
            remedy = f"Bring {metric} back within its limit."
            remedy += f" To merge without that, {_ACCEPT}." if reason.item else ""
        elif reason.code == "not_comparable":
            statement = f"{suite} cannot be compared with {baseline}"
            if topic == "vary":
                remedy = f"If that is intended, add `{finding.about[1]}` to the suite's `vary`."
            elif topic == "baseline" and reason.suite:
                statement = (
                    f"{suite} does not run on {baseline}, so there is nothing to compare with"
                )
                own = [case for case in self._cases if case.suite == reason.suite]
                detail = baseline_problem(self._report, self._suites[reason.suite], own) or detail
                remedy = f"Fix {baseline} first. If this change is that fix, {_ACCEPT}."
        place, inherited = Location(reason.file, reason.line), reason.next == INHERITED
        return Cause(statement, remedy, (detail,), place, inherited=inherited)

    def of_edit(self, reason: Reason, edit: Edit | None) -> Cause:
        effect = "hides a failure" if reason.hides_failure else "needs a maintainer's approval"
        statement = f"this change edits {_suite(reason)} in a way that {effect}"
        remedy = f"Undo the edit. If it is intended, {_ACCEPT}."
        details = tuple(filter(None, (edit.message, edit.hidden))) if edit else (reason.message,)
        suite = self._suites.get(reason.suite or "")
        # There a test is gone too when its file no longer loads, and nobody edited the suite.
        if edit and edit.kind == "case" and suite and suite.kind == "recorded":
            statement = (
                f"{_suite(reason)} no longer has all the cases that it has on {self._baseline}"
            )
            remedy = f"Make them run again. If they were removed on purpose, {_ACCEPT}."
            details = tuple(f"`{_name(name)}` is missing." for name in edit.cases)
        return Cause(statement, remedy, details, Location(reason.file, reason.line))

    def failing(self, cases: Sequence[CaseReport], subject: str | None = None) -> str:
        """Such as "2 cases passed on main and fail here"."""
        subject, fail = subject or self._subject(cases), "fails" if len(cases) == 1 else "fail"
        if all(case.change in ("regressed", "flaky") for case in cases):
            is_new = any(case.edit == "added" for case in cases)
            passed = "passed with the code of" if is_new else "passed on"
            return f"{subject} {passed} {self._baseline} and {fail} here"
        if all(
            case.baseline and case.baseline.status == "fail" and case.edit != "added"
            for case in cases
        ):
            return f"{subject} {fail} here and on {self._baseline}"
        return f"{subject} {fail}"

    def listed(self, cases: Sequence[CaseReport]) -> Iterator[str]:
        """The first few, each with why it fails."""
        for case in cases[:_NAMED]:
            yield f"{self._name(case)}: {self._failure(case)}"
        if cases[_NAMED:]:
            yield f"… and {count(len(cases) - _NAMED, 'more case')}."

    def _case_words(self, reason: Reason, cases: Sequence[CaseReport]) -> tuple[str, str]:
        subject, case = self._subject(cases), cases[0]
        if reason.code == "needs_review":
            return self._unjudged(subject, reason, case)
        if reason.code == "unexplained_difference":
            if all(each.change == "regressed" for each in cases):
                return self.failing(cases), f"Fix the code. If that is intended, {_ACCEPT}."
            statement = f"the result of {subject} differs from that on {self._baseline}"
            return (
                statement,
                f"This suite blocks on every difference. If it is intended, {_ACCEPT}.",
            )
        if reason.code in _GATE_CODES:
            subject = self._gate_of(case) if len(cases) == 1 else f"the hard gates of {subject}"
        if reason.item:
            remedy = f"Fix the code. To merge without a fix, {_ACCEPT}."
        elif reason.code in _GATE_CODES:
            remedy = "Fix the code, since a hard gate must pass."
        else:
            remedy = "Fix the code." if case.change == "regressed" else reason.next
        return self.failing(cases, subject), remedy

    def _unjudged(self, subject: str, reason: Reason, case: CaseReport) -> tuple[str, str]:
        if case.result.status == "error":
            return f"{subject} could not be judged", "Fix that cause, and run the job again."
        if case.confirmation:
            remedy = "Run the job again, or raise the suite's `budget` for re-runs."
            return f"{subject} failed here, and re-runs did not settle whether by chance", remedy
        if any(check.status == "pending" for check in case.result.unmet):
            remedy = "Run `hardgate review`, and commit the verdict that it writes."
            return f"a person must judge {subject}", remedy
        return f"the result of {subject} does not count", reason.next

    def _why(self, cases: Sequence[CaseReport]) -> tuple[str, tuple[str, ...]]:
        """What to add to the statement where all fail alike, and the details."""
        causes = {self._failure(case) for case in cases}
        if len(causes) > 1:
            return "", tuple(self.listed(cases))
        names = f"They are {some([*map(self._name, cases)], _NAMED, 2 * _NAME_CHARACTERS)}."
        return f" ({causes.pop()})", (names,) if len(cases) > 1 else ()

    def _failure(self, case: CaseReport) -> str:
        if case.result.status == "pass" and case.change in ("fixed", "output_changed"):
            return (
                "it passes now"
                if case.change == "fixed"
                else "its output changed, and it still passes"
            )
        return failure(case.result, _gates(case), stored=self._suites[case.suite].store == "all")

    def _figure(self, finding: Finding, *, named: bool) -> str:
        """The threshold's message, without the cause that the statement gives."""
        reason = finding.reason
        own = [case for case in self._cases if case.suite == reason.suite and case.result.unmet]
        return f"In {_suite(reason)}, " * named + reason.message.removesuffix(common_cause(own))

    def _subject(self, cases: Sequence[CaseReport]) -> str:
        return f"the case {self._name(cases[0])}" if len(cases) == 1 else count(len(cases), "case")

    def _gate_of(self, case: CaseReport) -> str:
        gates = [f"`{_name(gate)}`" for gate in _gates(case) if gate != case.id]
        if len(gates) > 1:
            return f"the case {self._name(case)}, with its hard gates {some(gates, _NAMED)},"
        return f"the hard gate {f'{gates[0]} of the case ' if gates else ''}{self._name(case)}"

    def _name(self, case: CaseReport) -> str:
        return f"`{_name(full_name(case.suite, case.id, len(self._suites) > 1))}`"


def _suite(reason: Reason) -> str:
    return f"the suite `{_name(reason.suite)}`" if reason.suite else "this change"


def _name(text: str) -> str:
    return without_backticks(clip(text, _NAME_CHARACTERS))


def _gates(case: CaseReport) -> list[str]:
    """Those to name: the lost ones, else those that failed before too."""
    return lost_gates(case) or [gate for gate, held in case.result.gates.items() if not held]
