"""`similar`: one minus the edit distance over the longer length, in characters."""

from fractions import Fraction

from rapidfuzz.distance import Levenshtein

from hardgate.analysis.figures import exact, show
from hardgate.judges.panel import Setting
from hardgate.model.ports import Answer, Judge, Question
from hardgate.model.values import as_text, is_number


def judge(setting: Setting) -> Judge:
    return _answer


def _answer(question: Question) -> Answer:
    least = question.argument.get("min")
    if not is_number(least) or not 0 <= least <= 1:
        return Answer(None, "`similar` needs a `min` from 0 to 1.")
    actual, wanted = as_text(question.subject).strip(), as_text(question.argument["to"]).strip()
    longer = max(len(actual), len(wanted), 1)
    similarity = 1 - Fraction(Levenshtein.distance(actual, wanted), longer)
    shown = show(float(similarity), "fraction", least)
    reason = f"The similarity is {shown}; the least allowed is {least:g}."
    return Answer(similarity >= exact(least), reason, float(similarity))
