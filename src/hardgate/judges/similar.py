"""`similar`: one minus the edit distance over the longer length, in characters."""

from fractions import Fraction

from hardgate.decision.figures import exact, show
from hardgate.messages import Message
from hardgate.model.ports import Answer, Question
from hardgate.model.values import as_text


def answer(question: Question) -> Answer:
    from rapidfuzz.distance import Levenshtein

    least = question.argument["min"]
    actual, wanted = as_text(question.subject).strip(), as_text(question.argument["to"]).strip()
    if question.ignore_case:
        actual, wanted = actual.casefold(), wanted.casefold()
    longer = max(len(actual), len(wanted), 1)
    similarity = 1 - Fraction(Levenshtein.distance(actual, wanted), longer)
    shown = show(float(similarity), "fraction", least)
    reason = Message("judges.similarity", similarity=shown, least=least + 0)
    return Answer(similarity >= exact(least), reason, float(similarity))
