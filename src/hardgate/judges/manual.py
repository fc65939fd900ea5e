"""`manual`: the verdict that a person recorded for exactly this output."""

from functools import partial

from hardgate.judges.panel import Setting
from hardgate.judges.reviews import find_review, review_digest
from hardgate.model.errors import InputError
from hardgate.model.ports import Answer, Judge, Question


def judge(setting: Setting) -> Judge:
    return partial(_answer, setting)


def _answer(setting: Setting, question: Question) -> Answer:
    key = review_digest(question)
    try:
        review = find_review(setting.root, setting.suite.name, key)
    except InputError as error:
        return Answer(None, str(error), review=key)
    if review is None:
        reason = "No one has judged this output yet. Run `hardgate review`."
        return Answer(None, reason, pending=True, review=key)
    return Answer(review.verdict == "pass", review.reason, review=key)
