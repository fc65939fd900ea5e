"""The verdict that a script or a plug-in gives: `{"pass", "score", "reason"}`."""

import sys
from collections.abc import Callable

from hardgate.messages import Message, verbatim
from hardgate.model.observation import Observation
from hardgate.model.ports import Answer
from hardgate.model.values import Json, as_text, is_number

FORM = Message("judges.form")


def read_verdict(verdict: Json, judge: Message) -> Answer:
    """Only `pass` is needed. Anything out of form is no verdict at all."""
    if not isinstance(verdict, dict) or not isinstance(verdict.get("pass"), bool):
        return Answer(None, Message("judges.out_of_form", judge=judge, form=FORM))
    score = verdict.get("score")
    if score is not None and not (is_number(score) and abs(score) <= sys.float_info.max):
        return Answer(None, Message("judges.bad_score", judge=judge))
    return Answer(verdict["pass"], reason_of(verdict.get("reason")), score)


def reason_of(given: Json) -> Message | None:
    return None if given in (None, "") else verbatim(as_text(given))


def trouble(done: Observation, mask: Callable[[str], str]) -> Message | None:
    """Why a judging program's output does not count."""
    if done.fault or not done.exit_code:
        return done.error
    if last := mask(done.stderr).strip().rpartition("\n")[2]:
        return Message("judges.exited_saying", code=done.exit_code, line=last)
    return Message("judges.exited", code=done.exit_code)
