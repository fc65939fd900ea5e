"""Targets and predicates that other packages add through entry points."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import refuse

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

PluginKind = Literal["targets", "predicates"]


class PluginSource(NamedTuple):
    path: Path
    """A folder or a wheel."""
    entry: str
    """As `module:function`."""


@cache
def _entry_points(kind: PluginKind) -> "EntryPoints":
    from importlib.metadata import entry_points

    return entry_points(group=f"hardgate.{kind}")


def plugin_names(kind: PluginKind) -> frozenset[str]:
    """Reads every installed package's metadata, so ask only about a name that is not built in."""
    return frozenset(_entry_points(kind).names)


def plugin_source(kind: PluginKind, name: str) -> PluginSource | None:
    """None unless it was installed from a path, which installers note in `direct_url.json`."""
    for entry in _entry_points(kind).select(name=name):
        origin = json.loads((entry.dist and entry.dist.read_text("direct_url.json")) or "{}")
        address = urlsplit(origin.get("url", ""))
        if address.scheme == "file" and "vcs_info" not in origin:
            return PluginSource(Path(unquote(address.path)).resolve(), entry.value)
    return None


@cache
def load_plugin(kind: PluginKind, name: str) -> Callable[..., Any]:
    found = {entry.value: entry for entry in _entry_points(kind).select(name=name)}
    named = {"name": Name(name), "kind": Keyword(kind), "entries": [Name(e) for e in sorted(found)]}
    if not found:
        raise refuse("plugin_missing", Message("clients.plugin.missing", **named))
    if len(found) > 1:
        raise refuse("plugin_ambiguous", Message("clients.plugin.ambiguous", **named))
    [entry] = found.values()
    try:
        plugin: Callable[..., Any] = entry.load()
    except (Exception, SystemExit) as error:
        message = Message(
            "clients.plugin.broken", **named, cause=f"{type(error).__name__}: {error}"
        )
        raise refuse("plugin_broken", message) from None
    if not callable(plugin):
        raise refuse("plugin_broken", Message("clients.plugin.no_function", **named))
    return plugin
