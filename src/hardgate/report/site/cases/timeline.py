"""An agent's trace as a timeline of its calls."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from hardgate.agents.traces.blame import Blame, blame
from hardgate.agents.traces.calls import TracedCall, calls_of
from hardgate.messages import Message, Name
from hardgate.model.observation import Observation, Trace
from hardgate.model.result import CheckResult
from hardgate.model.values import Json, as_text, clip, digest
from hardgate.report.site.cases.escapes import decoded
from hardgate.report.site.cases.trace_folds import NOTABLE, stretches
from hardgate.report.site.cases.trespasses import trespasses
from hardgate.report.site.markup import Tag, prose

_OPEN_UP_TO = 8
_FIELDS = 8
_VALUE, _MARKED_VALUE, _RESULT, _ERROR, _NAME = 400, 4000, 600, 2000, 160
_SHORT_RESULT, _ERROR_END = (3, 240), (12, 1000)
"""The lines and characters that show without a click."""


class Field(NamedTuple):
    name: str
    text: str


class Step(NamedTuple):
    number: int
    name: str
    tone: str
    is_delegated: bool
    tags: Sequence[Tag]
    exit_code: int | None
    marks: Sequence[Markup]
    """What it has to do with the checks that failed."""
    arguments: Sequence[Field]
    more_arguments: int
    other_arguments: str
    """Those, folded."""
    folded: str
    """The part of its result that opens on a click, under `fold_title`."""
    fold_title: str
    result: str

    @property
    def size(self) -> int:
        arguments = (part for field in self.arguments for part in field)
        parts = (self.name, *arguments, self.other_arguments, self.folded, self.result, *self.marks)
        return sum(map(len, parts))


class Stretch(NamedTuple):
    calls: int
    steps: Sequence[Step]
    """Empty where they are left out."""
    is_folded: bool


@dataclass
class _Texts:
    """Fits the agent's texts to the page, and remembers what the reader must be told of that."""

    is_cut: bool = False
    is_decoded: bool = False

    def readable(self, text: str, limit: int) -> str:
        """Still whole: the caller cuts it to `limit`."""
        plain = decoded(text)
        self.is_decoded |= plain != text
        self.is_cut |= len(plain) > limit
        return plain

    def both_ends(self, text: str, limit: int) -> str:
        text = self.readable(text, limit)
        return text if len(text) <= limit else f"{text[: limit // 2]} … {text[-limit // 2 :]}"


class Timeline(NamedTuple):
    calls: int
    errors: int
    refusals: int
    new: int
    """How many of the calls the baseline did not make."""
    is_open: bool
    stretches: Sequence[Stretch]
    findings: Sequence[Markup]
    """The calls that a check missed, and how an agent was stopped."""
    notes: Sequence[Message]
    dropped: Sequence[Field]
    """The last of the calls that only the baseline made."""
    dropped_count: int
    dropped_earlier: int


def timeline(
    seen: Observation | None,
    checks: Sequence[CheckResult],
    before: Observation | None = None,
    message: Message | None = None,
) -> Timeline | None:
    """None where there is no trace, or nothing to say of it. `before` is the baseline's side, and
    `message` says why the result is invalid."""
    if not (seen and seen.trace):
        return None
    calls = calls_of(seen.trace, seen.outcomes)
    blames = [(check, _blame(check, seen.trace, calls)) for check in checks]
    new, dropped = _differences(calls, before)
    missing = dict.fromkeys(said for check, found in blames for said in _missing(check, found))
    findings = [prose(said) for said in missing]
    if not (calls or findings or dropped):
        return None
    if seen.fault:
        findings.append(prose(Message("site_trace.stopped", cause=seen.error or seen.fault), 400))
    marks = _marks(blames)
    if message:
        for at in trespasses(message, calls):
            marks[at].append(Message("site_trace.off_limits", why=message))
    states = Counter(call.outcome.state for call in calls)
    has_results = bool(states["done"] or states["failed"] or (seen.fault and seen.outcomes))
    # A tag on dozens of calls would hide the ones that went wrong.
    tagged = new if len(new) <= NOTABLE else set()
    texts = _Texts()

    @cache
    def step(at: int) -> Step:
        return _step(calls[at], at, marks.get(at, []), at in tagged, has_results, texts)

    parts = [
        Stretch(
            len(places), () if fate == "left_out" else list(map(step, places)), fate == "folded"
        )
        for fate, places in stretches(calls, sorted(marks), lambda at: step(at).size)
    ]
    briefs = [_in_brief(call, texts) for call in dropped[-NOTABLE:]]
    notes = {
        "no_results": states["unanswered"] and not has_results,
        "decoded": texts.is_decoded,
        "rest": texts.is_cut or len(dropped) > NOTABLE or not all(part.steps for part in parts),
    }
    return Timeline(
        calls=len(calls),
        errors=states["failed"],
        refusals=states["refused"],
        new=len(new),
        is_open=len(calls) <= _OPEN_UP_TO or bool(marks) or any(c.status != "pass" for c in checks),
        stretches=parts,
        findings=findings,
        notes=[Message(f"site_trace.{name}") for name, applies in notes.items() if applies],
        dropped=briefs,
        dropped_count=len(dropped),
        dropped_earlier=len(dropped[:-NOTABLE]),
    )


