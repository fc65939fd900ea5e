"""Makes a graded trial fit to keep, with what only its raw output can tell."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from hardgate.decision.failure_messages import with_context
from hardgate.grading.patterns import UnjudgedError, spellings
from hardgate.grading.subjects import MISSING, Subjects
from hardgate.grading.turns import TURNS, is_of_reply, within_turn
from hardgate.model.observation import Observation, Trace
from hardgate.model.result import CheckResult, Input, Result
from hardgate.model.values import Json, as_text, clip, digest, to_json
from hardgate.redaction.extracts import without_cut_out_secrets
from hardgate.redaction.masking import MASK, Masker
from hardgate.redaction.redact import Redaction, redact

_OVERFLOW_CHARACTERS = 64 * 1024
_CUT_SHORT = ("overflow", "timeout")
_PARSING = ("has_fields", "schema", "each", "same_items")


def redact_trial(
    graded: Result,
    given: Input | None,
    seen: Observation,
    diff_on: Sequence[str],
    redaction: Redaction,
) -> Result:
    """The result with its input, its output and the output's digest, redacted."""
    if redaction.keep != "all":
        return redact(graded, redaction)
    masker = redaction.masker
    seen = _each_reply(seen, lambda reply: _without_events(reply, masker))
    judged = _without_cut_secrets(seen, masker)
    if seen.fault or seen.verify:
        graded = replace(graded, checks=tuple(_unquoted(c, seen, masker) for c in graded.checks))
    if masker.secrets:
        graded = without_cut_out_secrets(graded, seen, masker.thorough)
        answers = [reply.text for reply in judged.replies]
        if (masked := list(map(masker.text, answers))) != answers:
            graded = _without_parsed_secrets(graded, seen, "\n".join(masked), redaction)
        graded, seen = _without_secret_arguments(graded, seen, redaction)
    result = replace(
        graded,
        checks=_explained(graded.checks, seen, redaction),
        input=given,
        output=_without_cut_secrets(seen, masker.thorough),
        output_digest=_digest(judged, diff_on, redaction),
    )
    return redact(result, redaction)


def _each_reply(seen: Observation, change: Callable[[Observation], Observation]) -> Observation:
    """Changes the whole, and each of its turns."""
    if seen.conversation:
        turns = tuple(replace(turn, reply=change(turn.reply)) for turn in seen.conversation)
        seen = replace(seen, conversation=turns)
    return change(seen)


def _without_events(seen: Observation, masker: Masker) -> Observation:
    """Where the events, the answer or one joined field hold a secret, the other fields could show
    it in pieces. So could they its start, where the stream broke off."""
    if seen.event_fields is None:
        return seen
    texts = (seen.events or "", seen.stdout, *seen.event_fields.values())
    if masker.secrets and (seen.fault or any(masker.text(text) != text for text in texts)):
        seen = replace(seen, event_fields={"$": MASK})
    return replace(seen, events=None)


def _without_cut_secrets(seen: Observation, masker: Masker) -> Observation:
    return _each_reply(seen, lambda reply: _without_cut_secret(reply, masker))


def _without_cut_secret(seen: Observation, masker: Masker) -> Observation:
    """A stream that was cut short may end in the first part of a secret."""
    if masker.secrets and seen.verify and seen.verify.fault in _CUT_SHORT:
        seen = replace(seen, verify=_without_cut_secrets(seen.verify, masker))
    broke_off = seen.fault and seen.first_token is not None
    if seen.fault not in _CUT_SHORT and not broke_off:
        return seen

    def cut(stream: str) -> str:
        masked = masker.cut_text(stream) if masker.secrets else stream
        return clip(masked, _OVERFLOW_CHARACTERS) if seen.fault == "overflow" else masked

    reasoning, captured = (text and cut(text) for text in (seen.reasoning, seen.captured))
    return replace(
        seen,
        stdout=cut(seen.stdout),
        stderr=cut(seen.stderr),
        reasoning=reasoning,
        captured=captured,
        other_content=seen.other_content and cut(seen.other_content),
    )


