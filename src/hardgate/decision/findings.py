"""What the rules of the decision share: their input, and how they state a reason."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from hardgate.decision.metrics import parse_name
from hardgate.decision.rerun import rerun_command
from hardgate.messages import Message
from hardgate.model.changes import Item
from hardgate.model.policy import Policy, Threshold
from hardgate.model.report import Reason, ReasonCode, Report, SuiteReport
from hardgate.model.result import CaseReport
from hardgate.model.values import Json, digest

ASK_TO_RECORD = Message("decision.ask_to_record")
KEEP_OUT_OF_REACH = Message("decision.keep_out_of_reach")
INHERITED = Message("decision.inherited")


class Finding(NamedTuple):
    reason: Reason
    about: tuple[str, ...]
    """The suite key behind it, then what exactly: the same under an older and a newer suite."""
    gist: Message | None = None
    """The part of its message to quote where the rest has been said already."""
    inherited: bool = False
    """The baseline misses this threshold by as much."""


class Evidence(NamedTuple):
    """One suite's results, and the rules to hold them to."""

    report: Report
    suite: SuiteReport
    cases: Sequence[CaseReport]
    policy: Policy
    earlier: Policy | None = None
    """The baseline's rules."""
    comparable: bool = False
    """There are baseline results worth comparing with."""
    here: str = ""
    """The folder that rerun commands start from, below the repository's root."""

    @property
    def by_name(self) -> bool:
        """Cases were picked one by one, so a rate of them means nothing."""
        return bool(self.report.selection.cases or self.report.selection.failed_in)

    @property
    def whole(self) -> bool:
        """Rates of these cases can be judged."""
        return not (self.by_name or self.report.selection.shard)

    @property
    def repeatable(self) -> bool:
        """A case can be run again, to tell a change from chance."""
        return not (self.suite.is_recorded or self.report.command == "compare")

    def finding(
        self,
        code: ReasonCode,
        about: tuple[str, ...],
        message: Message,
        remedy: Message | None = None,
        *,
        item: Item | None = None,
        case: CaseReport | None = None,
        line: int | None = None,
    ) -> Finding:
        """It is placed at `case`, else at `line` of the suite's file. The remedy is by default
        the one that the catalogue gives beside the message."""
        file, variables = self.suite.file, self.suite.rerun_vars(self.report)
        reason = Reason(
            code=code,
            suite=self.suite.name,
            case=case.id if case else None,
            message=message,
            next=remedy or message.remedy,
            file=case.file if case else self.suite.file,
            line=case.line if case else line or 1,
            rerun=rerun_command(file, case.id, variables, self.here) if case else None,
            item=item,
        )
        return Finding(reason, about)

    def item(self, what: Message, *identity: Json, size: float | None = None) -> Item:
        name, brief = self.suite.name, Message("decision.item.brief", what=what)
        key = digest([name, *identity])[:16]
        return Item(digest=key, label="expected_change", suite=name, what=brief, size=size)


Rules = Callable[[Evidence], list[Finding]]
"""Gives all the findings for some evidence."""


def size_of(finding: Finding) -> float:
    """How much a record must accept."""
    item = finding.reason.item
    return (item.size or 0) if item else float("inf")


def judges_cases(threshold: Threshold) -> bool:
    return threshold.of_classes or parse_name(threshold.metric).judges_cases


def has_floor(thresholds: Iterable[Threshold], *, comparable: bool) -> bool:
    """Whether a threshold takes the place of "every case must pass"."""
    bounds = ("min", "max_drop") if comparable else ("min",)
    return any(t.bound in bounds and judges_cases(t) for t in thresholds)


def excuses_checks(thresholds: Iterable[Threshold], *, comparable: bool) -> bool:
    """The metrics of classes see only predictions, so a floor on them excuses no other failure."""
    return has_floor((t for t in thresholds if not t.of_classes), comparable=comparable)
