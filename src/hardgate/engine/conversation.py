"""Sends a case's turns one after another, and makes one observation of their replies."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from hardgate.engine.calls import CallBuilder
from hardgate.grading.grade import crash_of
from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.subjects import MISSING, Subjects
from hardgate.messages import Message, Name
from hardgate.model.errors import InputError, NotInstalledError
from hardgate.model.observation import Call, Observation, Trace, Turn
from hardgate.model.suite import Case
from hardgate.model.values import Json, as_text
from hardgate.templates.context import TrialContext


def converse(
    calls: CallBuilder, case: Case, context: TrialContext, send: Callable[[Call], Observation]
) -> Observation:
    """A turn that ends badly is the last, as the next would answer something that was not said."""
    messages, (kind, settings, _) = calls.messages(case, context), calls.pairing.target.target
    turns, sent, answers = list[Turn](), list[Call](), list[str]()
    for number, message in enumerate(messages, 1):
        continues = number < len(messages)
        try:
            call, _ = calls.call(case, context, answers)
            earlier = tuple((c.settings, a) for c, a in zip(sent, answers, strict=True))
            kept = earlier if kind.keeps_history(settings) else ()
            reply = send(replace(call, earlier=kept, continues=continues))
            sent.append(call)
        except NotInstalledError:
            raise
        except InputError as error:
            reply = Observation(fault="unavailable", error=error.message)
        if continues:
            reply, answer = _for_history(reply, settings.get("history_at"))
            answers.append(answer)
        turns.append(Turn(message=as_text(message), reply=reply))
        if reply.fault:
            break
    return _whole(turns)


def up_to_turn(seen: Observation, number: int | None) -> Observation:
    """The conversation as it stood after that turn."""
    is_earlier = number and number < len(seen.conversation)
    return _whole(seen.conversation[:number]) if is_earlier else seen


def _for_history(reply: Observation, path: str | None) -> tuple[Observation, str]:
    """No check excuses an exit code or a status before the last turn."""
    if crash := crash_of(reply, ()):
        return replace(reply, fault=reply.fault or "crash", error=crash), ""
    if path is None:
        return reply, reply.text if reply.exit_code is None else reply.text.rstrip("\r\n")
    try:
        found = Subjects(reply).at(path)
    except UnjudgedError as error:
        return replace(reply, fault="unavailable", error=error.message), ""
    values: list[Json] = found.value if found.kind != "value" else [found.value]
    if not values or values[0] is MISSING:
        lacking = Message("turns.nothing_for_history", path=Name(path))
        return replace(reply, fault="crash", error=lacking), ""
    return reply, "".join(as_text(value) for value in values if value is not None)


def _whole(turns: Sequence[Turn]) -> Observation:
    replies = [turn.reply for turn in turns]
    last = replies[-1]
    tokens, costs, waits = (
        _all_known(getattr(reply, name) for reply in replies)
        for name in ("tokens", "cost", "first_token")
    )
    return replace(
        last,
        conversation=tuple(turns),
        error=last.error and Message("turns.in_turn", n=len(turns), message=last.error),
        stderr=_lines(reply.stderr for reply in replies),
        reasoning=_lines(reply.reasoning for reply in replies) or None,
        duration=round(sum(reply.duration for reply in replies), 4),
        tokens=int(sum(tokens)) if tokens else None,
        cost=sum(costs) if costs else None,
        first_token=max(waits, default=None),
        events=None,
        event_fields=None,
        trace=_trace(replies),
        outcomes=tuple(outcome for reply in replies for outcome in reply.outcomes),
    )


def _all_known(figures: Iterable[float | None]) -> list[float]:
    """Empty where a turn did not report its figure, which is never read as zero."""
    listed = list(figures)
    return [] if None in listed else [figure or 0 for figure in listed]


def _lines(texts: Iterable[str | None]) -> str:
    *earlier, last = [text for text in texts if text] or [""]
    return "".join(text.removesuffix("\n") + "\n" for text in earlier) + last


def _trace(replies: Sequence[Observation]) -> Trace | None:
    # A model's reply lacks one only where its text holds a call that no server has parsed.
    # A stream may likewise hold a call that cannot be read.
    if any(r.trace is None and (r.refused is not None or r.events is not None) for r in replies):
        return None
    return _chained([reply.trace for reply in replies if reply.trace])


def _chained(traces: Sequence[Trace]) -> Trace | None:
    if not traces:
        return None
    return Trace(
        tools=tuple(call for trace in traces for call in trace.tools),
        commands=tuple(command for trace in traces for command in trace.commands),
        reads=tuple(path for trace in traces for path in trace.reads),
        skills=tuple(dict.fromkeys(skill for trace in traces for skill in trace.skills)),
        refused=_chained([trace.refused for trace in traces if trace.refused]),
    )
