"""`hardgate shrink`: cuts one field of a failing case down to the smallest that fails alike."""

import argparse
import itertools
import sys
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from hardgate.commands.options import add_target_arguments, positive
from hardgate.commands.showing import print_lines
from hardgate.decision.failure_messages import why
from hardgate.decision.same_failure import Failure, fails_alike
from hardgate.decision.shrinking import shrink_value
from hardgate.engine.jobs import Pairing
from hardgate.engine.options import Options
from hardgate.engine.trial import TrialRunner
from hardgate.formats.yaml_files import dump_yaml
from hardgate.messages import Keyword, Message, Name, sentences, some
from hardgate.model import codec
from hardgate.model.errors import InputError, refuse, suggestion
from hardgate.model.result import Result
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, as_text, digest, to_json
from hardgate.pipeline import started_run
from hardgate.redaction.redact import Redaction, redact
from hardgate.report.plain import plain, visible
from hardgate.suite.copying import CaseCopy, with_case_added, written_copy
from hardgate.suite.workspace import SelectedSuite

_INPUT_KEYS = ("stdin", "args", "files", "env")
_FIRST_AND_LAST_RUN = 2


class Shrinking(Struct, frozen=True, kw_only=True):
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
    failure: Message
    masked: bool = False
    appended_to: str | None = None
    notes: tuple[Message, ...] = ()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH")
    add("--case", required=True, metavar="ID")
    add("--field", required=True, metavar="NAME")
    add("--max-calls", type=positive, default=300, metavar="N")
    add("--loose", action="store_true")
    add("--id", metavar="ID")
    add("--append", metavar="FILE")
    add_target_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    paths, variables = tuple(arguments.paths), dict(arguments.var)
    options = Options(paths=paths, variables=variables, setup=not arguments.no_setup)
    with started_run(options) as (loaded, runtime, _):
        workspace, (suite, case) = loaded.workspace, _find(loaded.suites, arguments.case)
        value = _input(suite, case, arguments.field)
        written = written_copy(suite, case, _new_id(suite, arguments))
        copy = CaseCopy(suite, case, written, variables)
        if file := arguments.append:
            # Refused now, and not after all the calls.
            with_case_added(workspace.folder / file, file, written)
        with runtime.runner(Pairing.of(suite)) as runner:
            found = _search(runner, copy, arguments, value)
        if file and found.reproduced:
            notes = copy.append(workspace.folder / file, file, found.case)
            found = replace(found, appended_to=file, notes=(*found.notes, *notes))
        shown = redact(found, Redaction(loaded.masker))
    shown = replace(shown, masked=digest(shown.case) != digest(found.case))
    print(codec.dump(shown).decode() if arguments.json else _as_yaml(shown.case))
    print_lines(_account(shown), sys.stderr)
    return 0 if shown.reproduced else 1


def _search(
    runner: TrialRunner, copy: CaseCopy, arguments: argparse.Namespace, value: Json
) -> Shrinking:
    trials, calls_for = runner.trial_count(copy.original), copy.suite.target.calls_for
    most = trials * calls_for(copy.original)
    attempts = arguments.max_calls // most - _FIRST_AND_LAST_RUN
    if attempts < 1:
        least = most * (_FIRST_AND_LAST_RUN + 1)
        raise refuse("usage", Message("commands.shrink.too_few_calls", least=least))
    results, calls = list[Result](), list[int]()

    def run(candidate: Json) -> Failure:
        runner.processes.raise_if_stopped()
        case = copy.load({**copy.written, arguments.field: candidate}).cases[0]
        result = runner.run(case).result
        calls.append(trials * calls_for(case))
        results.append(result.brief())
        return Failure(candidate, result)

    def still_fails(candidate: Json) -> bool:
        try:
            return fails_alike(original, run(candidate), loose=arguments.loose)
        except InputError:
            return False

    original = run(value)
    if original.result.status != "fail":
        raise _does_not_fail(copy, original.result)
    shrunk = shrink_value(value, still_fails, attempts)
    last = run(shrunk.value)
    reproduced = fails_alike(original, last, loose=arguments.loose)
    others_failed = any(result.status == "fail" for result in results[1:-1])
    stuck = shrunk.value is value and others_failed and not arguments.loose
    return Shrinking(
        case={**copy.written, arguments.field: shrunk.value},
        suite=copy.suite.name,
        field=arguments.field,
        size_before=len(as_text(value)),
        size_after=len(as_text(shrunk.value)),
        calls=sum(calls),
        minimal=shrunk.minimal,
        reproduced=reproduced,
        failure=why((last if reproduced else original).result),
        notes=_notes(shrunk.value, arguments.field, stuck=stuck),
    )


