"""Finds a project's own tests, so that `init` can write a suite that runs them."""

from collections.abc import Sequence
from pathlib import Path

from hardgate.commands.found_tests.node import node_tests
from hardgate.commands.found_tests.project import FoundTests, Project, list_files
from hardgate.commands.found_tests.python import pytest_tests
from hardgate.commands.lock_files import Install
from hardgate.store.git import Repository


def find_tests(
    folder: Path, repository: Repository | None, installs: Sequence[Install]
) -> list[FoundTests]:
    """At most one runner for Python, and one for JavaScript."""
    root = repository.root if repository else folder
    project = Project(folder, root, list_files(folder, repository), installs)
    return [found for find in (pytest_tests, node_tests) if (found := find(project))]
