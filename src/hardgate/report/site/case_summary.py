"""The few fields that are needed of every case. Skipping the rest is several times faster."""

from collections.abc import Mapping
from typing import Literal

import msgspec

from hardgate.model import codec
from hardgate.model.errors import Location
from hardgate.model.observation import Observation
from hardgate.model.result import CaseReport, Change, Status, Trigger
from hardgate.store.runs import Run, parse_case


class _Artifact(msgspec.Struct, frozen=True, gc=False):
    text: str


class _Present(msgspec.Struct, frozen=True, gc=False):
    """Something of which it only matters that it is there."""


# Fields are in the order of a stored line, in which msgspec finds them soonest.
class OutputSummary(msgspec.Struct, frozen=True, gc=False):
    exit_code: int | None = None
    stdout: str = ""
    stderr: str = ""
    error: str | None = None
    """In the run's language."""
    answer: str | None = None
    trace: _Present | None = None
    artifact: _Artifact | None = None
    verify: "OutputSummary | None" = None
    conversation: "tuple[_Turn, ...]" = ()

    @property
    def text(self) -> str:
        return self.stdout if self.answer is None else self.answer


class _Turn(msgspec.Struct, frozen=True, gc=False):
    message: str
    reply: OutputSummary


class CaseSummary(msgspec.Struct, gc=False, kw_only=True):
    suite: str
    id: str
    change: Change | None = None
    edit: Literal["added", "edited"] | None = None
    former_id: str | None = None
    former_suite: str | None = None
    carried_over: bool = False
    carried_from: str | None = None
    skill: str | None = None
    query: str | None = None
    layer: str | None = None
    digest: str = ""
    status: Status
    message: str | None = None
    # The raw ones seldom change from run to run, so they are parsed only when they are new.
    input: msgspec.Raw = msgspec.Raw(b"null")
    output: OutputSummary | None = None
    checks: msgspec.Raw = msgspec.Raw(b"[]")
    gates: Mapping[str, bool] = {}
    ranked: tuple[_Present, ...] = ()
    output_digest: str = ""
    trial_count: int = 0
    trial_passes: int = 0
    repair_count: int = 0
    trigger: Trigger | None = None


_decode = msgspec.json.Decoder(CaseSummary).decode


def case_summary(line: bytes, run: Run, number: int) -> CaseSummary:
    """Raises InputError where the line is damaged."""
    try:
        return _decode(line)
    except (msgspec.DecodeError, ValueError, RecursionError):
        # msgspec refuses half a surrogate pair and NaN, both of which a target may print.
        return _summary_of(parse_case(CaseReport, line.rstrip(), run.place(number)))


def whole_case(line: bytes, place: Location) -> CaseReport:
    """As `parse_case`, but quicker for a sound line."""
    try:
        return codec.load(CaseReport, msgspec.json.decode(line))
    except (msgspec.DecodeError, ValueError, RecursionError):
        return parse_case(CaseReport, line, place)


def _summary_of(case: CaseReport) -> CaseSummary:
    result = case.result
    return CaseSummary(
        suite=case.suite,
        id=case.id,
        status=result.status,
        change=case.change,
        edit=case.edit,
        former_id=case.former_id,
        former_suite=case.former_suite,
        carried_over=case.carried_over,
        carried_from=case.carried_from,
        skill=case.skill,
        query=case.query,
        layer=case.layer,
        trigger=result.trigger,
        gates=result.gates,
        digest=case.digest,
        output_digest=result.output_digest,
        message=str(result.message or ""),
        output=_output_of(result.output) if result.output else None,
        ranked=(_Present(),) * len(result.ranked),
        trial_count=result.trial_count,
        trial_passes=result.trial_passes,
        repair_count=result.repair_count,
        input=msgspec.Raw(codec.dump(result.input)),
        checks=msgspec.Raw(codec.dump(result.checks)),
    )


def _output_of(seen: Observation) -> OutputSummary:
    return OutputSummary(
        stdout=seen.stdout,
        stderr=seen.stderr,
        answer=seen.answer,
        error=str(seen.error or ""),
        exit_code=seen.exit_code,
        trace=_Present() if seen.trace else None,
        artifact=_Artifact(seen.artifact.text) if seen.artifact else None,
        verify=_output_of(seen.verify) if seen.verify else None,
        conversation=tuple(_Turn(t.message, _output_of(t.reply)) for t in seen.conversation),
    )
