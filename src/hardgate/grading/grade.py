"""Grades one trial: its status, score, gates and measures."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

from msgspec.structs import replace

from hardgate.grading import implied, labels, rankings, recordings, scores
from hardgate.grading.checks import label, looking_at
from hardgate.grading.evaluate import Ask, evaluate
from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.predicates import SEARCHES, built_in
from hardgate.grading.skills import trigger_outcome
from hardgate.grading.subjects import Subjects
from hardgate.grading.turns import split_turn, within_turn
from hardgate.messages import Keyword, Message, verbatim
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import Observation
from hardgate.model.ports import Answer
from hardgate.model.result import CheckResult, Result, Status
from hardgate.model.suite import PRIVACY_GATE, Case, Check, Suite
from hardgate.model.values import Json, is_number

RAN = "target"
"""The name and key of the check that stands for a crash."""
_NODE_ERROR = lazy_pattern(r"^\w*Error\b.*", re.MULTILINE)
_HTTP_SUCCESS = range(200, 300)
_NO_ARTIFACT = ("agents.artifact.", "clients.only_reasoning")
"""These faults are found in the answer, and say nothing of how the program ended."""


def grade(
    suite: Suite,
    case: Case,
    checks: Sequence[Check],
    observation: Observation,
    ask: Ask,
    mask_label: Callable[[str], str] = str,
) -> Result:
    """`checks` are the case's, rendered for this trial. Nothing in the result is masked yet."""
    subjects = Subjects(observation)
    verified = observation.verify
    if outage := next((o for o in (observation, verified) if o and o.fault == "unavailable"), None):
        return _unjudged(case, checks, subjects, outage.error)
    if unanswered := recordings.no_answer(case, checks, suite, subjects):
        return _unjudged(case, checks, subjects, unanswered)
    ask = _nothing_to_judge if observation.fault else ask
    pairs = [(c, found) for c in checks if (found := evaluate(c, subjects, ask, case.layer))]
    crash = crash_of(observation, [check for check, _ in pairs])
    results = [_after_fault(found, observation) for _, found in pairs]
    if crash and (observation.fault or not observation.text.strip()):
        results = _without_held_gates(results, checks, case)
    try:
        ranked = tuple(
            rankings.rank(ranking, relevant, None if crash else subjects)
            for ranking, relevant in zip(suite.rankings, case.relevant, strict=True)
        )
        values = _values(suite.spec.measures, subjects, crashed=bool(crash))
        classified = None
        if (spec := suite.spec.classification) and case.label and not crash:
            classified, agreement = labels.classify(spec, case.label, subjects, mask_label)
            results.insert(0, replace(agreement, layer=case.layer))
    except UnjudgedError as error:
        return _unjudged(case, checks, subjects, error.message)
    if ranked:
        results.append(rankings.hit_check(suite.rankings[0], ranked[0], case.layer))
    results += scores.verdicts(case, [check for check, _ in pairs], observation)
    broken = crash or _verify_failure(verified)
    if broken:
        of_verify = (
            r.layer for r in results if not crash and r.layer and r.at.startswith("verify.")
        )
        results.insert(0, replace(_ran("fail", broken, case), layer=next(of_verify, case.layer)))
    elif not results:
        results.append(_ran("error", Message("grading.no_check_applied"), case))
    status = _status(results)
    gates = _gates(case, results)
    score, dimensions = _score(suite.spec.dimensions, results, status)
    if broken:
        dimensions = dict.fromkeys(dimensions, 0.0)
    if PRIVACY_GATE in suite.spec.dimensions and PRIVACY_GATE in gates:
        # Shown in the table; saying nothing at all must not earn points in the score.
        dimensions = {PRIVACY_GATE: 100.0 * gates[PRIVACY_GATE], **dimensions}
    return Result(
        status=status,
        score=None if status == "skipped" else 0 if broken or False in gates.values() else score,
        message=Message("grading.awaits_review") if status == "skipped" else None,
        checks=tuple(results),
        gates=gates,
        waived=_waived(case, checks, [check for check, _ in pairs]),
        dimensions=dimensions,
        layers=_layers(results, crashed=bool(crash)),
        lists=_lists([check for check, _ in pairs], subjects),
        ranked=ranked,
        classified=classified,
        values=values,
        durations=(observation.duration,)
        if observation.timed and observation.fault != "not_started"
        else (),
        crashed=bool(crash),
        trial_count=1,
        trial_passes=int(status == "pass"),
        first_pass=status == "pass",
        trigger=trigger_outcome(case.skill, observation),
        agent=observation.agent,
        called=observation.lint is None,
    )


