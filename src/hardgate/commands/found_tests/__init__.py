"""Finds a project's own tests, so that `init` can write a suite that runs them."""

from hardgate.commands.found_tests.node import node_tests
from hardgate.commands.found_tests.project import FoundTests, Project
from hardgate.commands.found_tests.python import pytest_tests


def find_tests(project: Project) -> list[FoundTests]:
    """At most one runner for Python, and one for JavaScript."""
    return [found for find in (pytest_tests, node_tests) if (found := find(project))]
