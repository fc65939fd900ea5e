"""Where each value of a file is written, whatever the format."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hardgate.model.errors import MessageError
from hardgate.model.values import Json, as_text, digest

Key = str | int
Keys = tuple[Key, ...]


class UnwritableError(MessageError):
    """The file cannot hold the value so that it reads back the same."""


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class Node(ABC):
    """One written value. All that read it, as through a YAML alias, get the same node."""

    start: int

    @property
    @abstractmethod
    def children(self) -> Mapping[Key, "Node"]:
        """Its parts that can be replaced by themselves."""

    @abstractmethod
    def replaced(self, old: Json, new: Json) -> Splice:
        """In the style of the old value, where the new one allows. Raises UnwritableError."""

    def at(self, keys: Keys) -> "Node":
        return self.children[keys[0]].at(keys[1:]) if keys else self

    def walk(self, keys: Keys = ()) -> Iterator[tuple[Keys, "Node"]]:
        """Itself and all below it, once for each way that leads there."""
        yield keys, self
        for key, child in self.children.items():
            yield from child.walk((*keys, key))


def differ(old: Json, new: Json) -> bool:
    """`1.10` is not `1.1`, as a whole output is compared as text."""
    if old is new:
        return False
    is_respelled = not isinstance(old, dict | list) and as_text(old) != as_text(new)
    return is_respelled or digest(old) != digest(new)


def differences(old: Json, new: Json, keys: Keys = ()) -> Iterator[tuple[Keys, Json, Json]]:
    """The smallest parts that differ, each as it was and as it is."""
    if differ(old, new):
        shared = _shared_keys(old, new)
        if not shared:
            yield keys, old, new
        for key in shared:
            yield from differences(old[key], new[key], (*keys, key))


def splices(node: Node, old: Json, new: Json) -> Iterator[tuple[Node, Splice]]:
    """The smallest edits that turn `old`, which `node` holds, into `new`."""
    if differ(old, new):
        shared = _shared_keys(old, new) if node.children else []
        if not shared:
            yield node, node.replaced(old, new)
        for key in shared:
            yield from splices(node.children[key], old[key], new[key])


def _shared_keys(old: Json, new: Json) -> list[Key]:
    """None unless the two have the same shape."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        return list(old)
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(range(len(old)))
    return []
