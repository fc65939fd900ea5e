"""The table of target kinds. A new kind is one module that defines `KIND`, and its entries here."""

from hardgate.clients.plugins import plugin_names
from hardgate.model.keys import Key, keys_of
from hardgate.model.suite import Settings, TargetKind
from hardgate.targets import agent, chat_model, command, http, mcp, python, recorded, worker
from hardgate.targets.plugin import plugin_kind

KINDS = {
    module.KIND.name: module.KIND
    for module in (
        command,
        worker,
        python,
        http,
        mcp,
        chat_model,
        agent,
        recorded,
    )
}
_LATER_KEYS = {
    "mcp",
    *("agent", "program", "prompt", "tools", "args"),
    *("turns", "history_at"),
}


def target_keys() -> dict[str, Key]:
    """Every built-in key of `target`. Those that name a kind come first."""
    kinds = {name: keys_of(kind.spec)[name] for name, kind in KINDS.items()}
    keys = {name: key for kind in KINDS.values() for name, key in keys_of(kind.spec).items()}
    for name, key in kinds.items():
        if (other := keys[name]) != key:
            kinds[name] = key._replace(description=f"{key.description} {other.description}")
    return kinds | keys | kinds


def named_kinds(settings: Settings) -> list[TargetKind]:
    """Those that a `target` names. Beside `agent`, `model` is a key and no kind."""
    kinds = [kind for key in settings if (kind := find_kind(key))]
    taken = {key for kind in kinds for key in keys_of(kind.spec) if key != kind.name}
    return [kind for kind in kinds if kind.name not in taken]


def find_kind(key: str) -> TargetKind | None:
    """The kind that a key of `target` names. A plug-in cannot take a built-in key, but it keeps
    one of those that came after the first release, since it may be older."""
    is_free = key not in target_keys() or key in _LATER_KEYS
    return plugin_kind(key) if is_free and key in plugin_names("targets") else KINDS.get(key)
