"""The target `recorded`: outputs that something else made."""

import os
from collections.abc import Mapping
from pathlib import Path

from hardgate.model.observation import Call
from hardgate.model.ports import Recording
from hardgate.model.values import Json, as_text
from hardgate.system.files import shown_path
from hardgate.system.formats.recorded_kinds import recorded_format
from hardgate.system.formats.source import Source
from hardgate.system.processes import Processes
from hardgate.targets.recorded.junit_tests import RecordedTests
from hardgate.targets.recorded.making import made_afresh
from hardgate.targets.recorded.outputs import RecordedOutputs

__all__ = ["open_recording"]


def open_recording(call: Call, processes: Processes) -> Recording:
    """Runs the command, if any, and reads the whole file. Raises InputError where it cannot."""
    settings = call.settings["recorded"]
    if not isinstance(settings, Mapping):
        settings = {"file": settings}
    kind = recorded_format(call.settings)
    path = Path(os.path.normpath(call.cwd / as_text(settings["file"])))
    options: dict[str, Json] = {
        key: as_text(settings[key])
        for key in ("at", "sheet", "encoding")
        if settings.get(key) is not None
    }
    source = Source(path, shown_path(path, call.root), **options)
    with made_afresh(source, call, processes) as run:
        if kind == "junit":
            return RecordedTests(source, run)
        return RecordedOutputs(source, kind, settings.get("fields") or {}, call.cwd)
