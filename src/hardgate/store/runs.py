"""Run folders: `report.json` holds the summary, and `cases.jsonl` one case a line."""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeVar

from hardgate.clients.files import replacing
from hardgate.messages import Message, Name
from hardgate.model import codec
from hardgate.model.errors import InputError, Location, MessageError, refuse
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.model.values import Json, field_at
from hardgate.model.version import FORMAT
from hardgate.store.soundness import case_flaw, summary_flaw

T = TypeVar("T")
SUMMARY = "report.json"
CASES = "cases.jsonl"
RUNS_FOLDER = ".hardgate/runs"


@dataclass(frozen=True, kw_only=True, slots=True)
class Run:
    """A stored run: its summary, and its cases on demand."""

    report: Report
    where: str
    """The folder, or its place in the history, for messages."""
    open_cases: Callable[[], IO[bytes]] | None

    @property
    def has_cases(self) -> bool:
        return self.open_cases is not None

    def cases(self) -> Iterator[CaseReport]:
        """Raises InputError, at the latest after the last, unless they are the summary's."""
        left = {suite.name: dict(suite.counts) for suite in self.report.suites}
        seen: dict[str, set[str]] = {name: set() for name in left}
        for place, line in self.case_lines():
            case = parse_case(CaseReport, line, place)
            flaw = case_flaw(case)
            if not left.get(case.suite, {}).get(case.result.status) or case.id in seen[case.suite]:
                flaw = Message("store.flaw.other_cases")
            if flaw:
                raise _damaged(flaw, place)
            left[case.suite][case.result.status] -= 1
            seen[case.suite].add(case.id)
            yield case

    def case_lines(self) -> Iterator[tuple[Location, bytes]]:
        if self.open_cases is None:
            return
        file, number = f"{self.where}/{CASES}", 0
        try:
            with self.open_cases() as lines:
                for number, line in enumerate(lines, 1):
                    yield Location(file, number), line.rstrip()
        except (OSError, EOFError, zlib.error) as error:
            cause = error.message if isinstance(error, MessageError) else str(error)
            flaw = Message("store.flaw.cases_unreadable", cause=cause)
            raise _damaged(flaw, Location(file)) from None
        counted = sum(sum(suite.counts.values()) for suite in self.report.suites)
        if number != counted:
            flaw = Message("store.flaw.cases_missing", found=number, counted=counted)
            raise _damaged(flaw, Location(file))


def open_run(path: Path) -> Run:
    """`path` is a run's folder, or the summary in it."""
    folder = path.parent if path.name == SUMMARY else path
    try:
        summary = (folder / SUMMARY).read_bytes()
    except OSError:
        message = Message("store.not_a_run", file=Name(SUMMARY))
        raise refuse("not_a_run", message, place=Location(str(path))) from None
    report = parse_summary(summary, str(folder))
    return Run(report=report, where=str(folder), open_cases=lambda: (folder / CASES).open("rb"))


def parse_summary(summary: bytes, where: str) -> Report:
    place = Location(f"{where}/{SUMMARY}")
    try:
        document = json.loads(summary)
    except (ValueError, RecursionError):
        raise _damaged(Message("store.flaw.summary_not_json"), place) from None
    found = field_at(document, "format")
    if type(found) is not int or found < 1:
        raise _damaged(Message("store.flaw.no_format"), place)
    if found > FORMAT:
        message = Message("store.future_run", found=found, known=FORMAT)
        raise refuse("future_format", message, place=place)
    report = _load(Report, document, place)
    if flaw := summary_flaw(report):
        raise _damaged(flaw, place)
    return report


def parse_case(kind: type[T], line: bytes, place: Location) -> T:
    """`kind` is CaseReport, or a type with some of its fields."""
    return _load(kind, _case_document(line, place), place)


def write_run(folder: Path, report: Report, case_lines: Iterable[bytes]) -> Run:
    """The summary goes last, so a folder that has one is complete."""
    with replacing(folder / CASES) as file:
        for line in case_lines:
            file.write(line + b"\n")
    with replacing(folder / SUMMARY) as file:
        file.write(codec.dump_record(report) + b"\n")
    return Run(report=report, where=str(folder), open_cases=lambda: (folder / CASES).open("rb"))


def whole_document(run: Run, **more: object) -> Iterator[bytes]:
    """The pieces of one JSON document: the summary, with each suite's cases inside it."""
    summary = codec.fields_of(run.report) | more
    del summary["suites"]
    yield codec.dump(summary)[:-1] + b',"suites":['
    lines = run.case_lines()
    for index, suite in enumerate(run.report.suites):
        yield b"," * bool(index) + b"\n" + codec.dump(suite)[:-1] + b',"cases":['
        for number, (_, line) in zip(range(sum(suite.counts.values())), lines, strict=False):
            yield b"," * bool(number) + b"\n" + line
        yield b"]}"
    next(lines, None)
    yield b"]}\n"


def _case_document(line: bytes, place: Location) -> dict[str, Json]:
    try:
        document = json.loads(line)
    except (ValueError, RecursionError):
        raise _damaged(Message("store.flaw.case_not_json"), place) from None
    if not isinstance(document, dict):
        raise _damaged(Message("store.flaw.case_not_object"), place)
    return document


def _load(kind: type[T], document: Json, place: Location) -> T:
    try:
        return codec.load(kind, document)
    except codec.ShapeError as error:
        raise _damaged(str(error), place) from None


def _damaged(cause: Message | str, place: Location) -> InputError:
    return refuse("damaged_run", Message("store.damaged_run", cause=cause), place=place)
