"""The target `recorded`: outputs that something else made."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from hardgate.clients.files import shown_path
from hardgate.clients.processes import Processes
from hardgate.formats.registry import recorded_format
from hardgate.formats.source import Source
from hardgate.messages import Message
from hardgate.model.errors import refuse
from hardgate.model.keys import Argv, Text, key
from hardgate.model.observation import Call
from hardgate.model.ports import Recording
from hardgate.model.spec import TableFile, TargetSpec
from hardgate.model.suite import Secret, Settings, Suite, TargetKind
from hardgate.model.values import Json, as_text
from hardgate.targets.base import changed_settings
from hardgate.targets.recorded.command import command_failed, regenerated
from hardgate.targets.recorded.outputs import RecordedOutputs
from hardgate.targets.recorded.printed import unrecorded_leaks
from hardgate.targets.recorded.reports import record_tests


class RecordedFile(TableFile, frozen=True):
    command: Argv = ()


class RecordedSpec(TargetSpec, frozen=True, kw_only=True):
    recorded: Annotated[
        RecordedFile | Text,
        key("Outputs that something else made: `file`, `format`, `fields`, `command`."),
    ]


def open_recording(
    call: Call,
    processes: Processes,
    *,
    as_cases: bool = False,
    secrets: Sequence[Secret] = (),
    mixed: bool = False,
) -> Recording:
    """Runs the command, if any, and reads the whole file. Raises InputError where it cannot.

    `as_cases`: the file's rows will be the suite's cases, so nothing else would miss one.
    `secrets` are the entries of `never_print`, which covers what the command prints too.
    `mixed`: the tree has one side's guarded files and the other side's code.
    """
    settings = call.settings["recorded"]
    kind = recorded_format(settings)
    path = Path(os.path.normpath(call.cwd / as_text(settings["file"])))
    options: dict[str, Json] = {
        key: as_text(settings[key])
        for key in ("at", "sheet", "encoding")
        if settings.get(key) is not None
    }
    source = Source(path, shown_path(path, call.root), **options)
    if kind == "junit":
        return record_tests(source, call, processes, secrets, mixed=mixed)
    with regenerated(source, call, processes) as run:
        if as_cases and run and run.exit_code and not mixed:
            message = Message("recorded.may_lack_cases", code=run.exit_code)
            raise command_failed(source, run, message)
        outputs = RecordedOutputs(source, kind, settings.get("fields") or {}, call.cwd)
        if as_cases and outputs.has_answers:
            raise refuse("bad_rows", Message("recorded.has_answers"), place=source.place())
        if run:
            printed = f"{run.stdout}\n{run.stderr}"
            outputs.leaks = unrecorded_leaks(printed, secrets, outputs.texts()) or None
        if run and run.exit_code:
            message = Message("recorded.no_failed_case", code=run.exit_code)
            outputs.failed_command = command_failed(source, run, message)
        return outputs


def _prepare(settings: Settings) -> Settings:
    if isinstance(settings["recorded"], str):
        return {**settings, "recorded": {"file": settings["recorded"]}}
    return settings


def _weakenings(old: Suite, new: Suite) -> Iterator[tuple[Message, Json]]:
    before, after = old.target.settings["recorded"], new.target.settings.get("recorded")
    if after and before.get("command") and not after.get("command"):
        yield Message("recorded.command_removed"), new.target.settings
    elif after:
        yield from changed_settings(old, new, "fields", "at", "sheet")


KIND = TargetKind(
    name="recorded",
    spec=RecordedSpec,
    open=open_recording,
    is_recorded=True,
    prepare=_prepare,
    argv=lambda settings, *_: settings["recorded"].get("command"),
    refused_keys=(),
    is_test_report=lambda settings: recorded_format(settings["recorded"]) == "junit",
    weakenings=_weakenings,
)
