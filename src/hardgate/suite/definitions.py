"""Finds the same case in two logs of another tool. It may number its samples, and name them after
their prompts and models, so an id alone does not say which one a sample is."""

from collections import defaultdict, deque
from collections.abc import Mapping

from hardgate.model.scores import Definition

_ALIKE = (
    ("id", "digest", "model", "prompt"),
    ("digest", "model", "prompt"),
    ("id", "inputs", "model", "prompt"),
    ("inputs", "model", "prompt"),
    ("id", "inputs"),
    ("inputs", "model", "label"),
    ("inputs", "model"),
    ("inputs", "prompt"),
    ("digest",),
    ("inputs",),
)
"""What two versions of a case may have in common, from the surest on."""


def same_samples(old: Mapping[str, Definition], new: Mapping[str, Definition]) -> dict[str, str]:
    """From old ids to new ones. Among several that are alike, their order decides."""
    lost, found, ids = dict(old), dict(new), {}
    for parts in _ALIKE:
        waiting = defaultdict[tuple[str, ...], deque[str]](deque)
        for id_, definition in found.items():
            waiting[_likeness(parts, id_, definition)].append(id_)
        for id_, definition in list(lost.items()):
            if alike := waiting.get(_likeness(parts, id_, definition)):
                ids[id_] = alike.popleft()
                del lost[id_], found[ids[id_]]
    return ids


def _likeness(parts: tuple[str, ...], id_: str, definition: Definition) -> tuple[str, ...]:
    return tuple(id_ if part == "id" else getattr(definition, part) for part in parts)
