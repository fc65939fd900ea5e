"""The ids of a tool's samples. Each is as short as it can be, and none depends on their order."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class SampleKey(NamedTuple):
    """The parts of a `Sample` that are the same in all trials of one case."""

    task: str
    name: str
    identity: tuple[str, ...]
    variant: tuple[str, ...]


def case_ids(keys: Sequence[SampleKey], *, with_tasks: bool) -> Iterator[tuple[str, str]]:
    """Each id, and the part of it that says what answered."""
    variants = defaultdict[tuple[str, int], set[str]](set)
    namesakes = defaultdict[tuple[str, ...], set[str]](set)
    for task, name, identity, variant in keys:
        for at, part in enumerate(variant):
            variants[task, at].add(part)
        for at, part in enumerate(identity):
            namesakes[task, name, *identity[:at]].add(part)
    taken = Counter[str]()
    for task, name, identity, variant in keys:
        answered = ", ".join(part for at, part in enumerate(variant) if len(variants[task, at]) > 1)
        suffixes = (
            f"~{part[:6]}"
            for at, part in enumerate(identity)
            if len(namesakes[task, name, *identity[:at]]) > 1
        )
        id_ = f"{task}/" * with_tasks + name + "".join(suffixes) + f" [{answered}]" * bool(answered)
        taken[id_] += 1
        yield (id_ if taken[id_] == 1 else f"{id_} #{taken[id_]}"), answered


def without_variant(id_: str) -> str:
    return id_.rpartition(" [")[0] if id_.endswith("]") and " [" in id_ else id_
