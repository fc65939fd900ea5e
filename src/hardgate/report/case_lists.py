"""Sorts the cases that are worth a line into lists, and puts each into words."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hardgate.decision.failure_messages import count, why
from hardgate.model.errors import Location
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.report.edited_cases import passed_before_edit
from hardgate.report.sections import Entry, Section, Tone


def _failure(case: CaseReport) -> str:
    result = case.result
    text = why(result)
    if result.repair_pass:
        text += f" (passed after {count(result.repair_count, 'repair round')})"
    return text


def _fix(case: CaseReport) -> str:
    return f"Used to fail (expected → actual): {why(case.baseline)}" if case.baseline else ""


def _known_miss(case: CaseReport) -> str:
    return case.known_miss.reason if case.known_miss else ""


def _pending(case: CaseReport) -> str:
    return "; ".join(check.name for check in case.result.checks if check.status == "pending")


def _reruns(case: CaseReport) -> str | None:
    found = case.confirmation
    if found is None:
        return None
    tally = (
        f"in {count(found.pairs, 'more run')} of each side, the baseline passed "
        f"{found.baseline_passes} and this change passed {found.candidate_passes}"
    )
    return {
        "regressed": f"{tally}. That gap is too wide to be put down to chance.",
        "flaky": f"{tally}. That shows no large drop; a small one would not show.",
        "unsettled": f"{tally}. That is too close to tell a real drop from chance.",
    }[found.outcome]


class Kind(NamedTuple):
    title: str
    tone: Tone
    describe: Callable[[CaseReport], str]
    lead: str = ""
    leads: bool = False
    """It stands before the metrics."""
    folded: bool = False


REGRESSED = Kind("Regressed", "warning", _failure, "These passed on the baseline.", leads=True)
UNSETTLED = Kind(
    "Possibly regressed",
    "warning",
    _failure,
    "These passed on the baseline and failed here, and running them again did not settle why.",
    leads=True,
)
FIXED = Kind("Fixed", "good", _fix, leads=True)
AS_EDITED = Kind(
    "Changed as expected",
    "neutral",
    lambda _: "",
    "These are no fixes: they passed before they were edited, and the code follows the edit.",
)
GUARDS = Kind(
    "New cases that guard a fix",
    "good",
    _fix,
    "These fail on the baseline's code and pass now.",
    leads=True,
)
NOT_JUDGED = Kind("Could not be judged", "warning", _failure, "These count as not passed.")
FAILING = Kind("Other failing cases", "warning", _failure, folded=True)
FLAKY = Kind(
    "Flaky",
    "neutral",
    _failure,
    "These pass or fail by chance, so one failure says little about this change.",
    folded=True,
)
INVALID = Kind(
    "Invalid evidence",
    "warning",
    _failure,
    "The target saw scoring material, so these count neither as passes nor as failures.",
)
PENDING = Kind(
    "Waiting for a person's verdict",
    "warning",
    _pending,
    "Nobody has judged these checks yet. Record verdicts with `hardgate review`.",
)
OUTPUT_CHANGED = Kind(
    "Output changed, status did not",
    "neutral",
    lambda _: "",
    "`hardgate site` shows the two outputs side by side.",
    folded=True,
)
KNOWN_MISSES = Kind("Known misses", "neutral", _known_miss, folded=True)
NOW_PASSING = Kind(
    "Known misses that now pass", "good", _known_miss, "Remove `known_miss` from these."
)
_ORDER = (
    *(REGRESSED, UNSETTLED, FIXED, GUARDS, AS_EDITED, NOT_JUDGED, FAILING, FLAKY, INVALID),
    *(PENDING, OUTPUT_CHANGED, KNOWN_MISSES, NOW_PASSING),
)


class CaseList(NamedTuple):
    kind: Kind
    cases: list[CaseReport]

    def section(self, most: int, several_suites: bool) -> Section:
        kind = self.kind
        return Section(
            title=f"{kind.title} ({len(self.cases):,})",
            tone=kind.tone,
            lead=kind.lead,
            entries=[self._entry(case, several_suites) for case in self.cases[:most]],
            omitted=max(0, len(self.cases) - most),
            folded=kind.folded,
        )

    def _entry(self, case: CaseReport, several_suites: bool) -> Entry:
        miss = case.known_miss if self.kind is KNOWN_MISSES else None
        return Entry(
            name=full_name(case.suite, case.id, several_suites),
            text=self.kind.describe(case),
            place=Location(case.file, case.line),
            details=(("Run again", _reruns(case)), ("Plan", miss.plan if miss else None)),
        )


def full_name(suite: str | None, case: str | None, several_suites: bool) -> str:
    if case is None:
        return suite or ""
    return f"{suite} / {case}" if several_suites else case


def case_lists(report: Report, cases: Sequence[CaseReport]) -> list[CaseList]:
    advisories = [reason for suite in report.suites for reason in suite.advisories]
    told = {(each.suite, each.case) for each in (*report.reasons, *report.accepted, *advisories)}
    found: dict[str, list[CaseReport]] = {kind.title: [] for kind in _ORDER}
    passed_before = passed_before_edit(report)
    for case in cases:
        for kind in _kinds(case, told=(case.suite, case.id) in told):
            is_no_fix = kind is FIXED and (case.suite, case.id) in passed_before
            found[(AS_EDITED if is_no_fix else kind).title].append(case)
    return [CaseList(kind, found[kind.title]) for kind in _ORDER if found[kind.title]]


def _kinds(case: CaseReport, *, told: bool) -> Iterator[Kind]:
    """`told`: a reason names this case already."""
    status = case.result.status
    if case.known_miss and status in ("pass", "fail"):
        yield NOW_PASSING if status == "pass" else KNOWN_MISSES
    if any(check.status == "pending" for check in case.result.checks):
        yield PENDING
    if status == "invalid":
        yield INVALID
    elif case.change == "fixed":
        yield GUARDS if case.guards_fix else FIXED
    elif (not told or case.confirmation) and (kind := _trouble(case)):
        yield kind


def _trouble(case: CaseReport) -> Kind | None:
    if case.confirmation and case.confirmation.outcome == "unsettled":
        return UNSETTLED
    if case.result.status == "error":
        return NOT_JUDGED
    if case.change in ("regressed", "flaky"):
        return REGRESSED if case.change == "regressed" else FLAKY
    if case.result.status == "fail" and not case.known_miss:
        return FAILING
    return OUTPUT_CHANGED if case.change == "output_changed" else None
