"""`similar`: one minus the edit distance over the longer length, in characters."""

from fractions import Fraction

from rapidfuzz.distance import Levenshtein

from hardgate.decision.figures import exact, show
from hardgate.judges.panel import Setting
from hardgate.model.ports import Answer, Judge, Question
from hardgate.model.values import as_text


def judge(setting: Setting) -> Judge:
    return _answer


def _answer(question: Question) -> Answer:
    least = question.argument["min"]
    actual, wanted = as_text(question.subject).strip(), as_text(question.argument["to"]).strip()
    if question.ignore_case:
        actual, wanted = actual.casefold(), wanted.casefold()
    longer = max(len(actual), len(wanted), 1)
    similarity = 1 - Fraction(Levenshtein.distance(actual, wanted), longer)
    shown = show(float(similarity), "fraction", least)
    reason = f"The similarity is {shown}; the least allowed is {least:g}."
    return Answer(similarity >= exact(least), reason, float(similarity))
