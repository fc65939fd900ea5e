"""`manual`: the verdict that a person recorded for exactly this output."""

from pathlib import Path

from hardgate.judges.reviews import find_review, review_digest
from hardgate.judges.verdicts import reason_of
from hardgate.messages import Message
from hardgate.model.errors import InputError
from hardgate.model.ports import Answer, Question
from hardgate.model.suite import Suite


def answer(suite: Suite, root: Path, question: Question) -> Answer:
    key = review_digest(question)
    try:
        review = find_review(root, suite.name, key)
    except InputError as error:
        return Answer(None, error.message, review=key)
    if review is None:
        return Answer(None, Message("judges.not_reviewed"), pending=True, review=key)
    return Answer(review.verdict == "pass", reason_of(review.reason), review=key)
