import os
from pathlib import Path

import pytest
from hypothesis import settings

from support.in_process import QuickProject
from support.needs import lacking
from support.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("HARDGATE_REFERENCE_DATA")
    if not folder:
        lacking("HARDGATE_REFERENCE_DATA does not name the folder of public reference files")
    return Path(folder).resolve()


@pytest.fixture
def quick(tmp_path):
    return QuickProject(tmp_path / "project")
