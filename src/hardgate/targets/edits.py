"""Edits to the settings of a target that say how its results are read or measured."""

from collections.abc import Iterator

from hardgate.decision.ratchet.edit_log import changed
from hardgate.messages import Message
from hardgate.model.suite import Suite
from hardgate.model.values import Json, digest


def changed_settings(old: Suite, new: Suite, *keys: str) -> Iterator[tuple[Message, Json]]:
    """`keys` lie under the name of the older suite's kind."""
    kind = old.target.kind.name
    for key in keys:
        before, after = (suite.target.settings.get(kind, {}).get(key) for suite in (old, new))
        if digest(before) != digest(after):
            yield changed(f"target.{kind}.{key}", before, after), [key, after]