def _unquoted(check: CheckResult, seen: Observation, masker: Masker) -> CheckResult:
    """No check quotes a stream that was cut short."""
    of_target = seen.fault in _CUT_SHORT and not (check.missing or check.at.startswith("$"))
    of_verify = seen.verify and seen.verify.fault in _CUT_SHORT and check.at.startswith("verify.")
    if of_target or (of_verify and masker.secrets):
        return replace(check, actual=None, missing=True)
    return check


def _without_parsed_secrets(
    result: Result, seen: Observation, masked: str, redaction: Redaction
) -> Result:
    """Once the output is parsed, a pattern that spans a key and its value no longer matches."""

    def shows_more(value: Json) -> bool:
        if isinstance(value, dict | list | tuple):
            return any(map(shows_more, value.values() if isinstance(value, dict) else value))
        spelled = as_text(value).removesuffix(".0")
        return not any(spelled in text for text in spellings(masked))

    def withheld(check: CheckResult) -> CheckResult:
        parsed = check.at.startswith(("$", TURNS)) or check.predicate in _PARSING
        if check.actual is None or not (parsed or seen.structured) or not shows_more(check.actual):
            return check
        return replace(check, actual=MASK, message=None)

    return replace(
        result,
        checks=tuple(map(withheld, result.checks)),
        ranked=tuple(
            replace(r, returned=()) if shows_more(r.returned) else r for r in result.ranked
        ),
        values={
            name: value
            for name, value in result.values.items()
            if redaction.judged(as_text(value)) == as_text(value)
        },
    )


def _without_secret_arguments(
    result: Result, seen: Observation, redaction: Redaction
) -> tuple[Result, Observation]:
    """A pattern that spans a key and its value matches only the JSON of a tool's arguments."""

    def masked(value: Json) -> Json:
        text = to_json(redaction.judged(value)) if isinstance(value, dict | list) else ""
        return value if (hidden := redaction.masker.text(text)) == text else hidden

    def masked_calls(of: Trace) -> Trace:
        tools = tuple(replace(call, arguments=masked(call.arguments)) for call in of.tools)
        return replace(of, tools=tools, refused=of.refused and masked_calls(of.refused))

    if all(masked_calls(reply.trace) == reply.trace for reply in seen.replies if reply.trace):
        return result, seen
    checks = tuple(
        replace(c, actual=MASK, message=None)
        if within_turn(c.at).startswith("trace.") and _quotes(c)
        else c
        for c in result.checks
    )
    kept = _each_reply(seen, lambda r: replace(r, trace=r.trace and masked_calls(r.trace)))
    return replace(result, checks=checks), kept


def _explained(
    checks: tuple[CheckResult, ...], seen: Observation, redaction: Redaction
) -> tuple[CheckResult, ...]:
    """Checks quote pieces of the streams. Those are masked, and only then cut to a context."""
    if not any(map(_quotes, checks)):
        return checks
    runs = (seen, *seen.replies[:-1], *([seen.verify] if seen.verify else ()))
    streams = [text for run in runs for text in (run.stdout, run.stderr, run.answer or "")]
    masker = redaction.masker.thorough.for_pieces_of([*streams, *(seen.file_texts or {}).values()])
    pieces = Redaction(masker) if masker.secrets else None

    def explained(check: CheckResult) -> CheckResult:
        quoted = redaction.shown((check.actual, check.message))
        actual, message = pieces.judged(quoted) if pieces else quoted
        expected = redaction.shown(check.expected)
        return with_context(replace(check, expected=expected, actual=actual, message=message), seen)

    return tuple(explained(check) if _quotes(check) else check for check in checks)


def _quotes(check: CheckResult) -> bool:
    return check.actual is not None or check.message is not None


def _digest(seen: Observation, diff_on: Sequence[str], redaction: Redaction) -> str:
    """What is watched in the last turn of a conversation is watched in the earlier ones too."""
    values = _watched(seen, diff_on, redaction)
    for turn in seen.conversation[:-1]:
        values += _watched(turn.reply, filter(is_of_reply, diff_on), redaction)
    return digest([values, seen.fault])


def _watched(seen: Observation, diff_on: Iterable[str], redaction: Redaction) -> list[Json]:
    subjects, values = Subjects(seen), []
    for at in diff_on:
        try:
            value = subjects.at(at).value
        except UnjudgedError:
            value = MISSING
        values.append([] if value is MISSING else [redaction.judged(value)])
    return values
