"""Finds a project's evals in other tools, so that `init` can write the suites that run them."""

from hardgate.commands.found_evals.found import FoundEvals
from hardgate.commands.found_evals.inspect_ai import inspect_evals
from hardgate.commands.found_evals.lm_eval import lm_evals
from hardgate.commands.found_evals.promptfoo import promptfoo_evals
from hardgate.commands.found_tests.project import Project


def find_evals(project: Project) -> list[FoundEvals]:
    return [each for find in (promptfoo_evals, inspect_evals, lm_evals) for each in find(project)]
