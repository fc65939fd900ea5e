"""The table of target kinds. A new kind is one module that defines `KIND`, and one line here."""

from hardgate.clients.plugins import plugin_names
from hardgate.model.keys import Key, keys_of
from hardgate.model.suite import TargetKind
from hardgate.targets import chat_model, command, http, python, recorded, worker
from hardgate.targets.plugin import plugin_kind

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


def target_keys() -> dict[str, Key]:
    """Every built-in key of `target`. Those that name a kind come first."""
    kinds = {name: keys_of(kind.spec)[name] for name, kind in KINDS.items()}
    return kinds | {
        name: key for kind in KINDS.values() for name, key in keys_of(kind.spec).items()
    }


def find_kind(key: str) -> TargetKind | None:
    """The kind that a key of `target` names. A plug-in cannot take a built-in key."""
    if key in target_keys():
        return KINDS.get(key)
    return plugin_kind(key) if key in plugin_names("targets") else None
