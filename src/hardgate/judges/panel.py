"""Hands each question that grading cannot answer to the judge of its predicate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from threading import Lock

from hardgate.clients.processes import Processes
from hardgate.model.ports import Answer, Judge, Question
from hardgate.model.suite import Suite

_MODULES = {
    "script": "script",
    "rubric": "rubric",
    "not_rubric": "rubric",
    "similar": "similar",
    "manual": "manual",
}
"""Each has `judge(setting) -> Judge`, and is imported on first use. Other names are plug-ins."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Setting:
    suite: Suite
    env: Mapping[str, str]
    processes: Processes
    root: Path


def open_judge(suite: Suite, *, env: Mapping[str, str], processes: Processes, root: Path) -> Judge:
    """One for each suite of a run: both sides share it, and so its cached verdicts."""
    setting = Setting(suite=suite, env=env, processes=processes, root=root)
    judges: dict[str, Judge] = {}
    opening = Lock()

    def answer(question: Question) -> Answer:
        name = _MODULES.get(question.predicate, "plugin")
        with opening:
            if name not in judges:
                make: Callable[[Setting], Judge] = import_module(f"hardgate.judges.{name}").judge
                judges[name] = make(setting)
        return judges[name](question)

    return answer
