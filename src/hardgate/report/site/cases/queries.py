"""A skill's trigger query: its text, and the skills that took it."""

from typing import NamedTuple

from hardgate.decision.skill_failures import one_line
from hardgate.model.result import CaseReport
from hardgate.model.values import clip
from hardgate.report.site.case_summary import CaseSummary
from hardgate.report.site.cases.words import say

_LONGEST_NAME, _LONGEST_QUERY, _MOST_TAKERS = 200, 600, 10


class WrongQuery(NamedTuple):
    id: str
    skill: str
    text: str
    """Empty where it is withheld."""
    outcome: str
    """One of `WRONG_TRIGGERS`."""
    takers: str
    is_new: bool
    """It went right on the baseline."""
    is_carried: bool


def query_of(case: CaseReport | CaseSummary, limit: int = _LONGEST_NAME) -> str:
    """On one line. It names a trigger case better than its id does, and is empty for any other."""
    return clip(one_line(case.query), limit) if case.query else ""


def takers(case: CaseReport) -> str:
    """Empty where that is withheld, or nothing is known."""
    seen, outcome = case.result.output, case.result.trigger
    if outcome is None:
        return ""
    if seen is None or seen.trace is None:
        return (case.skill or "") if outcome in ("hit", "misfired") else ""
    names = [clip(name, 80) for name in dict.fromkeys(seen.trace.with_refused.skills)]
    return say("common.separator.comma").join(names[:_MOST_TAKERS]) or say("site_skills.no_skill")


def wrong_query(case: CaseReport) -> WrongQuery:
    return WrongQuery(
        case.id,
        case.skill or "",
        query_of(case, _LONGEST_QUERY),
        case.result.trigger or "",
        takers(case),
        case.change == "regressed",
        case.carried_over,
    )
