"""Hands each question that grading cannot answer to the judge of its predicate."""

from fractions import Fraction
from functools import partial
from pathlib import Path

from hardgate.clients.processes import Processes
from hardgate.decision.figures import exact, show
from hardgate.judges.custom import ask_plugin, ask_script
from hardgate.judges.reviews import ask_reviews
from hardgate.judges.rubric import RubricJudge
from hardgate.messages import Message
from hardgate.model.ports import Answer, Judge, Pay, Question, RunGrader
from hardgate.model.suite import Suite
from hardgate.model.values import as_text


def open_judge(
    suite: Suite, *, run: RunGrader, processes: Processes, root: Path, pay: Pay
) -> Judge:
    """One for each suite of a run: both sides share it, and so its cached verdicts."""
    rubric = RubricJudge(suite, run, processes, pay)
    judges: dict[str, Judge] = {
        "script": partial(ask_script, run),
        "rubric": rubric.answer,
        "not_rubric": rubric.answer,
        "similar": _similar,
        "manual": partial(ask_reviews, root, suite.name),
    }
    return lambda question: judges.get(question.predicate, ask_plugin)(question)


def _similar(question: Question) -> Answer:
    """One minus the edit distance over the longer length, in characters."""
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
