"""The inputs, outputs and failed checks of all runs, each kept once however many runs have it."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.messages import Message, sentences
from hardgate.model import codec
from hardgate.model.errors import Location
from hardgate.model.observation import Observation
from hardgate.model.result import Input, Result
from hardgate.model.values import Json
from hardgate.redaction.redact import Redaction, redact
from hardgate.report.site.case_summary import CaseSummary, OutputSummary, whole_case
from hardgate.report.site.cases.comparisons import input_rows, skill_layer
from hardgate.report.site.cases.escapes import decoded
from hardgate.report.site.cases.failures import failures
from hardgate.report.site.cases.skill_parts import worded_checks
from hardgate.report.site.markup import prose
from hardgate.report.site.rendering import call_macro, visible
from hardgate.store.runs import parse_case

NOTHING, LEFT_OUT = -1, -2
PLACES_A_FILE = 1000
LONGEST_TEXT = 200_000
_LONGEST_STDERR = 4000
_FILE_BYTES = 300_000
_ROOM_BYTES = 20_000_000
_VALUE_NOT_STORED = (b'"missing":true', '…"'.encode(), b'\\u2026"')
"""Signs of a check whose value was absent or cut short, so that the output must tell the rest."""
ONLY_ON_CARDS = ("trace", "verify", "ranking", "trials", "repairs")
RESULTS_ONLY = Redaction(keep="results")


class Subject(NamedTuple):
    """One part of what came back."""

    name: str
    text: str | None
    """None for a part that only the case's card shows."""
    note: str
    """What was left out of it, if anything was."""


@dataclass
class Room:
    """How many more bytes some runs may add."""

    left: int = _ROOM_BYTES


@dataclass
class Evidence:
    """A place is a file's number times `PLACES_A_FILE`, plus a position in that file."""

    results_only: bool
    files: list[list[Json]] = field(default_factory=list)
    _places: dict[Hashable, int] = field(default_factory=dict)
    _failures: dict[int, int] = field(default_factory=dict)
    _file_bytes: int = 0

    def places(
        self, case: CaseSummary, line: bytes, place: Location, room: Room
    ) -> tuple[int, int, int]:
        """Of its input, its output and its failed checks."""
        is_clean = case.status == "pass" and b'"pending"' not in bytes(case.checks)
        failed = NOTHING if is_clean else self._failed(case, line, place, room)
        if self.results_only:
            return NOTHING, NOTHING, failed
        written = bytes(case.input)
        if (given := self._places.get(written, LEFT_OUT)) == LEFT_OUT and room.left > 0:
            rows = (
                []
                if written == b"null"
                else input_rows(parse_case(Input, written, place), skill_layer(case))
            )
            given = self._places[written] = self._keep(rows, room)
        if (seen := case.output) is None:
            return given, NOTHING, failed
        has = (seen.trace, seen.verify, case.ranked, case.trial_count > 1, case.repair_count)
        unshown = tuple(compress(ONLY_ON_CARDS, has))
        key = (
            unshown,
            seen.text,
            seen.conversation and _earlier_turns(seen),
            seen.artifact and seen.artifact.text,
            (seen.error, seen.exit_code, seen.stderr) if seen.error or seen.exit_code else None,
        )
        if (output := self._places.get(key, LEFT_OUT)) == LEFT_OUT and room.left > 0:
            subjects = _subjects(seen, line, place) + [Subject(name, None, "") for name in unshown]
            output = self._places[key] = self._keep(subjects, room)
        return given, output, failed

    def _failed(self, case: CaseSummary, line: bytes, place: Location, room: Room) -> int:
        """Cases that fail alike are described once, and only from what they have in common."""
        checks, output = bytes(case.checks), case.output
        quotes_output = any(sign in checks for sign in _VALUE_NOT_STORED)
        errors = output and (output.error, output.verify and output.verify.error)
        # Checks are long, and only their hash needs to stay in memory.
        cause = hash((checks, case.message, output if quotes_output else errors))
        if cause not in self._failures and room.left > 0:
            whole = whole_case(line, place)
            result = replace(whole.result, checks=tuple(worded_checks(whole, whole.result)))
            seen = result.output and _reduced(result.output, has_texts=quotes_output)
            self._failures[cause] = self._describe(result, seen, room)
        return self._failures.get(cause, LEFT_OUT)

    def _describe(self, result: Result, seen: Observation | None, room: Room) -> int:
        if self.results_only:
            result, seen = redact(result.brief(), RESULTS_ONLY), None
        lines = failures(result.unmet, seen, has_output=False)
        html = call_macro("failures.html", "show", lines=lines) if lines else ""
        html = visible(str(prose(result.message))) + str(html)
        if html in self._places:
            # Parsing it took as long as for a new one, and the room also bounds the time.
            room.left -= len(html)
        else:
            self._places[html] = self._keep(html, room)
        return self._places[html]

    def _keep(self, value: Json, room: Room) -> int:
        if not value:
            return NOTHING
        if not self.files or len(self.files[-1]) == PLACES_A_FILE or self._file_bytes > _FILE_BYTES:
            self.files.append([])
            self._file_bytes = 0
        size = len(codec.dump(value))
        room.left -= size
        self._file_bytes += size
        self.files[-1].append(value)
        return (len(self.files) - 1) * PLACES_A_FILE + len(self.files[-1]) - 1


def _reduced(seen: Observation, *, has_texts: bool) -> Observation:
    verify = seen.verify and _reduced(seen.verify, has_texts=has_texts)
    if has_texts:
        return replace(seen, verify=verify, trace=None, requests=None, file_texts=None)
    return Observation(error=seen.error, fault=seen.fault, verify=verify)


def _subjects(seen: OutputSummary, line: bytes, place: Location) -> list[Subject]:
    """Named as checks name them."""
    found = [_subject("output", seen.text)]
    if len(seen.conversation) > 1:
        found.append(_subject("turns", _earlier_turns(seen)))
    if seen.artifact and seen.artifact.text != found[0].text:
        found.append(_subject("artifact", seen.artifact.text))
    if seen.error and (whole := whole_case(line, place).result.output):
        # The line has it in the run's language. Only the whole case can give it in the site's.
        found.append(_subject("error", str(whole.error)))
    if seen.exit_code:
        found.append(_subject("exit_code", str(seen.exit_code)))
    if seen.stderr and (seen.error or seen.exit_code):
        found.append(_subject("stderr", seen.stderr, _LONGEST_STDERR))
    return found


def _earlier_turns(seen: OutputSummary) -> str:
    turns = seen.conversation[:-1]
    return "\n\n".join(f"> {turn.message}\n{turn.reply.text.strip()}" for turn in turns)


def _subject(name: str, written: str, limit: int = LONGEST_TEXT) -> Subject:
    text = decoded(written)
    notes = [] if text == written else [Message("site_trace.decoded")]
    if len(text) > limit:
        notes.append(Message("site_compare.cut", n=len(text) - limit))
        text = f"{text[: limit // 2]}\n[…]\n{text[-limit // 2 :]}"
    return Subject(name, text, str(sentences(*notes)) if notes else "")
