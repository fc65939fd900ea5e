"""The target `recorded`: outputs that something else made."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from msgspec import UNSET, UnsetType

from hardgate.clients.files import shown_path
from hardgate.clients.processes import Processes
from hardgate.formats.registry import EVAL_LOGS, recorded_format
from hardgate.formats.source import Source
from hardgate.messages import Keyword, Message
from hardgate.model.errors import refuse
from hardgate.model.keys import Argv, Labels, Text, key, labels
from hardgate.model.observation import Call
from hardgate.model.ports import Recording
from hardgate.model.spec import TableFile, TargetSpec
from hardgate.model.suite import Secret, Settings, Suite, TargetKind
from hardgate.model.values import Json, as_text
from hardgate.targets.base import changed_settings
from hardgate.targets.recorded.command import command_failed, regenerated
from hardgate.targets.recorded.eval_logs import record_log
from hardgate.targets.recorded.outputs import RecordedOutputs
from hardgate.targets.recorded.printed import unrecorded_leaks
from hardgate.targets.recorded.reports import record_tests


class RecordedFile(TableFile, frozen=True):
    command: Argv = ()
    scores: Labels | UnsetType = UNSET


class RecordedSpec(TargetSpec, frozen=True, kw_only=True):
    recorded: Annotated[
        RecordedFile | Text,
        key(
            "A file of test results or outputs from another tool: `file`, `format`, `fields`, "
            "`command`, `scores`."
        ),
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
    if kind in EVAL_LOGS:
        return record_log(source, kind, call, processes, secrets)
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
    recorded = settings["recorded"]
    if "scores" in recorded and recorded_format(recorded) not in ("inspect", "lm-eval"):
        raise refuse("bad_target", Message("eval_log.idle_scores"))
    if "fields" in recorded and (kind := recorded_format(recorded)) in EVAL_LOGS:
        idle = {"option": Keyword("fields"), "format": Keyword(kind)}
        raise refuse("bad_target", Message("formats.idle_option", **idle))
    return settings


def _weakenings(old: Suite, new: Suite) -> Iterator[tuple[Message, Json]]:
    before, after = old.target.settings["recorded"], new.target.settings.get("recorded")
    if after and before.get("command") and not after.get("command"):
        yield Message("recorded.command_removed"), new.target.settings
    elif after:
        yield from changed_settings(old, new, "fields", "at", "sheet")
        was, now = (set(labels(s["scores"])) if "scores" in s else None for s in (before, after))
        if now is not None and not (was is not None and was <= now):
            yield from changed_settings(old, new, "scores")
        if not {recorded_format(before), recorded_format(after)}.isdisjoint(EVAL_LOGS):
            is_same = recorded_format(before) == recorded_format(after)
            yield from () if is_same else changed_settings(old, new, "format", "file")


KIND = TargetKind(
    name="recorded",
    spec=RecordedSpec,
    open=open_recording,
    is_recorded=True,
    prepare=_prepare,
    argv=lambda settings, *_: settings["recorded"].get("command"),
    refused_keys=(),
    is_test_report=lambda settings: recorded_format(settings["recorded"]) == "junit",
    is_eval_log=lambda settings: recorded_format(settings["recorded"]) in EVAL_LOGS,
    weakenings=_weakenings,
)
