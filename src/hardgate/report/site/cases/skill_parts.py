"""What a card shows of a skill's case: a task's statements and control, or a lint's problems."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from hardgate.model.result import CaseReport, CheckResult, Result
from hardgate.model.skills import LINT_RULES
from hardgate.model.values import as_text
from hardgate.report.site.cases.evidence import Evidence, Side, evidence
from hardgate.report.site.cases.failures import Failure, failures, in_words
from hardgate.report.site.cases.timeline import Timeline, timeline
from hardgate.report.site.cases.words import say
from hardgate.report.site.markup import Tag

_MOST_PROBLEMS = 50


class Ruling(NamedTuple):
    """What the judge said of one statement, on one side."""

    side: str
    tag: Tag | None
    """None where that side was not asked."""
    reason: Markup


class Statement(NamedTuple):
    text: str
    gate: str | None
    rulings: Sequence[Ruling]
    """With the skill, and then in the control."""
    before: Ruling | None
    """On the baseline, where it fared differently there."""


class Rule(NamedTuple):
    name: str
    tag: Tag
    problems: Sequence[Markup]


class Outcome(NamedTuple):
    """A task with its skill, or without."""

    title: str
    tag: Tag
    trials: str
    failures: Sequence[Failure]
    evidence: Sequence[Evidence]
    timeline: Timeline | None


def worded_checks(case: CaseReport, result: Result) -> Sequence[CheckResult]:
    """With a lint's rules named in words, even where all else of them is withheld."""
    if not (case.skill and case.layer == "lint"):
        return result.checks
    return [
        replace(check, name=say(f"site_skills.check.{check.name}"))
        if check.name in LINT_RULES
        else check
        for check in result.checks
    ]


def other_checks(case: CaseReport, result: Result) -> Sequence[CheckResult]:
    """Those that neither `statements` nor `lint_rules` shows."""
    if not case.skill:
        return result.checks
    if case.layer == "lint" and result is case.result:
        return [check for check in result.checks if check.name not in LINT_RULES]
    shown = _statement_checks(case.result) if case.layer == "task" else {}
    return [c for c in worded_checks(case, result) if _statement(c) not in shown]


def statements(case: CaseReport) -> list[Statement]:
    if not (case.skill and case.layer == "task"):
        return []
    result, control, baseline = case.result, case.result.control, case.known_baseline
    without, earlier = _statement_checks(control), _statement_checks(baseline)

    def row(text: str, check: CheckResult) -> Statement:
        rulings = [_ruling("site_skills.with" if control else "", check, result)]
        if control:
            rulings.append(_ruling("site_skills.without", without.get(text), control))
        old, before = earlier.get(text), None
        if baseline and old and old.status != check.status:
            before = _ruling("site_case.baseline", old, baseline)
        return Statement(text, check.gate, rulings, before)

    return [row(text, check) for text, check in _statement_checks(result).items()]


def lint_rules(case: CaseReport) -> Iterator[Rule]:
    seen = case.result.output
    for check in case.result.checks if case.skill and case.layer == "lint" else ():
        if check.name not in LINT_RULES:
            continue
        found = (seen.lint or {}).get(check.name, ()) if seen else ()
        problems = [in_words(problem) for problem in found[:_MOST_PROBLEMS]]
        if rest := found[_MOST_PROBLEMS:]:
            problems.append(Markup("%s") % say("site_skills.more_problems", n=len(rest)))
        problems = problems or list(filter(None, [_reason(check, case.result)]))
        yield Rule(say(f"site_skills.check.{check.name}"), Tag(check.status), problems)


def outcomes(case: CaseReport) -> list[Outcome]:
    """Empty where there is no control. The card itself has the failures and the trace of the side
    with the skill."""
    if (control := case.result.control) is None:
        return []
    own = _outcome("site_skills.with", case.result)
    return [own._replace(failures=(), timeline=None), _outcome("site_skills.without", control)]


def _outcome(title: str, result: Result) -> Outcome:
    seen, passes, count = result.output, result.trial_passes, result.trial_count
    steps = timeline(seen, (), None, result.message)
    others = [check for check in result.checks if not _statement(check)]
    return Outcome(
        say(title),
        Tag(result.status),
        say("site_case.trial_passes", passes=passes, n=count) if count > 1 else "",
        failures(others, seen) if seen else (),
        evidence(None, Side(seen, result.unmet, ""), has_timeline=bool(steps)) if seen else (),
        steps and steps._replace(is_open=False),
    )


def _statement(check: CheckResult) -> str:
    """Empty for any other check, and where it is withheld."""
    return as_text(check.expected) if check.predicate == "rubric" and check.expected else ""


def _statement_checks(result: Result | None) -> dict[str, CheckResult]:
    """Of a statement that is written twice, a failure stands."""
    checks = (*result.checks, *result.unmet) if result else ()
    return {text: check for check in checks if (text := _statement(check))}


def _ruling(side: str, check: CheckResult | None, result: Result) -> Ruling:
    title = side and say(side)
    if check is None:
        return Ruling(title, None, Markup())
    return Ruling(title, Tag(check.status), _reason(check, result))


def _reason(check: CheckResult, result: Result) -> Markup:
    fault = result.output.error if result.output and check.status != "pass" else None
    return in_words(check.message or fault)
