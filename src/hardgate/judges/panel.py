"""Hands each question that grading cannot answer to the judge of its predicate."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from hardgate.clients.processes import Processes
from hardgate.judges import manual, plugin, script, similar
from hardgate.judges.rubric import RubricJudge
from hardgate.model.ports import Judge
from hardgate.model.suite import Suite


def open_judge(suite: Suite, *, env: Mapping[str, str], processes: Processes, root: Path) -> Judge:
    """One for each suite of a run: both sides share it, and so its cached verdicts."""
    rubric = RubricJudge(suite, env, processes)
    judges: dict[str, Judge] = {
        "script": partial(script.answer, suite, env, processes),
        "rubric": rubric.answer,
        "not_rubric": rubric.answer,
        "similar": similar.answer,
        "manual": partial(manual.answer, suite, root),
    }
    return lambda question: judges.get(question.predicate, plugin.answer)(question)
