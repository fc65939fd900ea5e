"""The table of target kinds. A new kind is one module that defines `KIND`, and one line here."""

from hardgate.clients.plugins import plugin_names
from hardgate.model.keys import keys_of
from hardgate.model.suite import TargetKind
from hardgate.targets import chat_model, command, http, recorded, worker
from hardgate.targets.plugin import plugin_kind
from hardgate.targets.python import target as python

KINDS = {
    module.KIND.name: module.KIND
    for module in (
        command,
        worker,
        python,
        http,
        chat_model,
        recorded,
    )
}
TARGET_KEYS = {
    **{name: keys_of(kind.spec)[name] for name, kind in KINDS.items()},
    **{name: key for kind in KINDS.values() for name, key in keys_of(kind.spec).items()},
}


def find_kind(key: str) -> TargetKind | None:
    """The kind that a key of `target` names. A plug-in cannot take a built-in key."""
    if key in TARGET_KEYS:
        return KINDS.get(key)
    return plugin_kind(key) if key in plugin_names("targets") else None
