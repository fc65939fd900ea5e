"""The `expected` that a failing case would need, or why it is left alone."""

import re
import tempfile
from typing import NamedTuple

from hardgate.commands.update.observing import Failure
from hardgate.decision.failure_messages import why
from hardgate.engine.grader import Trial
from hardgate.formats.rewriting.nodes import Keys, differ, differences
from hardgate.grading import comparing
from hardgate.grading.evaluate import evaluate
from hardgate.grading.grade import RAN
from hardgate.grading.implied import EXPECTED, expected_check
from hardgate.grading.labels import is_label_check
from hardgate.grading.subjects import MISSING, Subjects, parse_json
from hardgate.grading.text import readable, strings_in, view_of
from hardgate.messages import Message, Name
from hardgate.model.errors import MessageError
from hardgate.model.ports import Answer
from hardgate.model.result import Result
from hardgate.model.suite import PRIVACY_GATE, Case, Check
from hardgate.model.values import (
    Json,
    WrittenFloat,
    WrittenWord,
    as_text,
    is_number,
    to_json,
    type_name,
)
from hardgate.redaction.redact import Redaction

_WORDS = {"True": True, "TRUE": True, "False": False, "FALSE": False}
_NOT_TEXT = re.compile("[\ud800-\udfff\ufffd]")


class Proposal(NamedTuple):
    failure: Failure
    old: Json
    new: Json


class Left(NamedTuple):
    """A case that still fails."""

    failure: Failure
    why: Message
    """An entry of `update.left`, with its remedy."""


class _LeaveError(MessageError):
    pass


def expected_of(case: Case) -> Json:
    return {**case.answers, **case.words}[EXPECTED]


def expected_key(case: Case) -> str | None:
    """Of the check that its `expected` stands for."""
    return expected_check(expected_of(case), case.place).key if EXPECTED in case.answers else None


def path_of(keys: Keys) -> str:
    steps = (
        f".{k}" if isinstance(k, str) and k.isidentifier() else f"[{to_json(k)}]" for k in keys
    )
    return "$" + "".join(steps)


def propose(failure: Failure, *, named: bool) -> Proposal | Left:
    """`named`: `--case` chose it."""
    if reason := _unfit(failure, named=named):
        return Left(failure, reason)
    old = expected_of(failure.case)
    try:
        new, *others = (_vetted(old, _wanted(old, trial), trial) for trial, _ in failure.trials)
    except _LeaveError as error:
        return Left(failure, error.message)
    if any(differ(other, new) for other in others):
        return Left(failure, Message("update.left.trials_disagree"))
    if not is_met(expected_check(new, failure.case.place), failure):
        return Left(failure, Message("update.left.unmatched"))
    return Proposal(failure, old, new)


def is_met(check: Check, failure: Failure) -> bool:
    """In every trial. The check of an `expected` asks no judge."""
    found = (
        evaluate(check, Subjects(trial.seen), lambda *_: Answer(False), None)
        for trial, _ in failure.trials
    )
    return all(each and each.status == "pass" for each in found)


def _unfit(failure: Failure, *, named: bool) -> Message | None:
    suite, case, result, trials = failure
    unmet = [check for _, graded in trials for check in graded.unmet if check.status == "fail"]
    if case.known_miss:
        return Message("update.left.known_miss")
    if result.status != "fail" or any(_broke(graded) for _, graded in trials):
        broken = next((graded for _, graded in trials if _broke(graded)), result)
        return Message("update.left.no_answer", failure=why(broken))
    key = expected_key(case)
    if key and suite.spec.store != "all":
        return Message("update.left.withheld")
    if not any(check.key == key for check in unmet):
        if any(map(is_label_check, unmet)):
            return Message("classes.not_updated", failure=why(result))
        return Message("update.left.other_check", failure=why(result))
    if any(check.gate == PRIVACY_GATE for check in unmet) and suite.never_print:
        return Message("update.left.secret")
    gate = case.gate or next((check.gate for check in unmet if check.gate), None)
    return Message("update.left.gated", gate=Name(gate)) if gate and not named else None


def _broke(result: Result) -> bool:
    """A wrong exit code or status is a crash too, though a check may have expected another."""
    ended_badly = (c.key == RAN or c.at in ("exit_code", "status") for c in result.unmet)
    return result.may_lack_files or result.status == "invalid" or any(ended_badly)


def _wanted(old: Json, trial: Trial) -> Json:
    if not isinstance(old, dict | list):
        view = view_of(as_text(old))._replace(carriage_returns=False, combining_marks=False)
        return _typed_like(old, readable(trial.seen.text, view).strip())
    actual = Subjects(trial.seen).document
    if not isinstance(actual, dict if isinstance(old, dict) else list):
        kind = Message(f"common.json_type.{type_name(old)}")
        raise _LeaveError(Message("update.left.not_json", kind=kind))
    return _merged(old, actual, (), more_keys=isinstance(old, dict))


def _typed_like(old: Json, text: str) -> Json:
    """The whole output is compared as text, so its type is only a matter of style."""
    if isinstance(old, str):
        return text + "\n" * bool(text and old.endswith("\n"))
    if isinstance(old, WrittenWord) and text in _WORDS:
        return WrittenWord(_WORDS[text]).spelled(text)
    value = parse_json(text)
    if isinstance(value, float):
        return WrittenFloat(value).spelled(text)
    is_plain = is_number(value) or isinstance(value, bool)
    return value if is_plain and to_json(value) == text else text


def _merged(old: Json, actual: Json, keys: Keys, *, more_keys: bool) -> Json:
    """`old` with the actual value wherever it differs. With `more_keys` it gains no field."""
    if actual is MISSING:
        raise _LeaveError(Message("update.left.missing_field", path=Name(path_of(keys))))
    if comparing.same(actual, old, more_keys=more_keys):
        return old
    if _is_dict(old) and _is_dict(actual) and (more_keys or old.keys() == actual.keys()):
        return {
            key: _merged(value, comparing.field_of(actual, key), (*keys, key), more_keys=more_keys)
            for key, value in old.items()
        }
    if not (isinstance(old, list) and isinstance(actual, list)):
        return actual
    if len(old) == len(actual):
        pairs = enumerate(zip(old, actual, strict=True))
        return [_merged(was, now, (*keys, i), more_keys=more_keys) for i, (was, now) in pairs]
    named = {k: v for item in old if more_keys and _is_dict(item) for k, v in item.items()}
    return [comparing.named_part(item, named) or item for item in actual]


def _is_dict(value: Json) -> bool:
    return isinstance(value, dict)


def _vetted(old: Json, new: Json, trial: Trial) -> Json:
    """Raises where a changed part must not be written, or would not hold in another run."""
    masker, text = trial.redaction.masker, trial.seen.text
    parts = [part for _, _, part in differences(old, new)]
    # A pattern may span a key and its value, or match only once the output is decoded.
    written = [text, as_text(new), *(s for _, s in strings_in(parts)), *map(as_text, parts)]
    if masker.secrets and any(masker.thorough.text(each) != each for each in written):
        raise _LeaveError(Message("update.left.secret"))
    texts = list(map(as_text, parts))
    temporary = re.compile(re.escape(tempfile.gettempdir()) + r"/(?:tmp[\w.]{6}|hardgate-)")
    paths = Redaction(paths=trial.redaction.paths)
    if any(paths.shown(each) != each or temporary.search(each) for each in texts):
        raise _LeaveError(Message("update.left.path"))
    if any(map(_NOT_TEXT.search, texts)):
        raise _LeaveError(Message("update.left.not_text"))
    return new
