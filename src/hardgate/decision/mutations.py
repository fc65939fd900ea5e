"""Wrong answers made from a right one. A sound case fails on at least one of them.

These stand in for what a target returns. As no target runs, no file is written and no request is
made either.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.grading.checks import parts
from hardgate.grading.subjects import Subjects
from hardgate.messages import Message, Name
from hardgate.model.observation import Observation, Trace
from hardgate.model.suite import Check
from hardgate.model.values import Json, as_text, is_number, to_json

BORROWED = Message("decision.mutation.borrowed")
_FIELDS = 25
_DEPTH = 8
_HTTP_OK = 200
_STRAY = "?"


class Mutation(NamedTuple):
    name: Message
    observation: Observation


def emptied(seen: Observation) -> Observation:
    """It ends as it did, but says and does nothing."""
    return Observation(
        exit_code=seen.exit_code,
        status=seen.status,
        tokens=seen.tokens and 0,
        cost=seen.cost and 0.0,
        first_token=seen.first_token and 0.0,
        trace=seen.trace and Trace(),
        conversation=tuple(replace(turn, reply=emptied(turn.reply)) for turn in seen.conversation),
    )


def idle(seen: Observation) -> Observation:
    """What a target would return that does nothing and reports success."""
    return _succeeding(replace(emptied(seen), exit_code=0) if seen.fault else emptied(seen))


def borrowed(seen: Observation, other: Observation) -> Mutation:
    return Mutation(BORROWED, replace(other, exit_code=seen.exit_code, status=seen.status))


def own_mutations(seen: Observation, checks: Sequence[Check]) -> Iterator[Mutation]:
    yield Mutation(Message("decision.mutation.empty"), emptied(seen))
    if not seen.text.strip():
        stray = replace(_saying(seen, _STRAY), stderr=seen.stderr + _STRAY)
        yield Mutation(Message("decision.mutation.stray"), stray)
    # Success is never turned into failure: that fails a case whatever its checks are.
    if _succeeding(seen) != seen:
        name = Message(
            "decision.mutation.exit_code" if seen.exit_code else "decision.mutation.status"
        )
        yield Mutation(name, _succeeding(seen))
    mentions = " ".join(
        f"{part.at or ''} {as_text(part.argument)}" for check in checks for part in parts(check)
    )
    fields = _mutated_fields("$", Subjects(seen).document, mentions, _DEPTH)
    for name, mutated in islice(fields, 2 * _FIELDS):
        yield Mutation(name, _saying(seen, to_json(mutated)))


def _saying(seen: Observation, text: str) -> Observation:
    last = tuple(replace(turn, reply=_saying(turn.reply, text)) for turn in seen.conversation[-1:])
    seen = replace(seen, conversation=seen.conversation[:-1] + last, tool_result=None)
    return replace(seen, stdout=text, answer=None, structured=seen.structured and text != _STRAY)


def _succeeding(seen: Observation) -> Observation:
    succeeded = seen.status is None or 200 <= seen.status < 300
    status = seen.status if succeeded else _HTTP_OK
    return replace(seen, exit_code=seen.exit_code and 0, status=status)


def _mutated_fields(
    path: str, node: Json, mentions: str, depth: int
) -> Iterator[tuple[Message, Json]]:
    """Copies of `node`, each with one field that the checks mention dropped or changed."""
    if isinstance(node, list) and node and depth:
        for name, first in _mutated_fields(f"{path}[0]", node[0], mentions, depth - 1):
            yield name, [first, *node[1:]]
    elif isinstance(node, dict) and depth:
        for key, value in node.items():
            at = Name(f"{path}.{key}")
            if key in mentions:
                rest = {k: v for k, v in node.items() if k != key}
                yield Message("decision.mutation.dropped", path=at), rest
                yield Message("decision.mutation.changed", path=at), node | {key: _changed(value)}
            for name, inner in _mutated_fields(at, value, mentions, depth - 1):
                yield name, node | {key: inner}


def _changed(value: Json) -> Json:
    if isinstance(value, bool):
        return not value
    if is_number(value):
        return -value - 1 if value >= 0 else -value
    if isinstance(value, list):
        return [] if value else [_STRAY]
    if isinstance(value, dict):
        return {} if value else {_STRAY: _STRAY}
    return "" if value == _STRAY else _STRAY
