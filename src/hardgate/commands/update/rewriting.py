"""Writes the chosen changes and their record, or nothing."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from hardgate.commands.update.placing import Change, Files
from hardgate.commands.update.proof import prove, still_failing
from hardgate.commands.update.proposals import Left
from hardgate.commands.update.recording import items_for
from hardgate.commands.update.transaction import cannot_write, replaced
from hardgate.engine.jobs import Pairing
from hardgate.engine.load import load
from hardgate.engine.loaded import Loaded
from hardgate.engine.runtime import Runtime
from hardgate.formats.rewriting.nodes import UnwritableError
from hardgate.messages import Keyword, Message
from hardgate.model.changes import Item
from hardgate.model.errors import InputError, refuse
from hardgate.redaction.redact import Redaction, redact
from hardgate.store.records import CHANGES_FOLDER, write_record
from hardgate.suite.loader import reload


class Explanation(NamedTuple):
    reason: str
    request: str | None


class Written(NamedTuple):
    files: Sequence[str] = ()
    record: str | None = None
    failing: Sequence[Left] = ()
    """The updated cases that fail another check."""
    notes: Sequence[Message] = ()


def write(
    changes: Sequence[Change], files: Files, loaded: Loaded, runtime: Runtime, why: Explanation
) -> Written:
    try:
        contents = files.rewritten(changes)
    except UnwritableError as error:
        raise refuse("not_rewritten", error.message) from None
    chosen = [proposal for change in changes for proposal in change.proposals]
    with replaced(files.contents, contents):
        with ExitStack() as checkout:
            again = _loaded_again(loaded, runtime, checkout)
            pairs = zip(loaded.suites, again.suites, strict=True)
            rewrites = [prove(before.suite, after.suite, chosen) for before, after in pairs]
            items, notes = items_for(again, rewrites)
        failing = [left for rewrite in rewrites for left in still_failing(rewrite, runtime)]
        runtime.processes.raise_if_stopped()
        record = _record(items, again, why) if items else None
    return Written([os.path.relpath(path) for path in contents], record, failing, notes)


def _loaded_again(loaded: Loaded, runtime: Runtime, stack: ExitStack) -> Loaded:
    """As the next `check` will: on the default branch, an edit makes HEAD the baseline."""
    try:
        again = load(loaded.options, stack)
        if [each.suite.path for each in again.suites] != [e.suite.path for e in loaded.suites]:
            raise refuse("edited_meanwhile", Message("update.other_suites"))
        return _with_recorded_cases(again, loaded, runtime)
    except InputError as error:
        raise refuse("not_rewritten", Message("update.unloadable", cause=error.message)) from None


def _with_recorded_cases(again: Loaded, loaded: Loaded, runtime: Runtime) -> Loaded:
    """From the recordings that were made already. Both sides get the same cases."""
    suites, baseline = list(again.suites), again.baseline
    for index, (suite, _) in enumerate(loaded.suites):
        if not (suite.finds_cases and suite.cases):
            continue
        if not any(case.answers for case in suite.cases):
            suites[index] = loaded.suites[index]
            continue
        found = list(runtime.recording(Pairing.of(suite)).cases.values())
        reloaded = reload(suite, loaded.options.variables, found)
        suites[index] = suites[index]._replace(suite=reloaded)
        earlier = baseline and baseline.paired.get(suite.name)
        if baseline and baseline.tree and earlier and earlier.suite and earlier.suite.finds_cases:
            earlier = earlier._replace(suite=baseline.tree.load(earlier.suite, found))
            baseline = baseline._replace(paired={**baseline.paired, suite.name: earlier})
    return again._replace(suites=tuple(suites), baseline=baseline)


def _record(items: Sequence[Item], loaded: Loaded, why: Explanation) -> str:
    _, root, repository, _ = loaded.workspace
    if repository and repository.ignores(root / CHANGES_FOLDER / "record.yml"):
        raise refuse("ignored", Message("update.ignored", folder=Keyword(CHANGES_FOLDER)))
    redaction = Redaction(loaded.masker)
    reason, request = (text and redaction.shown(text) for text in why)
    shown = redact(items, redaction)
    try:
        return os.path.relpath(write_record(root, reason or "", request, shown))
    except OSError as error:
        raise cannot_write(error, root / CHANGES_FOLDER) from None
