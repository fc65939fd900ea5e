import os

import pytest

from support.project import user_environment


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    """These tests call git in this process, which may itself run in a workflow."""
    wanted = user_environment()
    for name in set(os.environ) - set(wanted):
        monkeypatch.delenv(name)
    for name, value in wanted.items():
        monkeypatch.setenv(name, value)
