"""The checks that a skill's evals stand for, and what they find."""

from msgspec.structs import replace

from hardgate.grading.checks import key_of
from hardgate.grading.implied import LINT, TRIGGER
from hardgate.grading.patterns import UnjudgedError
from hardgate.messages import Message, sentences, some
from hardgate.model.errors import Location
from hardgate.model.observation import Observation
from hardgate.model.result import Trigger
from hardgate.model.skills import LINT_RULES, SkillCase
from hardgate.model.suite import Check

TRIGGERS: dict[tuple[bool | None, bool | None], Trigger] = {
    (True, True): "hit",
    (True, False): "missed",
    (False, False): "quiet",
    (False, True): "misfired",
}
"""By whether the skill should fire, and whether it did."""


def skill_checks(case: SkillCase, place: Location) -> list[Check]:
    """None holds the skill's name, so that renaming a skill edits no check."""
    checks = [
        Check(at=None, predicate="rubric", argument=s.text, name="statement", place=s.place)
        for s in case.statements
    ]
    if case.layer == "lint":
        checks = [
            Check(at=None, predicate=LINT, argument=rule, name=rule, place=place)
            for rule in LINT_RULES
        ]
    elif case.layer == "trigger":
        should = case.should_trigger
        checks = [
            Check(
                at="fired", predicate=TRIGGER, argument=should, name="should_trigger", place=place
            )
        ]
    return [replace(check, key=key_of(check, [])) for check in checks]


def skill_failure(check: Check, seen: Observation) -> Message | None:
    """Why a lint or a trigger check fails, if it does."""
    found = seen.lint if check.predicate == LINT else seen.fired
    if found is None:
        raise UnjudgedError(seen.error or Message("grading.no_trace"))
    if check.predicate == LINT:
        problems = (seen.lint or {}).get(check.argument, ())
        return sentences(*problems) if problems else None
    if seen.fired == check.argument:
        return None
    if not seen.fired and seen.trace and seen.trace.skills:
        return Message("skills.missed_for", others=some(seen.trace.skills, 3))
    return Message("skills.misfired" if seen.fired else "skills.missed")


def trigger_outcome(case: SkillCase | None, seen: Observation) -> Trigger | None:
    return TRIGGERS.get((case.should_trigger, seen.fired)) if case else None
