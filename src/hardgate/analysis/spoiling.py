"""Wrong observations made from a right one. A sound case fails on at least one of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from hardgate.grading.checks import parts
from hardgate.grading.subjects import Subjects
from hardgate.model.observation import Observation, Trace
from hardgate.model.suite import Check
from hardgate.model.values import Json, as_text, is_number, to_json

OTHER_OUTPUTS = 3
_FIELDS = 25
_DEPTH = 8
_HTTP_OK = 200
_STRAY = "?"


class Spoiling(NamedTuple):
    name: str
    observation: Observation


def emptied(seen: Observation) -> Observation:
    """It ends as it did, but says, writes, reads and requests nothing."""
    return replace(
        _saying(seen, ""),
        stderr="",
        structured=False,
        trace=seen.trace and Trace(),
        requests=seen.requests and (),
        files=seen.files and tuple(f for f in seen.files if f not in (seen.changed_files or ())),
        changed_files=seen.changed_files and (),
        file_texts={
            name: text
            for name, text in (seen.file_texts or {}).items()
            if seen.changed_files is not None and name not in seen.changed_files
        },
    )


def idle(seen: Observation) -> Observation:
    """What a target that does nothing, and reports success, would have left."""
    return replace(
        _succeeding(emptied(seen)),
        fault=None,
        error=None,
        duration=0.0,
        tokens=seen.tokens and 0,
        cost=seen.cost and 0.0,
    )


def own_spoilings(seen: Observation, checks: Sequence[Check]) -> Iterator[Spoiling]:
    if content(emptied(seen)) != content(seen):
        yield Spoiling("empty output", emptied(seen))
    if not seen.text.strip():
        yield Spoiling("stray output", replace(_saying(seen, _STRAY), stderr=seen.stderr + _STRAY))
    # Success is never turned into failure: that fails a case whatever its checks are.
    if _succeeding(seen) != seen:
        yield Spoiling("exit code 0" if seen.exit_code else "status 200", _succeeding(seen))
    document = Subjects(seen).document
    mentions = " ".join(
        f"{part.at} {as_text(part.argument)}" for check in checks for part in parts(check)
    )
    for name, spoiled in islice(_spoiled_fields("$", document, mentions, _DEPTH), 2 * _FIELDS):
        yield Spoiling(name, _saying(seen, to_json(spoiled)))


def borrowed_spoilings(
    seen: Observation, others: Iterable[tuple[str, Observation]]
) -> Iterator[Spoiling]:
    """`others` are observations by case id. An equal answer is no wrong answer."""
    different = (pair for pair in others if pair[1].text.strip() != seen.text.strip())
    for case_id, other in islice(different, OTHER_OUTPUTS):
        ending_alike = replace(other, exit_code=seen.exit_code, status=seen.status)
        yield Spoiling(f"the output of {case_id}", ending_alike)


def content(seen: Observation) -> tuple[object, ...]:
    """All that the target produced."""
    trace = seen.trace if seen.trace != Trace() else None
    produced = (seen.text.strip(), seen.stderr.strip(), seen.changed_files, seen.file_texts)
    return tuple(each or None for each in (*produced, seen.requests, trace))


def _saying(seen: Observation, text: str) -> Observation:
    return replace(
        seen,
        stdout=text,
        answer=seen.answer and text,
        extracted=None,
        artifact=seen.artifact and replace(seen.artifact, text=text),
    )


def _succeeding(seen: Observation) -> Observation:
    return replace(seen, exit_code=seen.exit_code and 0, status=seen.status and _HTTP_OK)


def _spoiled_fields(path: str, node: Json, mentions: str, depth: int) -> Iterator[tuple[str, Json]]:
    """Copies of `node`, each with one field that the checks mention dropped or changed."""
    if isinstance(node, list) and node and depth:
        for name, first in _spoiled_fields(f"{path}[0]", node[0], mentions, depth - 1):
            yield name, [first, *node[1:]]
    elif isinstance(node, dict) and depth:
        for key, value in node.items():
            if key in mentions:
                yield f"{path}.{key} dropped", {k: v for k, v in node.items() if k != key}
                yield f"{path}.{key} changed", node | {key: _changed(value)}
            for name, inner in _spoiled_fields(f"{path}.{key}", value, mentions, depth - 1):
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
