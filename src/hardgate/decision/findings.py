"""What the rules of the decision share: their input, and how they state a reason."""

import posixpath
import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hardgate.decision.metric_names import parse_name
from hardgate.model.changes import Item
from hardgate.model.policy import Policy, Threshold
from hardgate.model.report import Reason, ReasonCode, Report, SuiteReport
from hardgate.model.result import CaseReport, CheckResult
from hardgate.model.values import Json, as_text, clip, digest

ASK_TO_RECORD = 'ask a maintainer to record it: `hardgate accept --reason "..."`.'
ASK = f"If the change is intended, {ASK_TO_RECORD}"
KEEP_OUT_OF_REACH = "Keep scoring material out of the target's reach, and run again."
INHERITED = (
    "The baseline has this fault too. Fix it, or ask a maintainer to let this change through: "
    '`hardgate accept --reason "..."`.'
)


class Finding(NamedTuple):
    reason: Reason
    about: tuple[str, ...]
    """The suite key behind it, then what exactly: the same under an older and a newer suite."""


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

    def reason(
        self,
        code: ReasonCode,
        message: str,
        next: str,
        line: int | None = None,
        item: Item | None = None,
    ) -> Reason:
        suite = self.suite
        return Reason(
            code=code,
            suite=suite.name,
            message=message,
            next=next,
            file=suite.file,
            line=line or 1,
            item=item,
        )

    def case_reason(
        self,
        code: ReasonCode,
        case: CaseReport,
        message: str,
        next: str,
        item: Item | None = None,
        check: CheckResult | None = None,
    ) -> Reason:
        where = case if case.file or check is None else check
        return Reason(
            code=code,
            suite=self.suite.name,
            case=case.id,
            message=message,
            next=next,
            file=where.file,
            line=where.line,
            rerun=self._rerun(case),
            item=item,
        )

    def item(self, what: str, *identity: Json, size: float | None = None) -> Item:
        name = self.suite.name
        key = digest([name, *identity])[:16]
        return Item(
            digest=key, label="expected_change", suite=name, what=clip(what, 200), size=size
        )

    def _rerun(self, case: CaseReport) -> str:
        file = self.suite.file
        if not file.startswith("/"):
            file = posixpath.relpath(f"/{file}", f"/{self.here}")
        words = ["hardgate", "run", f"./{file}" if file.startswith("-") else file]
        words += [f"--case={case.id}"] if case.id.startswith("-") else ["--case", case.id]
        for name, value in self.report.vars.items():
            words += ["--var", f"{name}={as_text(value)}"]
        return shlex.join(words)


def has_floor(thresholds: Iterable[Threshold], *, comparable: bool) -> bool:
    """Whether a threshold takes the place of "every case must pass"."""
    bounds = ("min", "max_drop") if comparable else ("min",)
    return any(t.bound in bounds and parse_name(t.metric).judges_cases for t in thresholds)