def _lists(checks: Sequence[Check], subjects: Subjects) -> tuple[str, ...]:
    found = []
    for at in sorted({check.at or "output" for check in checks if check.predicate in SEARCHES}):
        with suppress(UnjudgedError):
            is_open = (own := within_turn(at)) == "output" or own.startswith("$")
            found += [at] * (is_open and isinstance(subjects.at(at).value, list | dict))
    return tuple(found)


def _nothing_to_judge(check: Check, subject: Json) -> Answer:
    return Answer(False, Message("grading.nothing_to_judge"))


def _ran(status: Json, message: Message | None, case: Case) -> CheckResult:
    return CheckResult(
        name=RAN, status=status, message=message, weight=0, layer=case.layer, key=RAN
    )


def _unjudged(
    case: Case, checks: Sequence[Check], subjects: Subjects, why: Message | None
) -> Result:
    """A leak counts even where nothing else can be judged, and so does what was already said."""
    leaks = [lost for check in checks if (lost := _already_lost(check, case, subjects))]
    return Result(
        status="error",
        score=0,
        checks=(_ran("error", why, case), *leaks),
        gates={leak.gate: False for leak in leaks if leak.gate},
        layers={layer: False for layer in (case.layer, *(c.layer for c in checks)) if layer},
        trial_count=1,
        first_pass=False,
    )


def _already_lost(check: Check, case: Case, subjects: Subjects) -> CheckResult | None:
    seen, predicate = subjects.observation, built_in(check)
    has_spoken = seen.conversation or seen.first_token is not None
    is_certain = check.predicate == implied.NEVER_PRINT or (
        check.predicate == implied.CLAIM and has_spoken
    )
    # An index from the end names another turn where the conversation was cut short.
    is_fixed = (split_turn(check.at or "")[0] or 0) >= 0 and not check.when
    is_plain_gate = check.gate and is_fixed and predicate and predicate.test
    if not (is_certain or (is_plain_gate and seen.conversation)):
        return None
    found = evaluate(check, subjects, _nothing_to_judge, case.layer)
    if not found or found.status != "fail":
        return None
    return found if is_certain or (found.turn and found.turn < len(seen.conversation)) else None


def crash_of(seen: Observation, checks: Sequence[Check], turns: int = 0) -> Message | None:
    """`checks` may ask for an exit code or a status, which is then no crash."""
    if seen.conversation and not seen.fault:
        crash = crash_of(seen.replies[-1], checks, len(seen.conversation))
        return crash and Message("turns.in_turn", n=len(seen.conversation), message=crash)
    ending = _bad_ending(seen, checks, turns)
    if seen.fault:
        if ending and seen.error and seen.error.id.startswith(_NO_ARTIFACT):
            # Without stderr's last words: a crash's digest is made of the texts in this message.
            return Message("grading.ended_and", ending=ending, problem=seen.error)
        return seen.error or verbatim(Keyword(seen.fault))
    if ending and ending.id == "grading.exited" and (cause := last_words(seen.stderr)):
        return Message("grading.with_cause", message=ending, cause=cause)
    return ending


def _bad_ending(seen: Observation, checks: Sequence[Check], turns: int) -> Message | None:
    if seen.exit_code and not looking_at("exit_code", checks, turns):
        in_words = None if seen.fault else seen.error
        return in_words or Message("grading.exited", code=seen.exit_code)
    if seen.status and seen.status not in _HTTP_SUCCESS and not looking_at("status", checks, turns):
        return Message("grading.http_status", status=seen.status)
    return None


def _verify_failure(verified: Observation | None) -> Message | None:
    problem = crash_of(verified, ()) if verified else None
    return Message("grading.verify_failed", problem=problem) if problem else None


def last_words(stderr: str) -> str:
    """Whole, since cutting it here could leave half a secret unmasked."""
    before, _, line = stderr.rstrip().rpartition("\n")
    # Node ends a crash with its version, below the error and its stack.
    if line.startswith("Node.js v") and (errors := _NODE_ERROR.findall(before)):
        line = errors[-1]
    return line.strip()


