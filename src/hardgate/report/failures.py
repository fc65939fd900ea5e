"""Says why a case did not pass, for a reader who does not know Hardgate's notation."""

from collections.abc import Sequence

from hardgate.decision.failure_messages import (
    Mismatch,
    actual_of,
    describe_failure,
    first_unmet,
    mismatches,
    parts_of,
    shown_value,
    subject_of,
    trials_passed,
    why,
    with_turn,
)
from hardgate.grading.lookalikes import LOOKALIKE
from hardgate.grading.predicates import RUBRICS
from hardgate.messages import Keyword, Message, Name
from hardgate.model.result import CheckResult, Result
from hardgate.report.rewording import reworded

_MOST_SHOWN = 2
_WHOLE_OUTPUT = ("output", "$")
_SAME_IN_ANY_WORDS = ("agent_target.not_logged_in", "agent_target.rate_limited")
"""Their causes may quote a request's id or a time."""


def failure(result: Result, gates: Sequence[str], *, stored: bool) -> Message:
    """Such as "expected fraud, got billing". The checks of `gates` come before the others.
    `stored` is false under `store: status`."""
    # Of a case that awaits review, the question says more than the result's message.
    first = None if result.message and result.status != "skipped" else first_unmet(result)
    if first is None:
        return why(result)
    if result.status == "error":
        first = next((check for check in result.unmet if check.status == "error"), first)
    of_gates = {c.gate: c for c in reversed(result.unmet) if c.gate in gates and not result.crashed}
    checks = [of_gates[gate] for gate in gates if gate in of_gates][:_MOST_SHOWN] or [first]
    said = [_of_check(check) if stored else _of_status(check, result) for check in checks]
    notes = (trials_passed(result), None if stored else Message("comment.failure.no_output_kept"))
    return Message("comment.failure.all", parts=[*said, *filter(None, notes)])


def in_plain_words(message: Message) -> Message:
    """A stored message, with each failure in it told as `failure` tells one."""
    return reworded(message, _without_arrow)


def _without_arrow(part: Message) -> Message:
    if part.id not in ("decision.failure.change", "decision.failure.predicate"):
        return part
    values = part.map(lambda text: type(text)(without_backticks(text))).arguments
    whole = values["at"] in _WHOLE_OUTPUT
    if part.id == "decision.failure.change":
        return Message(
            "comment.failure.unequal" if whole else "comment.failure.unequal_in", **values
        )
    key = "comment.failure.predicate" if whole else "comment.failure.predicate_in"
    return Message("comment.failure.on_value", failure=Message(key, **values), **values)


def likeness(message: Message) -> object:
    """The same for failures that have one cause."""
    for part in parts_of(message):
        if isinstance(part, Message) and part.id in _SAME_IN_ANY_WORDS:
            return part.id, part.arguments.get("agent")
    return message


def without_backticks(text: str) -> str:
    """Our own sentences mark code with them, so users' text gets a look-alike."""
    return text.replace("`", "｀")


def _of_status(check: CheckResult, result: Result) -> Message:
    if result.crashed:
        return Message("decision.failure.crashed")
    if check.status == "fail":
        return Message("comment.failure.check_failed", check=Name(check.name))
    return Message("comment.failure.check_did_not_run")


def _of_check(check: CheckResult) -> Message:
    note = check.message
    if note and note.id == "common.verbatim":
        # A judge's reason ends a sentence, but stands here inside ours.
        note = note.map(lambda text: text.rstrip(".。"))
    if check.status == "error" and note:
        return with_turn(check, note)
    if check.status == "error" or check.predicate in ("", "never_print", "forbidden_claims"):
        return describe_failure(check)
    said = _of_values(check).map(without_backticks)
    # What a ranking returned says more than its note, unless it looks like what was expected.
    adds_to_values = note and (check.predicate != "ranking" or note.id.startswith(LOOKALIKE))
    if note and check.status == "fail" and adds_to_values:
        said = Message("comment.failure.with_note", failure=said, note=note)
    return with_turn(check, said)


def _of_values(check: CheckResult) -> Message:
    expected, actual = shown_value(check.expected), shown_value(actual_of(check))
    if check.status == "pending":
        return Message("comment.failure.question", question=expected)
    if found := mismatches(check):
        return Message("comment.failure.all", parts=[_of_mismatch(m) for m in found[:_MOST_SHOWN]])
    if check.predicate == "rubric":
        return Message("comment.failure.judge_said_no", rubric=expected)
    if check.predicate in RUBRICS:
        return Message("comment.failure.judge_said_yes", rubric=expected)
    if check.predicate == "ranking":
        return Message("comment.failure.not_ranked", expected=expected, actual=actual)
    at = subject_of(check)
    whole = at in _WHOLE_OUTPUT
    key = "comment.failure.predicate" if whole else "comment.failure.predicate_in"
    said = Message(key, predicate=Keyword(check.predicate), expected=expected, at=at)
    if check.message:
        return said
    return Message("comment.failure.on_value", failure=said, actual=actual)


def _of_mismatch(found: Mismatch) -> Message:
    key = "comment.failure.unequal" if found.at in _WHOLE_OUTPUT else "comment.failure.unequal_in"
    return Message(key, **found._asdict())