def _blame(check: CheckResult, trace: Trace, calls: Sequence[TracedCall]) -> Blame:
    """With each fault told once: what a refused call would have given is not also missing."""
    found = blame(check, trace, calls)
    if not found.refused:
        return found
    if found.after is not None:
        # The call that it needs was made, and a refused one may have come too early as well.
        return found._replace(refused=())
    if len(found.missing) == 1:
        return found._replace(missing=())

    def was_tried(item: Json) -> bool:
        alone = replace(check, predicate="contains_any", expected=[item])
        return bool(blame(alone, trace, calls).refused)

    lacking = (item for item in found.missing if not was_tried(item))
    return found._replace(missing=list(islice(lacking, NOTABLE)))


def _marks(blames: Sequence[tuple[CheckResult, Blame]]) -> defaultdict[int, list[Message]]:
    marks = defaultdict(list)
    for check, found in blames:
        name = Name(clip(check.name, _NAME))
        for at in found.culprits:
            marks[at].append(Message("site_trace.culprit", check=name))
        for at in found.refused:
            marks[at].append(Message("site_trace.would_have_met", check=name))
    return marks


def _missing(check: CheckResult, found: Blame) -> Iterator[Message]:
    name = Name(clip(check.name, _NAME))
    for item in found.missing[:NOTABLE]:
        wanted, after = (clip(as_text(each), _NAME) for each in (item, found.after))
        if found.after is None:
            yield Message("site_trace.missing", check=name, wanted=wanted)
        elif found.after == item:
            yield Message("site_trace.missing_again", check=name, wanted=wanted)
        else:
            yield Message("site_trace.out_of_order", check=name, wanted=wanted, after=after)


def _differences(
    calls: Sequence[TracedCall], before: Observation | None
) -> tuple[set[int], list[TracedCall]]:
    """The places of the calls that the baseline did not make, and the calls that only it made."""
    if not (before and before.trace):
        return set(), []
    earlier = calls_of(before.trace, before.outcomes)
    now, then = ([digest([c.tool.name, c.tool.arguments]) for c in of] for of in (calls, earlier))
    return set(_unmatched(now, then)), [earlier[at] for at in _unmatched(then, now)]


def _unmatched(keys: Sequence[str], others: Sequence[str]) -> Iterator[int]:
    left = Counter(others)
    for at, key in enumerate(keys):
        left[key] -= 1
        if left[key] < 0:
            yield at


def _step(
    call: TracedCall,
    at: int,
    marks: Sequence[Message],
    is_new: bool,
    has_results: bool,
    texts: _Texts,
) -> Step:
    outcome = call.outcome
    is_usual = outcome.state == "done" or (outcome.state == "unanswered" and not has_results)
    state = [] if is_usual else [Tag(f"call_{outcome.state}")]
    fields = _fields(call)
    folded, title, result = _result(outcome.result, texts, is_error=not is_usual)
    most = _MARKED_VALUE if marks else _VALUE
    others = "\n".join(f"{name}: {as_text(value)}" for name, value in fields[_FIELDS:])
    return Step(
        number=at + 1,
        name=clip(call.tool.name, _NAME),
        tone="bad" if marks else "warn" if state else "plain",
        is_delegated=outcome.delegated,
        tags=state + [Tag("call_new")] * is_new,
        exit_code=outcome.exit_code,
        marks=[prose(mark) for mark in dict.fromkeys(marks)],
        arguments=[
            Field(clip(name, _NAME), texts.both_ends(as_text(value), most))
            for name, value in fields[:_FIELDS]
        ],
        more_arguments=len(fields[_FIELDS:]),
        other_arguments=texts.both_ends(others, _MARKED_VALUE),
        folded=folded,
        fold_title=title,
        result=result,
    )


def _fields(call: TracedCall) -> list[tuple[str, Json]]:
    arguments = call.tool.arguments
    if isinstance(arguments, dict):
        return list(arguments.items())
    return [] if arguments is None else [("", arguments)]


def _in_brief(call: TracedCall, texts: _Texts) -> Field:
    values = (f"{name}: " * bool(name) + as_text(value) for name, value in _fields(call))
    return Field(clip(call.tool.name, _NAME), texts.both_ends(", ".join(values), _NAME))


def _result(text: str, texts: _Texts, *, is_error: bool) -> tuple[str, str, str]:
    """What is folded, the fold's title, and what shows. The end of an error always shows."""
    most = _ERROR if is_error else _RESULT
    text = texts.readable(text.strip("\n").rstrip(), most)
    is_cut = len(text) > most
    text = "…" + text[1 - most :] if is_cut else text
    lines, characters = _ERROR_END if is_error else _SHORT_RESULT
    end = "\n".join(text.split("\n")[-lines:])[-characters:]
    if end == text:
        return "", "", text
    if is_error:
        return text[: -len(end)].rstrip("\n"), str(Message("site_trace.earlier")), end
    return text, str(Message("site_trace.result_end" if is_cut else "site_trace.result")), ""