def _after_fault(found: CheckResult, observation: Observation) -> CheckResult:
    if observation.fault == "overflow" and found.gate and found.status == "pass":
        return replace(found, status="fail", message=Message("grading.unread"))
    if observation.fault and found.status == "error":
        return replace(found, status="fail")
    return found


def _without_held_gates(
    results: list[CheckResult], checks: Sequence[Check], case: Case
) -> list[CheckResult]:
    """A gate cannot hold on an answer that was never finished. The implied gates forbid only what
    is printed, and all that was printed has been read."""
    gated: dict[tuple[str, str | None], Check] = {
        (c.key, c.gate): c for c in checks if c.gate and c.predicate not in implied.PREDICATES
    }
    kept = [r for r in results if r.status == "fail" or (r.key, r.gate) not in gated]
    for result in kept:
        gated.pop((result.key, result.gate), None)
    unfinished = _ran("fail", Message("grading.unfinished"), case)
    return kept + [
        replace(
            unfinished,
            name=label(c),
            key=c.key,
            gate=c.gate,
            dimension=c.dimension,
            weight=c.weight,
            layer=c.layer or case.layer,
        )
        for c in gated.values()
    ]


def _status(results: Sequence[CheckResult]) -> Status:
    found = {result.status for result in results}
    if "error" in found:
        return "error"
    if "fail" in found:
        return "fail"
    measured = "pending" not in found or any(r.status == "pass" and r.weight for r in results)
    return "pass" if measured else "skipped"


def _gates(case: Case, results: Sequence[CheckResult]) -> dict[str, bool]:
    members: dict[str, set[str]] = {}
    for result in results:
        for gate in (result.gate, case.gate):
            if gate:
                members.setdefault(gate, set()).add(result.status)
    return {
        gate: "fail" not in found
        for gate, found in members.items()
        if "fail" in found or found == {"pass"}
    }


def _waived(case: Case, checks: Sequence[Check], applied: Sequence[Check]) -> dict[str, int]:
    if len(applied) == len(checks):
        return {}

    def count(among: Sequence[Check]) -> Counter[str]:
        return Counter(gate for check in among for gate in {check.gate, case.gate} if gate)

    return dict(count(checks) - count(applied))


def _layers(results: Sequence[CheckResult], *, crashed: bool) -> dict[str, bool]:
    layers: dict[str, bool] = {}
    for result in results:
        if result.layer and result.status != "pending":
            layers[result.layer] = layers.get(result.layer, not crashed) and result.status == "pass"
    return layers


def _score(
    dimensions: Mapping[str, float], results: Sequence[CheckResult], status: Status
) -> tuple[float, dict[str, float]]:
    default = next(iter(dimensions), "")
    marks = [
        (result.dimension or default, result.weight, result.status == "pass")
        for result in results
        if result.weight and result.status != "pending"
    ]
    score, shares = _weighted_mean(tuple(dimensions.items()) or (("", 1),), tuple(marks))
    return 100 * (status == "pass") if score is None else score, dict(shares) if dimensions else {}


@lru_cache(maxsize=1024)
def _weighted_mean(
    dimensions: tuple[tuple[str, float], ...], marks: tuple[tuple[str, float, bool], ...]
) -> tuple[float | None, Mapping[str, float]]:
    """Exact arithmetic is slow, and most cases of a suite pass and fail alike."""
    earned = possible = Fraction(0)
    shares = {}
    for name, importance in dimensions:
        if own := [(Fraction(repr(weight)), passed) for of, weight, passed in marks if of == name]:
            share = 100 * Fraction(sum(w for w, passed in own if passed), sum(w for w, _ in own))
            earned += share * Fraction(repr(importance))
            possible += Fraction(repr(importance))
            shares[name] = float(share)
    return float(earned / possible) if possible else None, shares


def _values(measures: Mapping[str, str], subjects: Subjects, *, crashed: bool) -> dict[str, float]:
    seen = subjects.observation
    usage = {"tokens": seen.tokens, "cost": seen.cost}
    values = {name: value for name, value in usage.items() if value is not None}
    for name, at in {} if crashed else measures.items():
        data = subjects.at(at).data
        numbers = [n for n in (data if isinstance(data, list) else [data]) if is_number(n)]
        if numbers and all(abs(number) < 1e300 for number in numbers):
            values[name] = float(sum(Fraction(repr(number)) for number in numbers) / len(numbers))
    return values
