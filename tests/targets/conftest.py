import os

import pytest

from hardgate.model.observation import Call
from hardgate.targets.kinds import find_kind
from support.servers import Server


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def observe(processes, project):
    """Calls a target of the given kind, which stays open for the whole test."""
    targets = {}

    def observe_call(kind, settings, **call):
        if kind not in targets:
            targets[kind] = find_kind(kind).open(processes)
        usual = {
            "case_id": "one",
            "env": {"PATH": os.environ["PATH"]},
            "cwd": project.root,
            "root": project.root,
        }
        return targets[kind].observe(Call(settings=settings, **usual | call))

    observe_call.targets = targets
    yield observe_call
    for target in targets.values():
        target.close()
