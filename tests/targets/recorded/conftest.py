import os
import shutil

import pytest
from msgspec.structs import replace

from hardgate.clients.processes import Processes
from hardgate.model.observation import Call
from hardgate.targets.recorded import open_recording
from support.needs import lacking
from support.runners import PYTEST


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


@pytest.fixture
def runner(quick):
    """Writes a suite whose command is a shell, and so says nothing of its runner."""

    def write(script, files, **keys):
        path = os.environ["PATH"]
        if PYTEST not in script and not shutil.which("node"):
            lacking("node is not installed")
        if "jest" in script or "vitest" in script:
            modules = os.environ.get("HARDGATE_NODE_MODULES") or lacking(
                "HARDGATE_NODE_MODULES does not name a folder with jest, jest-junit and vitest"
            )
            path = f"{modules}/.bin:{path}"
            script = script.replace("jest-junit", f"{modules}/jest-junit")
        for name, text in {
            "package.json": "{}",
            ".gitignore": "r.xml\nnode_modules",
            **files,
        }.items():
            quick.write(name, text)
        recorded = {"file": "r.xml", "command": ["sh", "-c", script]}
        quick.suite(target={"recorded": recorded, "env": {"PATH": path}}, **keys)

    return write
