"""Reads and writes a run, and refuses a damaged one.

`report.json` holds the summary, and `cases.jsonl` one case a line.
"""

import json
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, TypeVar

from msgspec import Struct

from hardgate.clients.files import replacing
from hardgate.messages import Message, Name
from hardgate.model import codec
from hardgate.model.errors import InputError, Location, MessageError, refuse
from hardgate.model.report import Group, Metric, Report, SuiteReport
from hardgate.model.result import STATUSES, CaseReport, Ranked, Result
from hardgate.model.values import Json, field_at
from hardgate.model.version import FORMAT

T = TypeVar("T")
SUMMARY = "report.json"
CASES = "cases.jsonl"
RUNS_FOLDER = ".hardgate/runs"
_LARGEST = sys.float_info.max


class Run(Struct, frozen=True, kw_only=True):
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
            flaw = _case_flaw(case)
            if not left.get(case.suite, {}).get(case.result.status) or case.id in seen[case.suite]:
                flaw = Message("store.flaw.other_cases")
            if flaw:
                raise _damaged(flaw, place)
            left[case.suite][case.result.status] -= 1
            seen[case.suite].add(case.id)
            yield case

    def case_lines(self) -> Iterator[tuple[Location, bytes]]:
        return ((self.place(number), line.rstrip()) for number, line in self.numbered_lines())

    def place(self, number: int | None = None) -> Location:
        return Location(f"{self.where}/{CASES}", number)

    def numbered_lines(self) -> Iterator[tuple[int, bytes]]:
        """As they are stored, for a reader that looks closely at few of them."""
        if self.open_cases is None:
            return
        number = 0
        try:
            with self.open_cases() as lines:
                for number, line in enumerate(lines, 1):
                    yield number, line
        except (OSError, EOFError, zlib.error) as error:
            cause = error.message if isinstance(error, MessageError) else str(error)
            flaw = Message("store.flaw.cases_unreadable", cause=cause)
            raise _damaged(flaw, self.place()) from None
        counted = sum(sum(suite.counts.values()) for suite in self.report.suites)
        if number != counted:
            flaw = Message("store.flaw.cases_missing", found=number, counted=counted)
            raise _damaged(flaw, self.place())


def open_run(path: Path) -> Run:
    """`path` is a run's folder, or the summary in it."""
    folder = path.parent if path.name == SUMMARY else path
    try:
        summary = (folder / SUMMARY).read_bytes()
    except OSError:
        message = Message("store.not_a_run", file=Name(SUMMARY))
        raise refuse("not_a_run", message, place=Location(str(path))) from None
    report = parse_summary(summary, str(folder))
    return Run(report=report, where=str(folder), open_cases=lambda: _open_cases(folder))


def parse_summary(summary: bytes, where: str) -> Report:
    place = Location(f"{where}/{SUMMARY}")
    document = _parse_json(summary, place, Message("store.flaw.summary_not_json"))
    found = field_at(document, "format")
    if type(found) is not int or found < 1:
        raise _damaged(Message("store.flaw.no_format"), place)
    if found > FORMAT:
        message = Message("store.future_run", found=found, known=FORMAT)
        raise refuse("future_format", message, place=place)
    report = _load(Report, document, place)
    if flaw := _summary_flaw(report):
        raise _damaged(flaw, place)
    return report


def parse_case(kind: type[T], line: bytes, place: Location) -> T:
    """`kind` is CaseReport, or a type with some of its fields."""
    document = _parse_json(line, place, Message("store.flaw.case_not_json"))
    if not isinstance(document, dict):
        raise _damaged(Message("store.flaw.case_not_object"), place)
    return _load(kind, document, place)


def write_run(folder: Path, report: Report, case_lines: Iterable[bytes]) -> Run:
    """The summary goes last, so a folder that has one is complete."""
    with replacing(folder / CASES) as file:
        for line in case_lines:
            file.write(line + b"\n")
    with replacing(folder / SUMMARY) as file:
        file.write(codec.dump_record(report) + b"\n")
    return Run(report=report, where=str(folder), open_cases=lambda: _open_cases(folder))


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


def _parse_json(text: bytes, place: Location, flaw: Message) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise _damaged(flaw, place) from None


def _load(kind: type[T], document: Json, place: Location) -> T:
    try:
        return codec.load(kind, document)
    except codec.ShapeError as error:
        raise _damaged(str(error), place) from None


def _damaged(cause: Message | str, place: Location) -> InputError:
    return refuse("damaged_run", Message("store.damaged_run", cause=cause), place=place)


def _summary_flaw(report: Report) -> Message | None:
    """What a run must hold to, beyond its shape, before anything is worked out from it."""
    if (report.verdict == "block") != bool(report.reasons):
        return Message("store.flaw.verdict")
    if len({suite.name for suite in report.suites}) < len(report.suites):
        return Message("store.flaw.suite_twice")
    shard = report.selection.shard
    if shard and not 1 <= shard[0] <= shard[1] <= 1_000_000:
        return Message("store.flaw.shard")
    return next(filter(None, map(_suite_flaw, report.suites)), None)


def _case_flaw(case: CaseReport) -> Message | None:
    if _is_sound(case.result) and (case.baseline is None or _is_sound(case.baseline)):
        return None
    return Message("store.flaw.case_figure")


def _suite_flaw(suite: SuiteReport) -> Message | None:
    groups: list[SuiteReport | Group] = [suite]
    groups += (*suite.categories.values(), *suite.layers.values(), *suite.scenarios.values())
    for group in groups:
        counts = group.counts
        if counts.keys() - STATUSES or not all(0 <= n < 2**53 for n in counts.values()):
            return Message("store.flaw.counts")
        if not _in_range(n for metric in group.metrics.values() for n in _figures(metric)):
            return Message("store.flaw.metric")
    if not _in_range(threshold.limit for threshold in suite.policy.thresholds):
        return Message("store.flaw.threshold")
    if suite.classes and not _in_range(suite.classes.figures()):
        return Message("store.flaw.counts")
    earlier = suite.baseline.cases if suite.baseline else ()
    return next(filter(None, map(_case_flaw, earlier)), None)


def _figures(metric: Metric) -> Iterator[float | None]:
    yield from (metric.value, metric.baseline, metric.total, metric.min, metric.max, metric.cases)
    yield from metric.interval or ()
    if change := metric.difference:
        yield from (change.value, change.detectable, *(change.interval or ()))


def _is_sound(result: Result) -> bool:
    figures = (result.score, *result.durations, *result.values.values())
    return (
        0 <= result.trial_passes <= result.trial_count < 2**31
        and _in_range((*figures, *result.dimensions.values()))
        and all(map(_is_ranking, result.ranked))
    )


def _is_ranking(ranked: Ranked) -> bool:
    return (
        bool(ranked.grades or not ranked.hits)
        and all(0 < grade < _LARGEST for grade in ranked.grades)
        and all(1 <= rank < 2**53 and 0 < grade < _LARGEST for rank, grade in ranked.hits)
    )


def _in_range(figures: Iterable[float | None]) -> bool:
    return all(figure is None or abs(figure) <= _LARGEST for figure in figures)


def _open_cases(folder: Path) -> IO[bytes]:
    # With the default buffer, reading lines takes four times as long.
    return (folder / CASES).open("rb", buffering=1 << 16)