def _notes(smallest: Json, field: str, *, stuck: bool) -> tuple[Message, ...]:
    if smallest in ("", [], {}):
        return (Message("commands.shrink.even_empty", field=Name(field)),)
    return (Message("commands.shrink.other_ways"),) if stuck else ()


def _does_not_fail(copy: CaseCopy, result: Result) -> InputError:
    case = copy.original
    message = Message(
        "commands.shrink.passes" if result.status == "pass" else "commands.shrink.not_judged",
        case=Name(case.id),
        status=Keyword(result.status),
        why=why(result),
    )
    remedy = message.remedy
    if "id" in copy.suite.reads.names and copy.written["id"] != case.id:
        remedy = sentences(remedy, Message("commands.shrink.own_id", case=Name(case.id)))
    return refuse("not_failing", message, remedy, case.place)


def _find(loaded: Sequence[SelectedSuite], case_id: str) -> tuple[Suite, Case]:
    every = [(suite, case) for suite, _ in loaded for case in suite.cases]
    found = [(suite, case) for suite, case in every if case.id == case_id]
    if not found:
        message = Message("commands.shrink.no_case", case=Name(case_id))
        remedy = suggestion(case_id, (case.id for _, case in every[:5000]), message.remedy)
        raise refuse("nothing_selected", message, remedy)
    if len(found) > 1:
        files = some(Name(suite.file) for suite, _ in found)
        raise refuse("usage", Message("commands.shrink.ambiguous", case=Name(case_id), files=files))
    suite, case = found[0]
    if suite.target.kind.is_recorded:
        raise refuse(
            "cannot_shrink", Message("commands.shrink.recorded"), place=suite.place("target")
        )
    if suite.spec.store == "status":
        raise refuse(
            "cannot_shrink", Message("commands.shrink.private"), place=suite.place("store")
        )
    return suite, case


def _input(suite: Suite, case: Case, field: str) -> Json:
    inputs = {name: value for name, value in case.fields.items() if name not in suite.hidden}
    inputs |= {key: case.given[key] for key in _INPUT_KEYS if key in case.given}
    if field not in inputs:
        message = Message("commands.shrink.no_field", case=Name(case.id), field=Name(field))
        remedy = suggestion(field, inputs) if inputs else message.remedy
        raise refuse("unknown_field", message, remedy, case.place)
    return inputs[field]


def _new_id(suite: Suite, arguments: argparse.Namespace) -> str:
    taken = {case.id for case in suite.cases}
    if arguments.id in taken and (arguments.append or arguments.id != arguments.case):
        raise refuse("repeated_id", Message("commands.shrink.id_taken", id=Name(arguments.id)))
    stem = f"{arguments.case}-shrunk"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return arguments.id or next(name for name in names if name not in taken)


def _as_yaml(case: Mapping[str, Json]) -> str:
    """Text that would command a CI runner is escaped inside JSON, which is YAML too."""
    lines = dump_yaml([case]).removesuffix("\n").split("\n")
    if all(plain(line) == line for line in lines):
        return "\n".join(lines)
    return "- " + visible(to_json(case)).replace("#", "\\u0023")


def _account(found: Shrinking) -> Iterator[Message]:
    sizes = {"before": found.size_before, "after": found.size_after, "calls": found.calls}
    yield Message("commands.shrink.sizes", field=Name(found.field), **sizes)
    if found.reproduced:
        yield Message("commands.shrink.still_fails", why=found.failure)
        yield Message("commands.shrink.old_checks")
    else:
        yield Message("commands.shrink.noisy")
    if not found.minimal:
        yield Message("commands.shrink.calls_ran_out")
    if found.masked:
        yield Message("commands.shrink.masked")
    if found.appended_to:
        yield Message(
            "commands.shrink.added", id=Name(found.case["id"]), file=Name(found.appended_to)
        )
    yield from found.notes
