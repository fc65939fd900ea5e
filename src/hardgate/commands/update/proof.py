"""Shows, on the suites as they load now, that a rewrite did all that was chosen and no more."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.commands.update.proposals import Left, Proposal, expected_key, is_met
from hardgate.decision.failure_messages import why
from hardgate.engine.runtime import Runtime
from hardgate.grading.implied import EXPECTED, expected_check
from hardgate.grading.trials import combine
from hardgate.messages import Message, Name
from hardgate.model.errors import NOWHERE, InputError, Location, refuse
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, digest
from hardgate.suite.settings import EXTENSION_PREFIX


class Updated(NamedTuple):
    proposal: Proposal
    case: Case
    """As it is now. A repeated row may have another id."""


class Rewrite(NamedTuple):
    before: Suite
    after: Suite
    updated: Sequence[Updated]


def prove(before: Suite, after: Suite, chosen: Sequence[Proposal]) -> Rewrite:
    """Raises InputError where anything else differs, or a new value does not match."""
    own = {p.failure.case.id: p for p in chosen if p.failure.suite.path == before.path}
    if len(before.cases) != len(after.cases) or _settings(before) != _settings(after):
        raise _unproven(Message("update.unproven_suite"), Location(before.file))
    updated = []
    for old, new in zip(before.cases, after.cases, strict=True):
        proposal = own.get(old.id)
        if proposal:
            updated.append(Updated(proposal, new))
            is_sound = _matches(proposal, new) and (
                _other_checks(old) == _other_checks(new) or EXPECTED in after.reads.names
            )
        else:
            is_sound = _keys(old) == _keys(new)
        if not (is_sound and _rest(old) == _rest(new)):
            raise _unproven(Message("update.unproven_case", case=Name(old.id)), old.place)
    return Rewrite(before, after, updated)


def still_failing(rewrite: Rewrite, runtime: Runtime) -> Iterator[Left]:
    """The updated cases that fail another check."""
    for proposal, case in rewrite.updated:
        _, old, result, trials = proposal.failure
        key = expected_key(old)
        if _other_checks(old) != _other_checks(case):  # Their templates read `expected`.
            grader, key = runtime.grader(rewrite.after), None
            trials = [(trial, grader.grade(case, trial)) for trial, _ in trials]
        graded = []
        for _, each in trials:
            unmet = tuple(c for c in each.unmet if c.key != key and c.status != "pending")
            gates = {check.gate: False for check in unmet if check.gate}
            status = each.status if unmet else "pass"
            passes = int(not unmet)
            graded.append(
                replace(each, status=status, checks=unmet, gates=gates, trial_passes=passes)
            )
        if (result := combine(graded, rewrite.after.spec.min_passes)).status != "pass":
            yield Left(proposal.failure, Message("update.left.fails_still", failure=why(result)))


def _unproven(message: Message, place: Location) -> InputError:
    return refuse("not_rewritten", message, Message("update.by_hand"), place)


def _settings(suite: Suite) -> str:
    """All of the suite's own file but the answers in it."""

    def without_answer(part: Json) -> Json:
        return {k: v for k, v in part.items() if k != EXPECTED} if isinstance(part, dict) else part

    written = {
        key: value for key, value in suite.written.items() if not key.startswith(EXTENSION_PREFIX)
    }
    for key in written.keys() & {"presets", "overrides"}:
        written[key] = {name: without_answer(part) for name, part in (written[key] or {}).items()}
    return digest({**written, "cases": None})


def _rest(case: Case) -> Case:
    """Without what follows from its `expected`. The id of a repeated row does, and so may the name
    of its gate."""
    return replace(
        case,
        id="",
        gate=case.gate and ("" if case.gate == case.id else case.gate),
        place=NOWHERE,
        fields={"": digest(case.fields)},
        words={key: word for key, word in case.words.items() if key != EXPECTED},
        answers={key: value for key, value in case.answers.items() if key != EXPECTED},
        checks=(),
        digest="",
    )


def _keys(case: Case) -> list[str]:
    return [check.key for check in case.checks]


def _other_checks(case: Case) -> list[str]:
    keys = _keys(case)
    if (own := expected_key(case)) is not None:
        keys.remove(own)
    return keys


def _matches(proposal: Proposal, case: Case) -> bool:
    key = expected_check(proposal.new, case.place).key
    if expected_key(case) != key:
        return False
    return is_met(next(c for c in reversed(case.checks) if c.key == key), proposal.failure)
