"""Masks what `extract` or `last_number` cut out of a secret, which no search for it would find."""

from contextlib import suppress

from msgspec.structs import replace

from hardgate.grading.extraction import extracted
from hardgate.grading.patterns import UnjudgedError, spellings
from hardgate.grading.subjects import LAST_NUMBER, Subject, number_in
from hardgate.grading.text import readable, strings_in
from hardgate.grading.turns import within_turn
from hardgate.model import codec
from hardgate.model.observation import Observation
from hardgate.model.result import CheckResult, Result
from hardgate.model.values import Json, as_text
from hardgate.redaction.masking import MASK, Masker


def without_cut_out_secrets(result: Result, seen: Observation, masker: Masker) -> Result:
    def masked(check: CheckResult) -> CheckResult:
        at, reply = within_turn(check.at), seen.replies[check.turn - 1] if check.turn else seen
        if check.actual is None or not (check.extract or at == LAST_NUMBER):
            return check
        if masked_part(check.actual, at, check.extract or "", reply, masker) != MASK:
            return check
        return replace(check, actual=MASK, message=None)

    values = result.values
    for text in (reply.text for reply in seen.replies) if values else ():
        hidden = masker.text(text)
        if hidden != text and (number := number_in(text).value) != number_in(hidden).value:
            values = {name: value for name, value in values.items() if value != number}
    return replace(result, checks=tuple(map(masked, result.checks)), values=values)


def masked_part(part: Json, at: str, pattern: str, seen: Observation, masker: Masker) -> Json:
    """It stays where the masked observation holds it too. Whole secrets are left to the caller."""
    if not masker.secrets:
        return part
    if at == LAST_NUMBER:
        masked = masker.text(seen.text)
        return part if masked == seen.text or _number(masked, pattern) == part else MASK
    texts = [text for _, text in strings_in(codec.to_document(seen, lambda m: m.english))]
    forms = {form for text in texts for each in spellings(text) for form in (each, readable(each))}
    pairs = [(form, masked) for form in forms if (masked := masker.text(form)) != form]
    # What was parsed from a part may be spelled otherwise there.
    if not isinstance(part, str):
        return MASK if pairs else part
    kept = masker.text(as_text(part))
    return MASK if any(masked.count(kept) < form.count(part) for form, masked in pairs) else part


def _number(text: str, pattern: str) -> Json:
    with suppress(UnjudgedError):
        if pattern:
            return extracted(Subject(text, "stream"), pattern, False, as_number=True).value
        return number_in(text).value
    return None
