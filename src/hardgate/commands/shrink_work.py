"""`shrink`: cuts one field of a failing case down to the smallest that fails alike."""

import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from hardgate.clients.files import write_whole
from hardgate.decision.failure_messages import some, why
from hardgate.decision.same_failure import Failure, fails_alike
from hardgate.decision.shrinking import shrink_value
from hardgate.engine.load import Loaded, load_suites, masker_for, open_workspace
from hardgate.engine.options import Options
from hardgate.engine.session import open_session
from hardgate.engine.trial import TrialRunner
from hardgate.model.errors import InputError, Location, refuse, suggestion
from hardgate.model.located import Row
from hardgate.model.result import Result
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, as_text, digest
from hardgate.suite.copying import with_case_added, written_copy
from hardgate.suite.loader import load_suite

_INPUT_KEYS = ("stdin", "args", "files", "env")
_FIRST_AND_LAST_RUN = 2


class Request(NamedTuple):
    case_id: str
    field: str
    max_calls: int
    loose: bool = False
    new_id: str | None = None
    append: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Shrinking:
    case: Mapping[str, Json]
    suite: str
    field: str
    size_before: int
    size_after: int
    """In characters."""
    calls: int
    minimal: bool
    reproduced: bool
    """It failed alike once more at the end."""
    failure: str
    masked: bool = False
    appended_to: str | None = None
    notes: tuple[str, ...] = ()


def shrink(options: Options, request: Request) -> Shrinking:
    workspace = open_workspace(options.folder, options.paths)
    loaded = load_suites(workspace, options.variables)
    with open_session(workspace, options) as session:
        session.masker = masker_for(suite for suite, _ in loaded)
        suite, case = _find(loaded, request.case_id)
        value = _input(suite, case, request.field)
        copy = _Copy(suite, case, written_copy(suite, case, _new_id(suite, request)), options)
        if request.append:
            # Refused now, and not after all the calls.
            with_case_added(workspace.folder / request.append, request.append, copy.written)
        with session.bench(suite) as bench:
            found = _search(bench, copy, request, value)
        if request.append and found.reproduced:
            notes = _append(workspace.folder / request.append, request.append, copy, found.case)
            found = replace(found, appended_to=request.append, notes=(*found.notes, *notes))
        shown: Shrinking = session.masker.thorough.everywhere(found)
    return replace(shown, masked=digest(shown.case) != digest(found.case))


class _Copy(NamedTuple):
    """The case under its new id."""

    suite: Suite
    original: Case
    written: Mapping[str, Json]
    options: Options

    def load(self, instead: Mapping[str, Json] | None = None) -> Suite:
        """The suite as it is on disk now, or with this as its only case."""
        rows = None if instead is None else [Row(dict(instead), self.original.place)]
        return load_suite(self.suite.path, self.suite.root, self.options.variables, instead=rows)


def _search(bench: TrialRunner, copy: _Copy, request: Request, value: Json) -> Shrinking:
    trials = bench.trial_count(copy.original)
    attempts = request.max_calls // trials - _FIRST_AND_LAST_RUN
    if attempts < 1:
        remedy = f"Give at least {trials * (_FIRST_AND_LAST_RUN + 1)}."
        raise refuse("usage", "`--max-calls` leaves no call to shrink with.", remedy)
    results: list[Result] = []

    def run(candidate: Json) -> Failure:
        bench.processes.raise_if_stopped()
        result = bench.run(copy.load({**copy.written, request.field: candidate}).cases[0]).result
        results.append(result.brief())
        return Failure(candidate, result)

    def still_fails(candidate: Json) -> bool:
        try:
            return fails_alike(original, run(candidate), loose=request.loose)
        except InputError:
            return False

    original = run(value)
    if original.result.status != "fail":
        raise _does_not_fail(copy, original.result)
    shrunk = shrink_value(value, still_fails, attempts)
    last = run(shrunk.value)
    reproduced = fails_alike(original, last, loose=request.loose)
    others_failed = any(result.status == "fail" for result in results[1:-1])
    return Shrinking(
        case={**copy.written, request.field: shrunk.value},
        suite=copy.suite.name,
        field=request.field,
        size_before=len(as_text(value)),
        size_after=len(as_text(shrunk.value)),
        calls=len(results) * trials,
        minimal=shrunk.minimal,
        reproduced=reproduced,
        failure=why((last if reproduced else original).result),
        notes=_notes(shrunk.value, stuck=shrunk.value is value and others_failed, request=request),
    )


