import os
from dataclasses import replace

import pytest

from hardgate.clients.processes import Processes
from hardgate.model.observation import Call
from hardgate.targets.recorded import open_recording


@pytest.fixture
def record(tmp_path):
    """Opens a recording, and gives its cases and a way to observe them."""

    def open_it(file, content=None, *, script=None, timeout=20, **settings):
        if content is not None:
            (tmp_path / file).write_bytes(content.encode() if isinstance(content, str) else content)
        call = Call(
            case_id="",
            settings={"recorded": {"file": file, **settings}},
            argv=("sh", "-c", script) if script else (),
            env=dict(os.environ),
            cwd=tmp_path,
            root=tmp_path,
            timeout=timeout,
        )
        recording = open_recording(call, Processes())

        def observe(name, trial=0):
            return recording.observe(replace(call, case_id=name, trial=trial))

        return recording.cases, observe

    return open_it