def _notes(smallest: Json, *, stuck: bool, request: Request) -> tuple[str, ...]:
    if smallest in ("", [], {}):
        return (f"It fails even with `{request.field}` empty, so the cause may lie elsewhere.",)
    if stuck and not request.loose:
        return ("Smaller inputs failed too, but in other ways. `--loose` accepts more of them.",)
    return ()


def _does_not_fail(copy: _Copy, result: Result) -> InputError:
    case = copy.original
    outcome = "passes" if result.status == "pass" else f"is {result.status}: {why(result)}"
    remedy = "Pick one that `hardgate run` shows as failing."
    if "id" in copy.suite.used_names and copy.written["id"] != case.id:
        remedy += f" If it fails only under its own id, pass `--id {case.id}`."
    return refuse("not_failing", f"The case `{case.id}` {outcome}.", remedy, case.place)


def _find(loaded: Sequence[Loaded], case_id: str) -> tuple[Suite, Case]:
    every = [(suite, case) for suite, _ in loaded for case in suite.cases]
    found = [(suite, case) for suite, case in every if case.id == case_id]
    if not found:
        remedy = suggestion(case_id, (case.id for _, case in every[:5000]), "Give its whole id.")
        raise refuse("nothing_selected", f"No case has the id `{case_id}`.", remedy)
    if len(found) > 1:
        files = some([suite.file for suite, _ in found])
        raise refuse("usage", f"`{case_id}` is a case of {files}.", "Name one of those files.")
    suite, case = found[0]
    if suite.kind == "recorded":
        message = "Recorded outputs do not change with a case's input."
        raise refuse("cannot_shrink", message, "Use a live target.", suite.place("target"))
    if suite.store == "status":
        message = "Shrinking prints an input, and `store: status` forbids that."
        raise refuse("cannot_shrink", message, "Use a copy without it.", suite.place("store"))
    return suite, case


def _input(suite: Suite, case: Case, field: str) -> Json:
    inputs = {name: value for name, value in case.fields.items() if name not in suite.hidden}
    inputs |= {key: case.given[key] for key in _INPUT_KEYS if key in case.given}
    if field not in inputs:
        remedy = suggestion(field, inputs) if inputs else "Pick a case that has an input."
        message = f"The case `{case.id}` gives the target no `{field}`."
        raise refuse("unknown_field", message, remedy, case.place)
    return inputs[field]


def _new_id(suite: Suite, request: Request) -> str:
    taken = {case.id for case in suite.cases}
    if request.new_id in taken and (request.append or request.new_id != request.case_id):
        raise refuse("repeated_id", f"The id `{request.new_id}` is taken.", "Give another `--id`.")
    stem = f"{request.case_id}-shrunk"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return request.new_id or next(name for name in names if name not in taken)


def _append(path: Path, shown: str, copy: _Copy, case: Mapping[str, Json]) -> list[str]:
    """Undone where the suite would read the case as another, such as through renamed columns."""
    wanted, file = copy.load(case).cases[0], Path(os.path.realpath(path))
    before = file.read_bytes().decode("utf-8") if file.exists() else None
    file.parent.mkdir(parents=True, exist_ok=True)
    write_whole(file, with_case_added(path, shown, case))
    try:
        suite = copy.load()
        if all(read.resolve() != file for read in suite.files_read):
            return [f"The suite does not read {shown} yet: list it under `cases`."]
        if any((one.id, one.digest) == (wanted.id, wanted.digest) for one in suite.cases):
            return []
        cause = "it would be read as another case"
    except InputError as error:
        cause = error.diagnostics[0].message.rstrip(".")
    if before is None:
        file.unlink()
    else:
        write_whole(file, before)
    remedy = "Name a file whose columns the suite does not rename."
    raise refuse("cannot_append", f"The case was not added: {cause}.", remedy, Location(shown))
